"""A journal's beginning: the id that tells it from another of the same name, and the history that awaited it."""

import asyncio
import contextlib
import uuid

from aiokafka import TopicPartition

from scorer.scoring.bundle import Bundle
from scorer.streams.kafka.broker import Broker, Message
from scorer.streams.kafka.shards import CAUGHT_UP, Shards
from scorer.streams.kafka.snapshots import Key, read_changelog
from scorer.streams.kafka.topics import LostDataError, has_history


async def open_journal(broker: Broker) -> str | None:
    """Return the journal's id. One that release 0.1.0 began has none."""
    journal = broker.settings.journal
    # A journal is written to before anything else is, so one that is empty beside a history was made again.
    has_run = await has_history(broker, has_facts=True)
    if not (await broker.ends(journal, [0]))[0]:
        if has_run:
            raise LostDataError(f"The topic {journal} is empty, but this app id has run before.")
        opening = Bundle({"type": "opening", "journal_id": uuid.uuid4().hex}, {})
        await broker.send([Message(journal, opening.to_bytes(), partition=0)])
    journal_id: str | None = (await _earliest_word(broker)).header.get("journal_id")
    return journal_id


async def _earliest_word(broker: Broker) -> Bundle:
    """Of replicas that start together, the first to write names the journal. Every manifest repeats the name."""
    settings = broker.settings
    async with contextlib.aclosing(broker.read(settings.journal, 0, 0, 1)) as records:
        async for record in records:
            return Bundle.from_bytes(record.value or b"")
    async with contextlib.aclosing(read_changelog(broker, 0)) as records:
        async for record in records:
            if record.value and Key.decode(record.key).is_manifest:
                return Bundle.from_bytes(record.value)
    raise LostDataError(
        f"Partition 0 of {settings.journal} has been trimmed, but {settings.facts} has no snapshot of it."
    )


async def mark_catching_up(broker: Broker, shards: Shards) -> None:
    """Mark each shard's journal once all replicas have taken in what the source topics held at the start.

    The mark lies behind that history, so a shard that has met it has scored it all.
    """
    history: dict[TopicPartition, int] | None = None
    marked: set[int] = set()
    while True:
        await asyncio.sleep(0.5)
        waiting = {
            shard.number for shard in shards.owned.values() if shard.whole and not shard.caught_up
        } - marked
        if not waiting:
            continue
        ends = await broker.source_ends()
        history = ends if history is None else history
        # A topic may have been deleted since, or made again.
        due = {source: min(end, ends.get(source, 0)) for source, end in history.items()}
        commits = await broker.commits([source for source, end in due.items() if end])
        if all(commit.offset >= due[source] for source, commit in commits.items()):
            journal = broker.settings.journal
            await broker.send([Message(journal, CAUGHT_UP, partition=number) for number in waiting])
            marked |= waiting
