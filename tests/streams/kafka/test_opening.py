"""A new deployment pages nobody until it has caught up, and is told apart from an earlier one of its name."""

import json

from tests.support.deployment import wait_serving
from tests.support.messy import START, Feed
from tests.support.postgres import fetch
from tests.support.tools import wait_until
from tests.support.verdicts import Record


def gauge(replicas, name, **labels):
    return [sample.value for replica in replicas for sample in replica.metrics().select(name, **labels)]


def test_alarms_wait_for_every_replica_to_read_the_history_and_never_wait_again(
    deployment, start_worker, tmp_path
):
    def start_held(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / "hold-intake").touch()
        env = deployment.env | {"TRAPS": tmp_path / name}
        return start_worker(env=env, module="tests.faults.shim", wait=False)

    def sharing_the_sources():
        (reply,) = deployment.kafka.ask(lambda a: a.describe_consumer_groups([deployment.internal("intake")]))
        ((_, _, state, _, _, members, *_),) = reply.groups
        return (state, len(members)) == ("Stable", 2)

    def breached():
        return gauge(replicas, "scorer_draw_floor_breached", model="never-draws")

    forecasts = (json.dumps({"match_id": n, "model": "never-draws", "label": "home"}) for n in range(2000))
    history = [Record("prediction", forecast.encode(), START) for forecast in forecasts]
    deployment.send(history)
    replicas = quick, slow = [start_held("quick"), start_held("slow")]
    wait_serving(replicas)
    wait_until(sharing_the_sources)

    (tmp_path / "quick" / "hold-intake").unlink()
    quick.wait_for(
        lambda: (
            quick.report()["models"].get("never-draws", {}).get("draw_floor", {}).get("state") == "breached"
        )
    )
    assert (gauge(replicas, "scorer_caught_up"), breached()) == ([0, 0], [])

    (tmp_path / "slow" / "hold-intake").unlink()
    wait_until(lambda: (gauge(replicas, "scorer_caught_up"), breached()) == ([1, 1], [1]))

    for name, replica in [("quick", quick), ("slow", slow)]:
        (tmp_path / name / "hold-intake").touch()
        replica.stop()
    deployment.send(history)
    replicas = [quick.start()]
    wait_serving(replicas)
    assert (gauge(replicas, "scorer_caught_up"), breached()) == ([1], [1])


def test_a_deployment_started_afresh_under_its_old_name_leaves_the_ledger_alone(
    deployment, start_worker, postgres
):
    def matches():
        return {row["match_id"] for row in fetch(ledger, "SELECT match_id FROM scorer_ledger")}

    def predict(match_id):
        event = {"match_id": match_id, "model": "m", "label": "X"}
        assert worker.post("/v1/predictions", event).status == 200

    kafka, ledger, feed = deployment.kafka, postgres.new_database(), Feed(31)
    worker = start_worker(env=deployment.env | {"SCORER_LEDGER": ledger}, module="tests.faults.shim")
    deployment.send_until_trimmed(lambda: feed.take(2))
    worker.stop()
    worker.start().wait_ready()
    predict("after a restart")
    wait_until(lambda: "after a restart" in matches())
    worker.stop()

    # Deleting a topic deletes the offsets that were committed for it.
    for topic in kafka.topics():
        if topic.startswith(deployment.app_id):
            kafka.delete_topic(topic)
    wait_until(lambda: not deployment.committed())
    worker.start().wait_ready()
    predict("afresh")

    worker.wait_for(lambda: "--app-id" in worker.log)
    assert "afresh" not in matches()
