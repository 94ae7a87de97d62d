from math import log

import orjson
import pytest
from pytest import approx

from scorer.scoring.analyses.diagnosis import diagnose
from scorer.scoring.documents.report import part, report
from tests.support.histories import book_of, day, forecast, season, swapped_from


def swapped_results_from(first_day):
    other_side = {"home": "away", "draw": "draw", "away": "home"}
    return lambda day, outcome: other_side[outcome] if day >= first_day else outcome


@pytest.mark.parametrize(
    ("fault", "market_missed"),
    [({"forecast_on": swapped_from(60)}, False), ({"reported_on": swapped_results_from(60)}, True)],
    ids=["bad model", "bad feed"],
)
def test_the_market_tells_a_bad_model_from_a_bad_feed(fault, market_missed):
    book = book_of(season("m", **fault))

    alarm = diagnose(book, "m")["drift"]

    assert (alarm["firing"], alarm["market_missed"]) == (True, market_missed)
    assert day(56) <= alarm["began"] <= day(64) < alarm["fired"]
    card = report([part(book)], book.rules)["models"]["m"]["drift"]
    assert (alarm["cause"], alarm["days"][-1]["evidence"]) == (card["cause"], approx(card["evidence"]))


def test_the_figures_are_those_of_the_rows_since_the_drift_began():
    rows = season("m", forecast_on=swapped_from(60))

    diagnosis = diagnose(book_of(rows + season("other")), "m")

    since = [row for row in rows if row["kickoff"] >= diagnosis["drift"]["began"]]
    recent = diagnosis["recent"]
    assert (recent["n"], diagnosis["earlier"]["n"]) == (len(since), len(rows) - len(since))
    assert recent["classes"]["home"]["forecast"] == approx(sum(row["p_home"] for row in since) / len(since))
    assert recent["classes"]["home"]["observed"]["count"] == sum(row["outcome"] == "home" for row in since)
    assert recent["market"]["log_loss"] == approx(
        sum(log(row[f"odds_{row['outcome']}"]) for row in since) / len(since)
    )
    assert [row["n"] for row in diagnosis["by_competition"]["rows"]] == [len(since) / 2] * 2
    costliest = sorted(since, key=lambda row: row[f"p_{row['outcome']}"])[:10]
    assert [each["match_id"] for each in diagnosis["worst"]] == [row["match_id"] for row in costliest]


def test_a_second_drift_is_dated_from_its_own_start():
    rows = season("m", 300, lambda day, truth: truth[::-1] if 20 <= day < 100 or day >= 250 else truth)

    assert day(245) <= diagnose(book_of(rows), "m")["drift"]["began"] <= day(255)


def test_without_odds_the_market_gives_no_verdict():
    rows = [row | {"odds_home": None} for row in season("m", forecast_on=swapped_from(60))]

    alarm = diagnose(book_of(rows), "m")["drift"]

    assert (alarm["firing"], alarm["market_missed"]) == (True, None)


def test_a_healthy_model_shows_its_latest_500():
    diagnosis = diagnose(book_of(season("m")), "m")

    assert (diagnosis["drift"]["firing"], diagnosis["recent"]["n"], diagnosis["recent"]["first"]) == (
        False,
        500,
        day(50),
    )
    assert orjson.loads(orjson.dumps(diagnosis)) == diagnosis


def test_emission_shows_a_release_before_any_result():
    rows = [forecast(n, "m", p, predicted_at=day(n)) for n, p in enumerate([(0.5, 0.3, 0.2), (0.6, 0, 0.4)])]
    book = book_of(rows)

    diagnosis = diagnose(book, "m")

    assert [(row["start"], row["emission"]) for row in diagnosis["emission"]["rows"]] == [
        (day(0), 0.3),
        (day(1), 0),
    ]
    assert (diagnosis["drift"], diagnosis["recent"], diagnosis["worst"]) == (None, None, [])
    assert diagnose(book, "nobody") is None
