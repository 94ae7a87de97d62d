"""Tables under other people's names are read when names and values agree, and each choice is listed."""

import json
from math import log

import polars as pl
import pytest
from pytest import approx

from scorer.service.sources import Frame, SourceRequest, read_history
from tests.service.sources.reading import NOW_MS, only_note, read, scored, states

# Each says: 60/25/15 for Ayr v Oban, which ended 3-1, and 20/30/50 for Wick v Elgin, which ended 0-0.
TWO_MATCHES = {
    "long names": """fixture_date,HomeTeamName,AwayTeamName,home_win_prob,draw_prob,away_win_prob,home_score,away_score
2025-03-14,Ayr,Oban,.6,.25,.15,3,1\n2025-03-15,Wick,Elgin,.2,.3,.5,0,0""",
    "initials": """No,Date,HT,AT,HS,AS,WDL,pr_W,pr_D,pr_L
1,14/03/2025,Ayr,Oban,3,1,W,.6,.25,.15\n2,15/03/2025,Wick,Elgin,0,0,D,.2,.3,.5""",
    "beside odds": """Date,HomeTeam,AwayTeam,FTR,HTR,WHH,WHD,WHA,myH,myD,myA
14/03/2025,Ayr,Oban,H,A,1.7,3.9,5,.6,.25,.15\n15/03/2025,Wick,Elgin,D,A,4,3.4,2,.2,.3,.5""",
    "one cell each": """Day,Fixture,Model Home,Model Draw,Model Away,Result
2025-03-14,Ayr v Oban,60%,25%,15%,3--1\n2025-03-15,Wick v Elgin,20%,30%,50%,0 : 0""",
    "sides a and b": """date,team_a,team_b,p_a_win,p_draw,p_b_win,result
2025-03-14,Ayr,Oban,.6,.25,.15,Team A\n2025-03-15,Wick,Elgin,.2,.3,.5,Tie""",
    "a slip": """Datum;Heim;Gast;1;X;2;Ergebnis
14.03.2025;Ayr;Oban;60;25;15;3:1\n15.03.2025;Wick;Elgin;20;30;50;0:0""",
    "spanish": """Fecha;Local;Visitante;Prob. Local;Prob. Empate;Prob. Visitante;Resultado
14/03/2025;Ayr;Oban;0,6;0,25;0,15;Local\n15/03/2025;Wick;Elgin;0,2;0,3;0,5;Empate""",
    "a team as winner": """date,home,away,p_home,draw_chance,p_away,actual_winner
2025-03-14,Ayr,Oban,.6,.25,.15,Ayr\n2025-03-15,Wick,Elgin,.2,.3,.5,Draw""",
    "among decoys": """date,group,home,away,home_win_rate,home_draw_rate,home_loss_rate,home_shots,away_shots,\
pH,pD,pA,ht_home_goals,ht_away_goals,ft_home_goals,ft_away_goals,bet_result,confidence,status
2025-03-14,A,Ayr,Oban,.5,.1,.4,4,9,.6,.25,.15,0,1,3,1,W,high,won
2025-03-15,D,Wick,Elgin,.3,.3,.4,8,2,.2,.3,.5,0,0,0,0,L,low,lost""",
    "fair odds": """date,home,away,fair_odds_home,fair_odds_draw,fair_odds_away,result
2025-03-14,Ayr,Oban,1.66666667,4,6.66666667,H\n2025-03-15,Wick,Elgin,5,3.33333333,2,D""",
}
NESTED = [
    {
        "date": day,
        "teams": {"home": {"name": home}, "away": {"name": away}},
        "league": {"id": 4, "name": "North"},
        "forecast": dict(zip(("home_win", "draw", "away_win"), shares, strict=True)),
        "result": dict(zip(("home", "away"), goals, strict=True)),
    }
    for day, home, away, shares, goals in [
        ("2025-03-14", "Ayr", "Oban", (0.6, 0.25, 0.15), (3, 1)),
        ("2025-03-15", "Wick", "Elgin", (0.2, 0.3, 0.5), (0, 0)),
    ]
]
TWO_MATCHES |= {
    "nested": json.dumps(NESTED),
    "one record a line": '{"rows": [\n' + ",\n".join(map(json.dumps, NESTED)) + "\n]}",
    "by round": json.dumps({"rounds": [{"round": n, "games": [row]} for n, row in enumerate(NESTED)]}),
    "by key": json.dumps({"made": "today", "games": {"first": NESTED[0], "second": NESTED[1]}}),
}


