"""An export holds all that a deployment does: it is the backup, and the way to another deployment."""

import json

import pytest

from tests.support.compare import assert_exact, assert_same
from tests.support.deployment import Deployment, wait_serving
from tests.support.messy import Feed
from tests.support.recount import Recount
from tests.support.tools import wait_until
from tests.support.verdicts import verdict
from tests.support.workers import Fleet, run_scorer


@pytest.fixture(scope="module")
def exported(kafka, tmp_path_factory):
    """A deployment of two replicas, now stopped, and its export."""
    deployment, folder = Deployment(kafka).create_topics(), tmp_path_factory.mktemp("export")
    with Fleet(folder) as start_worker:
        replicas = [start_worker(env=deployment.env, wait=False) for _ in range(2)]
        wait_serving(replicas)
        deployment.send(Feed(13, mess=0.15).take(300))
        deployment.wait_exact(*replicas)
        run_scorer("export", "--from", replicas[1].url, "-o", folder / "events.jsonl")
    return deployment, folder / "events.jsonl"


def events_of(deployment):
    """Rejects are no events, so an export has none."""
    return [record for record in deployment.sent if verdict(record)]


def test_an_audit_of_the_export_gives_the_same_report(exported):
    deployment, file = exported

    audit = json.loads(run_scorer("audit", file, "--format", "json", "--window", "30d"))

    assert_same(audit, Recount(events_of(deployment)).report("30d"))


def test_changing_the_shard_count_when_the_sources_hold_only_part_of_the_history(exported, start_worker):
    old, file = exported
    old.kafka.delete_records(old.topics["result"])
    worker = start_worker("--shards", 3, "--app-id", f"{old.app_id}-next", env=old.env)

    run_scorer("send", file, "--to", worker.url)

    recount = Recount(record for record in old.sent if verdict(record) or record.kind == "prediction")
    wait_until(lambda: assert_exact([worker], recount), pause=0.5)


def test_to_the_embedded_worker_and_back_to_kafka_without_a_bad_batch(
    exported, deployment, start_worker, tmp_path
):
    (old, file), embedded = exported, start_worker()
    run_scorer("send", file, "--to", embedded.url)
    recount = Recount(events_of(old))
    wait_until(lambda: assert_exact([embedded], recount), pause=0.5)

    lines = run_scorer("export", "--from", embedded.url).splitlines(keepends=True)
    (tmp_path / "kept.jsonl").write_text("".join(line for line in lines if '"model":"swapped"' not in line))
    run_scorer("send", tmp_path / "kept.jsonl", "--to", deployment.kafka.address, env=deployment.env)

    worker = start_worker(env=deployment.env)
    recount = Recount(
        record for record in events_of(old) if getattr(verdict(record), "model", "") != "swapped"
    )
    wait_until(lambda: assert_exact([worker], recount), pause=0.5)
