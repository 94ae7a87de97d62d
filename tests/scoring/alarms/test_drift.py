import pytest
from pytest import approx

from scorer.scoring.analyses.diagnosis import diagnose
from tests.scoring.alarms.leagues import Seasons, day, draws_times, placed, record, reset, swapped
from tests.support.books import Scorer

LEAGUES = tuple("ABCDEFGHIJ")


def drift_of(*groups, model="m"):
    return Scorer(placed(*groups)).report()["models"][model]["drift"]


def test_a_fault_in_one_league_of_ten_is_placed_dated_and_sized():
    seasons = Seasons(120, LEAGUES, a_day=4)
    scorer = Scorer(placed(seasons.results(), seasons.faulty("m", draws_times(0.2), range(30, 120), {"C"})))

    report = scorer.report()

    drift = report["models"]["m"]["drift"]
    assert (drift["firing"], drift["cause"], drift["market_missed"]) == (True, "draw_too_low", False)
    assert (drift["competition"], list(drift["competitions"])) == ("C", ["C"])
    assert day(15) <= drift["onset"] <= day(45)  # Within 60 of its matches.
    assert drift["size"] == approx(27 - 100 * 0.054 / 0.784, abs=5)
    assert drift["evidence"] >= 100
    assert report["overall"]["drift"]["firing"] is False

    live, chart = scorer.book.refresh().drift, diagnose(scorer.book, "m")["drift"]
    assert (live.firing[0], live.size[0], list(live.competitions[0])) == (True, approx(drift["size"]), ["C"])
    assert (chart["competition"], chart["began"]) == ("C", drift["onset"])
    assert chart["days"][-1]["evidence"] == approx(drift["evidence"])


def test_a_fault_everywhere_is_the_whole_models():
    seasons = Seasons(60, "AB")

    drift = drift_of(seasons.results(), seasons.faulty("m", swapped, range(30, 60)))

    assert (drift["competition"], sorted(drift["competitions"])) == (None, ["A", "B"])
    assert (drift["cause"], drift["subject"], drift["episodes"]) == ("sides_swapped", "favourite", [])


def test_the_pool_also_tells_a_bad_feed_from_a_bad_model():
    seasons = Seasons(60)
    records = placed(seasons.results(swapped_from=30), seasons.predictions("a"), seasons.predictions("b"))

    drift = Scorer(records).report()["overall"]["drift"]

    assert (drift["firing"], drift["market_missed"]) == (True, True)
    assert day(26) <= drift["onset"] <= day(34)


@pytest.mark.parametrize(("faulty", "named"), [({"B"}, ["B"]), (None, ["A", "B"])])
def test_a_drift_that_has_cleared_is_one_episode(faulty, named):
    seasons = Seasons(220, "AB")

    drift = drift_of(seasons.results(), seasons.faulty("m", swapped, range(20, 50), faulty))

    (episode,) = drift["episodes"]
    assert (drift["firing"], drift["onset"]) == (False, None)
    assert (episode["cause"], episode["competitions"]) == ("sides_swapped", named)
    assert day(16) <= episode["onset"] <= episode["fired"] <= day(35)
    assert day(44) <= episode["until"] <= day(56)
    assert episode["cleared"] > episode["until"]


def test_a_reset_forgets_the_drift_before_it():
    seasons = Seasons(32)
    groups = list(seasons.results()), list(seasons.faulty("m", swapped, range(30)))

    before, after = drift_of(*groups), drift_of(*groups, [reset("m", 29)])

    assert (before["firing"], after["firing"], after["episodes"]) == (True, False, [])


@pytest.mark.parametrize(
    "strays",
    [
        [record("result", 80, match_id="stray", outcome="home")],
        [record("result", 80, match_id=n, outcome="home", kickoff=day(80)) for n in range(9)],
        [record("result", 80, match_id=n, outcome="home") for n in range(300)],
    ],
    ids=["one undated", "nine dated", "an old undated file"],
)
def test_stray_results_retire_no_model(strays):
    seasons = Seasons(40)

    report = Scorer(placed(seasons.results(), seasons.predictions("m", draws_times(0.02)), strays)).report()

    for card in (report["models"]["m"], report["overall"]):
        assert (card["active"], card["drift"]["firing"]) == (True, True)
        assert card["draw_floor"]["latest"]["state"] == "breached"


def test_a_retired_model_has_no_part_in_the_pooled_alarms():
    seasons = Seasons(80)
    old = seasons.predictions("old", draws_times(0.02), days=range(40))
    scorer = Scorer(placed(seasons.results(), old, seasons.predictions("new", days=range(68, 80))))

    report = scorer.report()

    overall = report["overall"]
    assert (report["models"]["old"]["active"], report["models"]["old"]["drift"]["firing"]) == (False, True)
    assert (overall["n"], overall["drift"]["firing"], overall["drift"]["episodes"]) == (520, False, [])
    assert (overall["draw_floor"]["state"], overall["draw_floor"]["n"]) == ("ok", 120)
