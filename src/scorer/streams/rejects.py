"""Rejected records: keeping each one, and counting it once in constant memory."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from scorer.scoring.bundle import Bundle
from scorer.scoring.events.fields import MAX_RECORD_BYTES, Kind
from scorer.scoring.events.schema import PLACE

LATEST_KEPT = 100
_PLACES_PER_BATCH = 32_768


def with_records(
    rejects: pl.DataFrame, values: Sequence[bytes], places: pl.DataFrame
) -> Iterator[tuple[dict[str, Any], bytes]]:
    """Pair each reject with as much of its record as is kept."""
    if rejects.height:
        rows = rejects.join(places.with_row_index(), on=list(PLACE), maintain_order="left")["index"]
        for reject, row in zip(rejects.iter_rows(named=True), rows, strict=True):
            yield reject, values[row][:MAX_RECORD_BYTES]


def encode_rejects(kind: Kind, source: str, rejects: pl.DataFrame) -> Iterator[bytes]:
    """The batches must reach the journal in this order."""
    for some in rejects.iter_slices(_PLACES_PER_BATCH):
        latest = some.tail(LATEST_KEPT).with_columns(kind=pl.lit(kind), source=pl.lit(source))
        yield Bundle(
            {"type": "rejects", "source": source}, {"places": some[list(PLACE)], "latest": latest}
        ).to_bytes()


class RejectCount:
    """A source partition's rejects are first journalled in order of offset, so a mark tells new from repeated."""

    def __init__(
        self, total: int = 0, marks: dict[str, list[int]] | None = None, latest: list[Any] | None = None
    ):
        self.total = total
        self.latest: list[dict[str, Any]] = latest or []
        self._marks = marks or {}  # Each partition's last offset and newest record time.

    def add(self, batch: Bundle) -> None:
        for (partition,), places in batch.frames["places"].partition_by("partition", as_dict=True).items():
            name = f"{batch.header['source']}/{partition}"
            offset, time = self._marks.get(name, (-1, -1))
            # An old offset with a newer time than any before is from a topic that was deleted and made again.
            new = places.filter((pl.col("offset") > offset) | (pl.col("received_at") > time))
            if new.is_empty():
                continue
            self.total += new.height
            self._marks[name] = [new["offset"][-1], max(time, *new["received_at"].top_k(1))]
            latest = batch.frames["latest"].filter(pl.col("offset") >= new["offset"][0], partition=partition)
            self.latest = [*self.latest, *latest.to_dicts()][-LATEST_KEPT:]

    def encode(self) -> bytes:
        state = {"total": self.total, "marks": self._marks, "latest": self.latest}
        return Bundle({"type": "reject_count", "state": state}, {}).to_bytes()
