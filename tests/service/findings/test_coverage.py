"""The all-clear means that nearly every row that should have been scored was."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

from scorer.scoring.book import Book
from scorer.scoring.events.schema import places
from scorer.scoring.events.validate import validate
from scorer.service.findings import fails_check, model_findings
from tests.support.histories import (
    audit_json,
    book_of,
    coded,
    day,
    faults,
    forecast,
    judged,
    season,
    texts,
    write_csv,
)

P = (0.5, 0.3, 0.2)
FUTURE = "2099-01-01"


def unplayed(model, count, **more):
    return [forecast(f"lost-{n:03}", model, P, **more) for n in range(count)]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        pytest.param([], set(), id="healthy"),
        pytest.param(unplayed("m", 2000, kickoff=FUTURE), set(), id="upcoming"),
        pytest.param(unplayed("m", 200, predicted_at=day(99)), set(), id="just made"),
        pytest.param(unplayed("m", 10, kickoff=day(5)), set(), id="the odd lost match"),
        pytest.param(unplayed("m", 590, kickoff=day(5)), {"unjoined"}, id="37% unjoined"),
        pytest.param(unplayed("m", 1001, kickoff=day(5)), {"low_join"}, id="over half unjoined"),
        pytest.param(unplayed("m", 1001, kickoff=day(150)), {"low_join"}, id="the results stop"),
        pytest.param(
            [forecast(f"lost-{n}", "m", P, predicted_at=day(100 + n // 10)) for n in range(1500)],
            {"low_join"},
            id="the results stop, and there are no kickoffs",
        ),
        pytest.param(unplayed("other", 120), {"unjoined"}, id="a model with other ids and no dates"),
        pytest.param(unplayed("m", 120), {"undated"}, id="no dates and no spare result"),
    ],
)
def test_only_predictions_that_are_due_spoil_the_all_clear(extra, expected):
    report = judged(book_of(season("m") + extra))

    assert faults(report) == expected
    assert any(map(fails_check, report["findings"])) == (expected == {"low_join"})


def test_before_any_result_only_old_predictions_with_no_kickoff_are_in_doubt():
    now = datetime.now(UTC).isoformat()

    assert not faults(judged(book_of(unplayed("m", 100, predicted_at=now))))
    assert faults(judged(book_of(unplayed("m", 100, predicted_at=day(0))))) == {"undated"}


def test_a_model_that_is_all_late_is_not_told_to_add_predictions():
    report = judged(book_of([row | {"predicted_at": day(200)} for row in season("m", 20)] + season("new", 2)))

    assert coded(report, "too_few")[0]["advice"].startswith("Mend the late")
    (own,) = coded({"findings": model_findings(report, "new")}, "too_few")
    assert own["advice"].startswith("Add predictions")


@pytest.mark.parametrize(("status", "expected"), [("live", {"unfinished"}), ("postponed", set())])
def test_a_match_that_never_finished_is_due_unless_it_was_put_off(tmp_path, status, expected):
    rows = season("m") + unplayed("m", 100, kickoff=day(5), status=status)

    assert faults(audit_json(write_csv(tmp_path / "rows.csv", rows))) == expected


def test_a_warning_gives_the_count_the_models_and_examples_also_on_the_models_own_page():
    late = [row | {"predicted_at": day(200)} for row in season("tardy", 12)]
    report = judged(book_of(season("m") + late + unplayed("stray", 150, kickoff=day(5))))

    for code, model, said in (
        ("late", "tardy", "120 of 120 from tardy. For example: m0, m1, m10."),
        ("unjoined", "stray", "150 of 150 from stray. For example: lost-000, lost-001, lost-002."),
    ):
        (found,) = coded(report, code)
        assert (found["severity"], found["models"]) == ("warning", [model])
        assert found["text"].endswith(said)
        assert any(each["text"].endswith(said) for each in model_findings(report, model))
    assert not faults({"findings": model_findings(report, "m")})


def test_a_feed_that_is_all_rejected_gets_no_all_clear_and_a_stranger_no_example():
    example = {"reason": "bad_label", "model": "m", "match_id": "x", "place": "topic 0:7", "detail": "secret"}
    rejects = {"reasons": {"bad_time": 1, "bad_label": 499}, "models": {"m": 500}, "examples": [example]}

    report = judged(Book(), rejects=rejects)

    assert {"no_predictions", "rejected"} <= faults(report)
    assert texts(report, "rejected") == [
        "500 records were rejected: 499 for bad_label and 1 for bad_time, from m. "
        "The commonest reason is bad_label, as at topic 0:7: secret"
    ]
    public = judged(
        book_of(season("m", 1) + unplayed("m", 9, kickoff=day(0))), rejects=rejects, examples=False
    )
    assert {"rejected", "unjoined"} <= faults(public)
    assert not any(word in json.dumps(public) for word in ("secret", "lost-"))


def test_a_replaced_result_that_came_back_is_pointed_out():
    book = book_of(season("m", 12))
    first = season("m", 1)[0]
    for offset, outcome in enumerate(("draw" if first["outcome"] != "draw" else "home", first["outcome"])):
        raw = pl.DataFrame([first | {"outcome": outcome}]).hstack(places(1, 2**41 + offset, 5000 + offset))
        book.add("result", validate("result", raw, 2**42).events)

    (found,) = coded(judged(book), "result_returned")

    assert "For example: m0." in found["text"]
    assert "revision" in found["advice"]
