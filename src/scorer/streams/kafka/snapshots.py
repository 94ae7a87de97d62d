"""Snapshots in the `facts` table: a shard's distinct events up to a journal offset, in parts under a manifest."""

import asyncio
import contextlib
import itertools
import logging
import uuid
from collections.abc import AsyncGenerator, Mapping, MutableMapping
from typing import NamedTuple

from aiokafka import ConsumerRecord, TopicPartition, errors
from aiokafka.admin import RecordsToDelete

from scorer.scoring.bundle import Bundle
from scorer.streams import batches
from scorer.streams.engine import Engine
from scorer.streams.kafka.broker import Broker, Message
from scorer.streams.kafka.shards import Shard, Shards

log = logging.getLogger(__name__)

_MANIFEST = "manifest"
_PARTS_IN_FLIGHT = 8
_TICKS_PER_LOOK = 5


class Key(NamedTuple):
    """With the writer in the key, two owners can never mix their parts."""

    shard: int
    position: int
    writer: str
    part: str

    @property
    def is_manifest(self) -> bool:
        return self.part == _MANIFEST

    def encode(self) -> bytes:
        return "/".join(map(str, self)).encode()

    @classmethod
    def decode(cls, key: bytes) -> Key:
        shard, position, writer, part = key.decode().split("/")
        return cls(int(shard), int(position), writer, part)


class Snapshot(NamedTuple):
    position: int
    last_checksum: int
    parts: list[bytes]
    caught_up: bool


def newest_complete(facts: Mapping[bytes, bytes | None], shard: int) -> Snapshot | None:
    keys = (Key.decode(key) for key, value in facts.items() if value)
    for key in sorted((key for key in keys if key.shard == shard and key.is_manifest), reverse=True):
        manifest = Bundle.from_bytes(facts[key.encode()] or b"").header
        parts = [facts.get(key._replace(part=str(number)).encode()) for number in range(manifest["parts"])]
        if all(parts):
            caught_up = manifest.get("caught_up", True)  # Release 0.1.0 did not say.
            return Snapshot(
                key.position, manifest["last_checksum"], [part for part in parts if part], caught_up
            )
    return None


async def read_changelog(broker: Broker, shard: int) -> AsyncGenerator[ConsumerRecord]:
    """Read until the end stands still, since what is compacted away meanwhile has a successor past the old end."""
    topic = broker.settings.facts
    position = (await broker.starts(topic, [shard]))[shard]
    while position < (end := (await broker.ends(topic, [shard]))[shard]):
        async with contextlib.aclosing(broker.read(topic, shard, position, end)) as records:
            async for record in records:
                yield record
        position = end


