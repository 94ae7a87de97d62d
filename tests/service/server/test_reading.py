"""Filters, comparisons and repairs over HTTP, the gauges of one league's fault, and /openapi.json."""

import json
import math
import re

import pytest
from jsonschema import Draft202012Validator

from tests.support.workers import Fleet, request

DAYS = 600
DAY_SECONDS = 86_400
START = 1_640_995_200  # 2022-01-01
TRUTH = {"home": 0.5, "draw": 0.3, "away": 0.2}
ENDINGS = ["home"] * 5 + ["draw"] * 3 + ["away"] * 2
LEAGUES = ("North", 'So"uth')
BLIND = (0.7, 0.02, 0.28)


def history():
    """A match a day in each league, which end exactly as the odds say. One model goes blind in the South."""
    predictions, results = [], []
    odds = {f"odds_{name}": 1 / p for name, p in TRUTH.items()}
    for day in range(DAYS):
        for league in LEAGUES:
            match = {
                "match_id": f"{league}{day}",
                "competition": league,
                "kickoff": START + day * DAY_SECONDS + 9000,
            }
            results.append(match | odds | {"outcome": ENDINGS[day * 3 % 10]})
            for model in ("sound", "blind"):
                faulty = model == "blind" and league != "North" and day >= DAYS - 150
                forecast = dict(
                    zip(("p_home", "p_draw", "p_away"), BLIND if faulty else TRUTH.values(), strict=True)
                )
                predictions.append(
                    match | forecast | {"model": model, "predicted_at": match["kickoff"] - 3600}
                )
    return predictions, results


@pytest.fixture(scope="module")
def worker(tmp_path_factory):
    predictions, results = history()
    with Fleet(tmp_path_factory.mktemp("workers")) as start:
        worker = start()
        worker.post("/v1/results", results)
        worker.post("/v1/predictions", predictions)
        worker.post("/v1/predictions", {"match_id": "lost", "model": "sound", "label": "maybe"})
        yield worker


def test_filters_narrow_the_report_and_the_card(worker):
    entropy = -sum(p * math.log(p) for p in TRUTH.values())

    report = worker.get("/v1/report?model=blind&competition=North").json()
    card = worker.get("/v1/models/blind?competition=North").json()

    assert list(report["models"]) == ["blind"]
    for each in (card, report["models"]["blind"]):
        assert (each["n"], each["log_loss"]) == (DAYS, pytest.approx(entropy))
        assert each["draw_floor"]["latest"]["state"] == "ok"
    assert worker.get("/v1/report?model=blind&model=sound").json()["overall"]["n"] == 4 * DAYS


def test_a_pipeline_learns_which_model_is_better(worker):
    divergence = sum(p * math.log(p / q) for p, q in zip(TRUTH.values(), BLIND, strict=True))

    comparison = worker.get("/v1/compare?a=blind&b=sound").json()

    assert (comparison["verdict"], comparison["shared_fixtures"]) == ("worse", 2 * DAYS)
    assert comparison["difference"] == pytest.approx(divergence * 150 / (2 * DAYS))
    assert worker.get("/v1/compare?a=blind&b=sound&competition=North").json()["verdict"] == "tie"


def test_a_calibrated_model_is_told_to_leave_well_alone(worker):
    fix = worker.get("/v1/models/sound/calibration").json()

    assert (list(fix["models"]), fix["advice"]) == (["sound"], "leave")


def test_a_reject_shows_on_its_match_its_model_and_its_reason(worker):
    (reject,) = worker.get("/v1/matches/lost").json()["rejects"]

    assert (reject["model"], reject["reason"]) == ("sound", "bad_label")
    assert worker.get("/v1/rejects?model=sound").json() == [reject]
    assert (
        worker.get("/v1/rejects?model=blind").json() == worker.get("/v1/rejects?match_id=North1").json() == []
    )
    assert {"reason": "bad_label", "n": 1, "examples": [reject]} in worker.get("/v1/rejects/reasons").json()


