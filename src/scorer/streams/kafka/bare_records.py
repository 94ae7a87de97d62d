"""Fetched records as aiokafka's parser makes them, without the copy into a ConsumerRecord that doubles their cost.

aiokafka has no setting for this, so its unpacker is replaced by a subclass. That is private, and is one reason why
its version is pinned. Checksums, transactions and positions remain its own work.
"""

from collections.abc import Iterator
from typing import Any, Protocol

from aiokafka import TopicPartition
from aiokafka.consumer import fetcher


class BareRecord(Protocol):
    offset: int
    timestamp: Any  # Milliseconds, or None from an old client.
    value: Any  # Bytes, or None for a tombstone.


def bare_records(value: bytes | None) -> bytes | None:
    """A consumer with this as its `value_deserializer` returns bare records. Others are not affected."""
    return value


class _Unpacker(fetcher.PartitionRecords):  # type: ignore[misc]
    def __iter__(self) -> Iterator[Any]:
        records: Iterator[Any] = self._records_iterator
        return records

    def _consumer_record(self, source: TopicPartition, record: BareRecord) -> Any:
        return (
            record if self._value_deserializer is bare_records else super()._consumer_record(source, record)
        )


fetcher.PartitionRecords = _Unpacker
