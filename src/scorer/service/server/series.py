"""Scorecards as Prometheus series.

Each family is built as a column: for 300 models that is many times faster than prometheus-client's
sample-by-sample writer, which the few operating metrics still use.
"""

import io
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl

from scorer.scoring.alarms import drift, floor
from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import LABELS, OUTCOMES
from scorer.scoring.measures.scores import BINS
from scorer.scoring.measures.tally import KINDS
from scorer.scoring.scorecards import Figures, Scorecards

_BINS_WINDOW = "last500"
_Labels = dict[str, Sequence[str]]


class _Family(NamedTuple):
    """`values` has one axis for the models, then one for each label. NaN is left out."""

    name: str
    help: str
    values: Array
    labels: _Labels


def model_series(scorecards: Scorecards, max_models: int) -> bytes:
    """The busiest active models get every series, and any model whose alarm fires gets its alarms'."""
    busiest = np.sort(
        np.lexsort((np.array(scorecards.names, str), -scorecards.fixtures, ~scorecards.active))[:max_models]
    )
    firing = scorecards.active & ((scorecards.draw_floor.state >= floor.BELOW) | scorecards.drift.firing)
    alarmed = np.union1d(busiest, np.flatnonzero(firing))
    escaped = pl.Series(scorecards.names, dtype=pl.String).str.replace_many(
        ["\\", '"', "\n"], ["\\\\", '\\"', "\\n"]
    )
    labels = 'model="' + escaped + '",' if len(escaped) else escaped
    scores = [*_scores(scorecards, busiest), *_single_model_scores(scorecards, busiest)]
    return _write("scorer_", scores, labels.gather(busiest)) + _write(
        "scorer_", list(_alarms(scorecards, alarmed)), labels.gather(alarmed)
    )


def pooled_series(pool: Scorecards) -> bytes:
    only = np.arange(1)
    by_kind = np.array(
        [[Figures(tallies, kind).mean("log_loss")[0] for kind in KINDS] for tallies in pool.tallies.values()]
    )
    labels: _Labels = {"window": list(pool.tallies), "kind": KINDS}
    kinds = _Family("kind_log_loss", "Mean log loss, apart for each kind of forecast.", by_kind[None], labels)
    return _write("scorer_pooled_", [*_scores(pool, only), kinds, *_alarms(pool, only)], pl.Series([""]))


def _scores(scorecards: Scorecards, models: Array) -> Iterator[_Family]:
    windows = {window: Figures(tallies[models]) for window, tallies in scorecards.tallies.items()}
    by_window: _Labels = {"window": list(windows)}

    def family(name: str, help: str, values: list[Array], **labels: Sequence[str]) -> _Family:
        return _Family(name, help, np.stack(values, axis=1), by_window | labels)

    each = windows.values()
    yield family("settled_predictions", "Scored predictions.", [f.n for f in each])
    yield family(
        "accuracy", "Share of labels that contain the outcome.", [f.accuracies["accuracy"] for f in each]
    )
    yield family("log_loss", "Mean log loss, in nats.", [f.mean("log_loss") for f in each])
    yield family("brier_score", "Mean Brier score, from 0 to 2.", [f.mean("brier") for f in each])
    yield family(
        "market_log_loss_gap",
        "Log loss minus the market's, on the same rows.",
        [f.market_mean("gap") for f in each],
    )
    # A label that a model has never emitted would only add series.
    confusion = [f.confusion[:, list(LABELS)] for f in each]
    emitted = (np.sum(confusion, axis=(0, 3)) > 0) | (np.arange(len(LABELS)) < len(OUTCOMES))
    confusion = [np.where(emitted[:, :, None], counts, np.nan) for counts in confusion]
    yield family(
        "confusion",
        "Scored predictions by label and outcome.",
        confusion,
        emitted=list(LABELS.values()),
        actual=OUTCOMES,
    )
    for name in ("precision", "recall"):
        values = [f.classes[name] for f in each]
        yield family(
            f"class_{name}", f"The {name} of the labels that name a class.", values, **{"class": OUTCOMES}
        )
    window = _BINS_WINDOW if _BINS_WINDOW in windows else next(iter(windows))
    bins = windows[window].bins
    labels: _Labels = {
        "window": [window],
        "class": OUTCOMES,
        "bin": [f"{edge / BINS:.1f}" for edge in range(BINS)],
    }
    for name, source, help in (
        ("predictions", "n", "Probability forecasts in a bin."),
        ("hits", "hits", "Forecasts in a bin whose class happened."),
        ("mean_probability", "mean_p", "Mean probability of the forecasts in a bin."),
    ):
        yield _Family(f"calibration_bin_{name}", help, bins[source][:, None], labels)


