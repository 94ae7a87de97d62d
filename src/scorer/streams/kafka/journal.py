"""Writing to the journal, and keeping the dead letters."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Sequence

import polars as pl

from scorer.clock import now_ms
from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import Checked
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.holdings import LEAD_SHARD
from scorer.streams.kafka.broker import Broker, Message
from scorer.streams.vitals import Vitals
from scorer.streams.writes import Writes, writes_of


class Journal:
    def __init__(self, broker: Broker, vitals: Vitals, decoder: Decoder) -> None:
        self._broker, self._vitals, self.decoder = broker, vitals, decoder
        self._settings = broker.settings

    async def write(self, kind: Kind, source: str, values: Sequence[bytes], places: pl.DataFrame) -> Checked:
        """Return once the valid events, the dead letters and the count of them are all durable."""

        def prepare() -> tuple[Checked, Writes]:
            checked = self.decoder.check(kind, values, places, now_ms())
            return checked, writes_of(kind, source, checked, self._settings.shards)

        checked, writes = await asyncio.to_thread(prepare)
        await self.append(writes)
        self._vitals.count(kind, checked)
        return checked

    async def append(self, writes: Writes) -> None:
        journal, rejected = self._settings.journal, self._settings.rejected
        await self._broker.send([Message(journal, batch, partition=shard) for shard, batch in writes.batches])
        await self._broker.send(
            Message(rejected, letter.record, letter.key, headers=letter.headers())
            for letter in writes.dead_letters
        )
        for count in writes.counts:
            await self._broker.send([Message(journal, count, partition=LEAD_SHARD)])

    async def dead_letters(self) -> AsyncGenerator[DeadLetter]:
        """Yield those that are there now."""
        broker, topic = self._broker, self._settings.rejected
        partitions = range((await broker.partition_counts()).get(topic, 0))
        ends = await broker.ends(topic, partitions) if partitions else {}
        async with broker.spare_reader() as reader:
            for partition, end in ends.items():
                position = 0
                # Retention can delete what comes next while this reads.
                while (position := max(position, (await broker.starts(topic, [partition]))[partition])) < end:
                    async with contextlib.aclosing(
                        broker.read(topic, partition, position, end, reader)
                    ) as records:
                        async for record in records:
                            position = record.offset + 1
                            if record.offset < end:
                                yield DeadLetter.from_headers(record.headers, record.value or b"")
