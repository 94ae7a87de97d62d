"""What arrives after a match must not improve a score, and what arrives twice must not undo a correction."""

from math import log

import pytest
from pytest import approx

from scorer.scoring.documents.explain import explain
from tests.scoring.settlement.timed import at, forecast, records, result, states
from tests.support.books import Scorer

HONEST, SURE = -log(0.5), 0
EARLY, KICKOFF = {"predicted_at": at(-2)}, {"kickoff": at(0)}


@pytest.mark.parametrize(
    ("events", "expected", "log_loss"),
    [
        pytest.param(
            [result(0), forecast(1, 1, 0, 0, predicted_at=at(1))],
            {"late": 1},
            None,
            id="after-an-undated-result",
        ),
        pytest.param(
            [result(0), forecast(1, 1, 0, 0, predicted_at=at(1)), result(2, home_goals=2, away_goals=0)],
            {"late": 1},
            None,
            id="a-correction-reopens-nothing",
        ),
        pytest.param(
            [
                result(0),
                result(1, None, status="postponed"),
                forecast(2, predicted_at=at(2)),
                result(3, revision=1),
            ],
            {"scored": 1},
            HONEST,
            id="a-result-that-was-called-off",
        ),
        pytest.param(
            [result(0), forecast(1, **EARLY)], {"scored": 1}, HONEST, id="backfill-after-the-result"
        ),
        pytest.param(
            [forecast(-2, **EARLY), result(2, **KICKOFF), forecast(3, 1, 0, 0, **EARLY)],
            {"scored": 1, "late": 1},
            HONEST,
            id="edit-with-the-same-time",
        ),
        pytest.param(
            [forecast(-2), result(2, **KICKOFF), forecast(3, 1, 0, 0)],
            {"scored": 1, "late": 1},
            HONEST,
            id="untimed-edit",
        ),
        pytest.param(
            [forecast(-2), result(2, **KICKOFF), forecast(3, 1, 0, 0, predicted_at=at(-5))],
            {"scored": 1, "late": 1},
            HONEST,
            id="backdated-edit",
        ),
        pytest.param(
            [forecast(-2), result(2, kickoff="2023-08-01"), forecast(3, 1, 0, 0)],
            {"scored": 1, "late": 1},
            HONEST,
            id="edit-before-the-day-ends",
        ),
        pytest.param(
            [forecast(-2), result(2, **KICKOFF), forecast(3), forecast(4, 1, 0, 0)],
            {"scored": 1, "late": 1},
            HONEST,
            id="edit-after-a-retry",
        ),
        pytest.param(
            [forecast(-3, 1, 0, 0), forecast(-2), result(2, **KICKOFF), forecast(3, 1, 0, 0)],
            {"scored": 1, "superseded": 1},
            HONEST,
            id="an-earlier-forecast-picked-with-hindsight",
        ),
        pytest.param(
            [forecast(5, **EARLY), forecast(6, 1, 0, 0, **EARLY), result(7, **KICKOFF)],
            {"scored": 1, "superseded": 1},
            SURE,
            id="both-backfilled",
        ),
        pytest.param(
            [forecast(-2, **EARLY), result(2, **KICKOFF), forecast(3, 1, 0, 0, predicted_at=at(-1))],
            {"scored": 1, "superseded": 1},
            SURE,
            id="a-later-forecast-that-was-delayed",
        ),
        pytest.param(
            [forecast(-2), result(2, **KICKOFF), forecast(3, competition="Cup")],
            {"scored": 1, "superseded": 1},
            HONEST,
            id="only-a-side-field-is-edited",
        ),
    ],
)
def test_hindsight(score, events, expected, log_loss):
    report = score(*events)

    assert states(report) == expected
    assert report["overall"]["log_loss"] == approx(log_loss)


def test_a_replaced_result_that_comes_back_stays_replaced_until_it_has_a_revision(score):
    events = [forecast(-2), result(2), result(3, "draw"), result(4)]

    assert score(*events)["overall"]["log_loss"] == approx(-log(0.3))
    assert score(*events, result(5, revision=1))["overall"]["log_loss"] == approx(HONEST)


def test_an_export_holds_a_repeat_only_where_it_changes_the_order():
    events = [forecast(-3, 1, 0, 0), forecast(-2)]
    again = [(kind, hours + 1.5, body) for kind, hours, body in events]

    assert Scorer(records(*events, *again)).book.settlement.exported("prediction").size == 2
    assert Scorer(records(*events, again[0])).book.settlement.exported("prediction").size == 3


def test_a_late_prediction_says_what_it_came_after():
    match = explain(Scorer(records(result(0), forecast(1, predicted_at=at(1)))).book, "a")

    assert match["predictions"][0]["why"] == "It was made after the result, 2023-08-01T12:00:00Z."


def test_the_match_says_that_a_result_came_back_but_not_when_both_did():
    events = [result(2), result(3, "draw"), result(4)]

    match = explain(Scorer(records(*events)).book, "a")

    assert match["returned"]
    assert "higher revision" in match["results"][1]["why"]
    assert not explain(Scorer(records(*events, result(5, "draw"))).book, "a")["returned"]


@pytest.mark.parametrize(
    ("teams", "day", "state"),
    [
        (("Boca", "River"), "2023-07-01", "mismatched"),
        (("Boca", "River"), "2023-04-01", "mismatched"),
        (("The Gunners", "The Blues"), "2023-04-16", "scored"),
        (("Arsenal", "Chelsea"), "2023-07-01", "scored"),
        (("Arsenal", "The Blues"), "2023-07-01", "scored"),
        (("Arsenal FC", "Chelsea FC"), "2023-07-01", "scored"),
    ],
)
def test_another_match_under_the_same_id(score, teams, day, state):
    predicted = forecast(
        0, home_team="Arsenal", away_team="Chelsea", kickoff="2023-04-15", predicted_at="2023-04-14"
    )

    assert states(score(predicted, result(1, home_team=teams[0], away_team=teams[1], kickoff=day))) == {
        state: 1
    }


@pytest.mark.parametrize("hours_later", [0, 1])
def test_upcoming_forecasts_that_are_sent_again_are_the_latest(hours_later):
    healthy = [forecast(0, match_id=n, kickoff=at(24 + 3 * n)) for n in range(600)]
    blind = [forecast(hours_later, 0.6, 0.01, 0.39, match_id=n, kickoff=at(24 + 3 * n)) for n in range(100)]

    floor = Scorer(records(*healthy, *blind)).report()["models"]["m"]["draw_floor"]

    assert floor["latest"]["state"] == "breached"