def test_one_leagues_fault_fires_the_models_gauges_and_names_it(worker):
    metrics, card = worker.metrics(), worker.get("/v1/models/blind").json()

    for alarm in ("draw_floor_breached", "calibration_drift_firing", "early_warning_firing"):
        assert [metrics.value(f"scorer_{alarm}", model=name) for name in ("blind", "sound")] == [1, 0], alarm
    assert metrics.value("scorer_draw_floor_info", model="blind", competition='So"uth') == 1
    assert metrics.value("scorer_draw_emission_ratio", model="blind") == pytest.approx(0.02)
    (place,) = metrics.select("scorer_calibration_drift_info", model="blind")
    assert place.labels == {
        "model": "blind",
        "competition": 'So"uth',
        "onset": card["drift"]["onset"],
        "market_missed": "false",
    }
    assert metrics.value("scorer_calibration_drift_size_points", model="blind") == pytest.approx(28, abs=2)


def test_a_retracted_model_leaves_the_metrics(worker):
    worker.post(
        "/v1/predictions", [{"match_id": f"North{day}", "model": "trial", "label": "H"} for day in range(9)]
    )
    assert 'model="trial"' in worker.get("/metrics").text

    worker.post("/v1/retractions", {"model": "trial"})

    assert 'model="trial"' not in worker.get("/metrics").text


def closed(schema):
    """The same schema, but refusing any key that it does not describe."""
    if isinstance(schema, list):
        return [closed(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    strict = {"additionalProperties": False} if "properties" in schema else {}
    return strict | {key: closed(value) for key, value in schema.items()}


def test_every_reply_is_as_openapi_describes_it(worker):
    description, tried = closed(worker.get("/openapi.json").json()), set()

    def call(method, path, status=200, body=None, query="", **names):
        address = f"{worker.url}{path.format(**names)}?{query}"
        reply = request(address, None if body is None else json.dumps(body).encode(), method=method.upper())
        assert reply.status == status, reply.text
        responses = description["paths"][path][method]["responses"]
        key = next(key for key in (str(status), f"{status // 100}XX", "default") if key in responses)
        content = responses[key]["content"][reply.headers.get_content_type()]
        tried.add((method, path))
        if "schema" in content:
            Draft202012Validator(content["schema"] | {"components": description["components"]}).validate(
                reply.json()
            )
            return reply.json()
        return None

    late = {"match_id": "North1", "model": "extra", "label": "1X", "predicted_at": "2023-01-01"}
    call("post", "/v1/predictions", body=[late, late | {"match_id": "old-id"}, {"match_id": "North1"}])
    call("post", "/v1/results", 422, body={"match_id": "North1", "outcome": "?"})
    call("post", "/v1/aliases", body=[{"match_id": "old-id", "same_as": "North1"}])
    call("post", "/v1/models/{name}/reset", body={"reason": "Mended"}, name="extra")
    retraction = call("post", "/v1/retractions", body={"model": "extra"})
    call("delete", "/v1/retractions/{id}", id=retraction["id"])
    call("delete", "/v1/retractions/{id}", 404, id="unknown")
    call("post", "/v1/replay", query="dry_run=true")
    call("post", "/v1/actions", body=json.loads(worker.get("/v1/export").text.splitlines()[0]))
    for query in ("", "window=7d", "window=last500&competition=North"):
        call("get", "/v1/report", query=query)
        call("get", "/v1/compare", query=f"a=sound&b=blind&{query}")
    call("get", "/v1/report", 400, query="league=North")
    for name in ("sound", "blind"):
        call("get", "/v1/models/{name}", name=name)
        call("get", "/v1/models/{name}/calibration", name=name)
    for match_id in ("North1", "old-id", "lost"):
        call("get", "/v1/matches/{id}", id=match_id)
    for path in (
        "healthz",
        "readyz",
        "metrics",
        "openapi.json",
        "v1/export",
        "v1/actions",
        "v1/rejects",
        "v1/rejects/reasons",
    ):
        call("get", f"/{path}")

    assert tried == {(method, path) for path, methods in description["paths"].items() for method in methods}
    assert set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(description))) <= set(
        description["components"]["schemas"]
    )
