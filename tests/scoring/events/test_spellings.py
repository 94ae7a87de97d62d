"""Single records, spelled as people and their programs spell them."""

import pytest

from scorer.errors import ScorerError
from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.fields import read_class_order
from tests.support.decoding import FORECAST, decode, prediction, result


def test_a_name_is_the_same_however_its_accents_are_composed():
    composed, decomposed = "Atl\u00e9tico", "Atle\u0301tico"
    names = ("match_id", "model", "competition", "home_team")

    event = prediction(label="H", **dict.fromkeys(names, decomposed)).event

    assert [event[name] for name in names] == [composed] * 4


@pytest.mark.parametrize(
    ("text", "outcome", "goals"),
    [
        ("2-0", "home", (2, 0)),
        ("1 - 1", "draw", (1, 1)),
        ("0:3", "away", (0, 3)),
        ("10--2", "home", (10, 2)),
        ("1\u20132", "away", (1, 2)),
        ("2-1 (0-1)", "home", (2, 1)),
        ("(4) 1\u20131 (3)", "draw", (1, 1)),
        ({"home": 0, "away": 0}, "draw", (0, 0)),
    ],
)
def test_a_score_in_one_cell_is_a_result_or_a_tip(text, outcome, goals):
    settled = result(outcome=text).event

    assert (settled["outcome"], settled["home_goals"], settled["away_goals"]) == (outcome, *goals)
    assert prediction(label=text).event["label"] == outcome


def test_a_score_under_a_plain_name_settles_a_result_that_has_nothing_else():
    assert result(score="2:0").event["outcome"] == "home"
    assert result(score="3-2", outcome="draw", status="AET").event["outcome"] == "draw"
    assert result(score="7.5").event["status"] == "live"


def test_a_winning_score_after_extra_time_is_not_taken_for_that_of_90_minutes():
    assert result(outcome="2-1", status="AET").reject["reason"] == "bad_outcome"
    assert result(outcome="2-1 aet").reject["reason"] == "bad_outcome"
    assert result(outcome="1-1", status="PEN").event["outcome"] == "draw"


@pytest.mark.parametrize(
    ("outcome", "spellings"),
    [("home", "W,Home Win,HOME_TEAM,homewin"), ("draw", "D,Tie"), ("away", "l,AWAY_WIN,Away team")],
)
def test_outcomes_in_other_words(outcome, spellings):
    assert {result(outcome=text).event["outcome"] for text in spellings.split(",")} == {outcome}


@pytest.mark.parametrize("text", ["won", "lost", "win", "over 2.5", "2026-08", "1-2-3"])
def test_what_may_be_no_outcome_is_rejected(text):
    assert result(outcome=text).reject["reason"] == "bad_outcome"


@pytest.mark.parametrize(
    ("status", "spellings"),
    [
        ("scheduled", "NS,TBA,TIMED,not_started,Time To Be Defined,start_delayed,upcoming"),
        ("live", "ET,BT,P,INT,Break Time,Match Suspended,PENALTY_SHOOTOUT,1st_half,awaiting_penalties"),
        ("postponed", "POSTP,Match Postponed,Postp."),
        ("cancelled", "Cancl,CANC,Match Cancelled"),
        ("awarded", "WO,Technical Loss"),
        ("finished", "played,closed,ended,Match Finished,Full-time"),
        ("extra_time", "aet,Match Finished After Extra Time"),
        ("penalties", "ap,PEN"),
    ],
)
def test_the_statuses_of_feeds_and_plain_words(status, spellings):
    assert {result(status=text, outcome="D").event["status"] for text in spellings.split(",")} == {status}


@pytest.mark.parametrize(
    ("odds", "decimal"),
    [
        (("+100", "+240", "+300"), [2, 3.4, 4]),
        ((-200, 300, 550), [1.5, 4, 6.5]),
        (("\u2212200", "+300", "+550"), [1.5, 4, 6.5]),
        (("EVS", "12/5", "3 / 1"), [2, 3.4, 4]),
        ((1.01, 15, 101), [1.01, 15, 101]),
        (("1/0", "12/5", "3/1"), [None] * 3),
        ((-200, -200, -200), [None] * 3),
        (({"best": 2}, "n/a", 4), [None] * 3),
    ],
)
def test_odds_of_every_kind_become_decimal_or_are_absent(odds, decimal):
    names = ("odds_home", "odds_draw", "odds_away")

    event = prediction(label="H", **dict(zip(names, odds, strict=True))).event

    assert [event.get(name) for name in names] == pytest.approx(decimal)


@pytest.mark.parametrize("name", ["confidence", "competition", "home_team", "league"])
@pytest.mark.parametrize("value", [{"id": 9}, [1], True, "x" * 300, "a\0"])
def test_a_side_field_that_cannot_be_read_costs_no_event(name, value):
    assert prediction(**FORECAST, **{name: value}).event == {"match_id": "m", "model": "elo", **FORECAST}


