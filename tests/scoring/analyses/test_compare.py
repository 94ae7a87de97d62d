from math import log, sqrt

import pytest
from pytest import approx

from scorer.scoring.analyses import compare as comparing
from tests.support.histories import book_of, forecast, odds

BOLD, MILD = (0.6, 0.2, 0.2), (0.4, 0.2, 0.4)
T_39 = 2.0227  # Student's 97.5% point at 39 degrees of freedom.


def rows(model, chances, home_wins, matches=40, prefix="", **more):
    return [
        forecast(f"{prefix}{n}", model, chances, "home" if n < home_wins else "away", **more)
        for n in range(matches)
    ]


def compare(book, window, first, second):
    return comparing.compare([comparing.compare_part(book, window, first, second)])


def paired(home_wins):
    """Return the mean difference of BOLD and MILD over 40 matches, and its standard deviation."""
    share = home_wins / 40
    return share * log(0.4 / 0.6) + (1 - share) * log(2), log(3) * sqrt(share * (1 - share) * 40 / 39)


def test_shared_fixtures_give_a_paired_interval():
    book = book_of(
        rows("elo", BOLD, 36, model_version="2") + rows("elo", MILD, 36, matches=55, model_version="1")
    )
    mean, deviation = paired(36)

    result = compare(book, "all", "elo@2", "elo@1")

    assert (result["verdict"], result["basis"], result["fixtures"]) == ("better", "shared_fixtures", 40)
    assert result["interval"] == approx(
        [mean + sign * T_39 * deviation / sqrt(40) for sign in (-1, 1)], abs=1e-4
    )
    assert compare(book, "all", "elo@1", "elo@2")["verdict"] == "worse"


def test_an_open_question_says_how_many_more_fixtures_it_needs():
    mean, deviation = paired(27)

    result = compare(book_of(rows("a", BOLD, 27) + rows("b", MILD, 27)), "all", "a", "b")

    assert result["verdict"] == "not_known"
    assert result["more_fixtures"] == approx((2.8 * deviation / mean) ** 2 - 40, rel=0.1)


def test_without_shared_fixtures_each_is_held_against_the_market():
    """By raw log loss b is ahead, but only because its matches were easier."""
    a = rows("a", BOLD, 40, prefix="hard", **odds(MILD))
    b = rows("b", (0.7, 0.2, 0.1), 40, prefix="easy", **odds((0.8, 0.1, 0.1)))

    result = compare(book_of(a + b), "all", "a", "b")

    assert (result["verdict"], result["basis"], result["shared_fixtures"]) == ("better", "market", 0)
    assert result["difference"] == approx(log(0.4 / 0.6) - log(0.8 / 0.7))


def test_under_30_fixtures_give_no_verdict():
    result = compare(book_of(rows("a", BOLD, 40, 12) + rows("b", MILD, 40, 12)), "all", "a", "b")

    assert (result["verdict"], result["more_fixtures"]) == ("not_known", 18)


@pytest.mark.parametrize("other", [BOLD, (0.601, 0.2, 0.199)], ids=["identical", "all but"])
def test_a_narrow_interval_around_zero_is_a_tie(other):
    result = compare(book_of(rows("a", BOLD, 30) + rows("b", other, 30)), "all", "a", "b")

    assert (result["verdict"], result["more_fixtures"]) == ("tie", None)


def test_the_scores_shown_are_those_of_the_shared_fixtures_on_any_split():
    """On all its rows b has the lower log loss, thanks to easy matches that a never saw."""
    a, b = rows("a", BOLD, 36), rows("b", MILD, 36) + rows("b", (0.9, 0.05, 0.05), 200, 200, "easy")

    result = compare(book_of(a + b), "all", "a", "b")

    assert result["verdict"] == "better"
    assert {name: (each["n"], each["log_loss"]) for name, each in result["scores"].items()} == {
        "a": (40, approx(-0.9 * log(0.6) - 0.1 * log(0.2))),
        "b": (40, approx(-log(0.4))),
    }
    assert (
        comparing.compare([comparing.compare_part(book_of(own), "all", "a", "b") for own in (b, a)]) == result
    )


def test_labels_are_compared_by_brier_score():
    labels = [{"match_id": str(n), "model": "tips", "label": "home", "outcome": "home"} for n in range(40)]

    result = compare(book_of(rows("a", BOLD, 40) + labels), "all", "a", "tips")

    assert (result["score"], result["difference"]) == ("brier", approx(0.24))