def assert_two_matches(history):
    assert history.rejects.rows() == []
    assert [note for note in history.notes if note.severity != "info"] == []
    assert history.predictions["match_id"].to_list() == ["2025-03-14_ayr_oban", "2025-03-15_wick_elgin"]
    assert scored(history)["overall"]["log_loss"] == approx(-log(0.6 * 0.3) / 2)


@pytest.mark.parametrize("shape", TWO_MATCHES)
def test_the_same_two_matches_in_many_shapes(save, shape):
    assert_two_matches(read(save(TWO_MATCHES[shape])))


def test_a_frame_in_memory_is_judged_alike():
    history = read_history(SourceRequest((Frame("mine", pl.DataFrame(NESTED)),)), NOW_MS)

    assert_two_matches(history)
    assert history.predictions.select("model", "competition").row(0) == ("mine", "North")


def test_each_choice_is_listed_and_can_be_overruled(save):
    path = save(TWO_MATCHES["long names"])

    assert "p_draw from 'draw_prob'" in only_note(read(path), "Going by names and values").text
    assert read(path, field_map={"home_goals": ""}).results.is_empty()


def test_a_log_with_a_row_from_during_the_match(save):
    history = read(
        save("""timestamp,fixture_date,fixture_id,prob_home,prob_draw,prob_away,bet_result,result_status,result_winner
2025-03-14T17:00+02:00,2025-03-14T20:00+02:00,5.0,.6,.25,.15,,FT,away
2025-03-14T21:30+02:00,2025-03-14T20:00+02:00,5.0,.02,.08,.9,win,FT,away
2025-03-15T17:00+02:00,2025-03-15T20:00+02:00,6.0,.6,.25,.15,,FT,home""")
    )

    assert states(history) == {"scored": 2, "late": 1}
    assert scored(history)["overall"]["log_loss"] == approx(-log(0.15 * 0.6) / 2)
    assert {note.severity for note in history.notes} == {"info"}


def test_the_fuller_date_is_the_kickoff_and_a_forecasts_date_is_no_label(save):
    history = read(
        save("""ForecastDate,Date,HomeTeam,AwayTeam,PredResult,ActualResult,MatchDate
2025-03-20,2025-03-14,Ayr,Oban,H,H,\n2025-03-14,2025-03-15,Wick,Elgin,A,D,2025-03-15""")
    )

    assert (states(history), scored(history)["overall"]["accuracy"]) == ({"scored": 1, "late": 1}, 0)


def test_tipsters_saved_with_a_nameless_index(save):
    report = scored(
        read(
            save(""",timestamp,user,game_code,home,away,start_time,predicted_outcome,actual_outcome
0,13/03/2025 09:00,Ida,G1,Ayr,Oban,14/03/2025 20:00,Home,Home
1,13/03/2025 09:30,Joe,G1,Ayr,Oban,14/03/2025 20:00,Away,Home
2,13/03/2025 09:00,Ida,G2,Wick,Elgin,15/03/2025 20:00,Draw,Draw
3,13/03/2025 09:30,Joe,G2,Wick,Elgin,15/03/2025 20:00,Draw,Draw""")
        )
    )

    assert {name: card["accuracy"] for name, card in report["models"].items()} == {"Ida": 1, "Joe": 0.5}
    assert report["overall"]["fixtures"] == 2


@pytest.mark.parametrize(
    ("columns", "cells", "labels"),
    [
        ("tip", ["Paris FC to win", "Paris", "Paris or draw"], [1, 4, 6]),
        ("predicted_score", ["2-0", "1 - 1", "0:3"], [1, 2, 4]),
        ("pred_home_goals,pred_away_goals", ["2,0", "1,1", "0,3"], [1, 2, 4]),
        ("prediction,predicted_score", ["W,1-1", "D,1-1", "L,1-1"], [1, 2, 4]),
    ],
)
def test_picks_and_tipped_scores(save, columns, cells, labels):
    rows = [f"{number},Paris FC,Paris,{cell}" for number, cell in enumerate(cells)]
    history = read(save("\n".join([f"match_id,home,away,{columns}", *rows])))

    assert (history.predictions["label"].to_list(), history.results.height) == (labels, 0)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("pick", ["H", "no bet"]),
        ("date", ["Saturday", "Sunday"]),
        ("confidence", ["low", "high"]),
        ("status", ["published", "draft"]),
        ("home_goals,away_goals", ["1.7,0.9", "1.2,1.1"]),
    ],
)
def test_a_side_column_that_cannot_be_read_costs_no_row(save, column, cells):
    rows = [f"{number},.5,.3,.2,A,{cell}" for number, cell in enumerate(cells)]
    history = read(save("\n".join([f"match_id,p_home,p_draw,p_away,outcome,{column}", *rows])))

    assert states(history) == {"scored": 2, "untimed": 2}


