"""The real worker, with traps set from outside: `python -m tests.faults.shim worker`.

The product has no switches for tests. A trap is a file in the folder $TRAPS, and springs in the
first replica that reaches its point and removes the file. Snapshots and compaction, which a
deployment sees every few hours, are made to happen every few seconds.
"""

import asyncio
import os
import signal
import threading
import time
from pathlib import Path

import msgspec
from aiokafka.consumer import fetcher
from aiokafka.errors import CorruptRecordException
from faust.assignor import PartitionAssignor
from faust.transport.consumer import ThreadDelegateConsumer as Consumer

from scorer.scoring.bundle import Bundle
from scorer.service.cli.main import main
from scorer.service.server.actions.spread import Spread
from scorer.streams import batches, rejects, vitals
from scorer.streams.holdings import Holdings
from scorer.streams.kafka import topics
from scorer.streams.kafka.journal import Journal
from scorer.streams.kafka.repair import Repair
from scorer.streams.kafka.snapshots import Snapshots
from scorer.streams.kafka.sources import BYTES_IN_FLIGHT, Sources
from scorer.streams.writes import Writes

TRAPS = Path(os.environ.get("TRAPS", "no-traps"))


def springs(trap):
    try:
        (TRAPS / trap).rename(TRAPS / f"{trap}.sprung")
    except FileNotFoundError:
        return False
    return True


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def die_if_armed(trap):
    if springs(trap):
        die()


async def released(trap):
    while (TRAPS / f"{trap}.sprung").exists():
        await asyncio.sleep(0.1)


async def commit(self, real=Sources.commit):
    if not all(cursor.committed for cursor in self._cursors.values()):
        die_if_armed("die-before-commit")
    await real(self)


async def take(self, real=Sources.take):
    while (TRAPS / "hold-intake").exists():
        await asyncio.sleep(0.1)
    return await real(self)


async def store(self, actions, real=Spread.store):
    actions = list(actions)
    with (TRAPS / "actions.jsonl").open("ab") as notes:
        notes.write(msgspec.json.Encoder().encode_lines(actions))
    await real(self, actions)


async def append(self, writes, real=Journal.append):
    """Die with an action on one shard only, or with a replay's events stored and its rejects still counted."""

    def holds(batch_type, some):
        return any(Bundle.from_bytes(batch).header["type"] == batch_type for batch in some)

    if holds("actions", (batch for _, batch in writes.batches)) and springs("die-in-mid-action"):
        await real(self, Writes(writes.batches[-1:]))
        die()
    if holds("mended", writes.counts) and springs("die-in-mid-replay"):
        await real(self, Writes(writes.batches))
        die()
    await real(self, writes)


async def write_manifest(self, *arguments, real=Snapshots.write_manifest):
    die_if_armed("die-before-manifest")
    await real(self, *arguments)
    die_if_armed("die-after-manifest")


async def catch_up(self, shard, end, real=Repair.catch_up):
    if not shard.whole:
        die_if_armed("die-in-recovery")
        if springs("hold-recovery"):
            await released("hold-recovery")
    if (TRAPS / "no-repair").exists():
        shard.whole = True
    else:
        await real(self, shard, end)


async def highwaters(self, *partitions, real=Consumer.highwaters):
    springs("hold-table-recovery")
    await released("hold-table-recovery")
    return await real(self, *partitions)


async def poll(self, active_partitions, timeout, real=Consumer._getmany):
    """Faust drops what a poll from before a rebalance brings. Here it is the last record that recovery needs."""
    records, recovery = await real(self, active_partitions, timeout), self.app.tables.recovery
    ends_a_table = any(
        "facts" in partition.topic
        and recovery.active_remaining()[partition] > 0
        and fetched[-1].offset >= recovery.active_highwaters[partition]
        for partition, fetched in records.items()
    )
    return {} if ends_a_table and recovery.in_recovery and springs("drop-changelog") else records


def assign(self, cluster, members, real=PartitionAssignor.assign):
    """A broker that is starting can answer that it knows no topics."""
    if springs("forget-topics"):
        cluster._partitions = {}
    return real(self, cluster, members)


def getall(self, max_records=None, real=fetcher.FetchResult.getall):
    """A source partition fails to unpack, after another has been drained in the same call."""
    room = self._partition_records.room
    if room and room.left < BYTES_IN_FLIGHT and springs("corrupt-fetch"):
        raise CorruptRecordException
    return real(self, max_records)


def apply(self, batch, real=Holdings.apply):
    if springs("hang"):
        threading.Event().wait()
    if (TRAPS / "crawl").exists():
        time.sleep(10)
    real(self, batch)


def wanted_topics(settings, real=topics.wanted_topics):
    wanted = real(settings)
    wanted[settings.facts].preferred["segment.ms"] = "5000"
    return wanted


if __name__ == "__main__":
    Sources.commit, Snapshots.write_manifest, Repair.catch_up = commit, write_manifest, catch_up
    Holdings.apply, topics.wanted_topics = apply, wanted_topics
    Consumer.highwaters, Consumer._getmany, PartitionAssignor.assign = highwaters, poll, assign
    fetcher.FetchResult.getall, Sources.take = getall, take
    Spread.store, Journal.append = store, append
    vitals.STUCK_AFTER_SECONDS = int(os.environ.get("STUCK_AFTER_SECONDS", vitals.STUCK_AFTER_SECONDS))
    batches.snapshot_is_due = lambda tail_weight, snapshot_weight: tail_weight > 400_000
    rejects.KEPT_PER_REASON = int(os.environ.get("KEPT_PER_REASON", rejects.KEPT_PER_REASON))
    main()
