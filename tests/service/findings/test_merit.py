"""No skill, leaks, biases and the market."""

import random
from datetime import datetime
from math import log

import pytest
from pytest import approx

from scorer.scoring.analyses import evidence
from scorer.scoring.settlement.actions import Reset
from scorer.service.findings import fails_check
from tests.support.histories import (
    OUTCOMES,
    audit_json,
    book_of,
    coded,
    day,
    faults,
    forecast,
    judged,
    odds,
    season,
    texts,
)


def without(rows, prefix):
    return [{name: value for name, value in row.items() if not name.startswith(prefix)} for row in rows]


def leaked(rows, every, chance=0.98):
    def knowing(row):
        return row | {
            f"p_{name}": chance if name == row["outcome"] else (1 - chance) / 2 for name in OUTCOMES
        }

    return [row if number % every else knowing(row) for number, row in enumerate(rows)]


def labelled(rows, label):
    return without([row | {"label": label(row)} for row in rows], "p_")


def favourite(row):
    return max(OUTCOMES, key=lambda name: row[f"p_{name}"])


@pytest.mark.parametrize("priced", [True, False])
@pytest.mark.parametrize(("every", "chance"), [(20, 0.98), (20, 0.7), (1, 0.98), (1, 1), (1, 0.45)])
def test_a_leak_fails_the_check_and_is_never_told_to_recalibrate(every, chance, priced):
    rows = leaked(season("m"), every, chance) + season("honest")

    report = judged(book_of(rows if priced else without(rows, "odds")))

    (found,) = coded(report, "likely_leak")
    assert (found["models"], fails_check(found)) == (["m"], True)
    assert not any("calibrate" in each["advice"] for each in report["findings"])


def test_a_reset_starts_the_verdict_afresh():
    book = book_of(leaked(season("m", 50), 1) + season("m")[500:])
    assert coded(judged(book), "likely_leak")

    book.act(
        [
            Reset(
                id="1",
                at=2**41,
                model="m",
                since=int(datetime.fromisoformat(f"{day(50)}T00:00Z").timestamp() * 1000),
            )
        ]
    )

    assert not faults(judged(book))


def test_labels_can_leak_too():
    rows = season("m", 200)
    knowing = {row["match_id"] for row in rows[::20]}

    report = judged(
        book_of(labelled(rows, lambda row: row["outcome"] if row["match_id"] in knowing else "home"))
    )

    assert "picked the draw, and 100% came true" in texts(report, "likely_leak")[0]


def test_neither_overconfidence_nor_beating_made_up_odds_is_a_leak():
    bold = season("bold", forecast_on=lambda _, truth: [p**8 / sum(q**8 for q in truth) for p in truth])
    sound = [row | odds((0.1, 0.1, 0.8)) for row in season("sound")]

    assert not coded(judged(book_of(bold)), "likely_leak")
    assert not coded(judged(book_of(sound)), "likely_leak")


def test_a_constant_forecast_has_no_skill():
    rows = [forecast(n, "flat", (0.45, 0.25, 0.3), OUTCOMES[(n % 4 > 1) + (n % 4 > 2)]) for n in range(400)]

    report = judged(book_of(rows))

    skill = report["review"]["models"]["flat"]["skill"]
    assert (skill["score"], skill["baseline"]) == approx((-log(0.45**2 * 0.25 * 0.3) / 4, 1.5 * log(2)))
    assert [(each["models"], fails_check(each)) for each in coded(report, "no_skill")] == [(["flat"], True)]


def test_random_labels_have_no_skill_and_a_favourites_label_has():
    chance = random.Random(3)
    rows = labelled(season("dice"), lambda _: chance.choice(OUTCOMES)) + labelled(season("tips"), favourite)

    (found,) = coded(judged(book_of(rows)), "no_skill")

    assert found["text"].startswith("dice is no better than random labels")


def test_models_too_small_to_judge_alone_are_judged_together():
    chance = random.Random(4)
    rows = [row | {"model": f"m{number % 50}"} for number, row in enumerate(season("m"))]

    report = judged(book_of(labelled(rows, lambda _: chance.choice(OUTCOMES))))

    assert texts(report, "no_skill")[0].startswith("All models together are no better than random labels")


def test_a_bias_too_small_to_page_is_given_with_its_competition():
    """Of each 20 matches 9 are forecast to be home wins. In the North 8 are, and in the South 9."""
    north, south = "HHHHHHAADDHHAAAAAADD", "HHHHHHHADDHHAAAAAADD"
    strong, weak = (0.65, 0.2, 0.15), (0.25, 0.2, 0.55)
    rows = [
        forecast(f"{name}{n}", "m", strong if n % 20 < 10 else weak, outcomes[n % 20], competition=name)
        | {"kickoff": day(n // 20)}
        for name, outcomes in (("North", north), ("South", south))
        for n in range(2000)
    ]

    (found,) = coded(judged(book_of(rows)), "steady_bias")

    assert (found["severity"], found["competitions"]) == ("warning", ["North"])
    assert "forecast at 45.0% and seen at 40.0% over 2,000 matches in North" in found["text"]
    assert "scorer calibrate" in found["advice"]


def test_a_model_adds_to_the_market_only_if_it_knows_something_more():
    chance = random.Random(5)
    noisy = season(
        "noisy", forecast_on=lambda _, p: (p[0] + (e := chance.uniform(-0.08, 0.08)), p[1], p[2] - e)
    )
    sharp = [row | odds((0.4, 0.26, 0.34)) for row in season("sharp")]

    assert coded(judged(book_of(noisy)), "adds_nothing_to_market")[0]["models"] == ["noisy"]
    worth = judged(book_of(sharp))["review"]["models"]["sharp"]["market_worth"]
    assert (worth["adds"], worth["weight"]) == (True, approx(1, abs=0.25))


def test_kept_sums_follow_corrections_and_any_split_gives_the_same_findings(monkeypatch):
    monkeypatch.setattr(evidence, "_BLOCK_ROWS", 256)
    leaky, tips = leaked(season("leaky", 60), 10), labelled(season("tips", 60), favourite)
    corrections = [{"match_id": f"m{n}", "outcome": "draw", "revision": 2} for n in range(0, 600, 7)]
    book = book_of(leaky + tips)
    before = judged(book)

    after = judged(book_of(corrections, book))

    apart = judged(book_of(tips + corrections), book_of(leaky + corrections))
    assert after["review"]["models"] != before["review"]["models"]
    assert (after["review"], after["findings"]) == (apart["review"], apart["findings"])


@pytest.mark.slow
@pytest.mark.parametrize("files", ["real-models/*", "football-data/premier-league/*"])
def test_real_healthy_forecasts_raise_nothing(shared_data, files):
    """The Elo model did drift for a while from 2019, which is told as an episode."""
    document = audit_json(*sorted(shared_data.glob(files)))

    assert not faults(document) - {"drift_episode"}
    assert document["audit"]["check"]["passed"]
