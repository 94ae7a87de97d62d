from math import log, sqrt

import pytest
from pytest import approx

from scorer.errors import ScorerError
from scorer.scoring.analyses.compare import compare
from tests.support.histories import book_of, forecast, odds

BOLD, MILD = (0.6, 0.2, 0.2), (0.4, 0.2, 0.4)
T_39 = 2.0227  # Student's 97.5% point at 39 degrees of freedom.


def rows(model, chances, home_wins, matches=40, prefix="", **more):
    return [
        forecast(f"{prefix}{n}", model, chances, "home" if n < home_wins else "away", **more)
        for n in range(matches)
    ]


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


@pytest.mark.parametrize(
    ("matches", "other", "more"), [(12, MILD, 18), (40, BOLD, None)], ids=["few", "identical"]
)
def test_no_verdict_is_given_without_evidence(matches, other, more):
    result = compare(book_of(rows("a", BOLD, 40, matches) + rows("b", other, 40, matches)), "all", "a", "b")

    assert (result["verdict"], result["more_fixtures"]) == ("not_known", more)


def test_labels_are_compared_by_brier_score():
    labels = [{"match_id": str(n), "model": "tips", "label": "home", "outcome": "home"} for n in range(40)]

    result = compare(book_of(rows("a", BOLD, 40) + labels), "all", "a", "tips")

    assert (result["score"], result["difference"]) == ("brier", approx(0.24))


def test_an_unknown_model_is_refused_with_the_nearest_names():
    with pytest.raises(ScorerError, match=r"no model is named 'elo3'.*'elo-3'"):
        compare(book_of(rows("elo-3", BOLD, 1)), "all", "elo3", "elo-3")
