"""A ranking that is fair to models that covered different matches.

Raw log loss favours whoever forecast the easy ones. So each model is ranked by its gap to a yardstick on its
own rows: the market if most rows have one, else the other models if most fixtures are shared, else the base
rates.
"""

import numpy as np

from scorer.scoring.analyses.sums import Json, number
from scorer.scoring.analyses.yardsticks import base_rate_score
from scorer.scoring.arrays import Array, ratio
from scorer.scoring.documents.cards import interval
from scorer.scoring.measures.intervals import margin_of_mean
from scorer.scoring.measures.rows import Rows
from scorer.scoring.measures.tally import KINDS

_NO_GAP: Json = {"n": 0, "gap": None, "interval": None}


def leaderboard(report: Json, rows: Rows | None = None) -> Json:
    """Rank each kind of forecast apart. A model with too few fixtures for an interval is listed unranked.

    The market's gaps are in the report. The other yardsticks need its `rows`, and without them there is none.
    """
    boards = {}
    for index, kind in enumerate(KINDS):
        pool = report["overall"]["kinds"][kind]
        cards = {name: card["kinds"][kind] for name, card in report["models"].items() if _sends(card, kind)}
        yardstick, gaps = None, dict.fromkeys(cards, _NO_GAP)
        if pool["n"] and pool["market"]["n"] >= pool["n"] / 2:
            yardstick, gaps = "market", {name: card["market"] for name, card in cards.items()}
        elif pool["n"] and rows is not None:
            yardstick, gaps = _without_market(rows, rows.has_probabilities == index)
        if cards:
            boards[kind] = {"yardstick": yardstick, "models": _ranked(cards, gaps)}
    return boards


def _sends(card: Json, kind: str) -> bool:
    """A model with nothing scored is listed too, by the kind that its draw floor was judged on."""
    if card["n"]:
        return bool(card["kinds"][kind]["n"])
    return kind == ("label" if card["draw_floor"]["kind"] == "label" else "probability")


def _ranked(cards: dict[str, Json], gaps: dict[str, Json]) -> list[Json]:
    entries = [
        {
            "model": name,
            **{key: card[key] for key in ("n", "accuracy", "log_loss", "brier", "rps")},
            "compared": gaps[name]["n"],
            "gap": gaps[name]["gap"],
            "interval": gaps[name]["interval"],
        }
        for name, card in cards.items()
    ]
    entries.sort(
        key=lambda each: (
            (0, each["gap"]) if each["interval"] else (1 if each["n"] else 2, each["log_loss"] or 0)
        )
    )
    return [{"rank": rank if each["interval"] else None, **each} for rank, each in enumerate(entries, 1)]


def _without_market(rows: Rows, of_kind: Array) -> tuple[str, dict[str, Json]]:
    names = rows.settlement.models.texts.to_list()
    model, match, loss = rows.model[of_kind], rows.match[of_kind], rows.log_loss[of_kind]
    others = np.bincount(match).take(match) - 1
    shared = others > 0
    if shared.mean() >= 0.5:
        others_loss = np.bincount(match, loss).take(match) - loss
        yardstick, model, gap = "field", model[shared], loss[shared] - others_loss[shared] / others[shared]
    else:
        yardstick, gap = (
            "base_rates",
            loss - base_rate_score("log_loss", rows.settlement).take(rows.outcome[of_kind]),
        )
    n, total, squares = (np.bincount(model, each, len(names)) for each in (None, gap, gap * gap))
    mean = ratio(total, n)
    margins = margin_of_mean(n, n, squares - total * mean)
    return yardstick, {
        name: {"n": int(count), "gap": number(value), "interval": interval(number(value), number(margin))}
        for name, count, value, margin in zip(names, n, mean, margins, strict=True)
    }
