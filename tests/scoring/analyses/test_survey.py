import random
from collections import defaultdict
from math import log, sqrt

import pytest
from pytest import approx

from scorer.scoring.analyses.survey import survey
from tests.support.histories import OUTCOMES, book_of, day, forecast, judged, odds, season

P = (0.5, 0.3, 0.2)


def surveyed(rows, window="all"):
    book = book_of(rows)
    report = judged(book, window=window)
    return survey(book, report, report["review"])


def pick(match_id, label, outcome, model="tips", **more):
    return {"match_id": str(match_id), "model": model, "label": label, "outcome": outcome, **more}


def wilson(rate, n, z=1.959964):
    reach = z * sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return approx([(rate + z * z / (2 * n) + sign * reach) / (1 + z * z / n) for sign in (-1, 1)], abs=1e-6)


def test_labels_are_counted_sole_and_compound_apart():
    outcomes = {"home": "home home draw", "away": "draw", "1X": "draw away", "1X2": "home", "draw": "-"}
    rows = [
        pick(f"{label}{number}", label, outcome.strip("-") or None)
        for label, each in outcomes.items()
        for number, outcome in enumerate(each.split())
    ]

    result = surveyed(rows)

    labels = result["labels"]
    assert {label: each["hit_rate"] for label, each in labels["emitted"].items()} == approx(
        {"home": 2 / 3, "draw": None, "away": 0, "home/draw": 0.5, "home/draw/away": 0}
    )
    assert labels["emitted"]["draw"]["share"] == 1 / 8
    assert {name: (each["hits"], each["n"]) for name, each in labels["accuracy"].items()} == {
        "all": (3, 7),
        "sole": (2, 4),
        "compound": (1, 3),
        "majority": (3, 7),
    }
    assert labels["lost_to_draws"] == {"picks": 4, "draws": 2, "share": 0.5}
    assert result["draw_namers"] == {"models": 1, "named": 1, "most": 1}


@pytest.mark.parametrize(("home", "reliability"), [(0.6, 0), (0.9, 2 * 0.3**2)])
def test_equal_accuracy_hides_a_brier_score_that_decomposes_into_miscalibration(home, reliability):
    rows = [
        forecast(number, "m", (home, 0, 1 - home), "home" if number < 6 else "away") for number in range(10)
    ]

    result = surveyed(rows)

    assert result["labels"]["accuracy"]["all"]["rate"] == 0.6
    assert result["brier_decomposition"] == approx(
        {"brier": 0.48 + reliability, "reliability": reliability, "resolution": 0, "uncertainty": 0.48}
    )
    assert result["two_way_forecasts"] == 10


def test_the_market_is_compared_on_its_own_rows_and_the_base_rates_on_all():
    rows = [forecast(1, "m", P, "draw", **odds((0.5, 0.25, 0.25))), forecast(2, "m", P, "home")]
    results_alone = [{"match_id": "3", "outcome": "home"}, {"match_id": "4", "outcome": "away"}]

    scores = surveyed(rows + results_alone)["scores"]

    assert scores["base_rates"] == {"home": 0.5, "draw": 0.25, "away": 0.25}
    kind = scores["kinds"]["probability"]
    assert kind["market"] == approx(
        {"n": 1, "log_loss": log(4), "brier": 0.875, "rps": 0.15625, "brier_draw": 0.5625}
    )
    assert kind["model_with_odds"] == approx(
        {"n": 1, "log_loss": -log(0.3), "brier": 0.78, "rps": 0.145, "brier_draw": 0.49}
    )
    assert kind["model"]["log_loss"] == approx(-log(0.3 * 0.5) / 2)
    assert kind["base_rates"]["log_loss"] == approx(log(4 * 2) / 2)


def test_the_markets_draw_table_needs_no_probabilities():
    rows = [pick(n, "home", "draw" if n < 3 else "home", **odds((0.5, 0.25, 0.25))) for n in range(10)]

    result = surveyed([*rows, pick("no odds", "home", "draw")])

    assert result["market_draws"] == [
        {"bin": 0.2, "n": 10, "mean_p": 0.25, "count": 3, "rate": 0.3, "interval": wilson(0.3, 10)}
    ]
    assert result["scores"]["kinds"]["label"]["market"]["brier_draw"] == approx(0.3 * 0.75**2 + 0.7 * 0.25**2)
    assert result["brier_decomposition"] is None


def test_copies_of_a_model_narrow_no_interval():
    """There are enough rows for several slices, whose cuts must fall between fixtures."""
    rows = [
        forecast(number, f"m{copy}", P, "draw" if number < 30 else "home", confidence=5, **odds(P))
        for copy in range(350)
        for number in range(100)
    ]

    result = surveyed(rows)

    for rate in (
        result["reliability"]["draw"][0],
        result["market_draws"][0],
        result["confidence"]["levels"][0]["draws"],
    ):
        assert (rate["count"], rate["interval"]) == (30 * 350, wilson(0.3, 100))


def test_confidence_counts_only_picks_of_home_or_away_alone():
    rows = [
        pick(1, "home", "draw", confidence=3),
        pick(2, "away", "away", confidence=3),
        pick(3, "home", "home", confidence=9),
        pick(4, "home/draw", "draw", confidence=9),
        pick(5, "draw", "draw", confidence=9),
        pick(6, "home", "draw"),
    ]

    levels = surveyed(rows)["confidence"]["levels"]

    assert [(each["from"], each["n"], each["draws"]["rate"], each["hits"]["rate"]) for each in levels] == [
        (3, 2, 0.5, 0.5),
        (9, 1, 0, 1),
    ]


