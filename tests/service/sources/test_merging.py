"""Several sources as one history: who decides a match, what dates it, and what became of each row."""

import json
from datetime import date

import pytest

from scorer.errors import ScorerError
from scorer.scoring.settlement.actions import Reset
from tests.service.sources.reading import only_note, read, scored, states
from tests.service.sources.test_layouts import FOOTBALL_DATA


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def outcomes(history):
    return [name for name, count in scored(history)["overall"]["confusion"]["home"].items() if count]


def test_results_decide_the_matches_that_they_name(save):
    picks = save("match_id,label,home_goals,away_goals\n1,H,2,0\n2,H,1,0\n3,H,many,0\n4,H,1,1\n")
    results = save("match_id,status,home_goals,away_goals\n1,FINISHED,1,1\n2,TIMED,,\n3,TIMED,,\n", "r.csv")
    history = read(picks, results=[results])

    assert (states(history), outcomes(history)) == ({"scored": 2, "untimed": 2, "pending": 2}, ["draw"])
    assert "1 result that it does not name" in only_note(history, "forecasts of 2 matches").text


def test_a_repeated_result_keeps_its_place_in_a_log_but_a_tables_later_row_decides(save):
    results = [{"match_id": 1, "outcome": outcome} for outcome in ("home", "draw", "home")]
    log = save(lines({"match_id": 1, "model": "m", "label": "H"}, *results), "log.jsonl")
    rows = save(
        lines(*({**result, "model": f"m{n}", "label": "H"} for n, result in enumerate(results))), "rows.jsonl"
    )
    table = save("match_id,model,label,outcome\n1,a,H,H\n1,b,H,draw\n1,c,H,home\n")

    assert [outcomes(read(path)) for path in (log, rows, table)] == [["draw"], ["home"], ["home"]]


@pytest.mark.parametrize("own_kickoff", ["2025-03-14T15:00Z", None])
def test_one_models_kickoff_does_not_make_another_late(save, own_kickoff):
    early = {"match_id": 1, "label": "H", "model": "early", "kickoff": "2025-03-14T12:00Z"}
    other = {**early, "model": "other", "kickoff": own_kickoff, "predicted_at": "2025-03-14T14:00Z"}
    late = {**early, "model": "late", "predicted_at": "2025-03-14T13:00Z"}
    history = read(save(lines(early, other, late, {"match_id": 1, "outcome": "H"})))

    assert states(history) == {"scored": 2, "untimed": 1, "late": 1}
    assert scored(history)["period"]["last"] == "2025-03-14"


def test_an_undated_result_does_not_outrank_one_with_a_time(save):
    pick = {"match_id": 1, "model": "m", "label": "H", "predicted_at": "2025-03-14T18:00Z"}
    timed = {"match_id": 1, "outcome": "D", "reported_at": "2025-03-14T17:00Z"}
    history = read(save(lines(pick, timed, {"match_id": 1, "outcome": "H"})))

    assert history.results["reported_at"].is_null().to_list() == [False, True]


def test_undated_rows_of_several_models_share_their_fixtures(save):
    rows = "a,Ayr,Oban,H,H\nb,Ayr,Oban,D,H\na,Ayr,Oban,H,H\nb,Ayr,Oban,A,H\n"
    pool = scored(read(save("model,home,away,label,outcome\n" + rows)))["overall"]

    assert (pool["n"], pool["fixtures"]) == (4, 2)


def api_football(number, status, after_90, at_the_end):
    return {
        "fixture": {"id": number, "date": "2025-03-14T20:00:00+00:00", "status": {"short": status}},
        "league": {"id": 3, "name": "Cup"},
        "teams": {"home": {"name": "Ayr", "winner": True}, "away": {"name": "Oban", "winner": False}},
        "goals": at_the_end,
        "score": {"fulltime": after_90},
    }


