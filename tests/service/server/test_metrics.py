"""What the scrape says beyond the recount's figures: its form, its cap and its counters."""

import subprocess

import pytest

from tests.support.tools import require


def labels(model, count, label="H", day="2024-05-01"):
    return [
        {"match_id": f"{day}-{row}", "model": model, "label": label, "predicted_at": day}
        for row in range(count)
    ]


def test_counters_start_at_zero_and_count_by_reason(start_worker):
    worker = start_worker()
    assert worker.metrics().value("scorer_events_total", kind="result") == 0
    assert worker.metrics().value("scorer_rejected_events_total", kind="prediction", reason="bad_label") == 0

    worker.post("/v1/predictions", [*labels("m", 3), *labels("m", 2, label="over 2.5")])

    assert worker.metrics().value("scorer_events_total", kind="prediction") == 3
    assert worker.metrics().value("scorer_rejected_events_total", kind="prediction", reason="bad_label") == 2


def test_promtool_finds_no_fault(start_worker):
    promtool, worker = require("promtool"), start_worker()
    worker.post("/v1/predictions", labels('a"b\\\n', 120))
    worker.post("/v1/results", {"match_id": "2024-05-01-0", "outcome": "H", "kickoff": "2024-05-02"})

    linted = subprocess.run(
        [promtool, "check", "metrics"], input=worker.get("/metrics").body, capture_output=True
    )

    assert (linted.returncode, linted.stdout + linted.stderr) == (0, b"")


def test_a_model_beyond_the_cap_is_exported_only_when_its_alarm_fires(start_worker):
    worker = start_worker("--max-models", "1")
    worker.post(
        "/v1/predictions", [*labels("busy", 300, "X"), *labels("quiet", 200, "X"), *labels("blind", 100)]
    )

    metrics = worker.metrics()

    assert {each.labels["model"] for each in metrics.select("scorer_settled_predictions")} == {"busy"}
    assert {each.labels["model"]: each.value for each in metrics.select("scorer_draw_floor_breached")} == {
        "busy": 0,
        "blind": 1,
    }
    assert metrics.value("scorer_unexported_models") == 2


@pytest.mark.parametrize(
    ("settings", "floor", "below"),
    [
        pytest.param([], 0.6 * 0.25, 0, id="default"),
        pytest.param(["--draw-floor", "0.35"], 0.35, 1, id="fixed"),
        pytest.param(["--label-floor", "0.1"], 0.1, 1, id="labels"),
    ],
)
def test_floor_settings_reach_the_gauges(start_worker, settings, floor, below):
    worker = start_worker("--windows", "90d,last10", *settings)
    forecast = {"model": "m", "p_home": 0.5, "p_draw": 0.3, "p_away": 0.2}
    worker.post("/v1/predictions", [forecast | {"match_id": row} for row in range(100)])

    metrics = worker.metrics()

    assert metrics.value("scorer_draw_floor_ratio", model="m") == pytest.approx(floor)
    assert metrics.value("scorer_draw_floor_below", model="m") == below
    assert {each.labels["window"] for each in metrics.select("scorer_settled_predictions")} == {
        "90d",
        "last10",
    }
