"""The report, and the live pooled scorecard. Each book gives a part, and parts for disjoint models merge."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np

from scorer.scoring.alarms import floor
from scorer.scoring.alarms.pooled import Fixtures
from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents.cards import Card, cards, interval
from scorer.scoring.events.fields import STATES
from scorer.scoring.measures.intervals import clustered_margin
from scorer.scoring.measures.tally import KINDS
from scorer.scoring.rules import Rules
from scorer.scoring.scorecards import Scorecards
from scorer.scoring.settlement.settle import COUNTS

Report = dict[str, Any]


def part(book: Book, window: str = "all") -> Bundle:
    scorecards, settlement = book.scorecards(window), book.settlement
    counted = zip(
        settlement.competitions.texts,
        *(each.tolist() for each in settlement.draws_by_competition()),
        strict=True,
    )
    header = {
        "window": window,
        "counts": settlement.counts.tolist(),
        "period": book.period(window),
        "tallies": _pooled_tallies(scorecards),
        "models": dict(zip(scorecards.names, cards(scorecards, window), strict=True)),
        "competitions": {name: {"matches": n, "draw_rate": draws / n} for name, draws, n in counted if n},
    }
    frames = {"all": book.fixture_sums()}
    return Bundle(header, frames if window == "all" else frames | {window: book.fixture_sums(window)})


def report(parts: Sequence[Bundle], rules: Rules, rejected: int = 0) -> Report:
    """Merge parts. Every book holds all results, so the first speaks for the competitions."""
    headers = [each.header for each in parts]
    window = headers[0]["window"]
    fixtures = {name: Fixtures.merge([each.frames[name] for each in parts]) for name in parts[0].frames}
    pool = replace(_pool(parts, fixtures["all"], rules), window_floor=fixtures[window].judge_floor(rules))
    overall = cards(pool, window)[0]
    _count_by_fixture(overall, fixtures[window])
    counts = dict(zip(COUNTS, np.sum([header["counts"] for header in headers], axis=0).tolist(), strict=True))
    joined, predictions = counts.pop("joined"), sum(counts[state] for state in STATES)
    models = dict(sorted(item for header in headers for item in header["models"].items()))
    ends = [time for header in headers for time in header["period"] or ()]
    return {
        "window": window,
        "period": {"first": _day(min(ends, default=None)), "last": _day(max(ends, default=None))},
        "accounting": counts | {"rejected": rejected},
        "join": {
            "predictions": predictions,
            "joined": joined,
            "share": joined / predictions if predictions else None,
        },
        "unseen": {
            "draw_floor": sum(card["draw_floor"]["state"] == "too_few" for card in models.values()),
            "drift": sum(card["drift"]["firing"] is None for card in models.values()),
        },
        "overall": overall,
        "models": models,
        "competitions": dict(sorted(headers[0]["competitions"].items())),
    }


def live_part(book: Book) -> Bundle:
    """Retired models keep their place in the totals, but have none in the live alarms."""
    return Bundle({"tallies": _pooled_tallies(book.refresh())}, {"all": book.fixture_sums(active_only=True)})


def live_pool(parts: Sequence[Bundle], rules: Rules) -> Scorecards:
    return _pool(parts, Fixtures.merge([each.frames["all"] for each in parts]), rules)


def _pooled_tallies(scorecards: Scorecards) -> dict[str, list[float]]:
    return {window: tallies.sum(axis=0).tolist() for window, tallies in scorecards.tallies.items()}


def _pool(parts: Sequence[Bundle], fixtures: Fixtures, rules: Rules) -> Scorecards:
    shares = [each.header["tallies"] for each in parts]
    # While a change of windows is rolled out, only those that every replica keeps can be pooled.
    windows = [window for window in shares[0] if all(window in share for share in shares)]
    tallies = {window: np.sum([share[window] for share in shares], axis=0)[None] for window in windows}
    verdicts = (fixtures.judge_floor(rules, latest) for latest in (floor.LATEST, floor.VERY_LATEST))
    return Scorecards(
        ["overall"],
        tallies,
        floor.judge_latest(*verdicts),
        fixtures.judge_drift(),
        np.ones(1, bool),
        np.zeros(1, int),
    )


def _count_by_fixture(card: Card, fixtures: Fixtures) -> None:
    """Pooled rows share fixtures, and an interval that treats them as independent is far too narrow."""
    card["fixtures"] = int(np.count_nonzero(fixtures.sums["scored"].sum(axis=1)))
    if card["ece_noise"]:
        per_fixture = fixtures.sums["scored"][:, KINDS.index("probability")]
        card["ece_noise"] = round(
            card["ece_noise"] * float(np.square(per_fixture).sum() / per_fixture.sum()) ** 0.5, 12
        )
    markets = [
        (card["market"], [0, 1]),
        *((card["kinds"][kind]["market"], [i]) for i, kind in enumerate(KINDS)),
    ]
    for market, kinds in markets:
        gaps, counts = (fixtures.sums[name][:, kinds].sum(axis=1) for name in ("gap", "market_n"))
        market["fixtures"] = int(np.count_nonzero(counts))
        market["interval"] = interval(market["gap"], clustered_margin(gaps, counts))


def _day(epoch_ms: int | None) -> str | None:
    if epoch_ms is None:
        return None
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(milliseconds=epoch_ms)).date().isoformat()
