"""Intake: from the source topics to the journal. Offsets are committed only after the journal has the events."""

import asyncio
import contextlib
import logging

from aiokafka import TopicPartition, errors

from scorer.streams.engine import Engine
from scorer.streams.kafka.broker import Broker
from scorer.streams.kafka.journal import Journal
from scorer.streams.kafka.sources import Sources

log = logging.getLogger(__name__)

_BACKLOG_RECORDS = 2048  # So many at once means that more are coming.


class Intake:
    def __init__(self, broker: Broker, journal: Journal, engine: Engine) -> None:
        self._broker, self._journal, self._engine = broker, journal, engine
        self._topics, self._vitals = broker.settings.sources, engine.vitals
        self._sources = Sources(broker, engine.vitals)
        self._subscribed = asyncio.Event()

    async def run(self) -> None:
        await self._sources.connect()
        await asyncio.gather(self._subscribe(), self._consume(), self._measure_lag())

    async def _subscribe(self) -> None:
        """Read each source topic as soon as it exists. Their shape is the producers' business, so none is created."""
        consumer, wanted, said = self._sources.consumer, set(self._topics.values()), False
        while missing := wanted - set(consumer.subscription()):
            if appeared := missing.intersection(await self._broker.partition_counts()):
                consumer.subscribe((wanted - missing) | appeared, listener=self._sources)
                self._subscribed.set()
                continue
            if not said:
                log.warning(f"Waiting for the source topics to be created: {', '.join(sorted(missing))}.")
                said = True
            await asyncio.sleep(1)

    async def _consume(self) -> None:
        await self._subscribed.wait()
        while True:
            self._vitals.beat("intake")
            took_any = await self._pass_on()
            await self._sources.commit()
            if not took_any or not await self._has_more():
                self._engine.expect_more("intake", 0)

    async def _pass_on(self) -> bool:
        taken = await self._sources.take()
        if sum(len(records.values) for records in taken.values()) >= _BACKLOG_RECORDS:
            self._engine.expect_more("intake", 2)
        for kind, topic in self._topics.items():
            if records := taken.get(topic):
                # Waiting for a schema registry is not being stuck.
                await self._journal.decoder.learn(records.values, waiting=lambda: self._vitals.beat("intake"))
                await self._journal.write(kind, topic, records.values, records.places())
        return bool(taken)

    async def _positions(self) -> dict[TopicPartition, int]:
        """Return the positions that are known now. The consumer would wait for the others."""
        consumer, positions = self._sources.consumer, {}
        for source in consumer.assignment():
            with contextlib.suppress(errors.KafkaError, TimeoutError):
                async with asyncio.timeout(0.01):
                    positions[source] = await consumer.position(source)
        return {source: positions[source] for source in consumer.assignment() if source in positions}

    async def _has_more(self) -> bool:
        positions = await self._positions()
        stable_end = self._sources.consumer.last_stable_offset
        return any((stable_end(source) or 0) > offset for source, offset in positions.items())

    async def _measure_lag(self) -> None:
        while True:
            positions = await self._positions()
            for topic in self._topics.values():
                own = {
                    source.partition: offset for source, offset in positions.items() if source.topic == topic
                }
                ends = await self._broker.ends(topic, list(own)) if own else {}
                self._vitals.source_lag[topic] = sum(
                    max(end - own[partition], 0) for partition, end in ends.items()
                )
            await asyncio.sleep(2)