class Snapshots:
    """In `facts`, the table's data, only the keys outlive recovery: the values would double the memory held."""

    def __init__(
        self, broker: Broker, engine: Engine, shards: Shards, facts: MutableMapping[bytes, bytes | None]
    ):
        self._broker, self._engine, self._shards, self._facts = broker, engine, shards, facts
        self._topic = broker.settings.facts
        self._may_trim = True

    async def recover(self) -> None:
        """Adopt any newer snapshot that Faust has read into the table."""
        found = {shard: newest_complete(self._facts, shard.number) for shard in self._shards.owned.values()}
        for key in list(self._facts):
            if Key.decode(key).shard in self._shards.owned:
                self._facts[key] = b""
            else:
                del self._facts[key]
        while found:
            await self.adopt(*found.popitem())

    async def recover_from_topic(self, shard: Shard) -> None:
        """Faust can hand over a half-read table, so the changelog itself has the last word."""
        facts: dict[bytes, bytes | None] = {}
        async for record in read_changelog(self._broker, shard.number):
            facts[record.key] = record.value
            self._engine.vitals.beat("repair")
        self._facts.update((key, b"") for key, value in facts.items() if value and key not in self._facts)
        await self.adopt(shard, newest_complete(facts, shard.number))

    async def adopt(self, shard: Shard, snapshot: Snapshot | None) -> None:
        if not snapshot or snapshot.position <= shard.position or not self._shards.owns(shard):
            return
        shard.position = shard.snapshot_position = snapshot.position
        shard.last_checksum, shard.caught_up = snapshot.last_checksum, snapshot.caught_up
        shard.snapshot_weight, shard.tail_weight = sum(map(len, snapshot.parts)), 0
        # All are queued at once, so that no journal batch comes between them.
        for applied in list(map(self._engine.apply, snapshot.parts)):
            await applied
            self._engine.vitals.beat("repair")

    async def run(self, journal_id: str | None) -> None:
        for tick in itertools.count():
            await asyncio.sleep(1)
            bare = await self._bare_partitions() if tick % _TICKS_PER_LOOK == 0 else set()
            for shard in list(self._shards.owned.values()):
                # A shard always has one: at first as proof that the journal held something, and
                # again if the topic is deleted, which leaves memory as the only copy.
                lacks_one = shard.number in bare and shard.position > 0 and not self._engine.backlogged
                due = lacks_one or batches.snapshot_is_due(shard.tail_weight, shard.snapshot_weight)
                if due and shard.whole and self._shards.owns(shard):
                    await self.write(shard, journal_id)

    async def _bare_partitions(self) -> set[int]:
        partitions = range(self._broker.settings.shards)
        starts, ends = (
            await self._broker.starts(self._topic, partitions),
            await self._broker.ends(self._topic, partitions),
        )
        return {partition for partition in partitions if starts[partition] >= ends[partition]}

    async def write(self, shard: Shard, journal_id: str | None) -> None:
        position, tail_weight = shard.position, shard.tail_weight
        about = {"last_checksum": shard.last_checksum, "caught_up": shard.caught_up, "journal_id": journal_id}
        parts = await self._engine.read(lambda holdings: holdings.snapshot(shard.number))
        key = Key(shard.number, position, uuid.uuid4().hex[:12], _MANIFEST)
        entries = [(key._replace(part=str(number)), part) for number, part in enumerate(parts)]
        for start in range(0, len(entries), _PARTS_IN_FLIGHT):
            await self._put(dict(entries[start : start + _PARTS_IN_FLIGHT]))
        await self.write_manifest(key, Bundle({"parts": len(parts), **about}, {}))
        previous = min(shard.snapshot_position, position - 1)
        if position > shard.snapshot_position:
            shard.snapshot_position, shard.snapshot_weight = position, sum(map(len, parts))
            shard.tail_weight -= tail_weight
        # Only lower positions go, so a stale owner can do no harm.
        known = map(Key.decode, list(self._facts))
        await self._put({old: None for old in known if old.shard == shard.number and old.position < position})
        await self._trim_journal(shard.number, previous)

    async def write_manifest(self, key: Key, manifest: Bundle) -> None:
        await self._put({key: manifest.to_bytes()})

    async def _put(self, entries: Mapping[Key, bytes | None]) -> None:
        await self._broker.send(
            [Message(self._topic, value, key.encode(), key.shard) for key, value in entries.items()]
        )
        for key, value in entries.items():
            if value is None:
                self._facts.pop(key.encode(), None)
            else:
                self._facts[key.encode()] = b""

    async def _trim_journal(self, shard: int, before: int) -> None:
        if not before or not self._may_trim:
            return
        journal = self._broker.settings.journal
        try:
            await self._broker.admin.delete_records({TopicPartition(journal, shard): RecordsToDelete(before)})
        except errors.TopicAuthorizationFailedError, errors.PolicyViolationError:
            self._may_trim = False
            log.warning(
                f"The worker may not trim {journal}, which will grow without end. Allow it Delete there."
            )
        except (errors.KafkaError, OSError) as error:
            log.debug("The next snapshot will trim the journal.", extra={"error": repr(error)})