def test_a_competition_or_team_that_is_an_object_gives_its_name():
    event = result(outcome="H", competition={"id": 9, "name": "Cup"}, home_team={"name": "Ash"}).event

    assert (event["competition"], event["home_team"]) == ("Cup", "Ash")


def test_class_numbers_are_read_in_the_order_given_and_otherwise_refused():
    records = [{"match_id": 1, "model": "m", "label": number} for number in (0, 1.0, "2", "X")]

    ordered = decode("prediction", *records, decoder=Decoder(class_order=read_class_order("A,D,H")))

    assert [event["label"] for event in ordered.events] == ["away", "draw", "home", "draw"]
    assert "--class-order" in decode("prediction", records[0]).reject["detail"]
    assert "--class-order" in result(outcome=0).reject["detail"]


@pytest.mark.parametrize("text", ["", "HHA", "home,away", "home,draw,away,home", "012"])
def test_a_class_order_names_each_outcome_once(text):
    with pytest.raises(ScorerError, match="--class-order"):
        read_class_order(text)


@pytest.mark.parametrize(
    ("sent", "read"),
    [
        (1_786_802_400, "2026-08-15T14:00:00Z"),
        (1_786_802_400_000, "2026-08-15T14:00:00Z"),
        (1_786_802_400_000_000, "2026-08-15T14:00:00Z"),
        (1_786_802_400_000_000_000, "2026-08-15T14:00:00Z"),
        (20_680, "2026-08-15"),
        (20_260_815, "2026-08-15"),
        ("2026-08-15 17:00", "2026-08-15T14:00:00Z"),
        ("2026-08-15T16:00:00+02:00", "2026-08-15T14:00:00Z"),
        ("2026-08-15", "2026-08-15"),
    ],
)
def test_times_in_any_unit_and_only_those_with_no_offset_follow_the_zone(sent, read):
    record = {"match_id": 1, "outcome": "H", "kickoff": sent}

    assert decode("result", record, decoder=Decoder(timezone="Europe/Istanbul")).event["kickoff"] == read


@pytest.mark.parametrize(
    "own",
    [
        {"probabilities": {"home": 0.5, "draw": 0.3, "away": 0.2}},
        {"probs": {"A": 0.2, "D": 0.3, "H": 0.5}},
        {"proba": {"1": 50, "X": 30, "2": 20}},
        {"output": {"homeWin": 0.5, "draw": 0.3, "awayWin": 0.2}},
        {"predictions": {"percent": {"home": "50%", "draw": "30%", "away": "20%"}}},
        {"forecast": FORECAST},
        {"confidence": {"home": 0.5, "draw": 0.3, "away": 0.2}},
        {"prob_home": 0.5, "prob_draw": 0.3, "prob_away": 0.2, "home": "Ash", "away": "Box"},
        {"pH": 0.5, "pD": 0.3, "pA": 0.2},
        {"probabilities": '{"home": 0.5, "draw": 0.3, "away": 0.2}'},
        {"picks": [{"name": name, "probability": p} for name, p in zip("X12", (0.3, 0.5, 0.2), strict=True)]},
        {"probs": {"H": 0.5, "D": 0.3, "A": 0.2}, "market": {"probs": {"H": 0.4, "D": 0.3, "A": 0.3}}},
    ],
)
def test_probabilities_under_other_names_are_read(own):
    assert prediction(label="home", **own).event.items() >= FORECAST.items()


@pytest.mark.parametrize(
    ("own", "hint"),
    [
        ({"probabilities": [0.2, 0.3, 0.5]}, "--map p_home=probabilities.0"),
        ({"probs": {"0": 0.2, "1": 0.3, "2": 0.5}}, "--map p_home=probs.0"),
        ({"raw": FORECAST, "fitted": FORECAST | {"p_home": 0.4, "p_away": 0.3}}, "--map p_home=raw.p_home"),
        ({"probabilities": {"home": 0.5, "draw": 0.1, "away": 0.1}}, "expected a sum"),
        ({"probabilities": {"home": 0.6, "away": 0.4}}, "expected three numbers"),
    ],
)
def test_probabilities_that_leave_a_doubt_are_not_passed_over(own, hint):
    reject = prediction(label="home", **own).reject

    assert reject["reason"] == "bad_probabilities"
    assert hint in reject["detail"]


def test_other_numbers_are_not_taken_for_a_forecast():
    others = {"odds": {"home": 2, "draw": 3.4, "away": 4}, "form": {"w": 5, "d": 3, "l": 2}, "p_btts": 0.5}

    assert "p_home" not in prediction(label="home", **others).event
