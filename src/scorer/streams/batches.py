"""The journal's batches. A snapshot is made of the same batches, so one reader serves both."""

import zlib
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.events.fields import KINDS, TEAMS, Kind
from scorer.scoring.events.values import as_name, looked_up
from scorer.scoring.settlement.actions import Action

MAX_BATCH_BYTES = 900_000  # Under Kafka's default limit of 1 MiB a message.
_ROWS_PER_BATCH = 16_384
# A snapshot is due when the journal's tail outweighs this and the last snapshot.
MIN_SNAPSHOT_WEIGHT = 16 * 2**20
_BATCH_OVERHEAD = 16 * 2**10  # Replaying a tiny batch takes as long as this many bytes of a large one.
_JOINING_NAMES = ("match_id", "competition", *TEAMS)
_ACTION: msgspec.json.Decoder[Action] = msgspec.json.Decoder(Action)


def shard_of(model: str, shards: int) -> int:
    """CRC-32 is the same in every process and version, unlike Python's and Polars' hashes."""
    return zlib.crc32(model.encode()) % shards


def shards_of(models: pl.Series, shards: int) -> pl.Series:
    return looked_up(models, lambda model: shard_of(model, shards))


def encode_rows(header: dict[str, Any], name: str, rows: pl.DataFrame) -> Iterator[bytes]:
    """Cut a frame into batches that each fit a message. Columns that are null throughout are left out."""
    for some in rows.iter_slices(_ROWS_PER_BATCH):
        filled = pl.DataFrame([column for column in some.iter_columns() if column.null_count() < some.height])
        batch = Bundle(header, {name: filled}).to_bytes()
        if len(batch) <= MAX_BATCH_BYTES or some.height == 1:
            yield batch
        else:
            for half in some.iter_slices(-(-some.height // 2)):
                yield from encode_rows(header, name, half)


def encode_events(kind: Kind, events: pl.DataFrame) -> Iterator[bytes]:
    return encode_rows({"type": kind}, "events", events)


def decode_events(batch: Bundle, version: int) -> pl.DataFrame:
    """Version 1 kept accents as they were sent. A model's name stays so, as it decides the model's shard."""
    events = batch.frames["events"]
    if version > 1:
        return events
    return events.with_columns(as_name(events[name]) for name in _JOINING_NAMES if name in events.columns)


def action_rows(actions: Iterable[Action]) -> pl.DataFrame:
    return pl.Series("json", [msgspec.json.encode(action) for action in actions], pl.Binary).to_frame()


def encode_actions(actions: Iterable[Action]) -> Iterator[bytes]:
    return encode_rows({"type": "actions"}, "actions", action_rows(actions))


def decode_actions(batch: Bundle) -> list[Action]:
    return [_ACTION.decode(text) for text in batch.frames["actions"]["json"]]


def encode_marker(name: str) -> bytes:
    """A marker changes nothing. A replica that has seen it has applied all that came before it in its shard."""
    return Bundle({"type": "marker", "name": name}, {}).to_bytes()


def held_events(book: Book, shards: frozenset[int], shard_count: int) -> Iterator[tuple[Kind, pl.DataFrame]]:
    """Yield, a slice at a time, all results and the predictions that belong to these shards."""
    settlement = book.settlement
    theirs = shards_of(settlement.models.texts, shard_count).is_in(shards).to_numpy()
    for kind in KINDS:
        store = settlement.store(kind)
        rows: Array = (
            np.flatnonzero(theirs[store["model"]]) if kind == "prediction" else np.arange(len(store))
        )
        for start in range(0, len(rows), _ROWS_PER_BATCH):
            yield kind, settlement.deliveries(kind, rows[start : start + _ROWS_PER_BATCH])


def weight(batch: bytes) -> int:
    return len(batch) + _BATCH_OVERHEAD


def snapshot_is_due(tail_weight: int, snapshot_weight: int) -> bool:
    return tail_weight > max(MIN_SNAPSHOT_WEIGHT, snapshot_weight)
