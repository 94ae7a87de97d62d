"""Talking to Kafka through outages: every call is tried until it works, and an outage is reported once."""

import asyncio
import contextlib
import itertools
import logging
import ssl
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from aiokafka import (
    AIOKafkaConsumer,
    AIOKafkaProducer,
    ConsumerRecord,
    OffsetAndMetadata,
    TopicPartition,
    errors,
)
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.conn import collect_hosts, create_conn

from scorer.errors import UnavailableError
from scorer.streams.kafka.settings import KafkaSettings
from scorer.streams.vitals import Vitals

log = logging.getLogger(__name__)

REQUEST_SECONDS = 15
METADATA_MAX_AGE_MS = 10_000
MESSAGE_BYTES = 2**20
PACKED_BYTES = 2**19  # Kafka applies its limit on a message to a pack of small ones too.
# A reader only wants what is already there, and its last prefetch holds up its next request.
_READER: dict[str, Any] = {"fetch_max_wait_ms": 10}
# Waiting cannot cure these.
REFUSALS = (
    errors.TopicAuthorizationFailedError,
    errors.GroupAuthorizationFailedError,
    errors.SaslAuthenticationFailed,
    errors.AuthenticationFailedError,
    errors.UnsupportedSaslMechanismError,
    ssl.SSLCertVerificationError,
)


class Message(NamedTuple):
    topic: str
    value: bytes | None
    key: bytes | None = None
    partition: int | None = None
    timestamp_ms: int | None = None
    headers: list[tuple[str, bytes]] | None = None


