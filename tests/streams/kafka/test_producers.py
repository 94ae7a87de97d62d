"""Whatever producers and their topics do. The tests share one worker, and the recount covers all that was sent."""

import json

import pytest
from aiokafka import AIOKafkaProducer

from tests.support.deployment import Deployment
from tests.support.kafka import started
from tests.support.messy import START, Feed
from tests.support.tools import run_async, wait_until
from tests.support.verdicts import Record
from tests.support.workers import Fleet


@pytest.fixture(scope="module")
def deployment(kafka):
    return Deployment(kafka).create_topics()


@pytest.fixture(scope="module")
def worker(deployment, tmp_path_factory):
    with Fleet(tmp_path_factory.mktemp("producers")) as start_worker:
        # Faust would read these two, which are meant for other programs.
        yield start_worker(env=deployment.env | {"BROKER_URL": "amqp://127.0.0.1:1", "APP_VERSION": "1.2.3"})


@pytest.fixture(scope="module")
def feed():
    return Feed(3)


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_records(deployment, worker, feed, codec):
    deployment.send(feed.take(20), compression_type=codec)

    deployment.wait_exact(worker)


def test_only_committed_transactions_count(deployment, worker, feed):
    async def transact(records, end):
        options = {"bootstrap_servers": deployment.kafka.bootstrap, "transactional_id": deployment.app_id}
        async with started(AIOKafkaProducer(**options)) as producer:
            await producer.begin_transaction()
            sends = [
                await producer.send(deployment.topics[r.kind], r.value, timestamp_ms=r.received_at)
                for r in records
            ]
            acks = [await send for send in sends]
            await end(producer)
        return records, acks

    for _ in range(2):
        deployment.note(*run_async(transact(feed.take(10), AIOKafkaProducer.commit_transaction)))
        run_async(transact(feed.take(10), AIOKafkaProducer.abort_transaction))

    deployment.wait_exact(worker)
    # The topics now end in aborted records and markers, which are no lag.
    wait_until(lambda: worker.metrics().total("scorer_consumer_lag_records") == 0)
    deployment.send(feed.take(10))
    deployment.wait_exact(worker)


def test_partitions_added_later(deployment, worker, feed):
    deployment.kafka.add_partitions(deployment.topics["result"], 5)

    deployment.send(feed.take(60))

    assert {record.partition for record in deployment.sent if record.kind == "result"} == set(range(5))
    deployment.wait_exact(worker)


def test_each_bad_record_is_kept_with_its_reason_and_place(deployment, worker, feed):
    bad = {
        b'{"match_id": 1, "model": "m", "p_home": 0.5, "p_draw": 0.2, "p_away": 0.2}': "bad_probabilities",
        b'{"match_id": 1, "label": "home"}': "missing_field",
        b'{"match_id": 1, "model": "m", "label": "home"': "malformed",
        b"[" * 100_000: "malformed",
        b'"' + b"x" * 600_000 + b'"': "too_large",
    }
    before = worker.metrics().total("scorer_rejected_events_total", kind="prediction", reason="too_large")

    deployment.send([*feed.take(5), *(Record("prediction", value, START) for value in bad), *feed.take(5)])

    recount = deployment.wait_exact(worker)
    letters = {}
    for letter in deployment.kafka.consume(deployment.internal("rejected")):
        about = {name: value.decode() for name, value in letter.headers}
        letters[about["source"], int(about["partition"]), int(about["offset"])] = letter.value, about
    rejected = {(deployment.topics[r.kind], r.partition, r.offset): r.value for r in recount.rejected}
    assert letters.keys() == rejected.keys()
    for place, (kept, about) in letters.items():
        assert kept == rejected[place][: 256 * 1024]
        assert about["reason"] == bad.get(rejected[place], about["reason"])
        assert about["detail"].endswith(".")
    assert (
        worker.metrics().value("scorer_rejected_events_total", kind="prediction", reason="too_large")
        == before + 1
    )


def test_odd_model_names_stay_text(deployment, worker):
    names = ["<script>", 'a"b\\', "=1+1", "Ünï/v2", "two\nlines"]
    events = [json.dumps({"match_id": "odd", "model": name, "label": "1"}).encode() for name in names]

    deployment.send([Record("result", b'{"match_id": "odd", "outcome": "H"}', START)])
    deployment.send([Record("prediction", event, START) for event in events])

    deployment.wait_exact(worker)
    metrics = worker.metrics()
    assert [metrics.value("scorer_settled_predictions", model=name, window="all") for name in names] == [
        1
    ] * 5


def test_events_posted_over_http_join_those_from_kafka(deployment, worker):
    event = {"match_id": "posted", "model": "honest", "label": "away", "predicted_at": START}
    deployment.send([Record("result", json.dumps({"match_id": "posted", "outcome": "A"}).encode(), START)])

    reply = worker.post("/v1/predictions", event)

    assert reply.json() == {"accepted": 1, "rejected": []}
    deployment.sent.append(Record("prediction", json.dumps(event).encode(), START, offset=-1))
    deployment.wait_exact(worker)


def test_a_compacted_source_with_tombstones(kafka, start_worker):
    deployment = Deployment(kafka).create_topics(
        cleanup_policy="compact", segment_ms=1, min_cleanable_dirty_ratio=0
    )
    feed = Feed(4)
    records = feed.take(100)
    deployment.send(records, key=lambda record: b"%d" % (record.offset % 500))
    deployment.send(
        [record._replace(value=None) for record in records[:50]], key=lambda r: b"%d" % (r.offset % 500)
    )
    # Only closed segments are compacted, and these later records close them.
    deployment.send(feed.take(30), key=lambda record: b"later-%d" % record.offset, max_batch_size=1000)
    written = len(deployment.sent)
    wait_until(lambda: len(deployment.read_back()) < written - 200, pause=1)
    for topic in deployment.topics.values():
        kafka.configure(topic, cleanup_policy="delete", retention_ms=-1)  # Holds the topic still.

    worker = start_worker(env=deployment.env)

    assert any(record.value is None for record in deployment.read_back())
    recount = deployment.wait_exact(worker)
    assert worker.metrics().total("scorer_source_records_lost_total") == 0

    # A tombstone tidies the topic, and withdraws nothing that was scored.
    deployment.send(
        [record._replace(value=None) for record in records], key=lambda r: b"%d" % (r.offset % 500)
    )
    assert deployment.wait_exact(worker).report() == recount.report()