def test_a_bad_cell_costs_its_row_and_not_the_columns(save):
    history = read(save("match_id,pick,prob_1,prob_x,prob_2\n1,H,#REF!,.3,.2\n2,H,.5,.3,.2\n"))

    assert (history.rejects["line"].to_list(), history.predictions["p_home"].to_list()) == ([2], [0.5])


def test_a_placeholder_or_a_flag_keeps_a_match_pending(save):
    waiting = "match_id,label,actual\n1,H,H\n2,H,Pending\n3,H,?\n"
    unplayed = "match_id,label,score_a,score_b,played\n1,H,1,0,yes\n2,H,0,0,no\n3,H,0,0,no\n"

    for text in (waiting, unplayed):
        assert states(read(save(text))) == {"scored": 1, "untimed": 1, "pending": 2}


@pytest.mark.parametrize(
    ("columns", "cells", "severity", "advice"),
    [
        (
            "elo_h,elo_d,elo_a",
            ".2,.3,.5",
            "warning",
            "--map p_home=elo_h --map p_draw=elo_d --map p_away=elo_a",
        ),
        ("implied_1,implied_x,implied_2", ".2,.3,.5", "info", "--map p_home=implied_1"),
        ("pick_a,pick_b", "H,D", "warning", "--map label=pick_a"),
        ("likely_score", "1-0", "info", "--map label=likely_score"),
    ],
)
def test_no_forecast_is_passed_over_in_silence(save, columns, cells, severity, advice):
    note = only_note(
        read(save(f"match_id,p_home,p_draw,p_away,{columns}\n1,.5,.3,.2,{cells}\n")), "not scored"
    )

    assert note.severity == severity
    assert advice in note.advice


def test_a_winner_that_is_always_the_favourite_is_no_result(save):
    rows = "".join(f"{n}a,.5,.3,.2,Home\n{n}b,.2,.3,.5,Away\n" for n in range(4))
    text = "match_id,p_home,p_draw,p_away,winner\n" + rows

    assert states(read(save(text))) == {"pending": 8}
    assert only_note(read(save(text)), "always repeats the forecast").severity == "warning"
    assert states(read(save(text + "9,.5,.3,.2,Draw\n")))["scored"] == 9


def test_a_winner_that_repeats_a_tipped_score_is_no_result(save):
    rows = "".join(f"{n}a,2,0,home\n{n}b,1,1,draw\n" for n in range(4))

    assert states(read(save("match_id,tip_home,tip_away,winning_team\n" + rows))) == {"pending": 8}


def test_scores_in_which_no_favourite_loses_are_doubted(save):
    rows = "".join(f"{n},.45,.25,.3,{n % 2 + 1},1\n" for n in range(12))
    text = "match_id,p_home,p_draw,p_away,home_goals,away_goals\n" + rows

    assert only_note(read(save(text)), "No favourite loses").severity == "warning"
    assert all("favourite" not in note.text for note in read(save(text + "12,.45,.25,.3,0,1\n")).notes)


def test_the_time_of_a_backtests_run_makes_no_row_late(save):
    history = read(save("match_id,label,outcome,kickoff,created_at\n1,H,H,2024-03-14,2025-01-01T10:00Z\n"))

    assert states(history) == {"scored": 1, "untimed": 1}
    assert "--map predicted_at=created_at" in only_note(history, "fall after kickoff").advice


def test_rows_for_each_team_are_pointed_out(save):
    history = read(save("Team,Opponent,Venue,Result,Predicted\nAyr,Oban,Home,W,W\nAyr,Wick,Away,D,W\n"))

    assert only_note(history, "a row for each team").severity == "warning"


def test_results_that_begin_far_down_a_long_file_are_found(save):
    rows = "".join(f"{n},H,{'' if n < 29_990 else '0-0'}\n" for n in range(30_000))

    assert read(save("match_id,label,final_score\n" + rows)).results.height == 10


def test_a_very_long_name_or_value_is_judged_by_a_part(save):
    record = {
        "match_id": 1,
        "label": "H",
        "x" * 100_000: 1,
        "pick": "(" * 50_000,
        "score": "9" * 50_000 + "x",
    }

    assert states(read(save(json.dumps(record)))) == {"pending": 1}
