"""Every reach into the private parts of aiokafka and Faust, which is why both are pinned.

Importing this module installs the hooks. Each has a test in test_hooks.py, which fails when the library changes.
"""

import asyncio
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

import aiokafka.util
import faust
from aiokafka import TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from faust.tables import TableManager
from faust.tables.recovery import Recovery

from scorer.streams.kafka.broker import REQUEST_SECONDS

log = logging.getLogger(__name__)
# Without it, a subclass logs all of Faust's chatter under this module's name, where it is not silenced.
_FAUST_LOG = logging.getLogger("faust.tables")

_RECORD_OVERHEAD = 100  # What holding a record costs beside its value, in bytes.
_FIRST_PATIENCE_SECONDS = 2


class Run(NamedTuple):
    """Consecutive records of one partition. Tombstones are left out, as they only tidy a compacted topic."""

    values: list[bytes]
    times: list[int]  # -1 where an old client gave none.
    offsets: list[int]
    next_offset: int  # Also past any transaction markers and aborted records that follow.


@dataclass
class Room:
    """As a consumer's `value_deserializer`, makes `getmany` give one Run for each partition, until `left` is used up.

    aiokafka can limit records and compressed bytes, but neither bounds memory. It also copies each record into a
    ConsumerRecord, which doubles its cost. Other consumers are not affected.
    """

    left: int = 0  # In bytes, after decompression.


class _Unpacker(fetcher.PartitionRecords):  # type: ignore[misc]
    """Checksums, transactions and positions remain aiokafka's own work."""

    @property
    def room(self) -> Room | None:
        return self._value_deserializer if isinstance(self._value_deserializer, Room) else None

    def bare_records(self) -> Iterator[Any]:
        self._consumer_record = _unchanged
        records: Iterator[Any] = self._records_iterator
        return records

    def _contains_abort_marker(self, batch: Any) -> bool:
        """Compaction can leave a control batch empty. Java's client skips it, and aiokafka raises."""
        marker = next(batch, None)
        return marker is not None and bool(ControlRecord.parse(marker.key) == ABORT_MARKER)


def _unchanged(source: TopicPartition, record: Any) -> Any:
    return record


class _Fetched(fetcher.FetchResult):  # type: ignore[misc]
    _partition_records: Any

    def getall(self, max_records: int | None = None) -> Any:
        unpacker = self._partition_records
        if (room := unpacker.room) is None:
            return super().getall(max_records)
        if not self.check_assignment(self._topic_partition) or room.left <= 0:
            return []
        values, times, offsets, left = [], [], [], room.left
        for record in unpacker.bare_records():
            if (value := record.value) is not None:
                values.append(value)
                times.append(-1 if (time := record.timestamp) is None else time)
                offsets.append(record.offset)
                left -= len(value) + _RECORD_OVERHEAD
                if left <= 0:
                    break
        self._update_position()
        room.left = left
        if left > 0:
            self._partition_records = None  # Nothing is left in it, so the next fetch may go out.
        return [Run(values, times, offsets, unpacker.next_fetch_offset)]


class _PersistentRecovery(Recovery):
    """Faust's recovery of the tables, started again whenever it stalls. A new start keeps what was read.

    Left alone it can hang for good, in two ways. A poll from before a rebalance takes changelog records and drops
    them, and recovery waits for them for ever. And a step that times out, as in an outage, is taken for a shutdown.
    """

    logger = _FAUST_LOG
    _patience = _FIRST_PATIENCE_SECONDS

    async def on_rebalance(self, *arguments: Any, **options: Any) -> None:
        self._patience = _FIRST_PATIENCE_SECONDS
        await super().on_rebalance(*arguments, **options)

    async def _wait(self, coro: Any, timeout: object = None) -> None:
        watch = asyncio.create_task(self._restart_when_stalled())
        try:
            await super()._wait(coro)
        finally:
            watch.cancel()

    async def _restart_when_stalled(self) -> None:
        offsets = None
        while offsets != dict(self.active_offsets):
            offsets = dict(self.active_offsets)
            await asyncio.sleep(self._patience)
        log.debug("The tables' recovery has stalled, and starts again.")
        # It grows for a slow link, but stays under the client's own timeout, whose error would stop Faust.
        self._patience = min(2 * self._patience, REQUEST_SECONDS)
        self.signal_recovery_start.set()


class Tables(TableManager):
    logger = _FAUST_LOG

    @property
    def recovery(self) -> Recovery:
        if self._recovery is None:
            self._recovery = _PersistentRecovery(self.app, self, beacon=self.beacon, loop=self.loop)
        return self._recovery


def skip_event_path_check(app: faust.App) -> None:
    """This check only logs, and crashes the app if its timer fires on a partition that was just assigned."""
    app.consumer.verify_event_path = lambda now, tp: None  # type: ignore[attr-defined]


def _parse_kafka_version(version: str) -> NoReturn:
    """Faust imports this name, which aiokafka 0.15 dropped. It calls it only for a fixed `broker_api_version`."""
    raise NotImplementedError("The broker's version is negotiated, and cannot be set.")


aiokafka.util.parse_kafka_version = _parse_kafka_version
fetcher.PartitionRecords, fetcher.FetchResult = _Unpacker, _Fetched
