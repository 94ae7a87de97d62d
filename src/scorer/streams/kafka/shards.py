"""The shards that this replica owns, and how far each has got in the journal."""

import asyncio
import zlib
from dataclasses import dataclass

from scorer.scoring.bundle import Bundle
from scorer.streams import batches
from scorer.streams.engine import Engine

_LARGE_BATCH_BYTES = 50_000
CAUGHT_UP = Bundle({"type": "opening", "caught_up": True}, {}).to_bytes()


@dataclass(eq=False)
class Shard:
    """`position` is the next journal offset to apply. It comes from a snapshot, never from Faust's commits."""

    number: int
    position: int = 0
    # Of the batch before `position`: it tells this journal from one made again.
    last_checksum: int | None = None
    snapshot_position: int = 0
    snapshot_weight: int = 0
    tail_weight: int = 0
    whole: bool = False  # It has been read to the end of the journal since this replica took it on.
    caught_up: bool = False  # It has met CAUGHT_UP, now or under an earlier owner.


class Shards:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.owned: dict[int, Shard] = {}
        self.needs_repair = asyncio.Event()

    def owns(self, shard: Shard) -> bool:
        return self.owned.get(shard.number) is shard

    async def offer(self, number: int, offset: int, batch: bytes) -> None:
        """Apply a batch if it is the shard's next. An earlier one is a repeat, and a later one is left to repair."""
        shard = self.owned.get(number)
        if shard is None or offset < shard.position:
            return
        if offset > shard.position:
            self.needs_repair.set()
            return
        shard.position, shard.last_checksum = offset + 1, zlib.crc32(batch)
        shard.tail_weight += batches.weight(batch)
        if len(batch) > _LARGE_BATCH_BYTES:
            self._engine.expect_more("journal", 0.05)
        if batch == CAUGHT_UP and not shard.caught_up:
            shard.caught_up = True
            self._engine.serve(None)  # Drops the scorecards, which may show the middle of the history.
            self.update_serving()
        await self._engine.apply(batch)

    def release_all_but(self, numbers: frozenset[int]) -> None:
        if not numbers.issuperset(self.owned):
            self.owned = {number: shard for number, shard in self.owned.items() if number in numbers}
            kept = frozenset(self.owned)
            self._engine.write(lambda holdings: holdings.keep_only(kept))
            self.update_serving()

    def take_on(self, numbers: frozenset[int]) -> None:
        self.release_all_but(numbers)
        self.owned = {number: self.owned.get(number) or Shard(number) for number in sorted(numbers)}
        self.update_serving()

    def update_serving(self) -> None:
        whole = all(shard.whole for shard in self.owned.values())
        if whole:
            self._engine.vitals.caught_up = all(shard.caught_up for shard in self.owned.values())
        self._engine.serve(frozenset(self.owned) if whole else None)
