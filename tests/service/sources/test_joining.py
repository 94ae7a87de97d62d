"""Forecasts and results that share no ids."""

from math import log

import pytest
from pytest import approx

import scorer

RESULTS = """date,home_team,away_team,home_goals,away_goals
2025-03-01,Otters,Herons,1,0
2025-03-02,Badgers,Wrens,2,2
2025-03-08,Wrens,Otters,0,1
2025-03-09,Herons,Badgers,0,0
"""
RETURN_LEG = "2025-09-06,Otters,Herons,0,3\n"


@pytest.fixture
def audit(tmp_path):
    def run(header, *rows, results=RESULTS):
        lines = [f"{header},p_home,p_draw,p_away", *(f"{row},0.5,0.3,0.2" for row in rows)]
        (tmp_path / "picks.csv").write_text("\n".join(lines))
        (tmp_path / "results.csv").write_text(results)
        return scorer.audit(tmp_path / "picks.csv", tmp_path / "results.csv").to_dict()

    return run


def said(report, words):
    return [each["text"] for each in report["findings"] if words in each["text"]]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("home,away", ["Otters,Herons", "Badgers,Wrens"]),
        ("kickoff,home,away", ["2025-02-28T23:00Z,Otters,Herons", "2025-03-02T20:00-06:00,Badgers,Wrens"]),
        ("date,home,away", ["2025-03-01,Otters FC,A.F.C. Hérons", "2025-03-02,BADGERS FC,Wrens"]),
        ("date,home,away", ["2025-03-01,River Otters,Herons", "2025-03-02,Badgers,The Birds"]),
        ("match_id,date,home,away", ["x1,2025-03-01,Otters,Herons", "x2,2025-03-02,Badgers,Wrens"]),
    ],
    ids=["undated", "utc-dates", "plain-spellings", "learned-spellings", "ids-of-its-own"],
)
def test_fixtures_join_by_their_teams_and_the_report_says_so(audit, header, rows):
    report = audit(header, *rows)

    assert (report["overall"]["n"], report["overall"]["log_loss"]) == (2, approx(-log(0.5 * 0.3) / 2))
    assert report["competitions"]["unknown"]["matches"] == 4
    assert said(report, "2 fixtures were joined by teams")


def test_one_spelling_teaches_the_next(audit):
    rows = ["2025-03-01,Otters,Waders", "2025-03-09,Waders,Brocks", "2025-03-02,Brocks,Jennies"]

    report = audit("date,home,away", *rows)

    assert report["overall"]["n"] == 3
    assert said(report, "Jennies as Wrens")


@pytest.mark.parametrize(
    "rows",
    [
        ["2025-03-03,Otters,Herons"],
        ["2025-03-01,Otters,Wrens"],
        ["2025-03-01,Herons,Otters"],
        ["2025-03-01,Otters,Pumas", "2025-03-04,Lions,Pumas", "2025-03-06,Pumas,Tigers"],
    ],
    ids=["two-days-off", "another-known-opponent", "sides-swapped", "a-namesake-abroad"],
)
def test_what_does_not_fit_stays_unjoined(audit, rows):
    assert audit("date,home,away", *rows)["overall"]["n"] == 0


def test_two_candidates_are_left_unjoined_unless_the_forecasts_time_tells(audit):
    undated = audit("home,away", "Otters,Herons", results=RESULTS + RETURN_LEG)
    timed = audit("predicted_at,home,away", "2025-09-01T10:00Z,Otters,Herons", results=RESULTS + RETURN_LEG)

    assert undated["overall"]["n"] == 0
    assert said(undated, "more than one meeting of the same teams, and went unjoined: Otters v Herons")
    assert timed["overall"]["log_loss"] == approx(-log(0.2))


def test_a_local_date_makes_no_timely_forecast_late(audit):
    report = audit("kickoff,predicted_at,home,away", "2025-03-03T02:00Z,2025-03-03T01:00Z,Badgers,Wrens")

    assert report["overall"]["n"] == 1


def test_sources_that_share_ids_are_not_guessed_at(audit):
    results = "match_id,date,home_team,away_team,outcome\n1,2025-03-01,Otters,Herons,H\n2,2025-03-02,Badgers,Wrens,D\n"

    report = audit(
        "match_id,date,home,away", "1,2025-03-01,Otters,Herons", "9,2025-03-02,Badgers,Wrens", results=results
    )

    assert (report["accounting"]["scored"], report["accounting"]["pending"]) == (1, 1)
