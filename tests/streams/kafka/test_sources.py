"""Intake loses nothing and invents no loss, and gives a record the same place whoever reads it."""

import json
import re
import time
from pathlib import Path

from aiokafka import AIOKafkaProducer, TopicPartition

from tests.support.deployment import Deployment
from tests.support.histories import write_csv
from tests.support.kafka import started
from tests.support.messy import START
from tests.support.tools import run_async, wait_until
from tests.support.verdicts import Record
from tests.support.workers import run_scorer

COMPACTED_AT_ONCE = {"cleanup_policy": "compact", "segment_ms": 1, "min_cleanable_dirty_ratio": 0}


def prediction(match_id, **more):
    return json.dumps({"match_id": match_id, "model": "m", "label": "draw", **more}).encode()


def result(match_id, outcome):
    return json.dumps({"match_id": match_id, "outcome": outcome}).encode()


def wait_scored(worker, count):
    worker.wait_for(lambda: worker.report()["accounting"]["scored"] == count, seconds=60)


def in_transaction(deployment, work):
    async def transact():
        options = {"bootstrap_servers": deployment.kafka.bootstrap, "transactional_id": deployment.app_id}
        async with started(AIOKafkaProducer(**options)) as producer:
            await producer.begin_transaction()
            await work(producer)

    run_async(transact())


def holds_an_empty_batch(kafka, topic):
    """Read the broker's own files. A batch with no records is a bare header of 61 bytes."""
    for segment in Path(kafka.folder, "data-0", f"{topic}-0").glob("*.log"):
        data = segment.read_bytes()
        while data:
            size = 12 + int.from_bytes(data[8:12])
            if size == 61 and data[22] & 0x20:
                return True
            data = data[size:]
    return False


def test_an_empty_control_batch_loses_nothing(kafka, start_worker):
    deployment = Deployment(kafka)
    predictions, results = deployment.topics.values()
    kafka.create_topic(predictions, 3)
    kafka.create_topic(results, 1, **COMPACTED_AT_ONCE, delete_retention_ms=1)

    async def be_fenced(producer):
        await producer.send_and_wait(results, result(0, "home"), b"fenced")
        options = {"bootstrap_servers": kafka.bootstrap, "transactional_id": deployment.app_id}
        async with started(AIOKafkaProducer(**options)):
            pass

    in_transaction(deployment, be_fenced)
    # Only closed segments are compacted, and each of these records closes one.
    closer = [{"key": b"closer", "value": result("closer", "home")}]
    wait_until(lambda: kafka.produce(results, closer) and holds_an_empty_batch(kafka, results), pause=0.5)
    kafka.produce(results, [{"key": b"%d" % n, "value": result(n, "draw")} for n in range(200)])
    kafka.produce(predictions, [prediction(n) for n in range(200)])

    worker = start_worker(env=deployment.env)

    wait_scored(worker, 200)
    assert "cannot be reached" not in worker.log


def test_an_error_while_unpacking_loses_nothing_from_other_partitions(deployment, start_worker, tmp_path):
    deployment.send([Record("prediction", prediction(n), START) for n in range(200)])
    deployment.send([Record("result", result(n, "draw"), START) for n in range(200)])
    (tmp_path / "corrupt-fetch").touch()

    worker = start_worker(env=deployment.env | {"TRAPS": tmp_path}, module="tests.faults.shim")

    wait_scored(worker, 200)
    assert (tmp_path / "corrupt-fetch.sprung").exists()


def test_memory_is_bounded_by_the_bytes_after_decompression(deployment, start_worker):
    padding = "x" * 50_000
    records = [prediction(n, notes=padding) for n in range(10_000)]  # 500 MB.
    deployment.kafka.produce(
        deployment.topics["prediction"], records, compression_type="zstd", max_batch_size=2**20
    )

    worker = start_worker(env=deployment.env)

    worker.wait_for(lambda: worker.report()["accounting"]["pending"] == 10_000)
    status = Path(f"/proc/{worker.process.pid}/status").read_text()
    assert int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) < 500_000


