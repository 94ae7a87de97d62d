"""The sums that a model's merit is judged from. They add up across blocks of rows, and across books."""

from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.scoring.events.fields import AWAY, DRAW, DRAW_LABEL, HOME, OUTCOMES
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.scores import chance_given
from scorer.scoring.settlement.settle import Settlement

NEAR_CERTAIN, LIKELY_DRAW = 0.9, 0.5
# How often a bold forecast comes true: if it knows the result, and if it is honest. Draws can't be foreseen.
_FOREKNOWN = 0.995
_HONEST_CERTAINTY, _HONEST_LIKELY_DRAW = np.array([0.95, 0.25, 0.95]), 0.4
_LEAST_CHANCE = 0.001  # So that one forecast of 0 does not decide a blend.
_BLOCK_ROWS = 65_536


class Evidence(NamedTuple):
    """Each frame has the columns that KEYS names, and sums."""

    forecasts: pl.DataFrame  # Scored rows with probabilities.
    labels: pl.DataFrame  # Scored rows with a label only.
    confidence: pl.DataFrame  # Those of them that pick home alone or away alone.
    habits: pl.DataFrame  # What needs no result, so pending rows too.


KEYS = {
    "forecasts": ["model", "competition", "outcome"],
    "labels": ["model", "label", "outcome"],
    "confidence": ["confidence"],
    "habits": ["model"],
}


def merged(shares: Iterable[Evidence]) -> Evidence:
    frames = zip(KEYS.values(), zip(*shares, strict=True), strict=True)
    return Evidence(*(pl.concat(each).group_by(keys).sum() for keys, each in frames))


def evidence(book: Book, window: str) -> Evidence:
    """Return the sums of a window, with models and competitions by name."""
    settlement = book.settlement
    if window == "all":
        blocks = _KEPT.setdefault(book, _Blocks()).catch_up(settlement)
    else:
        index = book.select(window=window).index
        blocks = [_add_up(settlement, index[at : at + _BLOCK_ROWS]) for at in _block_starts(len(index))]
    names = {"model": settlement.models, "competition": settlement.competitions}
    return Evidence(
        *(
            frame.with_columns(
                names[key].decode(frame[key].to_numpy()).alias(key) for key in names if key in frame
            )
            for frame in merged(blocks)
        )
    )


class _Blocks:
    """The sums of a book's rows, in blocks. New events touch recent rows, so most blocks stay as they are."""

    def __init__(self) -> None:
        self._generation = 0
        self._sums: dict[int, Evidence] = {}

    def catch_up(self, settlement: Settlement) -> list[Evidence]:
        changed = settlement.matches["changed"] > self._generation
        match, current = settlement.predictions["match_id"], settlement.rows["current"]
        for start in _block_starts(len(match)):
            block = slice(start, start + _BLOCK_ROWS)
            if start not in self._sums or changed.take(match[block]).any():
                self._sums[start] = _add_up(settlement, start + np.flatnonzero(current[block]))
        self._generation = settlement.generation
        return list(self._sums.values())


_KEPT = WeakKeyDictionary[Book, _Blocks]()


def _block_starts(rows: int) -> range:
    """No rows are one empty block, which gives the frames their columns."""
    return range(0, max(rows, 1), _BLOCK_ROWS)


def _add_up(settlement: Settlement, index: Array) -> Evidence:
    rows = Rows(settlement, index)
    stated = rows.scored & rows.has_probabilities
    picks = Rows(settlement, index[rows.scored & ~rows.has_probabilities])
    unsummed = (
        _forecasts(rows if stated.all() else Rows(settlement, index[stated])),
        pl.DataFrame({"model": picks.model, "label": picks.emitted, "outcome": picks.outcome}),
        _confidence(picks),
        _habits(rows),
    )
    frames = zip(KEYS.values(), unsummed, strict=True)
    return Evidence(
        *(frame.group_by(keys).agg(pl.all().sum(), n=pl.len().cast(pl.Int64)) for keys, frame in frames)
    )


