"""Is a model any good? Its skill, signs of a leaked result, steady biases, and what it adds to the market.

Hundreds of models may be judged at once, so each verdict asks for far more than a 95% interval.
"""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from scorer.scoring.analyses.evidence import Evidence
from scorer.scoring.analyses.sums import rounded
from scorer.scoring.analyses.types import Bias, Leak, LeakSign, MarketWorth, Merit, Skill
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import DRAW, DRAW_LABEL, OUTCOMES
from scorer.scoring.measures.intervals import MIN_FIXTURES_FOR_INTERVAL, Z_95, wilson
from scorer.scoring.measures.rows import NAMED_BY

MIN_ROWS = 100
_Z, _Z_SKILL, _Z_BIAS = 3.0, 2.5, 4.0

# In nats. A weak model of a hard league gains 0.01 on the base rates, and a market 0.03 to 0.17.
_NO_GAIN, _USEFUL_GAIN, _MARKETS_GAIN, _IMPOSSIBLE_GAIN = 0.003, 0.015, 0.02, 0.45
_IMPOSSIBLE_LEAD_ON_MARKET = 0.04
_IMPOSSIBLE_DRAW_CORRELATION = 0.25  # A market reaches about 0.1.
_USEFUL_LIFT = 0.05  # In accuracy, over chance.
_NO_SPREAD = 0.0005  # The summed variance of forecasts that hardly move: about a point each way.
_LEAST_BIAS = 0.02
_LEAK_WEIGHT = math.log(100)
_SOLE_LABELS = [1, 2, 4]

type _Sums = dict[str, float]


def merits(evidence: Evidence) -> dict[str, Merit]:
    """Judge each model with enough rows. One that has sent both forms is judged on each."""
    forecasts, labels = (
        frame.filter(pl.col("n").sum().over("model") >= MIN_FIXTURES_FOR_INTERVAL)
        for frame in (evidence.forecasts, evidence.labels)
    )
    found = {
        name: Merit(skill=_label_skill(table), leak=_label_leak(table), biases=[], market_worth=None)
        for name, table in _confusions(labels).items()
    }
    biases = _biases(forecasts)
    for name, sums in _by_model(forecasts).items():
        as_labels = found.get(name)
        skill = _skill(sums)
        found[name] = Merit(
            skill=skill or (as_labels["skill"] if as_labels else None),
            leak=_leak(sums) or (as_labels["leak"] if as_labels else None),
            biases=biases.get(name, []),
            market_worth=_market_worth(sums),
        )
    return dict(sorted(found.items()))


def pooled_skill(evidence: Evidence, fixtures: int) -> Skill | None:
    """Judge the commoner form, as if each fixture were one row: models on one fixture share its luck."""
    forecasts, labels = (frame.with_columns(model=pl.lit("")) for frame in evidence[:2])
    if forecasts.is_empty() and labels.is_empty():
        return None
    if forecasts["n"].sum() >= labels["n"].sum():
        return _skill(_by_model(forecasts)[""], fixtures)
    return _label_skill(_confusions(labels)[""], fixtures)


def _by_model(forecasts: pl.DataFrame) -> dict[str, _Sums]:
    """Add each model's sums up, with the loss of its own rows' base rates: the best constant forecast."""
    n, priced, drawn = pl.col("n"), pl.col("priced"), pl.col("outcome") == DRAW
    base, priced_base = (-(count / count.sum().over("model")).log() for count in (n, priced))
    by_outcome = forecasts.drop("competition").group_by("model", "outcome").sum()
    sums = by_outcome.with_columns(
        base_loss=n * base,
        gain_squared=pl.col("loss_squared") - 2 * base * pl.col("loss") + n * base * base,
        drawn=n * drawn,
        p_draw_if_drawn=pl.col("p_draw") * drawn,
        priced_base_loss=(priced * priced_base).fill_nan(0),
    )
    return sums.group_by("model").sum().rows_by_key("model", named=True, unique=True)


