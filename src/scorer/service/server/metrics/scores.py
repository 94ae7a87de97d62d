"""Scores as Prometheus series."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.events.fields import LABELS, OUTCOMES
from scorer.scoring.measures.scores import BINS
from scorer.scoring.measures.tally import FORECAST_KINDS
from scorer.scoring.scorecards import Ratios, Scorecards
from scorer.service.server.metrics.exposition import Family, Labels, labelled, write_families

_BINS_WINDOW = "last500"


def busiest_models(scorecards: Scorecards, count: int) -> Array:
    """Active models come first."""
    by_name = pl.Series(scorecards.names, dtype=pl.String).rank().to_numpy()
    return np.sort(np.lexsort((by_name, -scorecards.fixtures, ~scorecards.active))[:count])


def score_series(scorecards: Scorecards, models: Array) -> bytes:
    families = [*_scores(scorecards, models), *_single_model_scores(scorecards, models)]
    return write_families("scorer_", families, labelled("model", (scorecards.names[each] for each in models)))


def pooled_score_series(pool: Scorecards) -> bytes:
    by_kind = np.array(
        [
            [Ratios(tallies, kind).mean("log_loss")[0] for kind in FORECAST_KINDS]
            for tallies in pool.tallies.values()
        ]
    )
    labels: Labels = {"window": list(pool.tallies), "kind": FORECAST_KINDS}
    kinds = Family("kind_log_loss", "Mean log loss, apart for each kind of forecast.", by_kind[None], labels)
    return write_families("scorer_pooled_", [*_scores(pool, np.arange(1)), kinds], pl.Series([""]))


def _scores(scorecards: Scorecards, models: Array) -> Iterator[Family]:
    windows = {window: Ratios(tallies[models]) for window, tallies in scorecards.tallies.items()}
    by_window: Labels = {"window": list(windows)}

    def family(name: str, help: str, values: list[Array], **labels: Sequence[str]) -> Family:
        return Family(name, help, np.stack(values, axis=1), by_window | labels)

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
    labels: Labels = {
        "window": [window],
        "class": OUTCOMES,
        "bin": [f"{edge / BINS:.1f}" for edge in range(BINS)],
    }
    for name, source, help in (
        ("predictions", "n", "Probability forecasts in a bin."),
        ("hits", "hits", "Forecasts in a bin whose class happened."),
        ("mean_probability", "mean_p", "Mean probability of the forecasts in a bin."),
    ):
        yield Family(f"calibration_bin_{name}", help, bins[source][:, None], labels)


def _single_model_scores(scorecards: Scorecards, models: Array) -> Iterator[Family]:
    """These take every row for a fixture of its own, so they have no pooled twin."""
    each = [Ratios(tallies[models], "probability") for tallies in scorecards.tallies.values()]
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
        yield Family(name, help, np.stack(values, axis=1), {"window": list(scorecards.tallies)})
