"""Reading the source topics: a bounded amount at a time, from exactly where the journal has got to."""

import asyncio
import bisect
import contextlib
import logging
from collections.abc import Iterable
from dataclasses import dataclass, field

import msgspec
import numpy as np
import polars as pl
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, OffsetAndMetadata, TopicPartition, errors

from scorer.clock import now_ms
from scorer.errors import ScorerError
from scorer.scoring.arrays import Array
from scorer.scoring.events.schema import PLACE
from scorer.streams.kafka.broker import REQUEST_SECONDS, Broker
from scorer.streams.kafka.hooks import Room, Run
from scorer.streams.kafka.receipts import receipt_times
from scorer.streams.vitals import Vitals

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
BYTES_IN_FLIGHT = 16 * 2**20


class _Note(msgspec.Struct):
    """A commit's metadata. With it, whoever reads on gives the records the same places."""

    version: int
    received_at: int


@dataclass
class Cursor:
    """How far a partition has been taken."""

    offset: int | None = None  # None until the group has read the partition.
    latest_ms: int = 0
    committed: bool = True

    @classmethod
    def from_commit(cls, commit: OffsetAndMetadata) -> Cursor:
        offset = commit.offset if commit.offset >= 0 else None
        try:
            note = msgspec.json.decode(commit.metadata or "", type=_Note)
        except msgspec.DecodeError:  # Kafka's own tools leave none when they move a group.
            return cls(offset)
        if note.version > FORMAT_VERSION:
            raise ScorerError("The source offsets were committed by a later release. Upgrade the scorer.")
        return cls(offset, note.received_at)

    def to_commit(self) -> OffsetAndMetadata:
        note = _Note(FORMAT_VERSION, self.latest_ms)
        return OffsetAndMetadata(self.offset, msgspec.json.encode(note).decode())


@dataclass
class Records:
    values: list[bytes] = field(default_factory=list)
    _places: list[tuple[Array, Array, Array]] = field(default_factory=list)

    def add(self, values: list[bytes], received: Array, partition: int, offsets: list[int]) -> None:
        self.values += values
        self._places.append((received, np.full(len(values), partition), np.array(offsets, np.int64)))

    def places(self) -> pl.DataFrame:
        columns = [np.concatenate(parts) for parts in zip(*self._places, strict=True)]
        return pl.DataFrame(columns, schema=PLACE, orient="col")


class Sources(ConsumerRebalanceListener):  # type: ignore[misc]
    """Call `take`, make its records durable, and then call `commit`."""

    consumer: AIOKafkaConsumer

    def __init__(self, broker: Broker, vitals: Vitals) -> None:
        self._broker, self._vitals = broker, vitals
        self._room = Room()
        self._cursors: dict[TopicPartition, Cursor] = {}
        self._dropped_records = False
        vitals.records_lost.update(dict.fromkeys(broker.settings.sources.values(), 0))

    async def connect(self) -> None:
        settings = self._broker.settings
        session_ms = int(settings.session_timeout * 1000)
        self.consumer = await self._broker.consumer(
            group_id=settings.intake_group,
            isolation_level="read_committed",
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=1000,
            value_deserializer=self._room,
            # A wait on the quiet partitions holds up the next fetch from the busy ones.
            fetch_max_wait_ms=200,
            request_timeout_ms=session_ms + REQUEST_SECONDS * 1000,
        )

    def on_partitions_revoked(self, revoked: object) -> None:
        """Every partition starts again from its last commit. A `take` under way keeps the old cursors."""
        self._cursors = {}

    def on_partitions_assigned(self, assigned: object) -> None:
        pass

    async def take(self) -> dict[str, Records]:
        """Wait briefly for records, and return those that have arrived, by topic."""
        runs = await self._broker.insist(self._fetch)
        cursors = await self._cursors_for(runs)
        taken: dict[str, Records] = {}
        for source, (run,) in runs.items():
            self._advance(cursors[source], source, run, taken.setdefault(source.topic, Records()))
        return {topic: records for topic, records in taken.items() if records.values}

    async def commit(self) -> None:
        """A commit that fails is made again next time. If none succeeds, records are read again, to no effect."""
        if due := {source: cursor for source, cursor in self._cursors.items() if not cursor.committed}:
            with contextlib.suppress(errors.KafkaError, TimeoutError):
                async with asyncio.timeout(REQUEST_SECONDS):
                    await self.consumer.commit({source: cursor.to_commit() for source, cursor in due.items()})
                for cursor in due.values():
                    cursor.committed = True

    def _advance(self, cursor: Cursor, source: TopicPartition, run: Run, records: Records) -> None:
        # A commit can land just after a rebalance has sent the consumer back to the one before.
        first = bisect.bisect_left(run.offsets, cursor.offset or 0)
        end = self.consumer.highwater(source) if source in self.consumer.assignment() else None
        at_end = end is not None and run.next_offset >= end
        times = np.array(run.times[first:], np.int64)
        received, cursor.latest_ms = receipt_times(times, cursor.latest_ms, now_ms(), at_end)
        cursor.offset, cursor.committed = max(cursor.offset or 0, run.next_offset), False
        records.add(run.values[first:], received, source.partition, run.offsets[first:])

    async def _cursors_for(self, sources: Iterable[TopicPartition]) -> dict[TopicPartition, Cursor]:
        cursors = self._cursors
        if unknown := [source for source in sources if source not in cursors]:
            commits = await self._broker.commits(unknown)
            cursors.update({source: Cursor.from_commit(commit) for source, commit in commits.items()})
        return cursors

    async def _fetch(self) -> dict[TopicPartition, list[Run]]:
        if self._dropped_records:
            await self._go_back()
        self._room.left = BYTES_IN_FLIGHT
        try:
            runs: dict[TopicPartition, list[Run]] = await self.consumer.getmany(timeout_ms=1000)
        except errors.NoOffsetForPartitionError as error:
            await self._restart(error.args[0], None)
        except errors.OffsetOutOfRangeError as error:
            for source, offset in error.args[0].items():
                await self._restart(source, offset)
        except BaseException:
            # aiokafka has moved on in the partitions that it unpacked first, and their records are gone.
            self._dropped_records = True
            raise
        else:
            return runs
        return {}

    async def _go_back(self) -> None:
        cursors = await self._cursors_for(self.consumer.assignment())
        if cursors is self._cursors:  # Otherwise a rebalance has already gone back.
            for source in self.consumer.assignment() & cursors.keys():
                if (offset := cursors[source].offset) is not None:
                    self.consumer.seek(source, offset)
        self._dropped_records = False

    async def _restart(self, source: TopicPartition, position: int | None) -> None:
        """Read a partition from its start: it is new, or made again, or Kafka has deleted what came next."""
        cursors = await self._cursors_for([source])
        start = (await self._broker.starts(source.topic, [source.partition]))[source.partition]
        if cursors is not self._cursors or source not in self.consumer.assignment():
            return
        trimmed = position is not None and position < start
        if position is not None and trimmed:
            self._vitals.records_lost[source.topic] += start - position
            log.error(
                f"{start - position:,} records left {source.topic} before they were read. Send them again.",
                extra={"partition": source.partition, "first_offset": position, "last_offset": start - 1},
            )
        self.consumer.seek(source, start)
        cursors[source] = Cursor(start, cursors[source].latest_ms if trimmed else 0, committed=False)
