"""A ranking that is fair to models that covered different matches.

Raw log loss favours whoever forecast the easy ones. So each model is ranked by its gap to a yardstick on its
own rows: the market if most rows have one, else the other models if most fixtures are shared, else the base
rates.
"""

from typing import NamedTuple

import numpy as np

from scorer.scoring.analyses.sums import number
from scorer.scoring.analyses.types import Board, Interval, Standing
from scorer.scoring.analyses.yardsticks import base_rate_score
from scorer.scoring.arrays import Array, ratio
from scorer.scoring.documents.cards import interval
from scorer.scoring.documents.types import Card, Report, Scores
from scorer.scoring.measures.intervals import margin_of_mean
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.tally import FORECAST_KINDS


class _Gap(NamedTuple):
    n: int = 0
    mean: float | None = None
    interval: Interval = None


def leaderboard(report: Report, rows: Rows | None = None) -> dict[str, Board]:
    """Rank each kind of forecast apart. A model with too few fixtures for an interval is listed unranked.

    The market's gaps are in the report. The other yardsticks need its `rows`, and without them there is none.
    """
    boards: dict[str, Board] = {}
    for index, kind in enumerate(FORECAST_KINDS):
        pool = report["overall"]["kinds"][kind]
        cards = {name: card["kinds"][kind] for name, card in report["models"].items() if _sends(card, kind)}
        yardstick, gaps = None, dict.fromkeys(cards, _Gap())
        if pool["n"] and pool["market"]["n"] >= pool["n"] / 2:
            markets = {name: card["market"] for name, card in cards.items()}
            yardstick = "market"
            gaps = {name: _Gap(each["n"], each["gap"], each["interval"]) for name, each in markets.items()}
        elif pool["n"] and rows is not None:
            yardstick, gaps = _without_market(rows, rows.has_probabilities == index)
        if cards:
            boards[kind] = {"yardstick": yardstick, "models": _ranked(cards, gaps)}
    return boards


def _sends(card: Card, kind: str) -> bool:
    """A model with nothing scored is listed too, by the kind that its draw floor was judged on."""
    if card["n"]:
        return bool(card["kinds"][kind]["n"])
    return kind == ("label" if card["draw_floor"]["kind"] == "label" else "probability")


def _ranked(cards: dict[str, Scores], gaps: dict[str, _Gap]) -> list[Standing]:
    ranked = sorted((name for name in cards if gaps[name].interval), key=lambda name: gaps[name].mean or 0)
    unranked = sorted(
        (name for name in cards if not gaps[name].interval),
        key=lambda name: (not cards[name]["n"], cards[name]["log_loss"] or 0),
    )
    return [
        Standing(
            rank=rank if gaps[name].interval else None,
            model=name,
            n=cards[name]["n"],
            accuracy=cards[name]["accuracy"],
            log_loss=cards[name]["log_loss"],
            brier=cards[name]["brier"],
            rps=cards[name]["rps"],
            compared=gaps[name].n,
            gap=gaps[name].mean,
            interval=gaps[name].interval,
        )
        for rank, name in enumerate([*ranked, *unranked], 1)
    ]


def _without_market(rows: Rows, of_kind: Array) -> tuple[str, dict[str, _Gap]]:
    names = rows.settlement.models.texts.to_list()
    model, match, loss = rows.model[of_kind], rows.match[of_kind], rows.log_loss[of_kind]
    others = np.bincount(match).take(match) - 1
    shared = others > 0
    if shared.mean() >= 0.5:
        others_loss = np.bincount(match, loss).take(match) - loss
        yardstick, model, gap = "field", model[shared], loss[shared] - others_loss[shared] / others[shared]
    else:
        base_loss = base_rate_score("log_loss", rows.settlement).take(rows.outcome[of_kind])
        yardstick, gap = "base_rates", loss - base_loss
    n, total, squares = (np.bincount(model, each, len(names)) for each in (None, gap, gap * gap))
    mean = ratio(total, n)
    margins = margin_of_mean(n, n, squares - total * mean)
    return yardstick, {
        name: _Gap(int(count), number(value), interval(number(value), number(margin)))
        for name, count, value, margin in zip(names, n, mean, margins, strict=True)
    }
