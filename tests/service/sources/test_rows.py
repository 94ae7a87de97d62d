"""How rows that hold a prediction and its result become events."""

from datetime import date

import polars as pl
import pytest

from scorer.errors import ScorerError
from scorer.scoring.events.schema import as_records
from tests.service.sources.reading import only_note, read, scored, states


def test_an_empty_outcome_or_an_unsettled_row_displaces_no_result(save):
    text = "match_id,model,prediction_direction,actual_result,settled,hit\n"
    history = read(
        save(text + "1,a,H,home,t,t\n1,b,H,,t,\n1,c,H,away,f,no\n2,a,H,away,false,\n3,a,H,,TRUE,\n")
    )

    assert states(history) == {"scored": 3, "pending": 2, "untimed": 3}
    assert scored(history)["overall"]["accuracy"] == 1
    assert "elo.csv:3" in only_note(history, "2 settled rows have no outcome").text
    assert history.stored_hits["hit"].to_list() == [True, None, False, None, None]


def test_an_unclear_settled_flag_is_refused_unless_it_is_ignored(save):
    path = save("match_id,label,outcome,settled\n1,H,H,maybe\n")

    with pytest.raises(ScorerError, match="line 2: settled is 'maybe'"):
        read(path)
    assert states(read(path, field_map={"settled": ""}))["scored"] == 1


def test_rows_that_disagree_are_listed_and_the_later_one_decides(save):
    history = read(save("match_id,model,label,outcome\n1,a,H,draw\n1,b,H,home\n1,c,H,draw\n2,a,H,H\n"))

    assert scored(history)["overall"]["confusion"] == {"home": {"home": 1, "draw": 3, "away": 0}}
    text = only_note(history, "disagree on the outcome of 1 match").text
    assert "elo.csv:3, draw at " in text


def test_a_revision_is_a_correction_and_no_disagreement(save):
    history = read(
        save("match_id,model,label,outcome,revision,date\n1,a,H,H,2,2024-01-01\n1,b,H,A,1,2024-01-01\n")
    )

    assert (scored(history)["overall"]["accuracy"], history.notes) == (1, [])


def test_a_bad_row_counts_once_and_keeps_its_good_half(save):
    rows = ["1,a,H,H,never", "2,a,over,H,", "2,b,H,,", "3,a,H,won,", "3,b,H,won,", "4,a,,,"]
    history = read(save("\n".join(["match_id,model,label,outcome,kickoff", *rows])))

    assert states(history) == {"scored": 1, "untimed": 1, "pending": 2, "rejected": 5}
    assert history.rejects.select("line", "kind", "reason").rows() == [
        (2, "prediction", "bad_time"),
        (3, "prediction", "bad_label"),
        (5, "result", "bad_outcome"),
        (6, "result", "bad_outcome"),
        (7, "prediction", "missing_field"),
    ]


def test_unusable_odds_are_not_replaced_by_another_rows(save):
    text = "match_id,model,label,outcome,odds_home,odds_draw,odds_away\n1,a,H,H,2,4,4\n1,b,H,H,#,4,4\n"

    assert scored(read(save(text)))["overall"]["market"]["n"] == 1


def test_ids_fall_back_to_the_date_and_teams_and_then_to_the_row(save):
    path = save("date,home,away,label\n2024-08-01T23:00-02:00,Bodø/Glimt,St  Pauli,H\n,Ayr,Clyde,H\n")

    assert read(path).predictions["match_id"].to_list() == ["2024-08-02_bodø-glimt_st-pauli", f"{path}:3"]


def test_ids_that_were_saved_as_decimals_still_join(save):
    history = read(
        save("match_id,label\n17.0,H\n"), results=[save("match_id,outcome\n17,H\n", "results.csv")]
    )

    assert states(history)["scored"] == 1


def test_repeated_ids_with_no_model_column_lead_the_notes(save):
    history = read(save("match_id,label,outcome\n1,H,H\n1,A,H\n", "tips.csv"))

    assert scored(history)["models"].keys() == {"tips"}
    assert history.notes[0].severity == "critical"
    assert "--map model=COLUMN" in history.notes[0].advice


