"""Intake: from the source topics to the journal. Offsets are committed only after the journal has the events."""

import asyncio
import contextlib
import logging
from dataclasses import dataclass, field
from functools import partial

import polars as pl
from aiokafka import AIOKafkaConsumer, TopicPartition, errors

from scorer.scoring.events.schema import PLACE
from scorer.scoring.events.values import LATEST_MS
from scorer.streams.engine import Engine
from scorer.streams.kafka.bare_records import BareRecord, bare_records
from scorer.streams.kafka.broker import REQUEST_SECONDS, Broker
from scorer.streams.kafka.journal import Journal
from scorer.streams.kafka.topics import partition_counts
from scorer.streams.vitals import now_ms

log = logging.getLogger(__name__)

_RECORDS_PER_STEP, _STEPS_PER_WRITE = 2048, 32
Fetched = dict[TopicPartition, list[BareRecord]]


@dataclass
class _Records:
    values: list[bytes] = field(default_factory=list)
    times: list[int] = field(default_factory=list)
    partitions: list[int] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)

    def extend(self, partition: int, records: list[BareRecord], first_offset: int) -> None:
        """Add records of one partition. A tombstone only tidies a compacted topic, so it is skipped."""
        kept = [record for record in records if record.value is not None and record.offset >= first_offset]
        self.values += [record.value for record in kept]
        self.times += [record.timestamp for record in kept]
        self.offsets += [record.offset for record in kept]
        self.partitions += [partition] * len(kept)

    def places(self) -> pl.DataFrame:
        places = pl.DataFrame([self.times, self.partitions, self.offsets], schema=PLACE, orient="col")
        # Old clients send -1 for no time, and some send nanoseconds, which no calendar can hold.
        timed = pl.col("received_at").is_between(0, LATEST_MS)
        return places.with_columns(pl.when(timed).then("received_at").otherwise(now_ms()))


class Intake:
    _consumer: AIOKafkaConsumer

    def __init__(self, broker: Broker, journal: Journal, engine: Engine) -> None:
        self._broker, self._journal, self._engine = broker, journal, engine
        self._settings, self._vitals = broker.settings, engine.vitals
        self._subscribed = asyncio.Event()
        self._vitals.records_lost.update(dict.fromkeys(self._settings.sources.values(), 0))

    async def run(self) -> None:
        session_ms = int(self._settings.session_timeout * 1000)
        self._consumer = await self._broker.consumer(
            group_id=self._settings.intake_group,
            isolation_level="read_committed",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=1000,
            value_deserializer=bare_records,
            # A wait on the quiet partitions holds up the next fetch from the busy ones.
            fetch_max_wait_ms=200,
            request_timeout_ms=session_ms + REQUEST_SECONDS * 1000,
        )
        await asyncio.gather(self._subscribe(), self._consume(), self._measure_lag())

    async def _subscribe(self) -> None:
        """Read each source topic as soon as it exists. Their shape is the producers' business, so none is created."""
        wanted, said = set(self._settings.sources.values()), False
        while missing := wanted - set(self._consumer.subscription()):
            if appeared := missing.intersection(await partition_counts(self._broker)):
                self._consumer.subscribe((wanted - missing) | appeared)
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
            taken, positions = await self._take()
            for kind, topic in self._settings.sources.items():
                if taken[topic].values:
                    await self._journal.write(kind, topic, taken[topic].values, taken[topic].places())
            await self.commit(positions)
            if not positions or not await self._has_more():
                self._engine.expect_more("intake", 0)

    async def _take(self) -> tuple[dict[str, _Records], dict[TopicPartition, int]]:
        """Wait for records, and take those that have arrived. Small steps keep them in the processor's cache."""
        taken = {topic: _Records() for topic in self._settings.sources.values()}
        positions: dict[TopicPartition, int] = {}
        for step in range(_STEPS_PER_WRITE):
            fetched = await self._broker.insist(partial(self._fetch, wait_ms=0 if step else 1000))
            for source, records in fetched.items():
                # After a rebalance, a partition can start again from its last commit.
                taken[source.topic].extend(source.partition, records, first_offset=positions.get(source, 0))
                positions[source] = max(positions.get(source, 0), records[-1].offset + 1)
            if sum(map(len, fetched.values())) < _RECORDS_PER_STEP:
                break
            self._engine.expect_more("intake", 2)
        return taken, positions

    async def commit(self, positions: dict[TopicPartition, int]) -> None:
        """A commit that fails only means that some records are read again, which changes nothing."""
        if positions:
            with contextlib.suppress(errors.KafkaError, TimeoutError):
                async with asyncio.timeout(REQUEST_SECONDS):
                    await self._consumer.commit(positions)

    async def _fetch(self, wait_ms: int) -> Fetched:
        try:
            fetched: Fetched = await self._consumer.getmany(timeout_ms=wait_ms, max_records=_RECORDS_PER_STEP)
        except errors.NoOffsetForPartitionError as error:
            await self._restart_partition(error.args[0], None)
        except errors.OffsetOutOfRangeError as error:
            for source, offset in error.args[0].items():
                await self._restart_partition(source, offset)
        else:
            return fetched
        return {}

    async def _restart_partition(self, source: TopicPartition, position: int | None) -> None:
        """Read a partition from its start: it is new, or made again, or Kafka has deleted what came next."""
        start = (await self._broker.starts(source.topic, [source.partition]))[source.partition]
        if source not in self._consumer.assignment():
            return
        if position is not None and position < start:
            self._vitals.records_lost[source.topic] += start - position
            log.error(
                f"{start - position:,} records left {source.topic} before they were read. Send them again.",
                extra={"partition": source.partition, "first_offset": position, "last_offset": start - 1},
            )
        self._consumer.seek(source, start)
        await self.commit({source: start})

    async def _positions(self) -> dict[TopicPartition, int]:
        """Return the positions that are known now. The consumer would wait for the others."""
        positions = {}
        for source in self._consumer.assignment():
            with contextlib.suppress(errors.KafkaError, TimeoutError):
                async with asyncio.timeout(0.01):
                    positions[source] = await self._consumer.position(source)
        return {source: positions[source] for source in self._consumer.assignment() if source in positions}

    async def _has_more(self) -> bool:
        positions = await self._positions()
        return any(
            (self._consumer.last_stable_offset(source) or 0) > offset for source, offset in positions.items()
        )

    async def _measure_lag(self) -> None:
        while True:
            positions = await self._positions()
            for topic in self._settings.sources.values():
                own = {
                    source.partition: offset for source, offset in positions.items() if source.topic == topic
                }
                ends = await self._broker.ends(topic, list(own)) if own else {}
                self._vitals.source_lag[topic] = sum(
                    max(end - own[partition], 0) for partition, end in ends.items()
                )
            await asyncio.sleep(2)
