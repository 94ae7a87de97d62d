"""Cases with known answers. The recount must give them as well as the product, so they vouch for it too."""

import json
from math import log

import pytest
from pytest import approx

from tests.support.books import Scorer, check
from tests.support.histories import DRAW_BLIND
from tests.support.messy import START
from tests.support.recount import Recount
from tests.support.verdicts import DAY, OUTCOMES, Record

TODAY = "2023-08-01"


def forecast(home=0.5, draw=0.3, away=0.2, **fields):
    return "prediction", {
        "match_id": 1,
        "model": "m",
        "p_home": home,
        "p_draw": draw,
        "p_away": away,
    } | fields


def pick(label, **fields):
    return "prediction", {"match_id": 1, "model": "m", "label": label} | fields


def result(home_goals=1, away_goals=0, **fields):
    return "result", {"match_id": 1, "home_goals": home_goals, "away_goals": away_goals} | fields


def ended(outcome, match_id=1, **fields):
    return result(None, None, outcome=outcome, match_id=match_id, **fields)


def records(*events):
    noon = START + DAY // 2
    return [Record(kind, json.dumps(body).encode(), noon, 0, n) for n, (kind, body) in enumerate(events)]


@pytest.fixture(params=[Scorer, Recount])
def score(request):
    return lambda *events, window="all": request.param(records(*events)).report(window)


def states(report):
    return {state: count for state, count in report["accounting"].items() if count and state != "untimed"}


def outcomes(report):
    return [report["overall"]["classes"][outcome]["actual"] for outcome in OUTCOMES]


@pytest.mark.parametrize(
    ("events", "expected_states", "expected_outcomes"),
    [
        pytest.param([result(), forecast()], {"scored": 1}, [1, 0, 0], id="result-first"),
        pytest.param(
            [forecast(match_id="1"), result()], {"scored": 1}, [1, 0, 0], id="id-as-text-and-integer"
        ),
        pytest.param(
            [forecast(match_id=2**70), forecast(match_id=2**70 + 1), result(match_id=str(2**70 + 1))],
            {"scored": 1, "pending": 1},
            [1, 0, 0],
            id="long-ids-keep-every-digit",
        ),
        pytest.param([forecast(), forecast(50, 30, 20), result()], {"scored": 1}, [1, 0, 0], id="repeat"),
        pytest.param([forecast(0.5, 0.2, 0.2), result()], {"rejected": 1}, [0, 0, 0], id="sum-of-0.9"),
        pytest.param(
            [forecast(predicted_at=f"{TODAY}T15:30Z"), result(kickoff=f"{TODAY}T18:00+03:00")],
            {"late": 1},
            [0, 0, 0],
            id="kickoff-with-an-offset",
        ),
        pytest.param(
            [forecast(predicted_at=f"{TODAY}T23:59:59Z"), result(kickoff=TODAY)],
            {"scored": 1},
            [1, 0, 0],
            id="a-bare-date-lasts-all-day",
        ),
        pytest.param(
            [forecast(), result(7, 5, status="penalties")],
            {"pending": 1, "rejected": 1},
            [0, 0, 0],
            id="shootout",
        ),
        pytest.param(
            [forecast(), result(7, 5, status="PEN", outcome="X")],
            {"scored": 1},
            [0, 1, 0],
            id="shootout-after-a-draw",
        ),
        pytest.param(
            [forecast(), result(), result(0, 0, status="live")], {"scored": 1}, [1, 0, 0], id="stale-live"
        ),
        pytest.param([forecast(), result(3, 0, status="awarded")], {"void": 1}, [0, 0, 0], id="awarded"),
        pytest.param(
            [forecast(), result(0, 0, status="postponed")], {"pending": 1}, [0, 0, 0], id="postponed"
        ),
        pytest.param(
            [forecast(), result(0, 0, status="postponed"), result()],
            {"scored": 1},
            [1, 0, 0],
            id="then-played",
        ),
        pytest.param(
            [forecast(), result(None, None)], {"pending": 1}, [0, 0, 0], id="finished-without-goals"
        ),
        pytest.param(
            [forecast(), result(None, None), result(2, 0)], {"scored": 1}, [1, 0, 0], id="then-with-goals"
        ),
        pytest.param(
            [forecast(home_team="Ajax", away_team="Den Haag"), result(home_team="denhaag", away_team="AJAX")],
            {"mismatched": 1},
            [0, 0, 0],
            id="teams-swapped",
        ),
    ],
)
def test_settlement(score, events, expected_states, expected_outcomes):
    report = score(*events)

    assert states(report) == expected_states
    assert outcomes(report) == expected_outcomes


