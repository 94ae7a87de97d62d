"""Creating and checking the deployment's own topics."""

import asyncio
import logging
from functools import partial
from typing import NamedTuple

from scorer.errors import ScorerError
from scorer.streams.kafka.admin import create_topic, replication_factor, topic_configs
from scorer.streams.kafka.broker import MESSAGE_BYTES, PACKED_BYTES, Broker
from scorer.streams.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)

# Faust rereads a changelog at every rebalance, and only closed segments are compacted.
SEGMENT_BYTES = 16 * 2**20
_BATCH_MESSAGE_BYTES = 1_000_000  # Room for the largest batch, and under every default that Kafka has had.
_DEAD_LETTER_DAYS = 30
_WATCH_SECONDS = 10


class LostDataError(ScorerError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"{what} Someone has deleted data, and scoring on would give wrong figures. Restore the topic, or start "
            "with a new --app-id, which reads the source topics again, and send your latest export with `scorer send`."
        )


class Topic(NamedTuple):
    partitions: int
    required: dict[str, str]  # With other values, Kafka would delete what cannot be rebuilt.
    preferred: dict[str, str]
    least_message_bytes: int


def wanted_topics(settings: KafkaSettings) -> dict[str, Topic]:
    small = {"segment.bytes": str(SEGMENT_BYTES)}
    kept = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
    compacted = {"cleanup.policy": "compact"}
    clean = {"unclean.leader.election.enable": "false"}
    eager = small | {"segment.ms": "600000", "min.cleanable.dirty.ratio": "0.1"}
    return {
        settings.journal: Topic(settings.shards, kept | clean, small, _BATCH_MESSAGE_BYTES),
        settings.facts: Topic(settings.shards, compacted | clean, eager, _BATCH_MESSAGE_BYTES),
        settings.scorecards: Topic(settings.shards, {}, compacted | eager, PACKED_BYTES),
        settings.rejected: Topic(1, {}, {"retention.ms": str(_DEAD_LETTER_DAYS * 86_400_000)}, PACKED_BYTES),
    }


async def prepare(broker: Broker) -> None:
    """Return once the topics exist and are safe to use."""
    await _create_missing(broker)
    await _check_partitions(broker)
    await _check_configs(broker)


async def watch(broker: Broker) -> None:
    """Stop the worker if the journal is deleted or a topic made unsafe. It can fill the others again."""
    while True:
        await asyncio.sleep(_WATCH_SECONDS)
        await prepare(broker)


async def _create_missing(broker: Broker) -> None:
    settings, wanted = broker.settings, wanted_topics(broker.settings)
    refused: set[str] = set()
    while missing := sorted(wanted.keys() - await broker.partition_counts()):
        if settings.journal in missing and await has_history(broker, settings.facts not in missing):
            await _confirm_journal(broker)
            continue
        for name in missing:
            topic = wanted[name]
            refusal = await broker.insist(partial(_create, broker, name, topic))
            if refusal and name not in refused:
                refused.add(name)
                log.warning(
                    f"The topic {name} is missing and may not be created ({refusal}). Waiting for it.",
                    extra={"partitions": topic.partitions, "config": topic.required | topic.preferred},
                )
        await asyncio.sleep(1 if refused else 0.05)


async def has_history(broker: Broker, has_facts: bool) -> bool:
    settings = broker.settings
    if has_facts and any((await broker.ends(settings.facts, [0])).values()):
        return True
    return bool(await broker.insist(lambda: broker.admin.list_consumer_group_offsets(settings.intake_group)))


async def _confirm_journal(broker: Broker) -> None:
    """Ask more than once, since a broker's list of topics can lag behind the cluster's."""
    for _ in range(3):
        if broker.settings.journal in await broker.partition_counts():
            return
        await asyncio.sleep(1)
    raise LostDataError(f"The topic {broker.settings.journal} is gone, but this app id has run before.")


async def _create(broker: Broker, name: str, topic: Topic) -> str | None:
    """Whatever the cluster refuses is left out. If the topic is unsafe without it, the next check says so."""
    replicas = await replication_factor(broker.admin)
    usual = {"min.insync.replicas": "2" if replicas == 3 else "1", "max.message.bytes": str(MESSAGE_BYTES)}
    refusal = await create_topic(
        broker.admin, name, topic.partitions, topic.required | topic.preferred | usual
    )
    if not refusal and replicas < 3 and name == broker.settings.journal:
        log.info(f"Fewer than three brokers are up, so the topics get a replication factor of {replicas}.")
    return refusal


async def _check_partitions(broker: Broker) -> None:
    settings, counts = broker.settings, await broker.partition_counts()
    for name in (settings.journal, settings.facts, settings.scorecards):
        if counts.get(name, settings.shards) != settings.shards:
            raise ScorerError(
                f"The topic {name} has {counts[name]} partitions, and --shards is {settings.shards}. Set --shards to "
                "what the deployment began with. To change it, or if the topic was deleted and made again, start with "
                "a new --app-id and send your latest export with `scorer send`."
            )


async def _check_configs(broker: Broker) -> None:
    wanted = wanted_topics(broker.settings)
    for name, config in (await broker.insist(lambda: topic_configs(broker.admin, wanted))).items():
        if config is not None:
            _check_config(name, wanted[name], config)
        elif wanted[name].required:
            raise ScorerError(
                f"The worker must check that {name} loses no data. Allow it DescribeConfigs there."
            )


def _check_config(name: str, topic: Topic, config: dict[str, str]) -> None:
    for key, value in topic.required.items():
        if config.get(key, value) != value:
            raise ScorerError(
                f"The topic {name} has {key}={config[key]}, so Kafka could delete scored events. Set {key}={value}."
            )
    limit = int(config.get("max.message.bytes", MESSAGE_BYTES))
    if limit < topic.least_message_bytes:
        raise ScorerError(
            f"The topic {name} has max.message.bytes={limit}, but the worker writes up to "
            f"{topic.least_message_bytes:,} bytes there at once. Set max.message.bytes={MESSAGE_BYTES}."
        )