LEVEL, AHEAD = {"home": 2, "away": 2}, {"home": 6, "away": 5}
FEEDS = {
    "API-Football": {"errors": [], "response": [api_football(8, "AET", LEVEL, AHEAD)]},
    "football-data.org": {
        "matches": [
            {
                "id": 8,
                "utcDate": "2025-03-14T20:00:00Z",
                "status": "FINISHED",
                "score": {
                    "winner": "HOME_TEAM",
                    "duration": "PENALTY_SHOOTOUT",
                    "fullTime": AHEAD,
                    "regularTime": LEVEL,
                },
            }
        ]
    },
    "openfootball": {
        "name": "Cup",
        "matches": [
            {"date": "2025-03-14", "team1": "Ayr", "team2": "Oban", "score": {"ft": [2, 2], "p": [4, 3]}}
        ],
    },
}


@pytest.mark.parametrize("feed", FEEDS)
def test_a_feeds_document_gives_the_score_after_90_minutes(save, feed):
    picks = save("match_id,date,home,away,label\n8,2025-03-14,Ayr,Oban,H\n")
    history = read(picks, results=[save(json.dumps(FEEDS[feed]), "feed.json")])

    assert (outcomes(history), history.rejects.height) == (["draw"], 0)
    assert only_note(history, f"read as {feed}")


def test_a_results_files_prices_follow_the_match_that_was_joined(save):
    history = read(
        save("match_id,date,home,away,label\nx,2024-08-02,Ayr,Clyde,H\n"),
        results=[save(FOOTBALL_DATA, "E0.csv")],
    )

    assert history.prices.filter(match_id="x").rows() == [("B365", "x", 2, 4, 4)]


def test_each_sources_rows_add_up_and_its_rejects_name_their_match_and_model(save, tmp_path):
    (tmp_path / "old").mkdir()
    header = "match_id,model,label,outcome,date\n"
    rows = "1,a,H,H,2025-03-14\n2,b,over,,2025-03-14\n\n3,a,H,won,2025-03-14\n4,,,D,2025-03-14\n5,a,H,H,2020-01-01\n"
    new, old = save(header + rows), save(header + "6,c,under,,2025-03-14\n", "old/elo.csv")
    history = read(new, old, since=date(2025, 1, 1))

    assert history.row_counts[str(new)] == {
        "rows": 5,
        "with_predictions": 2,
        "results_only": 1,
        "rejected": 1,
        "left_out": 1,
        "half_rejected": 1,
    }
    assert history.rejects.select("source", "line", "match_id", "model").rows() == [
        (str(new), 3, "2", "b"),
        (str(new), 5, "3", None),
        (str(old), 2, "6", "c"),
    ]


def test_aliases_in_any_format_and_the_later_row_wins(save):
    picks = save("match_id,label\n1,H\n")
    as_csv = save("Match ID,same_as\n1,a\n2,b\n1,c\n", "ids.csv")
    as_json = save(lines({"match_id": 1, "same_as": "c"}, {"match_id": 2, "same_as": "b"}), "ids.jsonl")

    assert [read(picks, aliases=str(path)).aliases for path in (as_csv, as_json)] == [
        {"1": "c", "2": "b"}
    ] * 2
    with pytest.raises(ScorerError, match="line 3: expected a match_id and a same_as"):
        read(picks, aliases=str(save("match_id,same_as\n1,a\n2,\n", "ids.csv")))


def test_an_exports_actions_are_no_rows(save):
    reset = {"action": "reset", "id": "r", "at": 5, "model": "m", "since": 4}
    pick = {"match_id": 1, "model": "m", "label": "H"}
    history = read(save(lines({"kind": "action", "scorer_action": reset}, pick)))

    assert (history.actions, states(history)) == ([Reset(id="r", at=5, model="m", since=4)], {"pending": 1})
    with pytest.raises(ScorerError, match="line 1: scorer_action can't be read"):
        read(save(lines({"scorer_action": {"action": "reset"}}, pick)))