class Broker:
    admin: AIOKafkaAdminClient

    def __init__(self, settings: KafkaSettings, vitals: Vitals) -> None:
        self.settings, self._vitals = settings, vitals
        self._clients = contextlib.AsyncExitStack()
        self._failing = 0
        self._options = {
            "bootstrap_servers": settings.broker.split(","),
            "client_id": settings.app_id,
            "request_timeout_ms": REQUEST_SECONDS * 1000,
            "metadata_max_age_ms": METADATA_MAX_AGE_MS,
            **settings.security.client_options(),
        }
        vitals.broker_reachable = False

    async def connect(self) -> None:
        await self.insist(self._knock)
        self.admin = await self._start(lambda: AIOKafkaAdminClient(**self._options))
        # A repeated batch changes nothing, so the producer need not be idempotent.
        self._producer = await self._start(
            lambda: AIOKafkaProducer(acks="all", max_batch_size=PACKED_BYTES, **self._options)
        )
        self._reader = await self.consumer(**_READER)
        self._stable = await self.consumer(isolation_level="read_committed")

    async def consumer(
        self, owner: contextlib.AsyncExitStack | None = None, **options: Any
    ) -> AIOKafkaConsumer:
        """Return a consumer that never moves or commits its position unasked."""
        manual = {
            "enable_auto_commit": False,
            "auto_offset_reset": "none",
            "max_partition_fetch_bytes": 2**22,
        }
        return await self._start(lambda: AIOKafkaConsumer(**manual | self._options | options), owner)

    @contextlib.asynccontextmanager
    async def spare_reader(self) -> AsyncGenerator[AIOKafkaConsumer]:
        """The usual reader serves one `read` at a time, and repair needs it."""
        async with contextlib.AsyncExitStack() as owner:
            yield await self.consumer(owner, **_READER)

    async def close(self) -> None:
        await self._clients.aclose()

    async def insist[T](self, call: Callable[[], Awaitable[T]]) -> T:
        """Return the result of the first attempt that succeeds."""
        with contextlib.ExitStack() as outage:
            for attempt in itertools.count(1):
                try:
                    async with asyncio.timeout(4 * REQUEST_SECONDS):
                        result = await call()
                    break
                except errors.MessageSizeTooLargeError as error:
                    raise UnavailableError(
                        f"Kafka refused a message for its size. On the topics {self.settings.app_id}-*, "
                        f"set max.message.bytes={MESSAGE_BYTES}."
                    ) from error
                except REFUSALS as error:
                    raise UnavailableError(
                        f"Kafka at {self.settings.broker} refused the worker: {error!r}"
                    ) from error
                except (errors.KafkaError, OSError) as error:
                    if attempt == 2:  # One failure is routine: a leader or a coordinator has moved.
                        self._begin_failure(error)
                        outage.callback(self._end_failure)
                    self._vitals.excuse_all()
                    await asyncio.sleep(1)
        if not self._failing and not self._vitals.broker_reachable:
            self._vitals.broker_reachable = True
            log.info("Connected to Kafka.", extra={"broker": self.settings.broker})
        return result

    async def send(self, messages: Iterable[Message]) -> None:
        """Return once every message is acknowledged by all replicas in sync."""
        for some in itertools.batched(messages, 1000, strict=False):
            await self.insist(partial(self._send_once, dict(enumerate(some))))

    async def ends(self, topic: str, partitions: Sequence[int]) -> dict[int, int]:
        return await self._offsets(self._reader.end_offsets, topic, partitions)

    async def starts(self, topic: str, partitions: Sequence[int]) -> dict[int, int]:
        return await self._offsets(self._reader.beginning_offsets, topic, partitions)

    async def partition_counts(self) -> dict[str, int]:
        """List all topics: asking for one by name would make a broker with default settings create it."""
        topics = await self.insist(self.admin.describe_topics)
        return {topic["topic"]: len(topic["partitions"]) for topic in topics}

    async def source_ends(self) -> dict[TopicPartition, int]:
        """Return how far each source partition can be read: to its end, or to its first open transaction."""

        async def ask() -> dict[TopicPartition, int]:
            counts = await self.partition_counts()
            topics = self.settings.sources.values()
            sources = [
                TopicPartition(name, number) for name in topics for number in range(counts.get(name, 0))
            ]
            return await self._stable.end_offsets(sources) if sources else {}

        return await self.insist(ask)

    async def commits(self, sources: list[TopicPartition]) -> dict[TopicPartition, OffsetAndMetadata]:
        """Return intake's last commit for each partition. Where there is none, its offset is -1."""

        async def ask() -> dict[TopicPartition, OffsetAndMetadata]:
            found = await self.admin.list_consumer_group_offsets(
                self.settings.intake_group, partitions=sources
            )
            if found.keys() != set(sources):  # The client hides an error of the whole group.
                raise errors.GroupCoordinatorNotAvailableError
            return dict(found)

        return await self.insist(ask) if sources else {}

    async def read(
        self, topic: str, partition: int, start: int, end: int, spare: AIOKafkaConsumer | None = None
    ) -> AsyncGenerator[ConsumerRecord]:
        """Yield records from `start` to `end` or beyond. Stop early if that part of the topic is gone."""
        reader, source = spare or self._reader, TopicPartition(topic, partition)

        async def fetch() -> list[ConsumerRecord] | None:
            try:
                fetched: list[ConsumerRecord] = (await reader.getmany(timeout_ms=5000)).get(source, [])
            except errors.OffsetOutOfRangeError:
                return None
            if not fetched:
                raise errors.KafkaTimeoutError(f"{topic} sent nothing from offset {start}")
            return fetched

        reader.assign([source])
        reader.seek(source, start)
        try:
            while start < end and (records := await self.insist(fetch)):
                for record in records:
                    yield record
                start = records[-1].offset + 1
        finally:
            # Not unsubscribe(): straight after assign(), it kills aiokafka's fetcher for good.
            reader.pause(source)

    async def _knock(self) -> None:
        """Connect to any one address. The clients hide why they cannot, be it a password or a certificate."""
        options = self.settings.security.client_options()
        for host, port, _ in collect_hosts(self.settings.broker):
            try:
                (await create_conn(host, port, request_timeout_ms=REQUEST_SECONDS * 1000, **options)).close()
                return
            except (errors.KafkaError, OSError) as error:
                failure = error
        raise failure

    async def _send_once(self, unsent: dict[int, Message]) -> None:
        acks = {number: await self._producer.send(*message) for number, message in unsent.items()}
        outcomes = await asyncio.gather(*acks.values(), return_exceptions=True)
        for number, outcome in zip(acks, outcomes, strict=True):
            if not isinstance(outcome, BaseException):
                del unsent[number]
        for outcome in outcomes:
            if isinstance(outcome, BaseException):
                raise outcome

    async def _offsets(self, ask: Any, topic: str, partitions: Sequence[int]) -> dict[int, int]:
        found = await self.insist(lambda: ask([TopicPartition(topic, partition) for partition in partitions]))
        return {source.partition: offset for source, offset in found.items()}

    async def _start(self, make: Callable[[], Any], owner: contextlib.AsyncExitStack | None = None) -> Any:
        async def attempt() -> Any:
            client = make()
            stop = client.close if isinstance(client, AIOKafkaAdminClient) else client.stop
            try:
                await client.start()
            except BaseException:
                await stop()
                raise
            (owner or self._clients).push_async_callback(stop)
            return client

        return await self.insist(attempt)

    def _begin_failure(self, error: Exception) -> None:
        self._failing += 1
        self._vitals.broker_reachable = False
        if self._failing == 1:
            log.warning(
                f"Kafka at {self.settings.broker} cannot be reached. Waiting for it. "
                "If it is up, check the address and the --kafka-* security settings.",
                extra={"error": repr(error)},
            )

    def _end_failure(self) -> None:
        self._failing -= 1