def _single_model_scores(scorecards: Scorecards, models: Array) -> Iterator[_Family]:
    """These take every row for a fixture of its own, so they have no pooled twin."""
    each = [Figures(tallies[models], "probability") for tallies in scorecards.tallies.values()]
    for name, help, values in (
        ("probability_predictions", "Scored predictions that have probabilities.", [f.n for f in each]),
        (
            "market_log_loss_gap_lower_bound",
            "Lower end of the 95% interval of the gap, for probability forecasts.",
            [f.market_mean("gap") - f.gap_margin for f in each],
        ),
        ("calibration_error", "Class-wise expected calibration error.", [f.calibration["ece"] for f in each]),
        (
            "calibration_error_noise",
            "The calibration error of a perfect model.",
            [f.calibration["ece_noise"] for f in each],
        ),
    ):
        yield _Family(name, help, np.stack(values, axis=1), {"window": list(scorecards.tallies)})


def _alarms(scorecards: Scorecards, models: Array) -> Iterator[_Family]:
    draw, verdict, active = scorecards.draw_floor, scorecards.drift, scorecards.active
    firing = active & verdict.firing
    for name, help, values in (
        ("draw_emission_ratio", "What the latest predictions give the draw.", draw.emission),
        ("draw_label_ratio", "Share of the latest labels that are exactly draw.", draw.label_ratio),
        ("draw_floor_ratio", "The least that the latest predictions should give the draw.", draw.floor),
        ("draw_floor_below", "1 if draw emission is under its floor.", active & (draw.state >= floor.BELOW)),
        (
            "draw_floor_breached",
            "1 if it is under the floor beyond doubt.",
            active & (draw.state == floor.BREACHED),
        ),
        (
            "calibration_drift_evidence",
            "The drift detector's evidence. It fires at 100,000.",
            verdict.evidence,
        ),
        (
            "calibration_drift_firing",
            "1 if calibration has drifted.",
            np.where(np.isnan(verdict.evidence), np.nan, firing),
        ),
    ):
        yield _Family(name, help, values[models], {})
    causes = list(dict.fromkeys(drift.CAUSES))
    named = firing[:, None] & (np.take(drift.CAUSES, verdict.cause)[:, None] == np.array(causes))
    yield _Family(
        "calibration_drift_cause",
        "1 for the cause of firing drift.",
        np.where(named, 1, np.nan)[models],
        {"cause": causes},
    )


def _write(prefix: str, families: list[_Family], model_labels: pl.Series) -> bytes:
    text = io.BytesIO()
    for name, help, values, labels in families:
        text.write(f"# HELP {prefix}{name} {help}\n# TYPE {prefix}{name} gauge\n".encode())
        pairs = [[f'{label}="{value}",' for value in choices] for label, choices in labels.items()]
        own_labels = pl.Series(["".join(combination) for combination in product(*pairs)])
        flat = values.astype(float).reshape(len(model_labels), len(own_labels))
        model, own = np.nonzero(~np.isnan(flat))
        lines = pl.DataFrame(
            {"model": model_labels.gather(model), "own": own_labels.gather(own), "value": flat[model, own]}
        )
        braced = "{" + (pl.col("model") + pl.col("own")).str.strip_suffix(",") + "}"
        series = pl.lit(prefix + name) + braced.str.strip_prefix("{}")
        lines.select(series, "value").write_csv(
            text, separator=" ", include_header=False, quote_style="never"
        )
    return text.getvalue()
