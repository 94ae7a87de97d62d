"""The Faust app: an agent on the journal, and the two tables. Faust decides which replica owns which shard."""

from typing import Any

import faust
from faust.types import TP, EventT, StreamT

from scorer.streams.kafka.broker import METADATA_MAX_AGE_MS, REQUEST_SECONDS
from scorer.streams.kafka.hooks import Tables, skip_event_path_check
from scorer.streams.kafka.settings import KafkaSettings, Security
from scorer.streams.kafka.shards import Shards
from scorer.streams.vitals import Vitals


def make_app(settings: KafkaSettings, shards: Shards, vitals: Vitals, folder: str) -> faust.App:
    app = faust.App(
        settings.app_id,
        broker=[f"kafka://{address}" for address in settings.broker.split(",")],
        broker_client_id=settings.app_id,
        broker_credentials=_credentials(settings.security),
        broker_session_timeout=settings.session_timeout,
        broker_heartbeat_interval=1,
        broker_rebalance_timeout=settings.session_timeout,
        broker_request_timeout=settings.session_timeout + REQUEST_SECONDS,
        broker_max_poll_records=16,
        consumer_auto_offset_reset="earliest",
        # A broker that is starting can deny that the topics exist, and no shard has an owner until the next look.
        consumer_metadata_max_age_ms=METADATA_MAX_AGE_MS,
        recovery_consistency_check=False,  # A changelog that was made again is filled again.
        canonical_url=settings.url,
        datadir=folder,
        env={},  # Or variables meant for other programs, such as BROKER_URL, would override these settings.
        store="memory://",
        key_serializer="raw",
        value_serializer="raw",
        stream_buffer_maxsize=16,  # A message is up to 900 KB.
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        topic_partitions=settings.shards,
        web_enabled=False,
        TableManager=Tables,
    )

    async def note_progress(event: EventT[Any]) -> None:
        vitals.beat("recovery")

    for name in ("facts", "scorecards"):
        app.Table(name, key_type=bytes, value_type=bytes, on_changelog_event=note_progress)

    @app.agent(app.topic(settings.journal), name="score")
    async def score(stream: StreamT[bytes]) -> None:
        async for event in stream.events():
            await shards.offer(event.message.partition, event.message.offset, event.message.value or b"")

    skip_event_path_check(app)
    return app


def journal_partitions(settings: KafkaSettings, assignment: set[TP]) -> frozenset[int]:
    return frozenset(partition for topic, partition in assignment if topic == settings.journal)


def _credentials(security: Security) -> faust.SASLCredentials | faust.SSLCredentials | None:
    if security.uses_sasl:
        return faust.SASLCredentials(
            username=security.username,
            password=security.password,
            mechanism=security.mechanism,
            ssl_context=security.tls,
        )
    return faust.SSLCredentials(security.tls) if security.tls else None
