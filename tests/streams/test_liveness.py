"""Liveness fails for a stuck worker, and not for a quiet topic or an outage."""

import time

from tests.support.deployment import Deployment
from tests.support.kafka import Kafka
from tests.support.messy import Feed

STUCK_AFTER_SECONDS = 25


def stays_alive(*workers):
    deadline = time.monotonic() + STUCK_AFTER_SECONDS + 5
    while time.monotonic() < deadline:
        assert [worker.get("/healthz").json() for worker in workers] == [{"status": "ok"}] * len(workers)
        time.sleep(1)


def test_only_the_stuck_worker_fails_its_probe(kafka, start_worker, tmp_path):
    def start(deployment, *traps):
        (folder := tmp_path / deployment.app_id).mkdir()
        for trap in traps:
            (folder / trap).touch()
        env = deployment.env | {"TRAPS": folder, "STUCK_AFTER_SECONDS": STUCK_AFTER_SECONDS}
        return start_worker(env=env, module="tests.faults.shim", wait=False)

    with Kafka(tmp_path) as doomed:
        deployments = [Deployment(cluster).create_topics() for cluster in (kafka, kafka, doomed)]
        quiet, stuck, cut_off = start(deployments[0]), start(deployments[1], "hang"), start(deployments[2])
        for worker in (quiet, stuck, cut_off):
            worker.wait_ready()
    deployments[1].send(Feed(14).take(5))

    stays_alive(quiet, cut_off)

    stuck.wait_for(lambda: stuck.get("/healthz").status == 503)
    assert "scoring" in stuck.get("/healthz").text