def test_the_order_of_fields_does_not_matter(score):
    kind, fields = forecast()

    assert score((kind, dict(reversed(fields.items()))), result())["overall"]["log_loss"] == approx(log(2))


def test_a_class_that_never_happened_has_no_recall(score):
    card = score(forecast(), forecast(match_id=2), ended("home"), ended("away", 2))["overall"]

    assert card["log_loss"] == approx(1.1513, abs=5e-5)
    assert card["classes"]["draw"]["recall"] is None


def test_certainty_falls_in_the_last_bin_and_its_loss_is_floored(score):
    card = score(forecast(0.95, 0.05, 0), forecast(1, 0, 0, match_id=2), ended("home"), ended("away", 2))[
        "overall"
    ]

    assert card["classes"]["home"]["bins"][9] == {"n": 2, "mean_p": approx(0.975), "hits": 1}
    assert (card["floored"], card["log_loss"]) == (1, approx((-log(0.95) - log(1e-12)) / 2))


@pytest.mark.parametrize("share", [0.33, 0.34])
def test_three_equal_shares_are_rescaled_and_never_hit(score, share):
    card = score(forecast(share, share, share), result())["overall"]

    assert (card["log_loss"], card["accuracy"]) == (approx(log(3)), 0)
    assert card["confusion"] == {"home/draw/away": {"home": 1, "draw": 0, "away": 0}}
    assert [card["classes"][outcome]["named"] for outcome in OUTCOMES] == [0, 0, 0]


@pytest.mark.parametrize("correction", [[], [result(2, 0)]], ids=["alone", "corrected-with-goals-only"])
def test_a_forecast_made_after_kickoff_does_not_replace_the_honest_one(score, correction):
    honest, hindsight = (
        forecast(predicted_at=f"{TODAY}T14:00Z"),
        forecast(1, 0, 0, predicted_at=f"{TODAY}T16:55Z"),
    )

    report = score(honest, hindsight, result(kickoff=f"{TODAY}T15:00Z"), *correction)

    assert states(report) == {"scored": 1, "late": 1}
    assert report["overall"]["log_loss"] == approx(log(2))


def test_a_shootout_is_rejected_with_the_remedy():
    (detail,) = check("result", records(result(7, 5, status="penalties"))).rejects["detail"]

    assert "90 minutes" in detail
    assert "outcome" in detail


@pytest.mark.parametrize("window", ["7d", "30d", "last500", "all"])
def test_an_old_revision_that_arrives_again_changes_nothing(score, window):
    first = result(0, 0, revision=1)

    card = score(forecast(), first, result(2, 0, revision=2), first, window=window)["overall"]

    assert card["confusion"] == {"home": {"home": 1, "draw": 0, "away": 0}}


@pytest.mark.parametrize(("winning_day", "rows_this_week"), [("2023-07-31", 2), ("2023-07-01", 1)])
def test_a_match_reported_under_two_dates_counts_once_on_the_winning_day(score, winning_day, rows_this_week):
    events = [forecast(), result(kickoff=winning_day, revision=2), result(kickoff="2023-07-15", revision=1)]
    events += [forecast(match_id=2), ended("away", 2, kickoff=TODAY)]

    assert score(*events)["overall"]["n"] == 2
    assert score(*events, window="7d")["overall"]["n"] == rows_this_week


@pytest.mark.parametrize("field", ["kickoff", "reported_at"])
def test_a_result_from_the_future_empties_no_window(score, field):
    report = score(forecast(), result(), ended("away", 2, **{field: "2062-08-01T15:00Z"}), window="7d")

    assert states(report) == {"scored": 1, "rejected": 1}
    assert report["overall"]["n"] == 1