def test_many_confidence_values_are_cut_into_tenths():
    levels = surveyed([pick(n, "home", "home", confidence=n) for n in range(200)])["confidence"]["levels"]

    assert [(each["from"], each["to"], each["n"]) for each in levels] == [
        (n, n + 19, 20) for n in range(0, 200, 20)
    ]


@pytest.mark.parametrize(
    ("last", "unit", "starts"),
    [
        (3, "day", ["2024-01-03", "2024-01-04"]),
        (69, "week", ["2024-01-01", "2024-03-04"]),
        (400, "month", ["2024-01-01", "2025-02-01"]),
        (1500, "quarter", ["2024-01-01", "2028-01-01"]),
        (4000, "year", ["2024-01-01", "2034-01-01"]),
    ],
)
def test_periods_suit_the_span_and_undated_rows_come_last(last, unit, starts):
    rows = [forecast(n, "m", P, "home", kickoff=when) for n, when in enumerate((day(2), day(last), None))]

    over_time = surveyed(rows)["over_time"]

    assert (over_time["unit"], [row["start"] for row in over_time["rows"]]) == (unit, [*starts, None])


@pytest.mark.parametrize("mixed", [False, True])
def test_scores_by_competition_equal_a_recount(mixed):
    chance, rows, expected = random.Random(5), [], defaultdict(list)
    for number in range(60):
        competition, outcome = chance.choice(["A", "B", "B", None]), chance.choice(OUTCOMES)
        for model in range(40):
            if mixed and model % 2:
                rows.append(pick(number, "draw", outcome, f"m{model}", competition=competition))
                expected[competition or "unknown", "label"].append(
                    (1, 0 if outcome == "draw" else -log(1e-12))
                )
            else:
                rows.append(forecast(number, f"m{model}", P, outcome, competition=competition))
                expected[competition or "unknown", "probability"].append(
                    (0.3, -log(P[OUTCOMES.index(outcome)]))
                )

    table = surveyed(rows)["by_competition"]["rows"]

    assert table[-1]["competition"] == "unknown"
    assert {
        (row["competition"], row["kind"]): [row["n"], row["emission"], row["log_loss"]] for row in table
    } == {
        key: approx([len(each), *(sum(column) / len(each) for column in zip(*each, strict=True))])
        for key, each in expected.items()
    }


@pytest.mark.parametrize(("known", "withheld"), [(49, True), (50, False)])
def test_the_competition_table_is_withheld_when_under_half_joined(known, withheld):
    result = surveyed(
        [forecast(n, "m", P, "draw", competition="A" if n < known else None) for n in range(100)]
    )

    table = result["by_competition"]
    assert (table["share_joined"], table["withheld"], not table["rows"]) == (known / 100, withheld, withheld)
    assert result["draw_rates"][0] == {
        "competition": "A",
        "matches": known,
        "count": known,
        "rate": 1,
        "interval": wilson(1, known),
    }


def test_a_window_keeps_only_its_rows():
    result = surveyed([*season("m", days=20), forecast("pending", "m", P)], "7d")

    assert result["scores"]["kinds"]["probability"]["model"]["n"] == 70
    assert sum(each["emitted"] for each in result["labels"]["emitted"].values()) == 70
    assert [row["start"] for row in result["over_time"]["rows"]] == [day(number) for number in range(13, 20)]


@pytest.mark.parametrize("yardstick", ["market", "field"])
def test_covering_only_easy_matches_does_not_win_the_leaderboard(yardstick):
    """`lucky` has the lowest log loss, though it is the worst model on every match that it forecast."""
    rows = []
    for number in range(80):
        easy = number < 40
        chances = {"sharp": 0.9, "plain": 0.85, "lucky": 0.8} if easy else {"sharp": 0.4, "plain": 0.35}
        prices = odds((0.8, 0.1, 0.1) if easy else (0.4, 0.3, 0.3)) if yardstick == "market" else {}
        rows += [
            forecast(number, m, (p, (1 - p) / 2, (1 - p) / 2), "home", **prices) for m, p in chances.items()
        ]
        if number < 29 and yardstick == "market":
            rows.append(forecast(number, "new", (0.98, 0.01, 0.01), "home", **prices))
    rows = [row for row in rows if not (yardstick == "market" and row["model"] == "plain")]

    board = surveyed(rows)["leaderboard"]["probability"]

    entries = {entry["model"]: entry for entry in board["models"]}
    assert board["yardstick"] == yardstick
    assert entries["lucky"]["log_loss"] < entries["sharp"]["log_loss"]
    if yardstick == "market":
        assert [(name, entry["rank"]) for name, entry in entries.items()] == [
            ("sharp", 1),
            ("lucky", 2),
            ("new", None),
        ]
        assert entries["sharp"]["gap"] == approx(log(0.8 / 0.9) / 2)
    else:
        assert list(entries) == ["sharp", "plain", "lucky"]
        assert entries["lucky"]["gap"] == approx(log(sqrt(0.9 * 0.85) / 0.8))


def test_labels_and_probabilities_are_ranked_apart_and_alone_against_the_base_rates():
    rows = [forecast(n, "m", P, OUTCOMES[n % 3]) for n in range(30)] + [pick(0, "home", "home")]

    boards = surveyed(rows)["leaderboard"]

    assert [entry["model"] for entry in boards["label"]["models"]] == ["tips"]
    assert boards["probability"]["yardstick"] == "base_rates"
    assert boards["probability"]["models"][0]["gap"] == approx(-log(0.5 * 0.3 * 0.2) / 3 - log(3))