def _forecasts(rows: Rows) -> pl.DataFrame:
    priced = ~np.isnan(rows.market[0])
    against_market = _against_market(rows) if priced.any() else dict.fromkeys(_MARKET_SUMS, priced * 0.0)
    return pl.DataFrame(
        {
            "model": rows.model,
            "competition": rows.competition,
            "outcome": rows.outcome,
            "loss": rows.log_loss,
            "loss_squared": np.square(rows.log_loss),
            **{f"p_{name}": p for name, p in zip(OUTCOMES, rows.forecast, strict=True)},
            **{f"p_{name}_squared": p * p for name, p in zip(OUTCOMES, rows.forecast, strict=True)},
            "priced": priced,
            **against_market,
            **_bold_forecasts(rows),
        }
    )


_MARKET_SUMS = ("market_loss", "gap", "gap_squared", "blend_slope", "blend_curvature")


def _against_market(rows: Rows) -> dict[str, Array]:
    """The slope and curvature are those of a blend's log likelihood, where the model's weight is 0."""
    gap = rows.log_loss - rows.market_log_loss
    lean = np.log(np.maximum(rows.forecast, _LEAST_CHANCE) / rows.market)
    lean -= (rows.market * lean).sum(axis=0)
    slope, curvature = chance_given(lean, rows.happened), (rows.market * lean * lean).sum(axis=0)
    values = (rows.market_log_loss, gap, gap * gap, slope, curvature)
    return {name: np.where(np.isnan(gap), 0, each) for name, each in zip(_MARKET_SUMS, values, strict=True)}


def _bold_forecasts(rows: Rows) -> dict[str, Array]:
    """Weigh each bold forecast as evidence of knowing the result: a log likelihood ratio against honesty."""
    home, draw, away = rows.forecast
    at = np.flatnonzero((draw >= LIKELY_DRAW) | (np.maximum(home, away) >= NEAR_CERTAIN))
    bold = Rows(rows.settlement, rows.index.take(at))
    favourite, stated = bold.forecast.argmax(axis=0), bold.forecast.max(axis=0)
    hit, certain, drawn = favourite == bold.outcome, stated >= NEAR_CERTAIN, favourite == DRAW

    def weight(honest: Array) -> Array:
        honest = np.minimum(honest, _FOREKNOWN)
        ratio: Array = np.log(np.where(hit, _FOREKNOWN / honest, (1 - _FOREKNOWN) / (1 - honest)))
        return ratio

    at_best, price = _HONEST_CERTAINTY.take(favourite), bold.market[favourite, np.arange(len(bold))]
    sparse = {
        "certain": certain,
        "certain_hits": certain & hit,
        "certain_weight": certain * weight(np.fmax(at_best, price)),
        "certain_weight_by_market": certain * weight(np.where(np.isnan(price), at_best, price)),
        "draws": drawn,
        "draws_hits": drawn & hit,
        "draws_weight": drawn * weight(np.fmax(_HONEST_LIKELY_DRAW, price)),
    }
    dense = np.zeros((len(sparse), len(rows)))
    dense[:, at] = list(sparse.values())
    return dict(zip(sparse, dense, strict=True))


def _confidence(picks: Rows) -> pl.DataFrame:
    """Three digits tell levels of confidence apart, and keep the frame small."""
    stated = picks.sent("confidence")
    sided = ((picks.emitted == 1 << HOME) | (picks.emitted == 1 << AWAY)) & ~np.isnan(stated)
    return pl.DataFrame(
        {"confidence": pl.Series(stated[sided]).round_sig_figs(3), "draws": picks.outcome[sided] == DRAW}
    )


def _habits(rows: Rows) -> pl.DataFrame:
    two_way, picks_draw = rows.has_probabilities & (rows.emission == 0), rows.emitted == DRAW_LABEL
    either = two_way | picks_draw
    return pl.DataFrame(
        {"model": rows.model[either], "two_way": two_way[either], "draw_picks": picks_draw[either]}
    )
