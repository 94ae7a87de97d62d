"""A real Kafka cluster on loopback, run from its jars."""

import re
import subprocess
import tempfile
import uuid
import zlib
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic, RecordsToDelete
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, for_code

from tests.support.tools import CACHE, Process, free_port, lacking, listening, require, run_async, wait_until

VERSION = "4.4.0"


def fetched_jars(name, pom, versions):
    """The folder of the jars that a pom names. Maven fetches them the first time."""
    jars = CACHE / name
    if not jars.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as staging:
            fetched = Path(staging, "jars")
            maven = [require("mvn"), "-B", "-q", "-f", pom, "dependency:copy-dependencies"]
            properties = [
                f"-D{key}={value}" for key, value in (versions | {"outputDirectory": fetched}).items()
            ]
            done = subprocess.run([*maven, *properties], capture_output=True, text=True)
            if done.returncode:
                lacking(f"the jars of {name}, which Maven could not fetch: {done.stdout[:300]}")
            fetched.rename(jars)
    return jars


def java_command():
    """Java with Kafka on its class path."""
    java = require("java")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    if not (version := re.search(r'version "(\d+)', banner)) or int(version[1]) < 25:
        lacking("Java 25 or later")
    jars = fetched_jars(
        f"kafka-{VERSION}", Path(__file__).with_name("kafka-pom.xml"), {"kafka.version": VERSION}
    )
    policy = Path(__file__).with_name("RefusingPolicy.java")
    classes = CACHE / f"classes-{zlib.crc32(policy.read_bytes())}"
    if not (classes / "RefusingPolicy.class").exists():
        subprocess.run([require("javac"), "-cp", f"{jars}/*", "-d", classes, policy], check=True)
    small = ["-Xms64m", "-Xmx384m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    return [java, *small, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", f"{jars}/*:{classes}"]


@dataclass
class Listener:
    """A further way in to each broker. `advertise` maps its port to the one that clients are told."""

    protocol: str = "PLAINTEXT"
    advertise: object = int


