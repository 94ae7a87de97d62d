"""A handover ends by itself, without a further rebalance to set it right."""

import time

from tests.support.deployment import Deployment, wait_serving
from tests.support.kafka import Kafka
from tests.support.messy import Feed
from tests.support.tools import wait_until

SESSION_SECONDS = 6
FAUST_GIVES_UP_AFTER_SECONDS = SESSION_SECONDS + 15


def two_replicas(deployment, feed, start_worker, traps):
    env = deployment.env | {"TRAPS": traps, "SCORER_SESSION_TIMEOUT": SESSION_SECONDS}
    replicas = [start_worker(env=env, module="tests.faults.shim") for _ in range(2)]
    wait_serving(replicas)
    deployment.send_until_trimmed(lambda: feed.take(2))
    deployment.wait_exact(*replicas)
    return replicas


def test_a_handover_ends_when_faust_drops_changelog_records(deployment, start_worker, tmp_path):
    feed = Feed(21)
    survivor, leaver = two_replicas(deployment, feed, start_worker, tmp_path)

    (tmp_path / "drop-changelog").touch()
    leaver.stop()

    wait_until(lambda: len(survivor.shards()) == 4, seconds=30)
    assert (tmp_path / "drop-changelog.sprung").exists()
    deployment.send(feed.take(20))
    deployment.wait_exact(survivor)


def test_a_handover_ends_when_the_leader_saw_no_topics_to_share_out(deployment, start_worker, tmp_path):
    survivor, leaver = two_replicas(deployment, Feed(23), start_worker, tmp_path)

    (tmp_path / "forget-topics").touch()
    leaver.stop()

    wait_until(lambda: len(survivor.shards()) == 4, seconds=30)
    assert (tmp_path / "forget-topics.sprung").exists()
    deployment.wait_exact(survivor)


def test_a_handover_ends_after_a_long_outage_in_the_middle_of_it(start_worker, tmp_path):
    with Kafka(tmp_path) as kafka:
        deployment, feed = Deployment(kafka).create_topics(), Feed(22)
        survivor, leaver = two_replicas(deployment, feed, start_worker, tmp_path)
        held = tmp_path / "hold-table-recovery.sprung"

        (tmp_path / "hold-table-recovery").touch()
        leaver.stop()
        wait_until(held.exists, pause=0.01)
        kafka.brokers[0].kill()
        held.unlink()
        time.sleep(FAUST_GIVES_UP_AFTER_SECONDS + 4)
        assert len(survivor.shards()) == 2
        kafka.start()

        survivor.wait_for(lambda: len(survivor.shards()) == 4, seconds=60)
        deployment.send(feed.take(20))
        deployment.wait_exact(survivor)
