"""One test's own corner of a Kafka cluster, and what was sent to it."""

import threading
import uuid
from contextlib import contextmanager, suppress

from aiokafka import AIOKafkaConsumer, TopicPartition

from tests.support.compare import assert_exact
from tests.support.kafka import started
from tests.support.recount import Recount
from tests.support.tools import run_async, wait_until
from tests.support.verdicts import Record


class Deployment:
    """An app id and source topics that no other test uses. `env` points a worker at them."""

    def __init__(self, kafka, name="test"):
        self.kafka = kafka
        self.app_id = f"{name}-{uuid.uuid4().hex[:8]}"
        self.topics = {"prediction": f"{self.app_id}.predictions", "result": f"{self.app_id}.results"}
        self.env = {
            "SCORER_BROKER": ",".join(kafka.bootstrap),
            "SCORER_APP_ID": self.app_id,
            "SCORER_PREDICTIONS_TOPIC": self.topics["prediction"],
            "SCORER_RESULTS_TOPIC": self.topics["result"],
        }
        self.sent = []

    def create_topics(self, **config):
        """Their partition counts differ from each other and from the number of shards."""
        config["retention_ms"] = -1  # Records are dated years back.
        self.kafka.create_topic(self.topics["prediction"], 3, **config)
        self.kafka.create_topic(self.topics["result"], 2, **config)
        return self

    def internal(self, name):
        return f"{self.app_id}-{name}"

    def send(self, records, key=lambda record: None, **producer_options):
        """Produce records, unkeyed by default, and note the places that the broker gave them."""
        for kind, topic in self.topics.items():
            if own := [record for record in records if record.kind == kind]:
                sends = [{"value": r.value, "key": key(r), "timestamp_ms": r.received_at} for r in own]
                acks = self.kafka.produce(topic, sends, **producer_options)
                self.note(own, acks)

    def note(self, records, acks):
        pairs = zip(records, acks, strict=True)
        placed = [record._replace(partition=ack.partition, offset=ack.offset) for record, ack in pairs]
        self.sent = as_received(self.sent + placed)

    @contextmanager
    def feeding(self, take, pause, **producer_options):
        """Keep sending in the background. Whether a failed send landed, only `read_back` can tell."""
        done = threading.Event()

        def feed():
            while not done.wait(pause):
                with suppress(OSError):
                    self.send(take(), **producer_options)

        thread = threading.Thread(target=feed)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def send_until_trimmed(self, take, **options):
        """Send until all that the journal holds now, and more, lives only in snapshots."""
        journal = self.internal("journal")
        ends = {partition: end for partition, (_, end) in self.kafka.spans(journal).items()}

        def trimmed():
            self.send(take(), **options)
            return all(start > ends[partition] for partition, (start, _) in self.kafka.spans(journal).items())

        wait_until(trimmed, 180)

    def read_back(self):
        """Replace the notes of what was sent with what the topics hold."""
        self.sent = as_received(
            Record(kind, record.value, record.timestamp, record.partition, record.offset)
            for kind, topic in self.topics.items()
            for record in self.kafka.consume(topic)
        )
        return self.sent

    def committed(self):
        offsets = self.kafka.ask(lambda admin: admin.list_consumer_group_offsets(self.internal("intake")))
        return {partition: position.offset for partition, position in offsets.items()}

    def rewind(self):
        """Send the stopped deployment back to the start of its sources, as Kafka's own tool would."""

        async def rewind():
            options = {"group_id": self.internal("intake"), "enable_auto_commit": False}
            async with started(
                AIOKafkaConsumer(bootstrap_servers=self.kafka.bootstrap, **options)
            ) as consumer:
                consumer.assign(partitions)
                await consumer.commit(dict.fromkeys(partitions, 0))

        partitions = list(self.committed())
        run_async(rewind())

    def all_taken_in(self):
        committed = self.committed()
        return all(
            r.offset < committed.get(TopicPartition(self.topics[r.kind], r.partition), 0) for r in self.sent
        )

    def wait_exact(self, *workers, actions=(), seconds=180):
        """Wait until all that was sent is taken in, and every replica's figures equal the recount."""
        recount = Recount([*self.sent, *actions])
        workers[0].wait_for(self.all_taken_in, seconds)
        wait_until(lambda: assert_exact(workers, recount), seconds, pause=0.5)
        return recount


def wait_serving(workers, shard_count=4):
    """Wait until the workers are ready and serve each shard once between them. Returns each one's shards."""

    def serving():
        shards = {worker: worker.wait_ready().shards() for worker in workers}
        assert sorted(shard for own in shards.values() for shard in own) == list(range(shard_count)), (
            shards.values()
        )
        return shards

    return wait_until(serving, 180, pause=0.3)


def as_received(records):
    """A record is received no earlier than any before it in its partition. They must be given in order of offset."""
    latest, received = {}, []
    for record in records:
        # A tombstone is never received, and a negative offset stands for a POST.
        if record.value is not None and record.offset >= 0:
            partition = record.kind, record.partition
            latest[partition] = max(latest.get(partition, 0), record.received_at)
            record = record._replace(received_at=latest[partition])
        received.append(record)
    return received
