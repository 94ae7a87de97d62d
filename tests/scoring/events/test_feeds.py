"""The feeds of results, in their own shapes. Every result is that of 90 minutes."""

import json

import pytest

from scorer.scoring.events.decode import Decoder
from scorer.scoring.events.paths import read_map
from scorer.scoring.events.splitting import split_records
from tests.support.decoding import FORECAST, decode

KICKOFF = "2026-05-02T18:45:00Z"


def sides(home=None, away=None, suffix=""):
    return {f"home{suffix}": home, f"away{suffix}": away}


def api_football(number, status, goals=(), fulltime=()):
    return {
        "fixture": {"id": number, "date": "2026-05-02T20:45:00+02:00", "status": {"short": status}},
        "league": {"id": 4, "name": "River Cup", "season": 2025},
        "teams": sides({"name": "Avon", "winner": True}, {"name": "Tyne", "winner": False}),
        "goals": sides(*goals),
        "score": {"halftime": sides(0, 0), "fulltime": sides(*fulltime)},
    }


def football_data(number, status, duration="REGULAR", suffix="", **periods):
    return {
        "id": number,
        "utcDate": KICKOFF,
        "status": status,
        "homeTeam": {"id": 1, "name": "Avon"},
        "awayTeam": {"id": 2, "name": "Tyne"},
        "odds": {"msg": "Not in this plan."},
        "score": {
            "duration": duration,
            **{name: sides(*goals, suffix=suffix) for name, goals in periods.items()},
        },
    }


def openfootball(**fields):
    return {
        "round": "Final",
        "date": "2026-05-02",
        "time": "12:45 UTC-6",
        "team1": "Avon",
        "team2": "Tyne",
    } | fields


FEEDS = {
    "API-Football": (
        lambda fixtures: {"get": "fixtures", "errors": [], "response": fixtures},
        [
            (api_football(1, "FT", (0, 2), (0, 2)), "finished", "away"),
            (api_football(2, "AET", (3, 1), (1, 1)), "extra_time", "draw"),
            (api_football(3, "PEN", (1, 0), (1, 0)), "penalties", "home"),
            (api_football(4, "2H", (1, 0)), "live", None),
            (api_football(5, "PST"), "postponed", None),
            (api_football(6, "AWD", (3, 0)), "awarded", None),
        ],
    ),
    "football-data.org": (
        lambda fixtures: {"competition": {"name": "River Cup"}, "matches": fixtures},
        [
            (football_data(1, "FINISHED", fullTime=(2, 0)), "finished", "home"),
            (
                football_data(2, "FINISHED", "PENALTY_SHOOTOUT", fullTime=(7, 6), regularTime=(1, 1)),
                *("penalties", "draw"),
            ),
            (
                football_data(3, "FINISHED", "EXTRA_TIME", "Team", fullTime=(1, 3), extraTime=(0, 2)),
                *("extra_time", "draw"),
            ),
            (
                football_data(4, "FINISHED", "PENALTY_SHOOTOUT", "Team", fullTime=(5, 6), penalties=(4, 5)),
                *("penalties", "draw"),
            ),
            (football_data(5, "EXTRA_TIME", "EXTRA_TIME", fullTime=(2, 1)), "live", None),
            (football_data(6, "TIMED", fullTime=()), "scheduled", None),
        ],
    ),
    "openfootball": (
        lambda fixtures: {"name": "River Cup 2025/26", "rounds": [{"name": "Final", "matches": fixtures}]},
        [
            (openfootball(score={"ht": [0, 0], "ft": [0, 1]}), "finished", "away"),
            (openfootball(score={"ft": [2, 2], "et": [3, 3], "p": [4, 2]}), "penalties", "draw"),
            (openfootball(team1={"name": "Avon"}, score1=1, score2=1, score1et=2), "extra_time", "draw"),
            (openfootball(score=[0, 0], time="12:45", timezone="UTC-6"), "finished", "draw"),
            (openfootball(score={}), "scheduled", None),
            (openfootball(status="postponed"), "postponed", None),
        ],
    ),
}


@pytest.mark.parametrize("feed", FEEDS)
def test_a_feed_is_read_as_a_document_or_as_single_fixtures(feed):
    wrap, cases = FEEDS[feed]
    fixtures = [fixture for fixture, *_ in cases]
    pretty, lines = (
        json.dumps(wrap(fixtures), indent=2),
        "\n".join(json.dumps(wrap([one])) for one in fixtures),
    )

    whole = decode("result", wrap(fixtures))

    assert whole.rejects == []
    assert [(event["status"], event.get("outcome")) for event in whole.events] == [case[1:] for case in cases]
    about = {(e["kickoff"], e["competition"], e["home_team"], e["away_team"]) for e in whole.events}
    assert about == {(KICKOFF, "River Cup", "Avon", "Tyne")}
    for text in (pretty, lines):
        assert decode("result", *split_records(text.encode())[1]).events == whole.events
    alone = decode("result", *fixtures).events
    assert [event | {"competition": "River Cup"} for event in alone] == whole.events


def test_a_match_with_no_id_is_named_by_its_day_and_teams():
    decoded = decode("result", openfootball(), {"kickoff": KICKOFF, "home_team": "Avon", "away_team": "Tyne"})

    assert [event["match_id"] for event in decoded.events] == ["2026-05-02_avon_tyne"]
    assert [reject["reason"] for reject in decoded.rejects] == ["missing_field"]


@pytest.mark.parametrize(
    "fixture", [api_football(1, "AET", (2, 1)), football_data(1, "FINISHED", "EXTRA_TIME", fullTime=(2, 1))]
)
def test_a_cup_tie_whose_90_minutes_are_unknown_is_rejected(fixture):
    assert decode("result", fixture).reject["reason"] == "bad_outcome"


def test_a_day_with_no_matches_is_nothing_but_a_refusal_is_a_reject():
    assert decode("result", {"errors": [], "response": []}, {"matches": []})[:2] == ([], [])
    assert decode("result", {"errors": {"requests": "The quota is spent."}, "response": []}).reject
    assert decode("result", {"id": 1, "outcome": "H", "matches": []}).reject


def test_a_fixture_keeps_its_own_paths_and_any_forecast_added_to_it():
    fixture = api_football(1, "NS") | {"model": "elo", **FORECAST}

    event = decode("prediction", fixture, decoder=Decoder(read_map(["competition=league.id"]))).event

    assert event.items() >= {"match_id": "1", "competition": "4", **FORECAST}.items()