def test_a_topic_that_ends_in_markers_and_aborted_records_can_be_trimmed(deployment, start_worker):
    kafka, topic = deployment.kafka, deployment.topics["result"]

    async def commit_and_abort(producer):
        await producer.send(topic, result(1, "draw"), partition=0)
        await producer.commit_transaction()
        await producer.begin_transaction()
        for partition in (0, 1):
            await producer.send_and_wait(topic, result(1, "home"), partition=partition)
        await producer.abort_transaction()

    in_transaction(deployment, commit_and_abort)
    worker = start_worker(env=deployment.env)
    ends = {TopicPartition(topic, 0): 4, TopicPartition(topic, 1): 2}
    worker.wait_for(lambda: ends.items() <= deployment.committed().items(), seconds=60)
    worker.stop()
    kafka.delete_records(topic)

    deployment.send([Record("prediction", prediction(1), START)])
    kafka.produce(topic, [{"value": result(2, "home"), "partition": partition} for partition in (0, 1)])
    worker.start().wait_for(lambda: worker.report()["competitions"]["unknown"]["matches"] == 2)

    assert worker.metrics().total("scorer_source_records_lost_total") == 0
    assert "before they were read" not in worker.log


def test_a_later_offset_wins_whatever_the_producers_clocks_say(deployment, start_worker):
    def report(match_id, outcome, time_ms):
        record = {"value": result(match_id, outcome), "partition": 0, "timestamp_ms": time_ms}
        deployment.kafka.produce(deployment.topics["result"], [record])

    def wait_all_drawn(count):
        worker.wait_for(lambda: worker.report()["overall"]["confusion"]["draw"]["draw"] == count, seconds=60)

    now = int(time.time() * 1000)
    soon = now + 3_000_000  # By default, Kafka refuses a time over an hour ahead.
    deployment.send([Record("prediction", prediction(n), START) for n in range(4)])
    for match_id, first, second in [(0, START, START - 2000), (1, soon, START + 1000)]:
        report(match_id, "home", first)
        report(match_id, "draw", second)
    report(2, "home", START + 5000)
    worker = start_worker(env=deployment.env)
    wait_scored(worker, 3)
    wait_all_drawn(2)
    worker.wait_for(lambda: deployment.committed()[TopicPartition(deployment.topics["result"], 0)] == 5)
    worker.stop()

    report(2, "draw", START + 3000)
    worker.start()
    wait_all_drawn(3)
    lines = map(json.loads, worker.get("/v1/export").text.splitlines())
    assert {line["scorer_received_at"][:10] for line in lines} == {"2023-08-01"}

    report(3, "home", soon)
    wait_scored(worker, 4)
    report(3, "draw", now)
    wait_all_drawn(4)


def test_send_to_compacted_topics_with_a_small_limit_keeps_every_record(kafka, start_worker, tmp_path):
    deployment = Deployment(kafka).create_topics(**COMPACTED_AT_ONCE, max_message_bytes=100_000)
    predictions = deployment.topics["prediction"]
    rows = [
        {"match_id": n, "model": model * 200, "label": "draw", "outcome": "draw", "kickoff": "2023-08-01"}
        for model in "abc"
        for n in range(500)
    ]

    run_scorer("send", write_csv(tmp_path / "rows.csv", rows), "--to", kafka.address, env=deployment.env)

    closers = [{"key": b"closer", "value": None, "partition": partition} for partition in range(3)]
    first_closers = {(ack.partition, ack.offset) for ack in kafka.produce(predictions, closers)}

    def compacted():
        """A cleaner that has removed the first closers has passed all that was sent."""
        kafka.produce(predictions, closers)
        return first_closers.isdisjoint((held.partition, held.offset) for held in kafka.consume(predictions))

    wait_until(compacted, pause=0.5)
    wait_scored(start_worker(env=deployment.env), 1500)
