"""Class numbers, time zones, odds and statuses in tables."""

from datetime import datetime
from math import log

import polars as pl
import pytest

from scorer.errors import ScorerError
from scorer.service.sources import Frame, SourceRequest, read_history
from tests.service.sources.reading import NOW_MS, only_note, read, scored, states
from tests.service.sources.test_layouts import FOOTBALL_DATA, epoch_ms


@pytest.mark.parametrize(
    "numbers", [("0", "1", "2"), ("-1", "0", "1"), ("0.0", "1.0", "3.0"), ("1", "2", "3")]
)
def test_class_numbers_go_from_the_lowest_up(save, numbers):
    text = "match_id,label,outcome\n" + "".join(f"m{n},{n},{n}\n" for n in numbers)
    history = read(save(text), class_order="away,draw,home")

    assert history.predictions["label"].to_list() == [4, 2, 1]
    assert history.results["outcome"].to_list() == [2, 1, 0]


def test_a_class_order_leaves_a_betting_slips_numbers_alone(save):
    history = read(save("match_id,label,outcome\n1,0,1\n2,1,X\n3,2,2\n"), class_order="ADH")

    assert history.results["outcome"].to_list() == [0, 1, 2]


@pytest.mark.parametrize(
    ("option", "value"), [("timezone", "Mars/Olympus"), ("class_order", "home,home,away")]
)
def test_a_bad_zone_or_order_is_refused(option, value):
    with pytest.raises(ScorerError, match=f"{value}: expected"):
        SourceRequest(("picks.csv",), **{option: value})


@pytest.mark.parametrize(
    ("columns", "cells", "hour"),
    [
        ("kickoff", "2025-07-14 20:00", 17),
        ("kickoff", "14/07/2025 8:00 PM", 17),
        ("date,time", "2025-07-14,20:00", 17),
        ("date,kickoff", "2025-07-14,20:00", 17),
        ("kickoff", "14 July 2025 20:00 UTC", 20),
        ("kickoff", "2025-07-14T20:00+01:00", 19),
        ("kickoff_utc", "2025-07-14 20:00", 20),
    ],
)
def test_a_timezone_applies_to_times_that_name_none(save, columns, cells, hour):
    history = read(save(f"match_id,label,{columns}\n1,H,{cells}\n"), timezone="Europe/Athens")

    assert history.predictions["kickoff"].to_list() == [epoch_ms(2025, 7, 14, hour)]


def test_a_timezone_applies_to_a_frame_but_not_to_football_datas_uk_times(save):
    frame = Frame("mine", pl.DataFrame({"label": ["H"], "kickoff": [datetime(2025, 7, 14, 20)]}))
    request = SourceRequest((frame,), (str(save(FOOTBALL_DATA)),), timezone="Europe/Athens")
    history = read_history(request, NOW_MS)

    assert history.predictions["kickoff"][0] == epoch_ms(2025, 7, 14, 17)
    assert history.results["kickoff"][0] == epoch_ms(2024, 8, 1, 19)


def test_a_local_kickoff_near_a_stamped_forecast_asks_for_its_zone(save):
    path = save("match_id,kickoff,predicted_at,label,outcome\n1,2025-07-14 20:00,2025-07-14T17:30Z,H,H\n")

    assert "--timezone" in only_note(read(path), "read as UTC").advice
    assert states(read(path, timezone="Europe/Athens")) == {"late": 1}


def test_kickoffs_with_an_offset_ask_for_no_zone_though_the_first_are_missing(save):
    rows = [f"{match},,2025-07-14T17:30Z,H" for match in range(50)]
    rows.append("x,2025-07-14T20:00Z,2025-07-14T17:30Z,H")
    history = read(save("\n".join(["match_id,kickoff,predicted_at,label", *rows])))
    assert not [note for note in history.notes if "no offset" in note.text]


def test_a_bookmaker_named_p_has_no_faulty_probabilities(save):
    history = read(save("Date,Home,Away,HG,AG,Res,PH,PD,PA\n14/03/2025,Ayr,Oban,1,0,H,1.9,3.5,4.2\n"))
    assert history.predictions["model"].to_list() == ["P"]
    assert [note.text for note in history.notes if note.severity != "info"] == []


def test_american_and_fractional_odds(save):
    rows = "1,H,H,-150,+400,+400\n2,H,H,4/6,4/1,4/1\n"
    history = read(save("match_id,label,outcome,home_odds,draw_odds,away_odds\n" + rows))

    assert scored(history)["overall"]["market"]["log_loss"] == pytest.approx(-log(0.6))


def test_a_bookmakers_unusable_prices_are_counted_with_examples(save):
    rows = "".join(f"E0,01/08/2024,Ayr,Club {n},H,{'#REF!' if n < 4 else 2},4,4,,,\n" for n in range(10))
    note = only_note(
        read(save("Div,Date,HomeTeam,AwayTeam,FTR,WHH,WHD,WHA,IWH,IWD,IWA\n" + rows)), "could not be used"
    )

    assert (note.severity, note.models) == ("warning", ["WH"])
    assert "4 of WH's 10 prices" in note.text
    assert "line 2 (#REF!, 4, 4)" in note.text


def test_an_outcome_that_names_who_went_through(save):
    text = "match_id,label,status,outcome\n1,H,PEN,{}\n2,H,AET,{}\n3,H,FT,home\n"

    assert "2 of 2 matches" in only_note(read(save(text.format("home", "away"))), "who went through").text
    assert all("through" not in note.text for note in read(save(text.format("draw", "draw"))).notes)
