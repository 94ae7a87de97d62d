"""Liveness fails for a stuck worker, and not for a quiet topic, an outage or a long recovery."""

import time

from tests.support.deployment import Deployment
from tests.support.kafka import Kafka
from tests.support.messy import Feed

STUCK_AFTER_SECONDS = 25


def test_only_the_stuck_worker_fails_its_probe(kafka, start_worker, tmp_path):
    def start(name, cluster=kafka):
        (tmp_path / name).mkdir()
        deployment = deployments[name] = Deployment(cluster).create_topics()
        env = deployment.env | {"TRAPS": tmp_path / name, "STUCK_AFTER_SECONDS": STUCK_AFTER_SECONDS}
        return start_worker(env=env, module="tests.faults.shim")

    deployments, feed = {}, Feed(14)
    quiet, stuck, recovering = start("quiet"), start("stuck"), start("recovering")
    deployments["recovering"].send_until_trimmed(lambda: feed.take(2))
    recovering.stop()
    (tmp_path / "recovering" / "crawl").touch()
    (tmp_path / "stuck" / "hang").touch()
    deployments["stuck"].send(feed.take(2))
    with Kafka(tmp_path) as doomed:
        cut_off = start("cut-off", doomed)
        recovering.start().wait_alive()

    deadline = time.monotonic() + STUCK_AFTER_SECONDS + 7
    while time.monotonic() < deadline:
        assert [worker.get("/healthz").json() for worker in (quiet, cut_off, recovering)] == [
            {"status": "ok"}
        ] * 3
        time.sleep(1)

    assert recovering.get("/readyz").status == 503
    stuck.wait_for(lambda: stuck.get("/healthz").status == 503)
    assert "scoring" in stuck.get("/healthz").text
