from datetime import UTC, date, datetime
from math import log

import pytest

from scorer.errors import ScorerError
from tests.service.sources.reading import read, scored, states

FOOTBALL_DATA = """\
Div,Date,Time,HomeTeam,AwayTeam,FTHG,FTAG,FTR,HTHG,B365H,B365D,B365A,NEWH,NEWD,NEWA,B365AHH,B365AHA
E0,01/08/24,20:00,Ayr,Clyde,1,0,H,0,2,4,4,0,0,0,1.9,1.9
E0,02/01/2025,15:00,Clyde,Ayr,2,2,D,1,1.8,3.6,3.6,2,4,4,1.9,1.9
E0,03/01/95,,Ayr,Elgin,0,1,A,0,,,,#,3,3,,
E0,04/01/2027,15:00,Elgin,Ayr,,,,,2,4,4,,,,,
"""


def epoch_ms(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp() * 1000)


def test_each_bookmaker_is_a_model_and_unusable_odds_are_no_forecast(save):
    history = read(save(FOOTBALL_DATA))
    models = scored(history)["models"]

    assert states(history) == {"scored": 3, "pending": 1, "untimed": 3}
    assert models.keys() == {"B365", "NEW"}
    assert models["B365"]["log_loss"] == pytest.approx((log(2) + log(4)) / 2)
    assert models["NEW"]["log_loss"] == pytest.approx(log(4))


def test_football_data_has_days_first_uk_times_and_two_centuries(save):
    results = read(save(FOOTBALL_DATA)).results

    assert results.select("kickoff", "kickoff_is_day").rows() == [
        (epoch_ms(2024, 8, 1, 19), False),
        (epoch_ms(2025, 1, 2, 15), False),
        (epoch_ms(1995, 1, 3), True),
    ]


def test_football_data_as_results_joins_by_date_and_teams_and_can_be_the_market(save):
    picks = save("date,home_team,away_team,label\n2024-08-01,AYR,clyde ,home\n")
    odds = {"odds_home": "B365H", "odds_draw": "B365D", "odds_away": "B365A"}
    report = scored(read(picks, results=[save(FOOTBALL_DATA, "E0.csv")], results_map=odds))

    assert report["models"].keys() == {"elo"}
    assert report["overall"]["market"]["log_loss"] == pytest.approx(log(2))


@pytest.mark.parametrize(("column", "field_map"), [("label", {}), ("My tip", {"label": "My tip"})])
def test_forecasts_added_to_a_football_data_file_are_scored_against_its_results(save, column, field_map):
    lines = zip((column, "H", "H", "A", "D"), FOOTBALL_DATA.splitlines(), strict=True)
    history = read(save("".join(f"{tip},{line}\n" for tip, line in lines)), field_map=field_map)

    assert states(history) == {"scored": 3, "pending": 1, "untimed": 3}
    assert scored(history)["models"]["elo"]["accuracy"] == pytest.approx(2 / 3)
    assert history.results["kickoff"][0] == epoch_ms(2024, 8, 1, 19)


def test_fivethirtyeight_runs_home_away_draw_and_its_status_is_ignored(save):
    text = "date,status,team1,team2,prob1,prob2,probtie,score1,score2\n2018-06-14,post,A,B,0.5,0.2,0.3,1,1\n"

    assert scored(read(save(text)))["overall"]["log_loss"] == pytest.approx(-log(0.3))


@pytest.mark.parametrize(
    ("pattern", "model", "n", "log_loss", "brier", "rps"),
    [
        ("fivethirtyeight/spi_matches_2019.csv", "spi_matches_2019", 24253, 1.007609, 0.597747, 0.204338),
        ("fivethirtyeight/wc_matches_2022.csv", "wc_matches_2022", 56, 1.937274, 0.603281, 0.214379),
        ("football-data/premier-league/*", "PSC", 2490, 0.958356, 0.567664, 0.195750),
        ("football-data/premier-league/*", "B365", 2490, 0.963166, 0.570761, 0.197146),
        ("football-data/awkward/latin1-bytes.csv", "B365", 380, 0.982799, 0.591094, 0.192135),
        ("football-data/awkward/blank-header-cells.csv", "B365", 180, 1.035776, 0.625035, 0.207326),
        ("football-data/awkward/rows-longer-than-header.csv", "B365", 444, 1.024927, 0.620668, 0.199936),
        ("football-data/awkward/spreadsheet-error-row.csv", "B365", 306, 1.013425, 0.607738, 0.206925),
        ("football-data/awkward/zero-odds.csv", "B365", 551, 1.073542, 0.647743, 0.227037),
        ("football-data/extra/norway.csv", "PSC", 3346, 0.987490, 0.588595, 0.202857),
        ("football-data/extra/china-2018.csv", "P", 939, 0.979604, 0.584397, 0.193266),
    ],
)
def test_public_files_give_their_known_scores(shared_data, pattern, model, n, log_loss, brier, rps):
    until = date(2026, 1, 8) if "premier-league" in pattern else None
    history = read(*sorted(shared_data.glob(pattern)), until=until)
    card = scored(history)["models"][model]

    assert history.rejects.rows() == []
    assert card["n"] == n
    assert [card["log_loss"], card["brier"], card["rps"]] == pytest.approx([log_loss, brier, rps], abs=5.1e-7)


@pytest.mark.parametrize(
    ("name", "pending", "floored"),
    [("spi_matches_2019", 7847, 7), ("wc_matches_2022", 4, 2), ("wc_matches_2018_pre", 48, 0)],
)
def test_unplayed_and_two_way_fivethirtyeight_rows(shared_data, name, pending, floored):
    report = scored(read(shared_data / f"fivethirtyeight/{name}.csv"))

    assert (report["accounting"]["pending"], report["overall"]["floored"]) == (pending, floored)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("football-data/awkward/html-error-page.csv", "HTML"),
        ("other/over-under.csv", "no home/draw/away forecast.*'probUnder'.*label=COLUMN"),
    ],
)
def test_public_files_that_are_refused(shared_data, name, cause):
    with pytest.raises(ScorerError, match=cause):
        read(shared_data / name)


def test_double_chance_tips(shared_data):
    history = read(shared_data / "other/double-chance-tips.csv")

    assert states(history) == {"pending": 120}
    assert "Isidro Metapán" in history.predictions["home_team"]
