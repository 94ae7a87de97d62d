"""Retractions, aliases and resets, with known answers."""

from math import log

import msgspec
import pytest
from pytest import approx

from scorer.scoring.documents.explain import explain
from scorer.scoring.settlement.actions import Retraction
from tests.scoring.settlement.timed import action, at, forecast, records, result, states
from tests.support.books import Scorer

PLAYED = [forecast(-3), forecast(-2, model="test"), result(2)]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"model": "test"}, {"scored": 1, "retracted": 1}),
        ({"match_id": "a"}, {"retracted": 3}),
        ({"match_id": "a", "kind": "result"}, {"pending": 2, "retracted": 1}),
        ({"match_id": "other"}, {"scored": 2}),
        ({"received_from": at(-2), "received_until": at(-2)}, {"scored": 1, "retracted": 1}),
        ({"received_from": at(-2)}, {"pending": 1, "retracted": 2}),
    ],
    ids=str,
)
def test_a_retraction_takes_back_what_fits_until_it_is_undone(score, filters, expected):
    retraction = action(3, "retraction", **filters)

    assert states(score(*PLAYED, retraction)) == expected
    assert states(score(*PLAYED, retraction, action(4, "undo", retraction="retraction-3"))) == {"scored": 2}


def test_a_model_with_nothing_left_leaves_the_report_and_returns_with_its_next_event(score):
    retracted = [*PLAYED, action(3, "retraction", model="test")]

    assert list(score(*retracted)["models"]) == ["m"]
    assert score(*retracted, forecast(4, model="test"))["models"]["test"]["n"] == 1


def test_retracting_a_correction_restores_what_it_replaced(score):
    report = score(forecast(-2), result(2), result(3, "draw"), action(4, "retraction", received_from=at(3)))

    assert report["overall"]["log_loss"] == approx(-log(0.5))


def test_a_record_written_after_a_retraction_counts_whatever_its_clock_says(score):
    retraction = action(3, "retraction", model="m", source_ends={"prediction": [1]})

    assert states(score(forecast(-2), retraction, forecast(-2, match_id="b"))) == {
        "retracted": 1,
        "pending": 1,
    }


def test_a_record_that_is_read_again_by_a_later_clock_stays_retracted():
    record, retraction = records(forecast(0), action(1, "retraction", model="m"))
    scorer = Scorer([record, retraction])
    scorer.report()

    scorer.add([record._replace(received_at=at(2))])

    assert states(scorer.report()) == {"retracted": 1}


def test_a_dry_run_counts_what_would_change():
    events = records(*PLAYED, action(3, "retraction", model="test"))
    settlement = Scorer(events).book.settlement

    assert settlement.covered(Retraction(id="new", at=at(4), match_id="a")) == {"prediction": 1, "result": 1}
    assert settlement.released(msgspec.json.decode(events[-1].value)["id"]) == {"prediction": 1, "result": 0}


@pytest.mark.parametrize(
    ("aliases", "state"),
    [
        ([{"old": "a"}], "scored"),
        ([{"a": "old"}], "scored"),
        ([{"old": "x"}, {"x": "a"}], "scored"),
        ([{"old": "x", "a": "x"}], "scored"),
        ([{"old": "a", "a": "x", "x": "old"}], "scored"),
        ([{"old": "x"}, {"old": "a"}], "scored"),
        ([{"old": "a"}, {"old": "x"}], "pending"),
        ([{"old": "a"}, {"old": "old"}], "pending"),
    ],
    ids=str,
)
def test_aliases_chain_and_the_later_one_holds(score, aliases, state):
    actions = [action(hours, "alias", same_as=pairs) for hours, pairs in enumerate(aliases)]

    assert states(score(forecast(-2, match_id="old"), *actions, result(5))) == {state: 1}


def test_an_aliased_match_is_found_under_either_id():
    book = Scorer(
        records(forecast(-2, match_id="old"), result(2), action(3, "alias", same_as={"old": "a"}))
    ).book

    old, new = explain(book, "old"), explain(book, "a")

    assert (old["same_as"], new["same_as"], old["outcome"]) == ("a", None, "home")
    assert [(row["sent_as"], row["state"]) for row in new["predictions"]] == [("old", "scored")]


@pytest.mark.parametrize(
    ("since", "state"), [({}, "too_few"), ({"since": at(-5)}, "breached"), ({"since": at(-1)}, "too_few")]
)
def test_a_reset_clears_the_alarm_and_keeps_the_scores(since, state):
    blind = [forecast(-2, 0.6, 0.01, 0.39, match_id=n) for n in range(120)]
    played = [result(2, "home" if n % 4 else "draw", match_id=n) for n in range(120)]

    card = Scorer(records(*blind, *played, action(3, "reset", model="m", **since))).report()["models"]["m"]

    assert (card["draw_floor"]["latest"]["state"], card["n"]) == (state, 120)
