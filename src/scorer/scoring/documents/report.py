"""The report, one model's card, and the live pool. Each book gives a part, and parts for disjoint models merge.

A book is `alone` when it holds every model. Its part is then far smaller, and must be merged with no other.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from scorer.scoring.alarms import early_warning
from scorer.scoring.alarms.activity import families
from scorer.scoring.alarms.pooled import Pool
from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents import alarm_cards
from scorer.scoring.documents.cards import cards, interval
from scorer.scoring.documents.types import Accounting, Card, Report, Unseen
from scorer.scoring.events.fields import DAY_MS, STATES
from scorer.scoring.measures.intervals import margin_of_mean
from scorer.scoring.measures.running import Tallies
from scorer.scoring.measures.tally import FORECAST_KINDS
from scorer.scoring.rules import Rules
from scorer.scoring.scorecards import Scorecards
from scorer.scoring.settlement.settle import COUNTS


def part(book: Book, window: str = "all", alone: bool = False) -> Bundle:
    scorecards, settlement = book.scorecards(window), book.settlement
    draws, matches = (counts.tolist() for counts in settlement.draws_by_competition())
    counted = zip(settlement.competitions.texts, draws, matches, strict=True)
    assert scorecards.floor_sums is not None
    header = {
        "window": window,
        "counts": settlement.counts.tolist(),
        "retracted_results": settlement.retracted_results,
        "period": book.period(window),
        "tallies": _pooled_tallies(scorecards),
        "floor_sums": scorecards.floor_sums[scorecards.active].sum(axis=0).tolist(),
        "models": dict(zip(scorecards.names, cards(scorecards, window), strict=True)),
        "competitions": {name: {"matches": n, "draw_rate": drawn / n} for name, drawn, n in counted if n},
    }
    frames = _live_frames(book, alone)
    if window != "all":
        frames |= _prefixed(window, book.pool_share(window, alone))
    return Bundle(header, frames)


def report(parts: Sequence[Bundle], rules: Rules, rejected: int = 0) -> Report:
    """Merge parts. Every book holds all results, so the first speaks for them."""
    headers = [each.header for each in parts]
    window = headers[0]["window"]
    counts = dict(zip(COUNTS, np.sum([header["counts"] for header in headers], axis=0).tolist(), strict=True))
    joined, predictions = counts.pop("joined"), sum(counts[state] for state in STATES) - counts["retracted"]
    counts["retracted"] += headers[0]["retracted_results"]
    models = _warned(dict(sorted(item for header in headers for item in header["models"].items())), parts)
    days = [time // DAY_MS for header in headers for time in header["period"] or ()]
    first, last = (alarm_cards.day_text(end(days, default=None)) for end in (min, max))
    return {
        "window": window,
        "period": {"first": first, "last": last},
        "accounting": cast(Accounting, counts | {"rejected": rejected}),
        "join": {
            "predictions": predictions,
            "joined": joined,
            "share": joined / predictions if predictions else None,
        },
        "unseen": _unseen(models),
        "overall": _overall(parts, window, rules),
        "models": models,
        "competitions": dict(sorted(headers[0]["competitions"].items())),
    }


def card_part(book: Book, window: str, name: str) -> Bundle:
    """Every book is asked, since any may hold an earlier version of the model."""
    names, present = book.settlement.models, book.settlement.present
    model = names.ids.get(name)
    held = (
        {name: cards(book.scorecards(window, model), window)[0]}
        if model is not None and present[model]
        else {}
    )
    versions = np.flatnonzero(families(names.texts) == families(pl.Series([name]))[0])
    return Bundle({"models": held}, _prefixed("warning", book.gaps_share(versions)))


def card(parts: Sequence[Bundle]) -> Card | None:
    held = {name: card for each in parts for name, card in each.header["models"].items()}
    return next(iter(_warned(held, parts).values()), None)


def live_part(book: Book, alone: bool = False) -> Bundle:
    return Bundle({"tallies": _pooled_tallies(book.refresh())}, _live_frames(book, alone))


def live_pool(parts: Sequence[Bundle], rules: Rules) -> Scorecards:
    """Retired models keep their place in the totals, but have none in the alarms."""
    return _pooled_scorecards(parts, Pool(_shares(parts, "all")), rules)


def live_warnings(parts: Sequence[Bundle]) -> dict[str, early_warning.Warned | None]:
    """Return the early warning of each active model that it can judge: None if all is well."""
    return early_warning.judge(_shares(parts, "warning"), active_only=True)


def _live_frames(book: Book, alone: bool) -> dict[str, pl.DataFrame]:
    gaps = book.gaps_share(np.flatnonzero(book.settlement.present))
    return _prefixed("all", book.pool_share("all", alone)) | _prefixed("warning", gaps)


def _prefixed(prefix: str, share: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    return {f"{prefix}/{name}": frame for name, frame in share.items()}


def _shares(parts: Sequence[Bundle], prefix: str) -> list[dict[str, pl.DataFrame]]:
    start = f"{prefix}/"
    return [
        {name.removeprefix(start): frame for name, frame in each.frames.items() if name.startswith(start)}
        for each in parts
    ]


def _warned(models: dict[str, Card], parts: Sequence[Bundle]) -> dict[str, Card]:
    for name, warned in early_warning.judge(_shares(parts, "warning")).items():
        if name in models:
            models[name] = {**models[name], "early_warning": alarm_cards.early_warning(warned)}
    return models


def _unseen(models: Mapping[str, Card]) -> Unseen:
    floors = (card["draw_floor"] for card in models.values())
    return {
        "draw_floor": sum(floor["state"] == floor["latest"]["state"] == "too_few" for floor in floors),
        "drift": sum(card["drift"]["firing"] is None for card in models.values()),
    }


def _pooled_tallies(scorecards: Scorecards) -> dict[str, list[float]]:
    return {window: tallies.pooled().tolist() for window, tallies in scorecards.tallies.items()}


def _pooled_scorecards(parts: Sequence[Bundle], pool: Pool, rules: Rules) -> Scorecards:
    shares = [each.header["tallies"] for each in parts]
    # While a change of windows is rolled out, only those that every replica keeps can be pooled.
    windows = [window for window in shares[0] if all(window in share for share in shares)]
    return Scorecards(
        names=["overall"],
        tallies={
            window: Tallies.of(np.sum([share[window] for share in shares], axis=0)[None])
            for window in windows
        },
        draw_floor=pool.judge_latest_floor(rules),
        drift=pool.judge_drift(),
        active=np.ones(1, bool),
        fixtures=np.zeros(1, int),
    )


def _overall(parts: Sequence[Bundle], window: str, rules: Rules) -> Card:
    """Pooled rows share fixtures, and an interval that treats them as independent is far too narrow."""
    pools = {name: Pool(_shares(parts, name)) for name in {"all", window}}
    pool, floor_sums = pools[window], np.sum([each.header["floor_sums"] for each in parts], axis=0)
    scorecards = _pooled_scorecards(parts, pools["all"], rules)
    overall = cards(replace(scorecards, window_floor=pool.judge_floor(floor_sums, rules)), window)[0]

    overall["fixtures"] = int(pool.total("fixtures"))
    if overall["ece_noise"]:
        models_a_fixture = float(pool.total("stated_squared") / pool.total("stated"))
        overall["ece_noise"] = round(overall["ece_noise"] * models_a_fixture**0.5, 12)
    markets = [*(overall["kinds"][kind]["market"] for kind in FORECAST_KINDS), overall["market"]]
    for market, moments in zip(markets, pool.total("market"), strict=True):
        fixtures, rows, gap, gap_squared, gap_by_rows, rows_squared = moments
        mean = gap / max(rows, 1)
        squared_residuals = gap_squared - 2 * mean * gap_by_rows + mean**2 * rows_squared
        market["fixtures"] = int(fixtures)
        market["interval"] = interval(market["gap"], float(margin_of_mean(fixtures, rows, squared_residuals)))
    return overall