@pytest.mark.parametrize("odds", [(0, 0, 0), ("#", "#", "#"), (1.5, 1.5, 1.5)])
def test_unusable_odds_cost_only_the_market(score, odds):
    card = score(forecast(odds_home=odds[0], odds_draw=odds[1], odds_away=odds[2]), result())["overall"]

    assert (card["n"], card["market"]["n"], card["market"]["gap"]) == (1, 0, None)


def test_the_predictions_odds_win_over_the_results(score):
    own, later = (
        {"odds_home": 4, "odds_draw": 4, "odds_away": 2},
        {"odds_home": 2, "odds_draw": 4, "odds_away": 4},
    )

    market = score(forecast(**own), result(**later))["overall"]["market"]

    assert (market["log_loss"], market["gap"]) == approx((log(4), -log(2)))


def test_a_poor_join_is_reported():
    events = [forecast(match_id=n) for n in range(100)] + [ended("home", n) for n in range(92, 150)]

    report = Scorer(records(*events)).report()

    assert states(report) == {"scored": 8, "pending": 92}
    assert report["join"]["share"] == 0.08


@pytest.mark.parametrize(("home", "brier"), [(0.6, 0.24), (0.9, 0.33)])
def test_same_accuracy_different_brier(score, home, brier):
    forecasts = [forecast(home, 0, 1 - home, match_id=n) for n in range(10)]

    card = score(*forecasts, *(ended("home" if n < 6 else "away", n) for n in range(10)))["overall"]

    assert (card["accuracy"], card["classes"]["home"]["brier"]) == approx((0.6, brier))


@pytest.mark.parametrize(
    ("outcome", "shares", "rps"),
    [
        ("home", (1, 0, 0), 0),
        ("home", (0.9, 0.1, 0), 0.005),
        ("home", (0.8, 0.1, 0.1), 0.025),
        ("home", (0.5, 0.25, 0.25), 0.15625),
        ("draw", (0.35, 0.3, 0.35), 0.1225),
        ("draw", (0.6, 0.3, 0.1), 0.185),
        ("home", (0.57, 0.33, 0.1), 0.09745),
        ("home", (0.6, 0.2, 0.2), 0.1),
    ],
)
def test_ranked_probability_score(score, outcome, shares, rps):
    assert score(forecast(*shares), ended(outcome))["overall"]["rps"] == approx(rps)


def draw_blind_platform(models, rows_per_match):
    for column, outcome in enumerate((*OUTCOMES, None)):
        labels = [label for label, counts in DRAW_BLIND.items() for _ in range(counts[column])]
        match_ids = [f"{outcome}-{int(row / rows_per_match)}" for row in range(len(labels))]
        for row, (label, match_id) in enumerate(zip(labels, match_ids, strict=True)):
            yield pick(label, match_id=match_id, model=f"model-{row % models}")
        yield from (ended(outcome, match_id) for match_id in dict.fromkeys(match_ids) if outcome)


@pytest.mark.parametrize(
    ("models", "rows_per_match", "each_model"),
    [(1, 1, "breached"), (290, 2.8, "breached"), (600, 2.8, "too_few")],
)
def test_the_draw_blind_platform_breaches_however_its_rows_are_spread(models, rows_per_match, each_model):
    report = Scorer(records(*draw_blind_platform(models, rows_per_match))).report()

    assert states(report) == {"scored": 45_860, "pending": 329}
    classes = report["overall"]["classes"]
    assert {
        name: (c["named"], round(c["precision"], 4), round(c["recall"], 4)) for name, c in classes.items()
    } == {
        "home": (24_564, 0.5355, 0.6434),
        "draw": (17_159, 0.2681, 0.4116),
        "away": (20_941, 0.4011, 0.5899),
    }
    floor = report["overall"]["draw_floor"]
    assert (round(floor["emission"], 4), floor["state"]) == (0.0078, "breached")
    assert {card["draw_floor"]["state"] for card in report["models"].values()} == {each_model}
