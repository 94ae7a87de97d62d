import pytest

from tests.scoring.alarms.leagues import Seasons, day, draws_times, placed, reset, swapped
from tests.support.books import Scorer


def warnings(*groups):
    """No result is ever sent."""
    return {name: card["early_warning"] for name, card in Scorer(placed(*groups)).report()["models"].items()}


@pytest.mark.parametrize(
    ("fault", "days", "cause"),
    [
        (draws_times(0.6), 3, "draw_too_low"),
        (draws_times(1.6), 3, "draw_too_high"),
        (swapped, 3, "sides_swapped"),
        (lambda p: (p[0] * 1.3, p[1], p[2]), 10, "home_too_high"),
        (lambda p: (0.37, 0.27, 0.36), 3, "underconfident"),
    ],
)
def test_a_bad_release_is_named_before_its_matches_are_played(fault, days, cause):
    warning = warnings(Seasons(50 + days).faulty("m", fault, range(50, 99)))["m"]

    assert (warning["firing"], warning["cause"], warning["baseline"]) == (True, cause, None)
    assert day(50 - days) <= warning["since"] <= day(50)


def test_it_needs_odds_and_300_predictions():
    seasons = Seasons(30)

    found = warnings(
        seasons.predictions("enough"),
        seasons.predictions("short", days=range(29)),
        seasons.predictions("unpriced", priced=False),
    )

    assert {name: each["firing"] for name, each in found.items()} == {
        "enough": False,
        "short": None,
        "unpriced": None,
    }


def test_a_model_that_moves_toward_the_market_is_not_warned():
    assert warnings(Seasons(80).faulty("m", draws_times(0.5), range(50)))["m"]["firing"] is False


def test_it_lasts_until_the_fault_is_mended_or_the_model_is_reset():
    seasons, fault = Seasons(260), draws_times(0.6)

    found = warnings(
        seasons.faulty("broken", fault, range(40, 260)),
        seasons.faulty("mended", fault, range(40, 250)),
        seasons.faulty("broken again", fault, [*range(40, 240), 257, 258, 259]),
        seasons.faulty("accepted", fault, range(40, 260)),
        [reset("accepted", 100)],
    )

    assert [name for name, each in found.items() if each["firing"]] == ["broken", "broken again"]
    assert found["broken"]["size"] == pytest.approx(27 - 100 * 0.162 / 0.892, abs=0.3)


def test_a_version_starts_from_the_last_trusted_rows_before_it():
    seasons, fault = Seasons(200), draws_times(0.6)

    found = warnings(
        seasons.predictions("m", days=range(40)),
        seasons.predictions("m@9", fault, days=range(40, 190)),
        seasons.predictions("m@10", fault, days=range(190, 193)),
        seasons.predictions("m@11", days=range(193, 200)),
        seasons.predictions("other@2", fault, days=range(40, 190)),
    )

    assert {name: (each["firing"], each["baseline"]) for name, each in found.items()} == {
        "m": (False, None),
        "m@9": (True, "m"),
        "m@10": (True, "m@9"),
        "m@11": (False, None),
        "other@2": (False, None),
    }
