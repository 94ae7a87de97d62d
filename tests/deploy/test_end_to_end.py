"""From events in Kafka, through two replicas, to the pager's webhook and the dashboards' queries."""

import json
import random
import re
import sys
import time
from collections import Counter
from contextlib import ExitStack
from string import Template
from types import SimpleNamespace

import pytest
import yaml

from tests.deploy.monitoring import Alertmanager, Prometheus
from tests.deploy.programs import CHART, DEPLOY, run
from tests.support.deployment import Deployment
from tests.support.tools import wait_until
from tests.support.workers import Fleet, request

OUTCOMES = ("home", "draw", "away")
FIXTURES = 400
HEALTHY = [f"healthy-{number}" for number in range(12)]
MODELS = [*HEALTHY, "migrated", "draw-blind", "swapped"]
PAGES = {("ScorerDrawFloorBreached", "draw-blind"), ("ScorerCalibrationDrift", "swapped")}
NOT_IN_THIS_SEASON = {
    *(f"scorer_pooled_calibration_drift_{name}" for name in ("cause", "info", "size_points")),
    *("scorer_early_warning_cause", "scorer_disk_writable", "scorer_write_failures_total"),
}
DASHBOARDS = {file.name: json.loads(file.read_text()) for file in (CHART / "dashboards").iterdir()}


