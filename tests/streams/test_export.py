"""An export holds all that a deployment does: it is the backup, and the way to another deployment."""

import json

from tests.support.compare import assert_exact, assert_same
from tests.support.deployment import Deployment, wait_serving
from tests.support.messy import Feed
from tests.support.recount import Recount
from tests.support.tools import wait_until
from tests.support.verdicts import verdict
from tests.support.workers import run_scorer


def send_to_kafka(file, deployment):
    run_scorer("send", file, "--to", deployment.kafka.address, env=deployment.env)


def test_from_two_replicas_to_an_audit_to_the_embedded_worker_and_to_other_shards(
    deployment, start_worker, tmp_path
):
    replicas = [start_worker(env=deployment.env, wait=False) for _ in range(2)]
    wait_serving(replicas)
    deployment.send(Feed(13, mess=0.15).take(300))
    deployment.wait_exact(*replicas)
    # Rejects are no events, so an export has none.
    recount = Recount(filter(verdict, deployment.sent))
    first, second = tmp_path / "kafka.jsonl", tmp_path / "embedded.jsonl"

    run_scorer("export", "--from", replicas[1].url, "-o", first)

    audit = json.loads(run_scorer("audit", first, "--format", "json", "--window", "30d"))
    assert_same(audit, recount.report("30d"))

    embedded = start_worker()
    run_scorer("send", first, "--to", embedded.url)
    wait_until(lambda: assert_exact([embedded], recount), 30)

    run_scorer("export", "--from", embedded.url, "-o", second)
    resharded = Deployment(deployment.kafka).create_topics()
    send_to_kafka(second, resharded)
    worker = start_worker("--shards", 3, env=resharded.env)
    wait_until(lambda: assert_exact([worker], recount), pause=0.5)
