"""The sums that a model's merit is judged from. They add up across blocks of rows, and across books."""

from collections.abc import Iterable
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.book import Book
from scorer.scoring.events.fields import AWAY, DRAW, DRAW_LABEL, HOME, OUTCOMES, PROBABILITIES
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

    forecasts: pl.DataFrame  # Scored rows with probabilities, since their model's reset.
    labels: pl.DataFrame  # The same, with a label only.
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
    judged = rows.scored & rows.watched
    stated = judged & rows.has_probabilities
    picks = Rows(settlement, index[judged & ~rows.has_probabilities])
    labels = pl.DataFrame({"model": picks.model, "label": picks.emitted, "outcome": picks.outcome})
    return Evidence(
        _forecasts(rows if stated.all() else Rows(settlement, index[stated])),
        _summed(labels, "labels"),
        _summed(_confidence(picks), "confidence"),
        _summed(_habits(rows), "habits"),
    )


def _summed(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    return rows.group_by(KEYS[name]).agg(pl.all().sum(), n=pl.len().cast(pl.Int64))


def _forecasts(rows: Rows) -> pl.DataFrame:
    """This is most of the work, and NumPy adds it up faster than Polars."""
    shape = (len(rows.settlement.models), len(rows.settlement.competitions), len(OUTCOMES))
    cell = (rows.model * shape[1] + rows.competition) * shape[2] + rows.outcome
    cells, group = np.unique(cell, return_inverse=True)
    home, draw, away = rows.forecast
    bold = np.flatnonzero((draw >= LIKELY_DRAW) | (np.maximum(home, away) >= NEAR_CERTAIN))
    priced = ~np.isnan(rows.market[0])
    with_odds = rows if priced.all() else Rows(rows.settlement, rows.index[priced])
    sums = {
        name: np.bincount(groups, each, len(cells)).astype(float)
        for groups, values in (
            (group, _on_its_own(rows)),
            (group[priced], _against_market(with_odds)),
            (group[bold], _bold_forecasts(Rows(rows.settlement, rows.index[bold]))),
        )
        for name, each in values.items()
    }
    keys = dict(zip(KEYS["forecasts"], np.unravel_index(cells, shape), strict=True))
    return pl.DataFrame(keys | {"n": np.bincount(group)} | sums)


def _on_its_own(rows: Rows) -> dict[str, Array]:
    values = dict(zip(("loss", *PROBABILITIES), (rows.log_loss, *rows.forecast), strict=True))
    return values | {f"{name}_squared": each * each for name, each in values.items()}


def _against_market(rows: Rows) -> dict[str, Array]:
    """The slope and curvature are those of a blend's log likelihood, where the model's weight is 0."""
    gap = rows.log_loss - rows.market_log_loss
    lean = np.log(np.maximum(rows.forecast, _LEAST_CHANCE) / np.maximum(rows.market, _LEAST_CHANCE))
    lean -= (rows.market * lean).sum(axis=0)
    return {
        "priced": np.ones(len(rows)),
        "market_loss": rows.market_log_loss,
        "gap": gap,
        "gap_squared": gap * gap,
        "blend_slope": chance_given(lean, rows.happened),
        "blend_curvature": (rows.market * lean * lean).sum(axis=0),
    }


def _bold_forecasts(rows: Rows) -> dict[str, Array]:
    """Weigh each as evidence of knowing the result: a log likelihood ratio against honesty."""
    favourite = rows.forecast.argmax(axis=0)
    hit, drawn = favourite == rows.outcome, favourite == DRAW
    certain = rows.forecast.max(axis=0) >= NEAR_CERTAIN

    def weight(honest: Array) -> Array:
        honest = honest.clip(_LEAST_CHANCE, _FOREKNOWN)
        ratio: Array = np.log(np.where(hit, _FOREKNOWN / honest, (1 - _FOREKNOWN) / (1 - honest)))
        return ratio

    at_best, price = _HONEST_CERTAINTY.take(favourite), rows.market[favourite, np.arange(len(rows))]
    return {
        "certain": certain,
        "certain_hits": certain & hit,
        "certain_weight": certain * weight(np.fmax(at_best, price)),
        "certain_weight_by_market": certain * weight(np.where(np.isnan(price), at_best, price)),
        "draws": drawn,
        "draws_hits": drawn & hit,
        "draws_weight": drawn * weight(np.fmax(_HONEST_LIKELY_DRAW, price)),
    }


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