def _mean_and_error(
    total: float, squares: float, n: float, sample: float | None = None
) -> tuple[float, float]:
    mean = total / n
    return mean, math.sqrt(max(squares / n - mean * mean, 0) / min(sample or n, n))


def _around(mean: float, error: float) -> list[float]:
    return [rounded(mean - Z_95 * error), rounded(mean + Z_95 * error)]


def _skill(sums: _Sums, fixtures: int | None = None) -> Skill | None:
    n = sums["n"]
    if min(n, fixtures or n) < MIN_ROWS:
        return None
    gain, error = _mean_and_error(sums["base_loss"] - sums["loss"], sums["gain_squared"], n, fixtures)
    spread = sum(sums[f"p_{name}_squared"] / n - (sums[f"p_{name}"] / n) ** 2 for name in OUTCOMES)
    return Skill(
        kind="probability",
        n=int(n),
        score=rounded(sums["loss"] / n),
        baseline=rounded(sums["base_loss"] / n),
        gain=rounded(gain),
        interval=_around(gain, error),
        doubtful=rounded(gain + error) < 0,
        lacking=gain < _NO_GAIN and (gain + _Z_SKILL * error < _USEFUL_GAIN or spread < _NO_SPREAD),
    )


def _leak(sums: _Sums) -> Leak | None:
    n, priced = sums["n"], sums["priced"]
    # Anyone can beat odds that are made up or broken.
    sound_market = priced and (sums["priced_base_loss"] - sums["market_loss"]) / priced > _MARKETS_GAIN
    if sums["certain_weight_by_market" if sound_market else "certain_weight"] > _LEAK_WEIGHT:
        return _sign("certainties", sums["certain"], sums["certain_hits"] / sums["certain"])
    if sums["draws_weight"] > _LEAK_WEIGHT:
        return _sign("draws", sums["draws"], sums["draws_hits"] / sums["draws"])
    if n >= MIN_ROWS and (correlation := _foresight(sums)):
        return _sign("foresight", n, correlation)
    if sound_market and priced >= MIN_ROWS:
        gap, error = _mean_and_error(sums["gap"], sums["gap_squared"], priced)
        if gap + _Z * error < -_IMPOSSIBLE_LEAD_ON_MARKET:
            return _sign("market", priced, gap)
    gain, error = _mean_and_error(sums["base_loss"] - sums["loss"], sums["gain_squared"], n)
    return _sign("log_loss", n, sums["loss"] / n) if gain - _Z * error > _IMPOSSIBLE_GAIN else None


def _foresight(sums: _Sums) -> float | None:
    """Return the correlation of p_draw with draws, if it is beyond football and beyond what the model claims."""
    n = sums["n"]
    forecast, rate = sums["p_draw"] / n, sums["drawn"] / n
    variance = sums["p_draw_squared"] / n - forecast**2
    covariance = sums["p_draw_if_drawn"] / n - forecast * rate
    # A calibrated forecast's covariance with what happens is its own variance.
    if variance < 1e-9 or covariance < 2 * variance:
        return None
    correlation = covariance / math.sqrt(variance * rate * (1 - rate))
    return correlation if correlation - _Z / math.sqrt(n) > _IMPOSSIBLE_DRAW_CORRELATION else None


def _sign(sign: LeakSign, n: float, figure: float) -> Leak:
    return Leak(sign=sign, n=int(n), figure=rounded(figure))


def _market_worth(sums: _Sums) -> MarketWorth | None:
    """Take one Newton step from a weight of 0. A model that is the market has no curvature, and no answer."""
    if sums["priced"] < MIN_ROWS or sums["blend_curvature"] < 1e-6 * sums["priced"]:
        return None
    weight, error = sums["blend_slope"] / sums["blend_curvature"], sums["blend_curvature"] ** -0.5
    return MarketWorth(
        n=int(sums["priced"]),
        weight=round(weight, 6),
        interval=[round(weight - _Z * error, 6), round(weight + _Z * error, 6)],
        adds=weight > _Z * error,
    )


