"""Creating a topic and reading its settings, for the worker and for `scorer send`."""

import logging
from collections.abc import Collection, Mapping

from aiokafka import errors
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType

log = logging.getLogger(__name__)

_REFUSED_SETTINGS = (errors.PolicyViolationError, errors.InvalidConfigurationError)


async def replication_factor(admin: AIOKafkaAdminClient) -> int:
    return min(3, len((await admin.describe_cluster())["brokers"]))


async def create_topic(
    admin: AIOKafkaAdminClient, name: str, partitions: int, config: Mapping[str, str]
) -> str | None:
    """Create a topic with as much of `config` as the cluster allows, or return why it would not."""
    replicas = await replication_factor(admin)

    async def ask(settings: Mapping[str, str], validate_only: bool = False) -> errors.KafkaError | None:
        topic = NewTopic(name, partitions, replicas, topic_configs=dict(settings))
        ((_, code, *reason),) = (await admin.create_topics([topic], validate_only=validate_only)).topic_errors
        error = errors.for_code(code)
        return (
            None
            if error in (errors.NoError, errors.TopicAlreadyExistsError)
            else error(*filter(None, reason))
        )

    refusal = await ask(config)
    if isinstance(refusal, _REFUSED_SETTINGS):
        refused = {key: error for key, value in config.items() if (error := await ask({key: value}, True))}
        if await ask({key: value for key, value in config.items() if key not in refused}) is None:
            for key, error in refused.items():
                log.warning(f"The topic {name} was created without {key}={config[key]}. {_reason(error)}")
            return None
    return None if refusal is None else _reason(refusal)


async def topic_configs(
    admin: AIOKafkaAdminClient, names: Collection[str]
) -> dict[str, dict[str, str] | None]:
    """Return the settings of each topic that exists, or None where they may not be read."""
    configs: dict[str, dict[str, str] | None] = {}
    for reply in await admin.describe_configs(
        [ConfigResource(ConfigResourceType.TOPIC, name) for name in names]
    ):
        for code, _, _, name, entries in reply.resources:
            if errors.for_code(code) is errors.TopicAuthorizationFailedError:
                configs[name] = None
            elif entries:
                configs[name] = {key: value for key, value, *_ in entries}
    return configs


def _reason(error: errors.KafkaError) -> str:
    return ": ".join([type(error).__name__, *error.args])
