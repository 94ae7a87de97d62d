"""A history as the JSON records that are sent."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from scorer.scoring.events.fields import Kind
from scorer.service.export_lines import event_records
from scorer.service.sources import History

_BATCH_ROWS = 50_000
_BATCH_BYTES = 8 * 1024**2  # Well under a worker's limit for one request.


class Batch(NamedTuple):
    kind: Kind
    records: pl.DataFrame  # match_id and record, both text.


def batches(history: History) -> Iterator[Batch]:
    """Yield events in order of place, and then the invalid rows, so that a worker rejects them too."""
    kinds: dict[Kind, pl.DataFrame] = {"prediction": history.predictions, "result": history.results}
    for kind, events in kinds.items():
        for some in events.iter_slices(_BATCH_ROWS):
            yield from _cut(kind, _spelled(kind, some))
        yield from _cut(kind, history.rejected_records.filter(kind=kind).select("match_id", "record"))


def _spelled(kind: Kind, events: pl.DataFrame) -> pl.DataFrame:
    return event_records(kind, events).select("match_id", record=pl.struct(pl.all()).struct.json_encode())


def _cut(kind: Kind, records: pl.DataFrame) -> Iterator[Batch]:
    number = pl.col("record").str.len_bytes().cast(pl.Int64).cum_sum() // _BATCH_BYTES
    for some in records.with_columns(number=number).partition_by("number", include_key=False):
        yield Batch(kind, some)