class Kafka:
    """KRaft brokers that are their own controllers. `address` is the first one's plaintext listener."""

    def __init__(self, folder, brokers=1, listeners=None, settings=None, format_arguments=()):
        self.folder, self.java = folder, java_command()
        self.format_arguments = format_arguments
        listeners = {"PLAINTEXT": Listener(), "CONTROLLER": Listener(), **(listeners or {})}
        self.ports = [{name: free_port() for name in listeners} for _ in range(brokers)]
        advertised = [{name: listeners[name].advertise(own[name]) for name in own} for own in self.ports]
        self.addresses = {name: [f"127.0.0.1:{own[name]}" for own in advertised] for name in listeners}
        self.bootstrap = self.addresses["PLAINTEXT"]
        self.address = self.bootstrap[0]
        shared = {
            "process.roles": "broker,controller",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": ",".join(
                f"{node}@{address}" for node, address in enumerate(self.addresses["CONTROLLER"])
            ),
            "inter.broker.listener.name": "PLAINTEXT",
            "listener.security.protocol.map": ",".join(f"{n}:{way.protocol}" for n, way in listeners.items()),
            "auto.create.topics.enable": "false",
            "create.topic.policy.class.name": "RefusingPolicy",
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "offsets.topic.num.partitions": brokers,
            "offsets.topic.replication.factor": brokers,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": brokers,
            "transaction.state.log.min.isr": 1,
            "log.cleaner.backoff.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "log.index.size.max.bytes": 1 << 20,
            **(settings or {}),
        }
        self.brokers = []
        for node, (own, told) in enumerate(zip(self.ports, advertised, strict=True)):
            properties = shared | {
                "node.id": node,
                "log.dirs": folder / f"data-{node}",
                "listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in own.items()),
                "advertised.listeners": ",".join(f"{name}://127.0.0.1:{port}" for name, port in told.items()),
            }
            file = folder / f"broker-{node}.properties"
            file.write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
            self.brokers.append(Process([*self.java, "kafka.Kafka", file], file.with_suffix(".log")))

    def __enter__(self):
        cluster_id = f"{uuid.uuid4().hex[:21]}A"  # 16 bytes in base 64.
        try:
            for broker in self.brokers:
                tool = ["kafka.tools.StorageTool", "format", "-t", cluster_id, "-c", broker.command[-1]]
                subprocess.run([*self.java, *tool, *self.format_arguments], check=True, capture_output=True)
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for broker in self.brokers:
            broker.kill()

    def start(self):
        """Start each broker that is not running, and wait until the cluster lists them all."""
        for broker in self.brokers:
            if not broker.running:
                broker.start()
        for broker, ports in zip(self.brokers, self.ports, strict=True):
            broker.wait_for(lambda ports=ports: listening(ports["PLAINTEXT"]))
        wait_until(lambda: len(self.ask(lambda a: a.describe_cluster())["brokers"]) == len(self.brokers))

    def ask(self, request):
        """Run `request(admin_client)`."""

        async def ask():
            async with started(AIOKafkaAdminClient(bootstrap_servers=self.bootstrap)) as admin:
                return await request(admin)

        return run_async(ask())

    def topics(self):
        return set(self.ask(lambda admin: admin.list_topics()))

    def leaders(self, topic):
        """The broker that leads each partition of a topic."""
        (described,) = self.ask(lambda admin: admin.describe_topics([topic]))
        return {p["partition"]: p["leader"] for p in described["partitions"] if p["leader"] >= 0}

    def in_sync(self):
        topics = self.ask(lambda admin: admin.describe_topics())
        return all(len(p["isr"]) == len(p["replicas"]) for topic in topics for p in topic["partitions"])

    def create_topic(self, name, partitions=1, **config):
        topic = NewTopic(name, partitions, len(self.brokers), topic_configs=dotted(config))
        ((_, code, *message),) = self.ask(lambda admin: admin.create_topics([topic])).topic_errors
        if code:
            raise for_code(code)(message)
        wait_until(lambda: len(self.leaders(name)) == partitions)

    def config(self, topic):
        resource = ConfigResource(ConfigResourceType.TOPIC, topic)
        (reply,) = self.ask(lambda admin: admin.describe_configs([resource]))
        return {key: value for key, value, *_ in reply.resources[0][4]}

    def configure(self, topic, **config):
        """Replace all of a topic's settings."""
        resource = ConfigResource(ConfigResourceType.TOPIC, topic, dotted(config))
        self.ask(lambda admin: admin.alter_configs([resource]))

    def add_partitions(self, topic, total):
        self.ask(lambda admin: admin.create_partitions({topic: NewPartitions(total)}))
        wait_until(lambda: len(self.leaders(topic)) == total)

    def delete_topic(self, name):
        self.ask(lambda admin: admin.delete_topics([name]))
        wait_until(lambda: name not in self.topics())

    def delete_records(self, topic):
        """Drop all that a topic holds, as retention does."""
        ends = {TopicPartition(topic, p): RecordsToDelete(end) for p, (_, end) in self.spans(topic).items()}
        self.ask(lambda admin: admin.delete_records(ends))

    def produce(self, topic, records, **producer_options):
        """Send values (bytes), or dicts of aiokafka's `send` arguments. Returns each one's metadata."""

        async def produce():
            options = {"bootstrap_servers": self.bootstrap, "enable_idempotence": True, **producer_options}
            async with started(AIOKafkaProducer(**options)) as producer:
                sends = [record if isinstance(record, dict) else {"value": record} for record in records]
                acks = [await producer.send(topic, **arguments) for arguments in sends]
                return [await ack for ack in acks]

        return run_async(produce())

    def spans(self, topic):
        """The first and the next offset of each partition."""

        async def spans():
            async with self._consumer(partitions) as consumer:
                starts = await consumer.beginning_offsets(partitions)
                ends = await consumer.end_offsets(partitions)
                return {p.partition: (starts[p], ends[p]) for p in partitions}

        partitions = [TopicPartition(topic, number) for number in self.leaders(topic)]
        return run_async(spans())

    def consume(self, topic):
        """Every record that a topic holds now."""

        async def consume():
            records = []
            async with self._consumer(list(ends)) as consumer:
                for partition, end in ends.items():
                    while await consumer.position(partition) < end:
                        records += (await consumer.getmany(partition, timeout_ms=200)).get(partition, [])
            return records

        ends = {TopicPartition(topic, number): end for number, (_, end) in self.spans(topic).items()}
        return run_async(consume())

    @asynccontextmanager
    async def _consumer(self, partitions):
        options = {
            "bootstrap_servers": self.bootstrap,
            "auto_offset_reset": "earliest",
            "fetch_max_wait_ms": 50,
        }
        async with started(AIOKafkaConsumer(**options)) as consumer:
            consumer.assign(partitions)
            yield consumer


def dotted(config):
    """Underscores in a setting's name stand for dots: cleanup_policy="compact"."""
    return {name.replace("_", "."): str(value) for name, value in config.items()}


@asynccontextmanager
async def started(client):
    """Unlike the clients' own context managers, this also closes one that failed to start.

    Kafka's errors become OSError, which wait_until retries.
    """
    try:
        await client.start()
        yield client
    except KafkaError as error:
        raise OSError(repr(error)) from error
    finally:
        await (client.close() if isinstance(client, AIOKafkaAdminClient) else client.stop())
