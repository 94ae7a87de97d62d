"""What one replica holds: a book of its shards' predictions and of all results, and the count of rejects."""

import hashlib

from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.rules import Rules
from scorer.streams.batches import encode_events, held_events
from scorer.streams.rejects import RejectCount

LEAD_SHARD = 0  # It counts the rejects, and its owner exports the pooled series.
_DIGESTS_KEPT = 4096


class Holdings:
    def __init__(self, rules: Rules, shard_count: int) -> None:
        self.book = Book(rules)
        self.rejects = RejectCount()
        self._shard_count = shard_count
        self._result_digests: set[bytes] = set()

    def apply(self, batch: bytes) -> None:
        """Take in a batch of the journal or of a snapshot."""
        bundle = Bundle.from_bytes(batch)
        match bundle.header["type"]:
            case "opening":
                pass
            case "rejects":
                self.rejects.add(bundle)
            case "reject_count":
                self.rejects = RejectCount(**bundle.header["state"])
            case kind if kind == "prediction" or self._is_new(batch):
                self.book.add(kind, bundle.frames["events"])

    def snapshot(self, shard: int) -> list[bytes]:
        """Return batches that rebuild a shard. Results that only another shard has read yet are facts too."""
        held = held_events(self.book, frozenset({shard}), self._shard_count)
        batches = [batch for kind, events in held for batch in encode_events(kind, events)]
        return [*batches, self.rejects.encode()] if shard == LEAD_SHARD else batches

    def keep_only(self, shards: frozenset[int]) -> None:
        book = Book(self.book.rules)
        for kind, events in held_events(self.book, shards, self._shard_count):
            book.add(kind, events)
        self.book = book
        if LEAD_SHARD not in shards:
            self.rejects = RejectCount()

    def _is_new(self, results: bytes) -> bool:
        """Every shard gets the same batches of results. Adding them again would be harmless, but slow."""
        if len(self._result_digests) > _DIGESTS_KEPT:
            self._result_digests.clear()
        known = len(self._result_digests)
        self._result_digests.add(hashlib.sha256(results).digest())
        return len(self._result_digests) > known
