"""A table with a row for each outcome gives one forecast for each three rows."""

import json

import pytest

from scorer.scoring.events import fields
from tests.service.sources.reading import read, states
from tests.service.sources.test_refusals import proposed

HEADER = "date,match,source,outcome,prob,implied_prob,actual,score"
ROWS = [
    f"2025-03-14,Ayr v Oban,{source},{outcome},{chance},.33,{int(outcome == 'Ayr')},3-1"
    for source, chances in (("elo", (0.6, 0.25, 0.15)), ("net", (0.2, 0.3, 0.5)))
    for outcome, chance in zip(("Ayr", "Draw", "Oban"), chances, strict=True)
]


def forecasts(history):
    return history.predictions.select("model", *fields.PROBABILITIES).rows()


@pytest.mark.parametrize("order", [(0, 1, 2, 3, 4, 5), (2, 5, 0, 3, 1, 4)])
def test_the_rows_of_a_forecast_need_not_be_together(save, order):
    history = read(save("\n".join([HEADER, *(ROWS[index] for index in order)])))
    assert forecasts(history) == [("elo", 0.6, 0.25, 0.15), ("net", 0.2, 0.3, 0.5)]
    assert history.results["outcome"].to_list() == [fields.HOME]
    assert states(history) == {"scored": 2, "untimed": 2}


def test_a_row_of_another_market_is_rejected_alone(save):
    other = "2025-03-14,Ayr v Oban,elo,Over 2.5,.7,.6,,"
    history = read(save("\n".join([HEADER, other, *ROWS])))
    assert len(forecasts(history)) == 2
    assert history.rejects["line"].to_list() == [2]


def test_mapped_records_with_a_second_forecast_and_an_incomplete_one(save):
    cells = [(1, "1", 50), (1, "X", 30), (1, "2", 20), (1, "1", 40), (1, "X", 30), (1, "2", 30), (2, "1", 50)]
    records = json.dumps([{"match_id": match, "side": side, "v": value} for match, side, value in cells])
    history = read(save(records, "elo.json"), field_map={"selection": "side", "probability": "v"})
    assert forecasts(history) == [("elo", 0.5, 0.3, 0.2), ("elo", 0.4, 0.3, 0.3)]
    assert history.rejects["match_id"].to_list() == ["2"]


def test_two_columns_of_probabilities_compete(save):
    table = save("match_id,side,raw_prob,final_prob\n1,H,.5,.6\n1,D,.3,.2\n1,A,.2,.2\n")
    assert proposed(table) == "--map selection=side --map probability=final_prob"


def test_three_tipsters_who_disagree_are_no_set_of_probabilities(save):
    history = read(save("match_id,tipster,pick,prob\n1,Ida,H,.6\n1,Joe,D,.4\n1,Kim,A,.5\n"))
    assert history.predictions["model"].to_list() == ["Ida", "Joe", "Kim"]
