"""Filling Kafka topics with a workload."""

import time
from collections.abc import Callable
from uuid import uuid4

import polars as pl
from aiokafka import AIOKafkaProducer

from benchmarks.lab import watch
from benchmarks.peers.bare_producer import BATCH_BYTES, send_batches
from tests.support.deployment import Deployment
from tests.support.kafka import Kafka, started
from tests.support.tools import run_async
from tests.support.workers import Worker

PARTITIONS = 4


def empty_topics(kafka: Kafka) -> Deployment:
    """Both topics are partitioned alike, by match, as Faust and Quix Streams need for a join."""
    deployment = Deployment(kafka)
    for topic in deployment.topics.values():
        kafka.create_topic(topic, PARTITIONS)
    return deployment


def fresh_app(deployment: Deployment) -> dict[str, str]:
    """Settings for a worker that reads these topics from the start."""
    return deployment.env | {"SCORER_APP_ID": f"bench-{uuid4().hex[:8]}"}


def publish(
    deployment: Deployment, records: dict[str, pl.DataFrame], hold_until: Callable[[], object] | None = None
) -> float:
    """Send records, and return the `perf_counter` time from which all could be read.

    With `hold_until` they go in one transaction, committed when that call returns. So workers that
    are already running meet a whole backlog at once, not the pace of this producer.
    """

    async def send() -> float:
        producer = AIOKafkaProducer(
            bootstrap_servers=deployment.kafka.address,
            max_batch_size=BATCH_BYTES,
            transactional_id=uuid4().hex if hold_until else None,
            transaction_timeout_ms=600_000,
        )
        async with started(producer):
            if hold_until:
                await producer.begin_transaction()
            for kind, frame in records.items():
                for partition in range(PARTITIONS):
                    own = frame.filter(pl.col("key").hash() % PARTITIONS == partition).cast(pl.Binary)
                    await send_batches(producer, deployment.topics[kind], partition, own.iter_rows())
            if hold_until:
                hold_until()
                await producer.commit_transaction()
            return time.perf_counter()

    return run_async(send())


def release(deployment: Deployment, records: dict[str, pl.DataFrame], *workers: Worker) -> float:
    """Publish a backlog at once to running workers, when their last rebalance is over."""

    def settled() -> bool:
        groups = (deployment.app_id, deployment.internal("intake"))
        joined = all(stable_members(deployment.kafka, group) == len(workers) for group in groups)
        return joined and all(worker.report() for worker in workers)

    return publish(deployment, records, hold_until=lambda: watch(workers[0], settled, pause=0.1))


def stable_members(kafka: Kafka, group: str) -> int:
    """How many consumers a group has, or 0 while it rebalances."""
    (reply,) = kafka.ask(lambda admin: admin.describe_consumer_groups([group]))
    (described,) = reply.to_object()["groups"]
    return len(described["members"]) if described["state"] == "Stable" else 0
