"""The benchmarks must refuse a wrong score and show a miss as a miss. Nothing here is timed."""

import copy
from dataclasses import asdict

import pytest

from benchmarks import page
from benchmarks.figures import Target, ratio
from benchmarks.workload import Workload, WrongScores, check_scores
from tests.support.recount import Recount
from tests.support.verdicts import Record

WORKLOAD = Workload.generate(200, models=4)
RECEIVED_AT = 1_760_000_000_000


@pytest.mark.parametrize(
    "workload",
    [WORKLOAD, WORKLOAD.with_bad_records(0.1), WORKLOAD.with_labels_only()],
    ids=["clean", "bad-records", "labels-only"],
)
def test_expected_scores_are_those_of_the_records_that_are_sent(workload):
    records = [
        Record(kind, value.encode(), RECEIVED_AT, 0, offset)
        for kind, frame in workload.records().items()
        for offset, value in enumerate(frame["value"])
    ]

    report = Recount(records).report("all")

    check_scores(report["models"], workload.expected)
    assert report["accounting"]["rejected"] == workload.spoiled.sum()


@pytest.mark.parametrize("score", ["n", "accuracy", "log_loss", "brier"])
@pytest.mark.parametrize(
    "spoil", [lambda value: value + 1e-6, lambda _: float("nan"), lambda _: None], ids=["off", "nan", "null"]
)
def test_one_wrong_score_is_detected(score, spoil):
    found = copy.deepcopy(WORKLOAD.expected)
    found["model-00002"][score] = spoil(found["model-00002"][score])

    with pytest.raises(WrongScores, match=f"model-00002 has {score}"):
        check_scores(found, WORKLOAD.expected)


def test_a_missing_model_is_detected():
    found = {model: scores for model, scores in WORKLOAD.expected.items() if model != "model-00001"}

    with pytest.raises(WrongScores, match="model-00001"):
        check_scores(found, WORKLOAD.expected)


def test_a_ratio_is_the_median_of_the_rounds():
    slow, quick = ([{"seconds": each} for each in times] for times in ((10, 30, 8), (5, 3, 2)))

    assert ratio(slow, quick) == 4


def test_misses_and_failures_replace_the_old_figures_on_the_page():
    targets = [Target("Quick", 2.5, "at least", 2), Target("Slow", 1.234, "at least", 2)]
    results = {"kafka": {"targets": list(map(asdict, targets))}, "audit": {"error": "WrongScores"}}
    old = "Intro\n<!-- generated: targets -->\nstale\n<!-- end -->\n<!-- generated: audit -->\nstale\n<!-- end -->\n"

    new = page.rewrite(old, results)

    assert new.startswith("Intro\n")
    assert "stale" not in new
    assert "| Quick | at least 2 | 2.5 times | met |" in new
    assert "| Slow | at least 2 | 1.23 times | **missed** |" in new
    assert "| `audit` |  | failed | **not measured** |" in new
