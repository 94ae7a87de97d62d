"""Forecasts are drawn from a known truth, so the best that a repair can do is known too."""

import json
from math import exp, log

import numpy as np
import polars as pl
import pytest
from pytest import approx

import scorer
from scorer.errors import ScorerError
from scorer.scoring.recalibration import Calibration
from tests.support.histories import day

P = ["p_home", "p_draw", "p_away"]
LEAGUES = ["North", "South", "East", "West"]


def matches(seed, count=12_000):
    chance = np.random.default_rng(seed)
    home, draw = chance.uniform(0.15, 0.62, count), chance.uniform(0.22, 0.3, count)
    luck = chance.random(count)
    return pl.DataFrame(
        {
            "match_id": np.arange(count),
            "kickoff": [day(number // 20) for number in range(count)],
            "competition": [LEAGUES[number % 4] for number in range(count)],
            "p_home": home,
            "p_draw": draw,
            "p_away": 1 - home - draw,
            "outcome": np.select([luck < home, luck < home + draw], ["home", "draw"], "away"),
        }
    )


def distorted(frame, **columns):
    return frame.with_columns(**columns).with_columns(pl.col(P) / pl.sum_horizontal(P))


def log_loss(frame):
    return -np.mean([log(row[f"p_{row['outcome']}"]) for row in frame.iter_rows(named=True)])


FAULTS = {
    "draws-shrunk": {"p_draw": pl.col("p_draw") * 0.3},
    "overconfident": {name: pl.col(name) ** 2 for name in P},
    "one-league": {"p_draw": pl.when(competition="East").then(pl.col("p_draw") / 2).otherwise("p_draw")},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_repair_brings_later_matches_back_to_the_truth(fault):
    later = matches(2)
    broken = distorted(later, **FAULTS[fault])

    repair = scorer.calibrate(distorted(matches(1), **FAULTS[fault]))

    assert repair.advice == "apply"
    assert log_loss(broken) > log_loss(later) + 0.005
    assert log_loss(repair.apply(broken)) == approx(log_loss(later), abs=0.002)
    assert scorer.audit(broken, calibration=repair).overall["log_loss"] == approx(
        log_loss(repair.apply(broken))
    )


@pytest.mark.parametrize("count", [99, 400, 12_000])
def test_a_calibrated_model_is_left_alone(count):
    healthy = matches(3, count)

    repair = scorer.calibrate(healthy)

    assert repair.advice == "leave"
    assert repair.apply(healthy)["p_draw"].to_list() == approx(healthy["p_draw"].to_list())


def test_labels_become_the_rates_seen_after_them():
    picks = matches(4).select(
        "match_id", "outcome", label=pl.when(pl.col("p_home") > 0.4).then(1).otherwise(2)
    )
    seen = (picks.filter(label=1)["outcome"] == "draw").mean()

    repaired = scorer.calibrate(picks).apply(picks)

    assert repaired.filter(label=1)["p_draw"].unique().to_list() == approx([seen], abs=0.001)


def test_the_trial_is_on_later_days_than_the_fit():
    history = matches(5, 1_210)
    # Only the last sixth is wrong, and a fit that has not seen it cannot mend it.
    shrunk = pl.when(pl.col("match_id") >= 1_000).then(pl.col("p_draw") / 50).otherwise("p_draw")

    (repair,) = scorer.calibrate(distorted(history, p_draw=shrunk)).to_dict()["models"].values()

    assert repair["walk_forward"]["period"] == {"first": day(10), "last": day(60)}
    assert repair["walk_forward"]["fixtures"] == 1_010
    assert repair["walk_forward"]["log_loss_after"] > log_loss(history[200:]) + 0.08


def test_the_manuals_formula_gives_the_same_probabilities():
    broken = distorted(matches(6, 2_000), **FAULTS["draws-shrunk"])
    repair = scorer.calibrate(broken)
    (terms,) = repair.to_dict()["models"].values()
    row, own = broken.row(2, named=True), terms["competitions"]["East"]

    weights = [
        exp(terms["a"] * log(max(row[name], 1e-4)) + terms["b"][name[2:]] + own[name[2:]]) for name in P
    ]

    assert repair.apply(broken).select(P).row(2) == approx([weight / sum(weights) for weight in weights])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"match_id,p_home", "not a file that `scorer calibrate` wrote"),
        (json.dumps({"version": 2}).encode(), "Upgrade the scorer"),
        (
            json.dumps(
                {"version": 1, "advice": "apply", "models": {"m": {"advice": "apply", "a": 1e9}}}
            ).encode(),
            r"\.a`",
        ),
    ],
)
def test_a_wrong_file_is_refused(content, message):
    with pytest.raises(ScorerError, match=message):
        Calibration.from_json(content)


def test_a_repair_for_other_models_is_refused():
    repair = scorer.calibrate(matches(7, 200).with_columns(model=pl.lit("elo")))
    others = matches(7, 200).with_columns(model=pl.col("competition"))

    with pytest.raises(ScorerError, match="is for 'elo', but these predictions are by 'East'"):
        scorer.audit(others, calibration=repair)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["elo", "poisson"])
def test_real_forecasts_are_repaired_on_later_seasons(shared_data, model):
    real = pl.read_csv(shared_data / "real-models" / "forecasts.csv.gz", infer_schema_length=None)
    real = real.filter(model=model).with_columns(
        pl.col("outcome").replace({"H": "home", "D": "draw", "A": "away"})
    )
    early = pl.col("kickoff") < "2021"
    halved = pl.when(competition="serie-a").then(pl.col("p_draw") / 2).otherwise("p_draw")

    assert scorer.calibrate(real).advice == "leave"
    for broken in (distorted(real, **FAULTS["draws-shrunk"]), distorted(real, p_draw=halved)):
        repaired = scorer.calibrate(broken.filter(early)).apply(broken.filter(~early))
        assert log_loss(repaired) < log_loss(real.filter(~early)) + 0.002
