"""Producing records to the source topics, partitioned by match."""

import asyncio
import contextlib
import logging
import secrets
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from aiokafka import AIOKafkaProducer, errors
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.partitioner import DefaultPartitioner

from scorer.errors import ScorerError
from scorer.scoring.events.fields import Kind
from scorer.service.send.records import Batch
from scorer.streams.kafka.admin import create_topic, topic_configs
from scorer.streams.kafka.broker import PACKED_BYTES
from scorer.streams.kafka.settings import Security

ANSWER_SECONDS = 30  # An idempotent producer would otherwise retry for ever.
_NEW_TOPIC_PARTITIONS = 4


@dataclass(frozen=True)
class KafkaTarget:
    broker: str
    topics: Mapping[Kind, str]
    security: Security

    def __str__(self) -> str:
        return f"{' and '.join(self.topics.values())} at {self.broker}"

    async def deliver(self, batches: Iterable[Batch]) -> None:
        logging.getLogger("aiokafka").setLevel(logging.CRITICAL)  # It logs every failed attempt.
        options = {"bootstrap_servers": self.broker.split(","), **self.security.client_options()}
        try:
            async with asyncio.timeout(ANSWER_SECONDS), _started(AIOKafkaAdminClient(**options)) as admin:
                await self._create_missing_topics(admin)
                pack_bytes = await self._pack_bytes(admin)
            async with _started(
                AIOKafkaProducer(enable_idempotence=True, max_batch_size=pack_bytes, **options)
            ) as producer:
                for kind, records in batches:
                    async with asyncio.timeout(ANSWER_SECONDS):
                        await _produce(producer, self.topics[kind], records)
        except errors.MessageSizeTooLargeError:
            raise ScorerError(
                f"A record is too large for {self}. Raise the topics' max.message.bytes, and send again."
            ) from None
        except (errors.KafkaError, OSError) as error:
            raise ScorerError(
                f"Kafka at {self.broker} did not take the events: {str(error) or 'no answer in time'}. Check that "
                "it is running, and the --kafka-* settings. For a worker, start the address with http://."
            ) from None

    async def _create_missing_topics(self, admin: AIOKafkaAdminClient) -> None:
        existing = await admin.list_topics()
        for name in (name for name in self.topics.values() if name not in existing):
            if refusal := await create_topic(admin, name, _NEW_TOPIC_PARTITIONS, {}):
                raise ScorerError(
                    f"The topic {name!r} is missing at {self.broker}, and may not be created ({refusal}). "
                    "Create it, or name another with --predictions-topic or --results-topic."
                )

    async def _pack_bytes(self, admin: AIOKafkaAdminClient) -> int:
        configs = filter(None, (await topic_configs(admin, self.topics.values())).values())
        return min(
            [PACKED_BYTES, *(int(config.get("max.message.bytes", PACKED_BYTES)) for config in configs)]
        )


@contextlib.asynccontextmanager
async def _started(client: Any) -> AsyncIterator[Any]:
    try:
        await asyncio.wait_for(client.start(), ANSWER_SECONDS)
        yield client
    finally:
        with contextlib.suppress(TimeoutError, errors.KafkaError):
            await asyncio.wait_for(
                client.stop() if isinstance(client, AIOKafkaProducer) else client.close(), 2
            )


async def _produce(producer: AIOKafkaProducer, topic: str, records: pl.DataFrame) -> None:
    """Partition as Kafka's own clients do, so that a match's corrections keep their order among other producers'.

    Each record has a key of its own, so that compaction removes none: even a repeat's first place counts.
    """
    partitions = sorted(await producer.partitions_for(topic))
    match = pl.col("match_id").fill_null("")
    key = pl.format("{}/{}-{}", match, pl.lit(secrets.token_hex(6)), pl.int_range(pl.len()))
    records = records.select(match=match, key=key, value="record").cast(pl.Binary)
    matches, partitioner = records["match"].unique(), DefaultPartitioner()
    chosen = pl.Series([partitioner(match_id, partitions, partitions) for match_id in matches.to_list()])
    acks = []
    for (partition,), own in records.group_by(partition=pl.col("match").replace_strict(matches, chosen)):
        batch = producer.create_batch()
        for key, value in zip(own["key"].to_list(), own["value"].to_list(), strict=True):
            while batch.append(key=key, value=value, timestamp=None) is None:
                acks.append(await producer.send_batch(batch, topic, partition=partition))
                batch = producer.create_batch()
        acks.append(await producer.send_batch(batch, topic, partition=partition))
    await asyncio.gather(*acks)
