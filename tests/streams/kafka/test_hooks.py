"""Each hook is still needed, and still fits. A failure here means that a library has changed under hooks.py."""

import inspect
import struct
import zlib
from importlib import import_module
from types import SimpleNamespace

import aiokafka.util
import pytest
from aiokafka import ConsumerRecord, TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.errors import KafkaError
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from faust.tables import TableManager
from faust.tables.recovery import Recovery
from faust.transport.consumer import Consumer

from scorer.streams.kafka.hooks import Room, Run

SOURCE = TopicPartition("results", 0)
PLAIN_UNPACKER, PLAIN_RESULT = fetcher.PartitionRecords.__base__, fetcher.FetchResult.__base__
PRODUCER, ABORT = 7, struct.pack(">hh", 0, 0)
DRIVER = import_module("faust.transport.drivers.aiokafka")


def batch(offset, values, key=None, control=False):
    builder = DefaultRecordBatchBuilder(2, 0, True, PRODUCER, 0, 0, 2**20)
    for number, value in enumerate(values):
        builder.append(number, 1000 + offset + number, key, value, [])
    packed = bytearray(builder.build())
    struct.pack_into(">q", packed, 0, offset)
    packed[22] |= 0x20 if control else 0
    return bytes(packed)


def unpacker(data, deserializer=None, aborted=(), kind=fetcher.PartitionRecords):
    return kind(SOURCE, MemoryRecords(data), aborted, 0, None, deserializer, False, fetcher.READ_COMMITTED)


def fetched(data, deserializer, aborted=()):
    """What the consumer holds after a fetch, and the partition's state."""
    state = SimpleNamespace(paused=False, position=0)
    state.consumed_to = lambda position: setattr(state, "position", position)
    assignment = SimpleNamespace(active=True, state_value=lambda source: state)
    records = unpacker(data, deserializer, aborted)
    return fetcher.FetchResult(SOURCE, assignment=assignment, partition_records=records, backoff=0), state


def test_an_empty_control_batch_is_skipped_though_aiokafka_alone_raises():
    data = batch(0, [], control=True) + batch(1, [b"kept"])

    with pytest.raises(KafkaError, match="did not contain any records"):
        list(unpacker(data, kind=PLAIN_UNPACKER))
    assert [record.value for record in unpacker(data)] == [b"kept"]


def test_a_run_leaves_out_aborted_records_and_tombstones_and_ends_past_the_markers():
    data = batch(0, [b"aborted"]) + batch(1, [b""], ABORT, control=True) + batch(2, [b"a", None, b"b"])
    result, state = fetched(data + batch(5, [], control=True), Room(1000), aborted=[(PRODUCER, 0)])

    assert result.getall() == [Run([b"a", b"b"], [1002, 1004], [2, 4], 6)]
    assert (state.position, result.has_more()) == (6, False)


def test_a_run_ends_when_the_room_is_used_up_and_the_next_goes_on_from_there():
    room = Room(25_000)
    result, state = fetched(batch(0, [b"x" * 10_000] * 5), room)

    assert (result.getall()[0].offsets, state.position, result.getall()) == ([0, 1, 2], 3, [])
    room.left = 25_000
    assert (result.getall()[0].offsets, state.position) == ([3, 4], 5)


def test_other_consumers_get_ordinary_records():
    result, _ = fetched(batch(0, [b"a", b"b"]), None)

    assert [(type(record), record.value) for record in result.getall(1)] == [(ConsumerRecord, b"a")]


def test_faust_still_imports_the_name_that_aiokafka_dropped():
    assert "def parse_kafka_version" not in inspect.getsource(aiokafka.util)
    assert DRIVER.parse_kafka_version is aiokafka.util.parse_kafka_version
    assert inspect.getsource(DRIVER).count("parse_kafka_version(") == 1


@pytest.mark.parametrize(
    ("code", "checksum"),
    [
        (PLAIN_UNPACKER, 0x70DA6AF2),
        (PLAIN_RESULT, 0xB011FF2B),
        (fetcher.Fetcher.fetched_records, 0x11D64BF1),
        (fetcher.Fetcher._proc_fetch_request, 0xE0987FFA),
        (Recovery._wait, 0x7EBA5ADA),
        (Recovery.on_rebalance, 0x0C6FBEA8),
        (Recovery._restart_recovery.fun, 0xD829C8DD),
        (TableManager.recovery.fget, 0x12272A7D),
        (Consumer.verify_all_partitions_active, 0x37AB9D6F),
        (DRIVER.AIOKafkaConsumerThread.verify_event_path, 0xD3ABAA8D),
    ],
    ids=lambda value: getattr(value, "__qualname__", ""),
)
def test_the_code_under_each_hook_is_the_code_that_it_was_written_for(code, checksum):
    """After an upgrade, read the change, run test_recovery.py and the fault suite, and then note the new sum."""
    assert zlib.crc32(inspect.getsource(code).encode()) == checksum
