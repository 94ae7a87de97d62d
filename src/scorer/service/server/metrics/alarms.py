"""Alarms as Prometheus series. However many competitions fail, a model has the same few series."""

from collections.abc import Collection, Iterator, Mapping
from itertools import islice

import numpy as np
import polars as pl

from scorer.scoring.alarms import drift, early_warning, floor
from scorer.scoring.arrays import Array
from scorer.scoring.documents.alarm_cards import day_text
from scorer.scoring.scorecards import Scorecards
from scorer.service.server.metrics.exposition import Family, labelled, write_families

_COMPETITIONS_NAMED = 5


def alarm_series(scorecards: Scorecards, busiest: Array) -> bytes:
    """The busiest models get these series, and so does any whose alarm fires."""
    firing = scorecards.active & ((scorecards.draw_floor.state >= floor.BELOW) | scorecards.drift.firing)
    models = np.union1d(busiest, np.flatnonzero(firing))
    return _series(
        "scorer_", scorecards, models, labelled("model", (scorecards.names[each] for each in models.tolist()))
    )


def pooled_alarm_series(pool: Scorecards) -> bytes:
    return _series("scorer_pooled_", pool, np.arange(1), pl.Series([""]))


def warning_series(warnings: Mapping[str, early_warning.Warned | None], max_models: int) -> bytes:
    """Every model that is warned of gets these series, and so do `max_models` of the others."""
    quiet = sorted(name for name, warned in warnings.items() if not warned)[:max_models]
    shown = {name: warned for name, warned in warnings.items() if warned} | dict.fromkeys(quiet)
    causes = np.array([warned.cause if warned else "" for warned in shown.values()], str)
    sizes = np.array([warned.size if warned else np.nan for warned in shown.values()])
    families = [
        Family("firing", "1 if the model's gap to the market has changed.", causes != "", {}),
        Family("size_points", "How far the gap has moved, in percentage points.", sizes, {}),
        _cause_family("cause", "1 for the cause of a firing early warning.", causes, early_warning.CAUSES),
    ]
    return write_families("scorer_early_warning_", families, labelled("model", shown))


def _series(prefix: str, scorecards: Scorecards, models: Array, labels: pl.Series) -> bytes:
    active = scorecards.active[models]
    draw = floor.Verdict(*(values[models] for values in scorecards.draw_floor))
    below = active & (draw.state >= floor.BELOW)
    # Of a breach, the alert names only the competitions that breach.
    failing = (
        [name for name, sample in samples.items() if sample.state == state]
        for state, samples in zip(draw.state[below], draw.competitions[below], strict=True)
    )
    floor_labels = labels.filter(below) + labelled("competition", map(_named, failing))

    verdict, firing = scorecards.drift, active & scorecards.drift.firing[models]
    drifting = models[firing]
    onsets = ("" if np.isnan(day) else day_text(int(day)) or "" for day in verdict.onset[drifting])
    missed = ({0: "false", 1: "true"}.get(each, "") for each in verdict.market_missed[drifting])
    drift_labels = (
        labels.filter(firing)
        + labelled("competition", map(_named, verdict.competitions[drifting]))
        + labelled("onset", onsets)
        + labelled("market_missed", missed)
    )
    return b"".join(
        [
            write_families(prefix, _floor_families(draw, active), labels),
            _info(f"{prefix}draw_floor_info", "Where draw emission is under its floor.", floor_labels),
            write_families(prefix, _drift_families(scorecards, models, firing), labels),
            _info(
                f"{prefix}calibration_drift_info",
                "Where, and since when, calibration has drifted.",
                drift_labels,
            ),
        ]
    )


def _floor_families(draw: floor.Verdict, active: Array) -> Iterator[Family]:
    for name, help, values in (
        ("draw_emission_ratio", "What the sample that decided gives the draw.", draw.emission),
        ("draw_label_ratio", "Share of that sample's labels that are exactly draw.", draw.label_ratio),
        ("draw_floor_ratio", "The least that that sample should give the draw.", draw.floor),
        ("draw_floor_below", "1 if draw emission is under its floor.", active & (draw.state >= floor.BELOW)),
        (
            "draw_floor_breached",
            "1 if it is under the floor beyond doubt.",
            active & (draw.state == floor.BREACHED),
        ),
    ):
        yield Family(name, help, values, {})


def _drift_families(scorecards: Scorecards, models: Array, firing: Array) -> Iterator[Family]:
    verdict = scorecards.drift
    evidence = verdict.evidence[models]
    for name, help, values in (
        ("evidence", "The drift detector's evidence. It fires at 100,000.", evidence),
        ("firing", "1 if calibration has drifted.", np.where(np.isnan(evidence), np.nan, firing)),
        (
            "size_points",
            "Forecast against observed since the onset, in percentage points.",
            np.where(firing, verdict.size[models], np.nan),
        ),
    ):
        yield Family(f"calibration_drift_{name}", help, values, {})
    causes = np.where(firing, np.take(drift.CAUSES, verdict.cause[models]), "")
    yield _cause_family("calibration_drift_cause", "1 for the cause of firing drift.", causes, drift.CAUSES)


def _cause_family(name: str, help: str, causes: Array, known: Collection[str]) -> Family:
    choices = list(dict.fromkeys(known))
    return Family(name, help, np.where(causes[:, None] == np.array(choices), 1, np.nan), {"cause": choices})


def _info(name: str, help: str, labels: pl.Series) -> bytes:
    return write_families("", [Family(name, help, np.ones(len(labels)), {})], labels)


def _named(competitions: Collection[str]) -> str:
    named, others = (
        ", ".join(islice(competitions, _COMPETITIONS_NAMED)),
        len(competitions) - _COMPETITIONS_NAMED,
    )
    return f"{named} and {others} more" if others > 0 else named