def test_a_result_with_no_time_takes_one_from_its_predictions(save):
    picks = save(
        "match_id,model,label,kickoff,predicted_at\n"
        "1,a,H,1970-01-02,\n1,b,H,1970-01-02,\n2,a,H,,100\n2,b,H,2062-01-01,200\n3,a,H,,\n"
    )
    history = read(picks, results=[save("match_id,outcome\n1,H\n2,H\n3,H\n", "results.csv")])

    assert history.results.select("kickoff", "kickoff_is_day", "reported_at").rows() == [
        (86_400_000, True, None),
        (None, False, 200_000),
        (None, False, None),
    ]
    assert only_note(history, "1 finished match has no date")
    assert (scored(history)["overall"]["n"], scored(history, "7d")["overall"]["n"]) == (5, 4)


def test_a_correction_with_only_goals_keeps_the_first_results_kickoff(save):
    picks = save("match_id,label,predicted_at\n1,H,2024-08-01T14:00Z\n1,A,2024-08-01T16:55Z\n")
    results = save("match_id,home_goals,away_goals,kickoff\n1,1,0,2024-08-01T15:00Z\n1,2,0,\n", "results.csv")

    assert states(read(picks, results=[results])) == {"scored": 1, "late": 1}


def test_rows_with_their_own_outcome_are_scored_though_no_listed_match_has_their_id(save):
    picks = save("id,match_id,label,outcome\n7,old-1,H,H\n8,2,H,\n")
    matches = save("id,outcome,competition\n2,D,Cup\n3,D,Cup\n", "matches.csv")

    with pytest.raises(ScorerError, match="--results-map match_id=id"):
        read(picks, results=[matches])
    history = read(picks, results=[matches], results_map={"match_id": "id"})
    assert states(history)["scored"] == 2
    assert sorted(history.listed_matches) == ["2", "3"]


def test_a_period_keeps_whole_utc_days_before_anything_is_counted(save):
    rows = [
        "1,H,H,2024-08-01T23:59:59Z",
        "2,H,H,2024-08-01T23:30-01:00",
        "3,H,,2024-08-03T23:59:59Z",
        "4,H,H,2024-08-04",
        "5,over,,2024-08-02",
        "6,over,,2024-08-05",
        "7,H,H,",
    ]
    path = save("\n".join(["match_id,label,outcome,kickoff", *rows]))
    history = read(path, since=date(2024, 8, 2), until=date(2024, 8, 3))

    assert states(history) == {"scored": 1, "untimed": 1, "pending": 1, "rejected": 1}
    assert history.results["match_id"].to_list() == ["2"]
    assert only_note(history, "left out 1 match with no date")


def test_an_export_reads_back_with_its_receipt_times(save):
    text = "match_id,model,label,outcome,odds_home,odds_draw,odds_away\n1,a,H,,,,\n1,,,H,2,4,4\n2,,,A,,,\n"
    first = read(save(text))
    lines = [
        as_records(kind, events).with_columns(kind=pl.lit(kind), scorer_received_at=pl.lit(1_700_000_000_000))
        for kind, events in (("prediction", first.predictions), ("result", first.results))
    ]
    history = read(save("".join(frame.write_ndjson() for frame in lines), "export.jsonl"))

    assert states(history) == {"scored": 1, "untimed": 1}
    assert scored(history, "7d")["overall"]["market"]["n"] == 1
    assert history.results["received_at"].to_list() == [1_700_000_000_000] * 2


def test_a_source_whose_forecasts_were_not_found_is_pointed_out(save):
    picks, misnamed = save("match_id,label\n1,H\n"), save("match_id,outcome,mine\n1,H,A\n", "more.csv")
    history = read(picks, misnamed, results=[misnamed])

    assert "--map label=mine" in only_note(history, "Only results were read").advice
    assert len(history.columns) == 3


def test_gaps_as_pandas_and_r_write_them(save):
    text = (
        "match_id,model,model_version,label,outcome,predicted_at\n1,m,NA,1.0,1.0,NaT\n2,m,NULL,12.0,nan,NaT\n"
    )
    history = read(save(text))

    assert states(history) == {"scored": 1, "untimed": 1, "pending": 1}
    assert history.predictions.select("model", "label").rows() == [("m", 1), ("m", 5)]
