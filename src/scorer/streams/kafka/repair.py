"""Repair: reading from the journal whatever Faust did not deliver. Every handover needs it."""

import asyncio
import contextlib
import logging
import zlib

from scorer.streams.engine import Engine
from scorer.streams.kafka.broker import Broker
from scorer.streams.kafka.shards import Shard, Shards
from scorer.streams.kafka.snapshots import Snapshots
from scorer.streams.kafka.topics import LostDataError

log = logging.getLogger(__name__)

_TICK_SECONDS = 1.0


class Repair:
    def __init__(self, broker: Broker, engine: Engine, shards: Shards, snapshots: Snapshots) -> None:
        self._broker, self._engine, self._shards, self._snapshots = broker, engine, shards, snapshots
        self._journal = broker.settings.journal
        self._recovered: frozenset[int] | None = None

    def after_recovery(self, shards: frozenset[int]) -> None:
        self._recovered = shards
        self._shards.needs_repair.set()

    def before_recovery(self, shards: frozenset[int]) -> None:
        self._recovered = None
        self._shards.release_all_but(shards)

    async def run(self) -> None:
        vitals, shards = self._engine.vitals, self._shards
        recovered_once = False
        while True:
            vitals.beat("repair")
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_TICK_SECONDS):
                    await shards.needs_repair.wait()
            shards.needs_repair.clear()
            if self._recovered is not None:
                shards.take_on(self._recovered)
                self._recovered, recovered_once = None, True
                await self._snapshots.recover()
            await self._check_all()
            vitals.ready = vitals.ready or (recovered_once and self._engine.serving is not None)

    async def _check_all(self) -> None:
        positions = {shard: shard.position for shard in self._shards.owned.values()}
        ends = await self._broker.ends(self._journal, range(self._broker.settings.shards))
        self._engine.vitals.journal_lag = sum(
            max(ends[shard.number] - shard.position, 0) for shard in positions
        )
        for shard, position in positions.items():
            if ends[shard.number] < position:
                await self._confirm_end(shard, position)
            elif ends[shard.number] > shard.position or not shard.whole:
                await self.catch_up(shard, ends[shard.number])
        if not all(shard.whole for shard in positions):
            return
        if self._engine.serving is None and positions:
            log.info("Serving shards.", extra={"shards": sorted(self._shards.owned)})
        self._shards.update_serving()

    async def catch_up(self, shard: Shard, end: int) -> None:
        """Read up to `end`, from one batch before the shard's position to see that the journal is still the same."""
        start = (await self._broker.starts(self._journal, [shard.number]))[shard.number]
        if start > shard.position:
            await self._snapshots.recover_from_topic(shard)
        if not self._shards.owns(shard):
            return
        if start > shard.position:
            raise LostDataError(
                f"Partition {shard.number} of {self._journal} starts at offset {start}, "
                f"but {self._broker.settings.facts} has no snapshot that reaches it."
            )
        last, checksum = shard.position - 1, shard.last_checksum
        async with contextlib.aclosing(
            self._broker.read(self._journal, shard.number, max(last, start), end)
        ) as records:
            async for record in records:
                if not self._shards.owns(shard):
                    return
                if record.offset == last and zlib.crc32(record.value or b"") != checksum:
                    raise LostDataError(f"The topic {self._journal} is not the one that was scored so far.")
                self._engine.vitals.beat("repair")
                await self._shards.offer(shard.number, record.offset, record.value or b"")
        shard.whole = shard.whole or shard.position >= end

    async def _confirm_end(self, shard: Shard, position: int) -> None:
        """A new leader can report an old end for a moment."""
        await asyncio.sleep(3)
        end = (await self._broker.ends(self._journal, [shard.number]))[shard.number]
        if end < position:
            raise LostDataError(
                f"Partition {shard.number} of {self._journal} ends at offset {end}, but was scored up to {position}."
            )
