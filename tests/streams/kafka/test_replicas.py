"""Restarts, deaths and further replicas change no figure."""

import json
from urllib.parse import quote

from tests.support.compare import WINDOWS, assert_same
from tests.support.deployment import wait_serving
from tests.support.messy import START, Feed
from tests.support.tools import wait_until
from tests.support.verdicts import DAY, Record


def models_exported(worker):
    return {sample.labels["model"] for sample in worker.metrics().select("scorer_settled_predictions")}


def assert_published(deployment, recount):
    """The scorecards topic is for other systems, which keep the last record of each key."""
    records = deployment.kafka.consume(deployment.internal("scorecards-changelog"))
    latest = {record.key.decode(): record.value for record in records}
    published = {model: json.loads(card)["windows"] for model, card in latest.items() if card}
    for window in WINDOWS:
        cards = recount.report(window)["models"]
        expected = {
            model: {name: card[name] for name in ("n", "log_loss", "confusion")}
            for model, card in cards.items()
        }
        assert_same(
            {model: windows[window] for model, windows in published.items()}, expected, window, "models"
        )
    return True


def test_kill_9_in_mid_stream(deployment, start_worker):
    feed, worker = Feed(1), start_worker("--session-timeout", 6, env=deployment.env)
    deployment.send(feed.take(300))
    deployment.wait_exact(worker)
    committed = deployment.committed()

    with deployment.feeding(lambda: feed.take(10), pause=0.05):
        wait_until(lambda: deployment.committed() != committed)
        worker.kill()
        wait_until(lambda: not deployment.all_taken_in())
    worker.start().wait_ready()

    recount = deployment.wait_exact(worker)
    assert recount.report()["models"]["draw-blind"]["draw_floor"]["state"] == "breached"
    assert len({(record.kind, record.partition) for record in deployment.sent}) == 5


def test_a_prediction_finds_its_result_after_30_days_and_a_restart(deployment, start_worker):
    worker = start_worker(env=deployment.env)
    deployment.send([Record("result", b'{"match_id": 17, "outcome": "draw"}', START)])
    deployment.wait_exact(worker)
    assert worker.stop(seconds=10) == 0

    deployment.send(
        [Record("prediction", b'{"match_id": "17", "model": "m", "label": "X"}', START + 30 * DAY)]
    )

    deployment.wait_exact(worker.start().wait_ready())
    assert worker.report()["overall"]["confusion"] == {"draw": {"home": 0, "draw": 1, "away": 0}}
    assert {json.loads(line)["level"].lower() for line in worker.log.splitlines()} <= {"info"}, worker.log
    assert len(worker.log.splitlines()) <= 10, f"two healthy starts should be quiet:\n{worker.log}"


def test_a_retraction_reaches_the_scorecards_and_outlasts_a_rereading(deployment, start_worker):
    def predict(model):
        event = json.dumps({"match_id": 1, "model": model, "label": "X"}).encode()
        return Record("prediction", event, START)

    def published():
        records = deployment.kafka.consume(deployment.internal("scorecards-changelog"))
        return {key for key, card in {record.key: record.value for record in records}.items() if card}

    deployment.send([predict("kept"), predict("test")])
    worker = start_worker(env=deployment.env)
    wait_until(lambda: published() == {b"kept", b"test"}, pause=0.5)

    assert worker.post("/v1/retractions", {"model": "test"}).json()["events"] == 1

    wait_until(lambda: published() == {b"kept"}, pause=0.5)
    worker.stop()
    deployment.rewind()
    worker.start().wait_ready().wait_for(deployment.all_taken_in)
    assert worker.post("/v1/retractions?dry_run=true", {"match_id": 1}).json()["events"] == 1

    deployment.send([predict("test")])  # Its record time is long past, but its offset is new.
    worker.wait_for(lambda: worker.report()["models"].keys() == {"kept", "test"})


def test_replicas_share_the_work_and_take_over_from_each_other(deployment, start_worker):
    feed, first = Feed(2), start_worker(env=deployment.env)
    deployment.send(feed.take(200))
    second = start_worker(env=deployment.env)
    assert [len(shards) for shards in wait_serving([first, second]).values()] == [2, 2]
    deployment.send(feed.take(200))

    recount = deployment.wait_exact(first, second)
    assert models_exported(first)
    assert models_exported(second) == set(recount.models) - models_exported(first)
    assert models_exported(second)
    for model, card in recount.report()["models"].items():
        for worker in (first, second):
            assert_same(worker.get(f"/v1/models/{quote(model, safe='')}").json(), card, model)

    first.kill()
    assert second.get("/v1/report").status == 503, "a total without the dead replica's models"
    assert second.get("/readyz").status == 200
    # With the default session timeout, as the manual promises.
    wait_until(lambda: len(second.shards()) == 4, seconds=30)
    deployment.send(feed.take(50))
    deployment.wait_exact(second)

    wait_serving([first.start(), second])
    assert second.stop(seconds=10) == 0
    deployment.send(feed.take(50))
    recount = deployment.wait_exact(first)
    wait_until(lambda: assert_published(deployment, recount), pause=1)
