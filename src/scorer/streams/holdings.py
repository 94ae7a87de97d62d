"""What one replica holds: a book of its shards' predictions, all results and all actions; and the rejects."""

import hashlib
from collections import deque

from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle, version_of
from scorer.scoring.rules import Rules
from scorer.streams.batches import decode_actions, decode_events, encode_actions, encode_events, held_events
from scorer.streams.rejects import Rejects

LEAD_SHARD = 0  # It counts the rejects, and its owner exports the pooled series.
_DIGESTS_KEPT = _MARKERS_KEPT = 4096


class Holdings:
    def __init__(self, rules: Rules, shard_count: int) -> None:
        self.book = Book(rules)
        self.rejects = Rejects()
        self.markers = deque[str](maxlen=_MARKERS_KEPT)
        self._shard_count = shard_count
        self._result_digests: set[bytes] = set()

    def apply(self, batch: bytes) -> None:
        """Take in a batch of the journal or of a snapshot."""
        bundle = Bundle.from_bytes(batch)
        match bundle.header["type"]:
            case "opening":
                pass
            case "marker":
                self.markers.append(bundle.header["name"])
            case "prediction":
                self.book.add("prediction", decode_events(bundle, version_of(batch)))
            case "result":
                self._add_results(batch, bundle)
            case "actions":
                self.book.act(decode_actions(bundle))
            case _:
                self.rejects.apply(bundle)

    def snapshot(self, shard: int) -> list[bytes]:
        """Return batches that rebuild a shard. Results that only another shard has read yet are facts too."""
        held = held_events(self.book, frozenset({shard}), self._shard_count)
        batches = [batch for kind, events in held for batch in encode_events(kind, events)]
        rejects = self.rejects.snapshot() if shard == LEAD_SHARD else ()
        return [*encode_actions(self.book.settlement.actions.values()), *batches, *rejects]

    def keep_only(self, shards: frozenset[int]) -> None:
        book = Book(self.book.rules)
        book.act(self.book.settlement.actions.values())
        for kind, events in held_events(self.book, shards, self._shard_count):
            book.add(kind, events)
        self.book = book
        if LEAD_SHARD not in shards:
            self.rejects = Rejects()

    def _add_results(self, batch: bytes, bundle: Bundle) -> None:
        """Every shard gets the same batches of results. Adding them again would be harmless, but slow."""
        if len(self._result_digests) > _DIGESTS_KEPT:
            self._result_digests.clear()
        digest = hashlib.sha256(batch).digest()
        if digest not in self._result_digests:
            self._result_digests.add(digest)
            self.book.add("result", decode_events(bundle, version_of(batch)))