def season():
    """Ten fixtures a day until yesterday. Healthy models know the true probabilities."""
    chance, predictions, results = random.Random(5), [], []
    for match in range(FIXTURES):
        kickoff = int(time.time()) - (FIXTURES // 10 - match // 10) * 86_400
        home = chance.uniform(0.05, 0.7)
        truth = [home, 0.25, 0.75 - home]
        odds = {f"odds_{name}": 0.95 / p for name, p in zip(OUTCOMES, truth, strict=True)}
        outcome = chance.choices(OUTCOMES, truth)[0]
        results.append({"match_id": match, "outcome": outcome, "kickoff": kickoff} | odds)
        forecasts = {"draw-blind": {"label": OUTCOMES[truth.index(max(truth))]}} | {
            model: {f"p_{name}": p for name, p in zip(OUTCOMES, vector, strict=True)}
            for model, vector in (dict.fromkeys(HEALTHY, truth) | {"swapped": truth[::-1]}).items()
        }
        forecasts["migrated"] = forecasts["draw-blind" if match < 5 else HEALTHY[0]]
        shared = {"match_id": match, "predicted_at": kickoff - 3600}
        predictions += [shared | {"model": model} | forecast for model, forecast in forecasts.items()]
    return {"prediction": predictions, "result": results}


@pytest.fixture(scope="module")
def stack(kafka, postgres, tmp_path_factory):
    folder, deployment, events = tmp_path_factory.mktemp("stack"), Deployment(kafka).create_topics(), season()
    with ExitStack() as servers:
        alertmanager = servers.enter_context(Alertmanager(folder))
        start = servers.enter_context(Fleet(folder))
        env = deployment.env | {"SCORER_LEDGER": postgres.new_database()}
        workers = [start(env=env, wait=False) for _ in range(2)]
        for worker in workers:
            worker.wait_ready()
        wait_until(lambda: [worker.metrics().total("scorer_shard_serving") for worker in workers] == [2, 2])
        prometheus = servers.enter_context(Prometheus(folder, workers, alertmanager))
        for kind in ("result", "prediction"):
            kafka.produce(deployment.topics[kind], [json.dumps(event).encode() for event in events[kind]])
        rows = [({}, FIXTURES * len(MODELS))]
        for name in ('scorer_predictions{state="scored"}', 'scorer_pooled_settled_predictions{window="all"}'):
            wait_until(lambda name=name: prometheus.query(f"sum({name})") == rows)
        wait_until(lambda: len(prometheus.query("scorer_model_silent")) == len(MODELS))
        yield SimpleNamespace(
            workers=workers, prometheus=prometheus, alertmanager=alertmanager, events=events
        )


def paged(stack):
    alerts = [alert for notification in stack.alertmanager.firing("page") for alert in notification]
    return {(alert["labels"]["alertname"], alert["labels"].get("model")): alert for alert in alerts}


def test_the_draw_blind_and_the_drifting_model_page_and_the_healthy_ones_do_not(stack):
    pooled_labels = (
        "ScorerDrawFloorBreached",
        None,
    )  # The pool's label rows are nearly all the blind model's.
    wait_until(lambda: set(paged(stack)) == PAGES | {pooled_labels})

    drift = paged(stack)["ScorerCalibrationDrift", "swapped"]["annotations"]
    card = stack.workers[0].get("/v1/models/swapped").json()["drift"]
    assert drift["description"] == (
        f"swapped has drifted: sides_swapped, by {card['size']:.1f} points since {card['onset']}. "
        "The market did not miss."
    )
    view = request(drift["model_url"].replace("http://127.0.0.1:6066", stack.workers[0].url))
    assert view.status == 200
    assert "swapped" in view.text


def test_the_rules_read_only_series_that_the_workers_export(stack):
    rules = "".join(file.read_text() for file in (CHART / "rules").iterdir())
    names = set(re.findall(r"(?<![:\w])(scorer_\w+)\{", rules)) - NOT_IN_THIS_SEASON
    groups = stack.prometheus.get("rules")["groups"]

    assert names - set(stack.prometheus.get("label/__name__/values")) == set()
    assert {rule["health"] for group in groups for rule in group["rules"]} == {"ok"}


def fill(expr, model=HEALTHY[0]):
    return Template(expr).substitute(
        namespace="", job="settlement-scorer", window="all", model=model, __rate_interval="1m"
    )


def test_every_dashboard_query_and_variable_returns_data(stack):
    empty = []
    for dashboard in DASHBOARDS.values():
        for variable in dashboard["templating"]["list"][2:]:
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            assert fill(f"${label}") in stack.prometheus.get(
                f"label/{label}/values", **{"match[]": fill(series)}
            )
        for panel in dashboard["panels"]:
            for target in panel["targets"]:
                now, expr = time.time(), fill(target["expr"])
                span = {"start": now - 20, "end": now, "step": 1}
                data = stack.prometheus.get(
                    *(["query_range"] if target["range"] else ["query"]), query=expr, **span
                )
                if not data["result"]:
                    empty.append((panel["title"], expr))

    assert empty == []


def test_the_default_range_has_a_step_for_each_scrape_of_a_new_deployment():
    """Grafana asks for about one point for each pixel, at multiples of the step. A narrow panel has 200."""
    config = yaml.safe_load((DEPLOY / "prometheus" / "prometheus.yml").read_text())
    scrape_seconds = int(config["global"]["scrape_interval"].removesuffix("s"))

    for dashboard in DASHBOARDS.values():
        count, unit = re.fullmatch(r"now-(\d+)([mhd])", dashboard["time"]["from"]).groups()
        assert int(count) * {"m": 60, "h": 3600, "d": 86_400}[unit] / 200 <= scrape_seconds


@pytest.mark.parametrize(
    ("dashboard", "title", "total"),
    [
        ("models", "Active models", len(MODELS)),
        ("models", "Scored", FIXTURES * len(MODELS)),
        ("models", "Confusion matrix", FIXTURES * len(MODELS)),
        ("models", "Draw floor breached", 1),
        ("models", "Drifting", 1),
        ("pipeline", "Catching up", 0),
        ("pipeline", "Disk full", 0),
        ("models", "Unseen by drift", 1),
        ("model", "Scored", FIXTURES),
        ("model", "Confusion matrix", FIXTURES),
        ("model", "Reliability counts", 3 * FIXTURES + FIXTURES),
        ("pipeline", "Replicas", 2),
        ("pipeline", "Shards served", 4),
        ("pipeline", "Shards unserved", 0),
        ("pipeline", "Predictions by state", FIXTURES * len(MODELS)),
    ],
)
def test_no_total_is_doubled(stack, dashboard, title, total):
    (panel,) = (panel for panel in DASHBOARDS[f"{dashboard}.json"]["panels"] if panel["title"] == title)
    values = [
        value for target in panel["targets"] for _, value in stack.prometheus.query(fill(target["expr"]))
    ]

    assert values
    assert sum(values) == total


def test_the_confusion_panel_equals_a_count_of_the_events(stack):
    outcomes = {result["match_id"]: result["outcome"] for result in stack.events["result"]}
    expected = Counter(
        (p["label"], outcomes[p["match_id"]])
        for p in stack.events["prediction"]
        if p["model"] == "draw-blind"
    )
    (panel,) = (panel for panel in DASHBOARDS["model.json"]["panels"] if panel["title"] == "Confusion matrix")
    headings = panel["transformations"][1]["options"]["renameByName"]
    shown = {
        (labels["emitted"], headings[f"Value #{target['refId']}"].removeprefix("Ended ")): value
        for target in panel["targets"]
        for labels, value in stack.prometheus.query(fill(target["expr"], "draw-blind"))
        if value
    }

    assert shown == expected


def test_a_handover_resolves_no_page(stack):
    wait_until(lambda: set(paged(stack)) >= PAGES)
    began = {key: alert["startsAt"] for key, alert in paged(stack).items()}
    leaving, staying = sorted(
        stack.workers, key=lambda w: not w.metrics().select("scorer_log_loss", model="draw-blind")
    )

    leaving.stop()
    taken_over = (
        f'scorer_draw_floor_breached{{model="draw-blind", instance="{staying.url.removeprefix("http://")}"}}'
    )
    wait_until(lambda: stack.prometheus.query(taken_over))
    wait_until(lambda: any(stack.alertmanager.firing("ticket")))  # The replica that is down.

    pages = [message for message in stack.alertmanager.notifications if message["receiver"] == "page"]
    assert {alert["status"] for message in pages for alert in message["alerts"]} == {"firing"}
    assert {key: alert["startsAt"] for key, alert in paged(stack).items()} == began


def test_the_committed_dashboards_are_what_the_code_generates(tmp_path):
    run(sys.executable, DEPLOY / "grafana" / "generate.py", tmp_path)

    assert {file.name: json.loads(file.read_text()) for file in tmp_path.iterdir()} == DASHBOARDS
