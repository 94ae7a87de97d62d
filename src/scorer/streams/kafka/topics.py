"""Creating and checking the deployment's own topics."""

import asyncio
import logging
from functools import partial
from typing import NamedTuple

from aiokafka import errors
from aiokafka.admin import NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

from scorer.errors import ScorerError
from scorer.streams.batches import OPENING
from scorer.streams.kafka.broker import Broker, Message
from scorer.streams.kafka.settings import KafkaSettings

log = logging.getLogger(__name__)

# Faust rereads a changelog at every rebalance, and only closed segments are compacted.
SEGMENT_BYTES = 16 * 2**20
_MESSAGE_BYTES = 2**20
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


def wanted_topics(settings: KafkaSettings) -> dict[str, Topic]:
    small = {"segment.bytes": str(SEGMENT_BYTES)}
    kept = {"cleanup.policy": "delete", "retention.ms": "-1", "retention.bytes": "-1"}
    compacted = {"cleanup.policy": "compact"}
    clean = {"unclean.leader.election.enable": "false"}
    eager = small | {"segment.ms": "600000", "min.cleanable.dirty.ratio": "0.1"}
    return {
        settings.journal: Topic(settings.shards, kept | clean, small),
        settings.facts: Topic(settings.shards, compacted | clean, eager),
        settings.scorecards: Topic(settings.shards, {}, compacted | eager),
        settings.rejected: Topic(1, {}, {"retention.ms": str(_DEAD_LETTER_DAYS * 86_400_000)}),
    }


async def partition_counts(broker: Broker) -> dict[str, int]:
    """List all topics: asking for one by name would make a broker with default settings create it."""
    topics = await broker.insist(broker.admin.describe_topics)
    return {topic["topic"]: len(topic["partitions"]) for topic in topics}


async def prepare(broker: Broker) -> None:
    """Return once the topics exist and are safe to use."""
    await _create_missing(broker)
    await _check_partitions(broker)
    await _check_configs(broker)
    await _open_journal(broker)


async def watch(broker: Broker) -> None:
    """Stop the worker if the journal is deleted or a topic made unsafe. It can fill the others again."""
    while True:
        await asyncio.sleep(_WATCH_SECONDS)
        await _create_missing(broker)
        await _check_partitions(broker)
        await _check_configs(broker)


async def _create_missing(broker: Broker) -> None:
    settings, wanted = broker.settings, wanted_topics(broker.settings)
    refused: set[str] = set()
    while missing := sorted(wanted.keys() - await partition_counts(broker)):
        if settings.journal in missing and await _has_history(broker, settings.facts not in missing):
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


async def _open_journal(broker: Broker) -> None:
    """A journal is written to before anything else is, so one that is empty beside a history was made again."""
    journal = broker.settings.journal
    has_history = await _has_history(broker, has_facts=True)
    if (await broker.ends(journal, [0]))[0]:
        return
    if has_history:
        raise LostDataError(f"The topic {journal} is empty, but this app id has run before.")
    await broker.send([Message(journal, OPENING, partition=0)])


async def _has_history(broker: Broker, has_facts: bool) -> bool:
    settings = broker.settings
    if has_facts and any((await broker.ends(settings.facts, [0])).values()):
        return True
    return bool(await broker.insist(lambda: broker.admin.list_consumer_group_offsets(settings.intake_group)))


async def _confirm_journal(broker: Broker) -> None:
    """Ask more than once, since a broker's list of topics can lag behind the cluster's."""
    for _ in range(3):
        if broker.settings.journal in await partition_counts(broker):
            return
        await asyncio.sleep(1)
    raise LostDataError(f"The topic {broker.settings.journal} is gone, but this app id has run before.")


async def _create(broker: Broker, name: str, topic: Topic) -> str | None:
    """Create a topic, or return why the cluster would not."""
    replicas = min(3, len((await broker.admin.describe_cluster())["brokers"]))
    configs = (
        topic.required
        | topic.preferred
        | {
            "min.insync.replicas": "2" if replicas == 3 else "1",
            "max.message.bytes": str(_MESSAGE_BYTES),
        }
    )
    reply = await broker.admin.create_topics(
        [NewTopic(name, topic.partitions, replicas, topic_configs=configs)]
    )
    error = errors.for_code(reply.topic_errors[0][1])
    if error is errors.NoError and replicas < 3 and name == broker.settings.journal:
        log.info(f"Fewer than three brokers are up, so the topics get a replication factor of {replicas}.")
    return None if error in (errors.NoError, errors.TopicAlreadyExistsError) else str(error.__name__)


async def _check_partitions(broker: Broker) -> None:
    settings, counts = broker.settings, await partition_counts(broker)
    for name in (settings.journal, settings.facts, settings.scorecards):
        if counts.get(name, settings.shards) != settings.shards:
            raise ScorerError(
                f"The topic {name} has {counts[name]} partitions, and --shards is {settings.shards}. Set --shards to "
                "what the deployment began with. To change it, or if the topic was deleted and made again, start with "
                "a new --app-id and send your latest export with `scorer send`."
            )


async def _check_configs(broker: Broker) -> None:
    wanted = wanted_topics(broker.settings)
    resources = [
        ConfigResource(ConfigResourceType.TOPIC, name) for name, topic in wanted.items() if topic.required
    ]
    for reply in await broker.insist(lambda: broker.admin.describe_configs(resources)):
        for code, _, _, name, entries in reply.resources:
            if errors.for_code(code) is errors.TopicAuthorizationFailedError:
                raise ScorerError(
                    f"The worker must check that {name} loses no data. Allow it DescribeConfigs there."
                )
            for key, value, *_ in entries:
                if wanted[name].required.get(key, value) != value:
                    raise ScorerError(
                        f"The topic {name} has {key}={value}, so Kafka could delete scored events. "
                        f"Set {key}={wanted[name].required[key]}."
                    )
