"""The one path from checked records, and from actions, to what a worker must make durable."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl

from scorer.scoring.events.fields import Kind
from scorer.scoring.events.schema import PLACE
from scorer.scoring.events.validate import Checked
from scorer.streams.batches import encode_events, shards_of
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.rejects import encode_rejects

type Routed = tuple[int, bytes]  # A shard, and a batch for it.


class Writes(NamedTuple):
    """`counts` go to the lead shard one by one, once the rest is durable."""

    batches: Sequence[Routed] = ()
    dead_letters: Sequence[DeadLetter] = ()
    counts: Sequence[bytes] = ()


def writes_of(kind: Kind, source: str, checked: Checked, shard_count: int) -> Writes:
    rejects = (
        checked.rejects.select(*PLACE, "reason", "detail", "match_id", "model").iter_rows(named=True)
        if checked.dead_letters
        else ()
    )
    letters = [
        DeadLetter(kind=kind, source=source, element=kept.element, record=kept.value, **reject)
        for reject, kept in zip(rejects, checked.dead_letters, strict=True)
    ]
    counts = list(encode_rejects(kind, source, checked.rejects, [letter.element for letter in letters]))
    return Writes(routed_events(kind, checked.events, shard_count), letters, counts)


def routed_events(kind: Kind, events: pl.DataFrame, shard_count: int) -> list[Routed]:
    """A prediction goes to its model's shard, and a result to all."""
    if kind == "result" or shard_count == 1:
        return for_every_shard(encode_events(kind, events), shard_count)
    sharded = events.with_columns(shard=shards_of(events["model"], shard_count))
    by_shard = sharded.partition_by("shard", as_dict=True, include_key=False)
    return [(shard, batch) for (shard,), some in by_shard.items() for batch in encode_events(kind, some)]


def for_every_shard(batches: Iterable[bytes], shard_count: int) -> list[Routed]:
    return [(shard, batch) for batch in batches for shard in range(shard_count)]
