"""Brokers and topics that are missing, unsafe, emptied or deleted."""

import pytest

from tests.support.compare import assert_exact
from tests.support.deployment import Deployment
from tests.support.kafka import Kafka
from tests.support.messy import Feed
from tests.support.recount import Recount

JOURNAL = {"retention_ms": -1}


def assert_refused(worker, *words):
    assert worker.wait_exit() == 2, worker.log
    last_line = worker.log.splitlines()[-1]
    assert [word for word in words if word not in last_line] == [], worker.log
    assert "Traceback" not in worker.log


def test_a_missing_broker_and_missing_topics_get_one_message_each_and_are_waited_for(tmp_path, start_worker):
    kafka = Kafka(tmp_path, settings={"auto.create.topics.enable": "true"})
    deployment, feed = Deployment(kafka), Feed(5)
    worker = start_worker(env=deployment.env, wait=False)
    worker.wait_for(lambda: "cannot be reached" in worker.log)
    assert (worker.get("/healthz").status, worker.get("/readyz").status) == (200, 503)

    with kafka:
        worker.wait_ready().wait_for(lambda: deployment.topics["result"] in worker.log)
        assert kafka.topics().isdisjoint(deployment.topics.values()), "only producers may shape the sources"
        deployment.create_topics().send(feed.take(50))
        deployment.wait_exact(worker)
        assert (worker.log.count("cannot be reached"), worker.log.count("Waiting for the source topics")) == (
            1,
            1,
        )

        kafka.brokers[0].kill()
        worker.wait_for(lambda: worker.metrics().value("scorer_broker_reachable") == 0)
        assert (worker.get("/healthz").status, worker.get("/readyz").status) == (200, 200)
        assert worker.post("/v1/results", {"match_id": 1, "outcome": "home"}).status == 503
        kafka.start()
        deployment.send(feed.take(50))
        deployment.wait_exact(worker)
        assert worker.log.count("cannot be reached") == 2
        assert len(worker.log.splitlines()) < 20, worker.log

        kafka.brokers[0].kill()
        assert worker.stop(seconds=10) == 0


def test_records_that_left_a_source_topic_unread_are_counted(deployment, start_worker):
    feed, worker = Feed(6), start_worker(env=deployment.env)
    deployment.send(feed.take(30))
    deployment.wait_exact(worker)
    worker.stop()
    read = list(deployment.sent)
    deployment.send(lost := [record for record in feed.take(10) if record.kind == "prediction"])
    deployment.kafka.delete_records(deployment.topics["prediction"])
    deployment.sent = read
    deployment.send(feed.take(30))

    deployment.wait_exact(worker.start().wait_ready())

    counts = worker.metrics().select("scorer_source_records_lost_total")
    assert {s.labels["topic"]: s.value for s in counts} == dict(
        zip(deployment.topics.values(), (len(lost), 0), strict=True)
    )
    assert "before they were read" in worker.log


def test_a_source_topic_that_is_made_again_is_read_from_its_start(deployment, start_worker):
    feed, worker = Feed(15, mess=0), start_worker(env=deployment.env)
    deployment.send(feed.take(60))
    deployment.wait_exact(worker)

    deployment.kafka.delete_topic(deployment.topics["prediction"])
    deployment.kafka.create_topic(deployment.topics["prediction"], 2, retention_ms=-1)
    gone = [record for record in deployment.sent if record.kind == "prediction"]
    deployment.send(feed.take(5))

    recount = Recount([*gone, *deployment.read_back()])
    worker.wait_for(lambda: assert_exact([worker], recount))


@pytest.mark.parametrize(
    ("topic", "partitions", "config", "remedy"),
    [
        ("journal", 4, {}, "retention.ms=-1"),
        ("journal", 4, JOURNAL | {"cleanup_policy": "compact"}, "cleanup.policy=delete"),
        ("journal", 4, JOURNAL | {"unclean_leader_election_enable": "true"}, "election.enable=false"),
        ("facts-changelog", 4, {}, "cleanup.policy=compact"),
        ("journal", 6, JOURNAL, "--shards"),
        ("journal", 4, JOURNAL | {"max_message_bytes": 600_000}, "max.message.bytes=1048576"),
        ("rejected", 1, {"max_message_bytes": 100_000}, "max.message.bytes=1048576"),
    ],
)
def test_a_topic_made_in_advance_that_could_lose_events_is_refused(
    deployment, start_worker, topic, partitions, config, remedy
):
    deployment.kafka.create_topic(deployment.internal(topic), partitions, **config)

    assert_refused(start_worker(env=deployment.env, wait=False), deployment.internal(topic), remedy)


def test_a_preference_that_the_cluster_refuses_is_left_out_alone(kafka, start_worker):
    deployment = Deployment(kafka, "strict").create_topics()

    worker = start_worker(env=deployment.env)

    assert "without segment.bytes=16777216" in worker.log
    assert "Segments must hold at least 50 MiB." in worker.log
    config = kafka.config(deployment.internal("scorecards-changelog"))
    assert (config["cleanup.policy"], config["segment.ms"]) == ("compact", "600000")


@pytest.fixture
def scored(deployment, start_worker):
    """A worker whose journal has been trimmed behind its snapshots."""
    feed, worker = Feed(7), start_worker(env=deployment.env, module="tests.faults.shim")
    deployment.send_until_trimmed(lambda: feed.take(2))
    deployment.wait_exact(worker)
    return worker


def test_a_deleted_journal_is_refused_and_so_is_one_made_again(deployment, scored):
    kafka, journal = deployment.kafka, deployment.internal("journal")

    kafka.delete_topic(journal)
    assert_refused(scored, journal, "--app-id")
    assert_refused(scored.start(), journal, "--app-id")
    assert journal not in kafka.topics()

    kafka.create_topic(journal, 4, **JOURNAL)
    deployment.send(Feed(8).take(20))
    committed = deployment.committed()
    assert_refused(scored.start(), journal, "--app-id")
    assert deployment.committed() == committed, "a restored journal would lack these records"


def test_deleted_snapshots_are_written_again_by_a_running_worker_and_refused_by_a_new_one(deployment, scored):
    kafka, facts = deployment.kafka, deployment.internal("facts-changelog")

    kafka.delete_topic(facts)

    scored.wait_for(lambda: facts in kafka.topics() and len(kafka.leaders(facts)) == 4)
    scored.wait_for(
        lambda: len({r.partition for r in kafka.consume(facts) if r.key.endswith(b"manifest")}) == 4
    )
    assert scored.stop() == 0
    deployment.wait_exact(scored.start().wait_ready())

    scored.stop()
    kafka.delete_topic(facts)
    assert_refused(scored.start(), facts, "--app-id")


def test_internal_topics_that_were_all_made_again_are_refused(deployment, start_worker):
    worker = start_worker(env=deployment.env)
    deployment.send(Feed(8).take(5))
    deployment.wait_exact(worker)
    worker.stop()

    for name, config in [("journal", JOURNAL), ("facts-changelog", {"cleanup_policy": "compact"})]:
        deployment.kafka.delete_topic(deployment.internal(name))
        deployment.kafka.create_topic(deployment.internal(name), 4, **config)

    assert_refused(worker.start(), deployment.internal("journal"), "--app-id")
