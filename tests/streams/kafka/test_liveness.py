"""Liveness fails for a stuck worker, and not for a quiet topic, an outage or a long recovery."""

import json
import time

import pytest
from confluent_kafka.schema_registry.avro import AvroSerializer

from tests.support.deployment import Deployment
from tests.support.kafka import Kafka
from tests.support.messy import Feed
from tests.support.registry import SchemaRegistry

STUCK_AFTER_SECONDS = 25
TIP = {"match_id": "1", "model": "m", "label": "draw"}
TIP_SCHEMA = {"type": "record", "name": "Tip", "fields": [{"name": name, "type": "string"} for name in TIP]}


@pytest.fixture
def registry():
    with SchemaRegistry() as server:
        yield server


def test_only_the_stuck_worker_fails_its_probe(kafka, registry, start_worker, tmp_path):
    def start(name, *args, cluster=kafka):
        (tmp_path / name).mkdir()
        deployment = deployments[name] = Deployment(cluster).create_topics()
        env = deployment.env | {"TRAPS": tmp_path / name, "STUCK_AFTER_SECONDS": STUCK_AFTER_SECONDS}
        return start_worker(*args, env=env, module="tests.faults.shim")

    deployments, feed = {}, Feed(14)
    quiet, stuck, recovering = start("quiet"), start("stuck"), start("recovering")
    waiting = start("waiting", "--schema-registry", registry.url)
    tip = registry.writer(AvroSerializer, schema_str=json.dumps(TIP_SCHEMA))(TIP)
    registry.outage = 503
    kafka.produce(deployments["waiting"].topics["prediction"], [tip])
    deployments["recovering"].send_until_trimmed(lambda: feed.take(2))
    recovering.stop()
    (tmp_path / "recovering" / "crawl").touch()
    (tmp_path / "stuck" / "hang").touch()
    deployments["stuck"].send(feed.take(2))
    with Kafka(tmp_path) as doomed:
        cut_off = start("cut-off", cluster=doomed)
        recovering.start().wait_alive()

    deadline = time.monotonic() + STUCK_AFTER_SECONDS + 7
    while time.monotonic() < deadline:
        for worker in (quiet, cut_off, recovering, waiting):
            assert worker.get("/healthz").json() == {"status": "ok"}
        time.sleep(1)

    assert recovering.get("/readyz").status == 503
    stuck.wait_for(lambda: stuck.get("/healthz").status == 503)
    assert "scoring" in stuck.get("/healthz").text
    registry.outage = None
    waiting.wait_for(lambda: waiting.report()["accounting"]["pending"] == 1)
    assert waiting.report()["accounting"]["rejected"] == 0