def _biases(forecasts: pl.DataFrame) -> dict[str, list[Bias]]:
    """Give the largest bias of each model as a whole, and then of each of its competitions."""
    several = pl.col("competition").n_unique().over("model") > 1
    both = pl.concat([forecasts.with_columns(competition=pl.lit(None, pl.String)), forecasts.filter(several)])
    groups = pl.concat(_by_outcome(both))
    miss = (pl.col("expected") - pl.col("seen")).abs().round(8)
    clear = (miss >= _LEAST_BIAS * pl.col("n")) & (miss >= _Z_BIAS * pl.col("variance").sqrt())
    largest = (
        groups.filter(clear, pl.col("n") >= MIN_ROWS)
        .sort(miss, "outcome", descending=True)
        .unique(["model", "competition"], keep="first")
    )
    found: dict[str, list[Bias]] = {}
    for model, competition, outcome, n, expected, seen, _ in largest.sort("model", "competition").rows():
        found.setdefault(model, []).append(
            Bias(
                competition=competition,
                outcome=outcome,
                n=n,
                forecast=rounded(expected / n),
                observed=rounded(seen / n),
            )
        )
    return found


def _by_outcome(forecasts: pl.DataFrame) -> Iterator[pl.DataFrame]:
    for code, name in enumerate(OUTCOMES):
        yield forecasts.group_by("model", "competition").agg(
            outcome=pl.lit(name),
            n=pl.col("n").sum(),
            expected=pl.col(f"p_{name}").sum(),
            seen=(pl.col("n") * (pl.col("outcome") == code)).sum(),
            variance=(pl.col(f"p_{name}") - pl.col(f"p_{name}_squared")).sum(),
        )


def _confusions(labels: pl.DataFrame) -> dict[str, Array]:
    """Return each model's counts by label and outcome."""
    tables: dict[str, Array] = {}
    for model, label, outcome, n in labels.select("model", "label", "outcome", "n").iter_rows():
        tables.setdefault(model, np.zeros(NAMED_BY.shape))[label, outcome] += n
    return tables


def _label_skill(table: Array, fixtures: int | None = None) -> Skill | None:
    """Chance is the accuracy of the same labels, shuffled among the same matches."""
    n = float(table.sum())
    if min(n, fixtures or n) < MIN_ROWS:
        return None
    labels, outcomes = table.sum(axis=1) / n, table.sum(axis=0) / n
    chance = float(labels @ NAMED_BY @ outcomes)

    def mean_and_error(cells: Array) -> tuple[float, float]:
        return _mean_and_error(float((table * cells).sum()), float((table * cells**2).sum()), n, fixtures)

    lift, error = mean_and_error(NAMED_BY - (NAMED_BY @ outcomes)[:, None] - labels @ NAMED_BY + chance)
    lead, lead_error = mean_and_error(NAMED_BY - np.eye(len(OUTCOMES))[outcomes.argmax()])
    useless = lift + _Z_SKILL * error < _USEFUL_LIFT or lead + Z_95 * lead_error < 0
    return Skill(
        kind="label",
        n=int(n),
        score=rounded(chance + lift),
        baseline=rounded(chance),
        gain=rounded(lift),
        interval=_around(lift, error),
        doubtful=rounded(lift - Z_95 * error) < 0,  # Labels that know anything soon beat chance clearly.
        lacking=useless and rounded(lift) <= _Z_SKILL * error,
    )


def _label_leak(table: Array) -> Leak | None:
    """No honest pick of the draw comes true half the time, nor any sole pick nine times in ten."""
    signs: list[tuple[LeakSign, float, float, float]] = [
        ("draw_picks", table[DRAW_LABEL].sum(), table[DRAW_LABEL, DRAW], 0.5),
        ("accuracy", table[_SOLE_LABELS].sum(), float(table[_SOLE_LABELS].trace()), 0.9),
    ]
    for sign, n, hits, ceiling in signs:
        if n and wilson(hits / n, n, _Z)[0] > ceiling:
            return _sign(sign, n, hits / n)
    return None
