"""Seeded events to measure with, and the scores that they must give, recounted with NumPy alone."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

OUTCOMES = ("home", "draw", "away")
MODELS = 300
LAST_KICKOFF = datetime(2025, 5, 25, 15)
EVENTS_A_DAY = 10 * (MODELS + 1)
Scores = dict[str, dict[str, Any]]


class WrongScores(Exception):
    """A contender's scores differ from the recount, so its time means nothing."""


@dataclass(frozen=True)
class Workload:
    """Every model forecasts every match. Matches are in kickoff order."""

    forecasts: NDArray[np.float64]  # match, model, outcome
    market: NDArray[np.float64]  # match, outcome
    outcomes: NDArray[np.int64]  # match
    spoiled: NDArray[np.bool_]  # match, model: sent as a bad record
    labels_only: bool = False

    @classmethod
    def generate(cls, events: int, models: int = MODELS) -> Self:
        rng = np.random.default_rng(1)
        matches = math.ceil(events / (models + 1))
        truth = 0.94 * rng.dirichlet((9, 5, 6), matches) + 0.02
        noisy = truth[:, None] * rng.uniform(0.85, 1.15, (matches, models, 3))
        points = np.floor(1e4 * noisy / noisy.sum(axis=2, keepdims=True)) - 1
        # The remainder goes to the favourite, so the four decimals sum to 1 and never tie at the top.
        points += np.eye(3)[points.argmax(axis=2)] * (1e4 - points.sum(axis=2, keepdims=True))
        return cls(points / 1e4, truth, draw_outcomes(truth, rng), np.zeros((matches, models), bool))

    def with_bad_records(self, share: float) -> Self:
        return replace(self, spoiled=np.random.default_rng(2).random(self.spoiled.shape) < share)

    def with_labels_only(self) -> Self:
        return replace(self, forecasts=np.eye(3)[self.forecasts.argmax(axis=2)], labels_only=True)

    @property
    def events(self) -> int:
        return self.spoiled.size + len(self.outcomes)

    @property
    def scored(self) -> int:
        return int((~self.spoiled).sum())

    @property
    def models(self) -> list[str]:
        return [f"model-{number:05}" for number in range(self.spoiled.shape[1])]

    def results(self) -> pl.DataFrame:
        matches = len(self.outcomes)
        match = pl.int_range(matches)
        minutes_apart = 1440 * self.events / EVENTS_A_DAY / matches
        minutes_ago = ((matches - 1 - match) * minutes_apart).cast(pl.Int64)
        odds = (0.95 / self.market).round(2)
        return pl.select(
            match_id=pl.format("match-{}", match.cast(pl.String).str.zfill(7)),
            status=pl.lit("finished"),
            home_goals=pl.Series(2 - self.outcomes),
            away_goals=pl.lit(1),
            kickoff=_as_text(pl.lit(LAST_KICKOFF) - pl.duration(minutes=minutes_ago)),
            competition=pl.format("League {}", match % 5),
            home_team=pl.format("Town {}", match % 97),
            away_team=pl.format("City {}", match % 89),
            **{f"odds_{name}": pl.Series(odds[:, index]) for index, name in enumerate(OUTCOMES)},
        )

    def predictions(self) -> pl.DataFrame:
        match, model = np.divmod(np.arange(self.spoiled.size), self.spoiled.shape[1])
        results = self.results()
        kickoff = results["kickoff"].str.to_datetime(time_zone="UTC").gather(match)
        notice = pl.Series(np.random.default_rng(3).integers(3600, 86400, len(match)))
        forecasts = self.forecasts.reshape(-1, 3)
        if self.labels_only:
            claim = {"label": pl.Series(OUTCOMES).gather(forecasts.argmax(axis=1))}
        else:
            claim = {f"p_{name}": pl.Series(forecasts[:, index]) for index, name in enumerate(OUTCOMES)}
        return pl.select(
            match_id=results["match_id"].gather(match),
            model=pl.Series(self.models).gather(model),
            predicted_at=_as_text(pl.lit(kickoff) - pl.duration(seconds=notice)),
            **claim,
        )

    def table(self) -> pl.DataFrame:
        """One row per prediction with its result beside it, as an analyst would export it."""
        results = self.results().drop("status", "home_team", "away_team")
        return self.predictions().join(results, on="match_id", maintain_order="left")

    def records(self) -> dict[str, pl.DataFrame]:
        """Each kind's events as a `key` and a JSON `value`. Spoiled ones are bad in four ways, in turn."""
        value = pl.col("value")
        faults = [
            value.str.head(40),
            value.str.replace('"p_home":0', '"p_home":3', literal=True),
            value.str.replace('"model":', '"modle":', literal=True),
            value.str.replace('"predicted_at":"', '"predicted_at":"about ', literal=True),
        ]
        records = {
            kind: events.select(key="match_id", value=pl.struct(pl.all()).struct.json_encode())
            for kind, events in (("result", self.results()), ("prediction", self.predictions()))
        }
        if self.spoiled.any():
            spoiled = pl.lit(pl.Series(self.spoiled.ravel()))
            turn = spoiled.cum_sum() % len(faults)
            bad = [pl.when(spoiled & (turn == index)).then(fault) for index, fault in enumerate(faults)]
            records["prediction"] = records["prediction"].with_columns(value=pl.coalesce(*bad, value))
        return records

    @cached_property
    def expected(self) -> Scores:
        return self.recount(slice(None))

    def recount(self, matches: slice) -> Scores:
        """Each model's scores over a run of matches."""
        forecasts, counted = self.forecasts[matches], ~self.spoiled[matches]
        outcomes = self.outcomes[matches]
        given = forecasts[np.arange(len(outcomes)), :, outcomes]
        errors = forecasts - np.eye(3)[outcomes][:, None]
        per_row = {
            "n": counted,
            "accuracy": forecasts.argmax(axis=2) == outcomes[:, None],
            "log_loss": -np.log(np.maximum(given, 1e-12)),
            "brier": np.einsum("ijk,ijk->ij", errors, errors),
        }
        sums = {score: (values * counted).sum(axis=0).tolist() for score, values in per_row.items()}
        return {
            model: {score: totals[index] / n for score, totals in sums.items()} | {"n": n}
            for index, (model, n) in enumerate(zip(self.models, sums["n"], strict=True))
        }


def draw_outcomes(probabilities: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.int64]:
    chance = rng.random((*probabilities.shape[:-1], 1))
    return (chance > probabilities.cumsum(axis=-1)[..., :2]).sum(axis=-1)


def check_scores(found: Scores, expected: Scores) -> None:
    """Raise unless `found` has the expected models, and each has every expected score."""
    if strays := found.keys() ^ expected.keys():
        raise WrongScores(f"Models missing or unexpected: {', '.join(sorted(strays)[:5])}.")
    for model, scores in expected.items():
        for score, value in scores.items():
            given = found[model].get(score)
            if given is None or not math.isclose(given, value, rel_tol=0, abs_tol=1e-7):
                raise WrongScores(f"{model} has {score} {given}; the recount gives {value}.")


def check_count(what: str, found: int, expected: int) -> None:
    if found != expected:
        raise WrongScores(f"{found:,} {what}; the recount gives {expected:,}.")


def _as_text(time: pl.Expr) -> pl.Expr:
    return time.dt.strftime("%Y-%m-%dT%H:%M:%SZ")
