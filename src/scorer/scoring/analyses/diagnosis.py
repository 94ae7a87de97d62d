"""One model in trouble: when it began, where it shows, and whether the market missed the same matches.

A bad model misses matches that the market got right. A bad feed of results makes both look wrong.
"""

import math

import numpy as np

from scorer.scoring.alarms import drift, floor
from scorer.scoring.analyses.breakdown import Breakdown, periods
from scorer.scoring.analyses.sums import Json, day_text, number, rate, share, slices
from scorer.scoring.arrays import Array, order_by, run_starts
from scorer.scoring.book import Book
from scorer.scoring.events.fields import DAY_MS, OUTCOMES, TEAMS
from scorer.scoring.measures import frames
from scorer.scoring.measures.intervals import MIN_FIXTURES_FOR_INTERVAL
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.store import NO_TIME

_WORST = 10
_MOST_COMPETITIONS = 15
_DAYS_OF_EVIDENCE = 200
_ROWS_OF_EMISSION = 4 * floor.LATEST
# A calibrated market would pay the model's losing bet this much at most one time in a hundred.
_MARKET_MISSED = math.log(100)


def diagnose(book: Book, model: str) -> Json | None:
    """Examine the rows since the drift began or, with no drift firing, the latest 500. None if no such model."""
    every = book.select(model=model)
    if not len(every):
        return None
    scored = _in_order(_where(every, every.scored), "time")
    stated = _where(scored, scored.has_probabilities)
    alarm, onset = _drift(stated)
    if onset is None:
        # The two kinds are never pooled, so take the kind that the model sends now.
        scored = _where(scored, scored.has_probabilities == scored.has_probabilities[-1:])
        onset = max(0, len(scored) - floor.LATEST)
    else:
        scored = stated
    recent, earlier = _where(scored, slice(onset, None)), _where(scored, slice(onset))
    breakdown = Breakdown(recent)
    for some in slices(recent):
        breakdown.add(some)
    competitions = breakdown.by_competition()
    return {
        "model": model,
        "drift": alarm,
        "emission": _emission(_where(every, every.current)),
        "recent": _forecast_against_observed(recent),
        "earlier": _forecast_against_observed(earlier),
        "by_competition": competitions | {"rows": competitions["rows"][:_MOST_COMPETITIONS]},
        "worst": _worst(recent),
    }


def _where(rows: Rows, kept: Array | slice) -> Rows:
    return Rows(rows.settlement, rows.index[kept])


def _in_order(rows: Rows, by: str) -> Rows:
    times = rows.made_at if by == "made_at" else rows.of_match("time")
    return _where(rows, order_by(times, rows.settlement.match_ids.ranks(rows.match)))


def _day(epoch_day: int) -> str | None:
    return None if epoch_day == NO_TIME // DAY_MS else day_text(epoch_day)


def _drift(rows: Rows) -> tuple[Json | None, int | None]:
    """Return the detector's history and, if it is firing, the row at which the fault most likely began."""
    if not len(rows):
        return None, None
    day = rows.of_match("time") // DAY_MS
    starts = run_starts(day)
    daily = np.add.reduceat(np.log(drift.payoffs(rows.forecast, rows.outcome)), starts, axis=1).T
    path = drift.run_days(daily)
    alarm: Json = {"firing": bool(path.firing[-1])}
    shown_from, onset = len(starts) - _DAYS_OF_EVIDENCE, None
    if alarm["firing"]:
        fired = int(run_starts(path.firing)[-1])
        cleared = int(np.flatnonzero(path.firing[:fired]).max(initial=-1)) + 1
        # The change point is the day from which the bet that raised the alarm had won the most.
        began = fired - int(daily[cleared : fired + 1, path.cause[fired]][::-1].cumsum().argmax())
        onset, bet = int(starts[began]), int(path.cause[-1])
        alarm |= {"cause": drift.CAUSES[bet], "began": _day(day[onset]), "fired": _day(day[starts[fired]])}
        alarm["market_missed"] = _market_missed(_where(rows, slice(onset, None)), bet)
        shown_from = min(shown_from, began - _DAYS_OF_EVIDENCE // 4)
    shown = np.unique(np.linspace(max(shown_from, 0), len(starts) - 1, _DAYS_OF_EVIDENCE).round().astype(int))
    alarm["days"] = [
        {"day": _day(int(day[starts[each]])), "evidence": float(path.evidence[each])} for each in shown
    ]
    return alarm, onset


def _market_missed(rows: Rows, bet: int) -> bool | None:
    """Place the same bet against the market. None with too few odds to tell."""
    priced = _where(rows, ~np.isnan(rows.market[0]))
    if len(priced) < min(MIN_FIXTURES_FOR_INTERVAL, len(rows)) or len(priced) < len(rows) / 2:
        return None
    return bool(np.log(drift.payoffs(priced.market, priced.outcome)[bet]).sum() >= _MARKET_MISSED)


def _emission(current: Rows) -> Json:
    """Follow what the model gave the draw by when it forecast, so that a release shows before its results."""
    rows = _where(_in_order(current, "made_at"), slice(-_ROWS_OF_EMISSION, None))
    unit, period, starts = periods(rows.made_at)
    sums = (np.bincount(period, each, len(starts)).tolist() for each in (None, rows.emission))
    described = zip(starts, *sums, strict=True)
    return {
        "unit": unit,
        "rows": [{"start": day, "n": n, "emission": share(total, n)} for day, n, total in described if n],
    }


def _forecast_against_observed(rows: Rows) -> Json | None:
    if not len(rows):
        return None
    priced = _where(rows, ~np.isnan(rows.market[0]))
    return {
        "n": len(rows),
        "first": _day(rows.of_match("time")[0] // DAY_MS),
        "log_loss": number(rows.log_loss.mean()),
        "market": {
            "n": len(priced),
            "log_loss": share(priced.market_log_loss.sum(), len(priced)),
            "gap": share((priced.log_loss - priced.market_log_loss).sum(), len(priced)),
        },
        "classes": {
            name: {
                "forecast": number(rows.forecast[index].mean()),
                "market": share(priced.market[index].sum(), len(priced)),
                "observed": rate(int(rows.happened[index].sum()), len(rows)),
            }
            for index, name in enumerate(OUTCOMES)
        },
    }


def _worst(rows: Rows) -> list[Json]:
    """List the costliest fixtures, and of equals the latest, with the chance that each side gave the outcome."""
    worst = _where(rows, np.argsort(rows.log_loss, kind="stable")[::-1][:_WORST])
    named = frames.predictions(worst, ["match_id", "competition", *TEAMS]).to_dicts()
    return [
        {
            **names,
            "day": _day(time // DAY_MS),
            "outcome": OUTCOMES[outcome],
            "chance": number(worst.forecast[outcome, index]),
            "market_chance": number(worst.market[outcome, index]),
        }
        for index, (names, time, outcome) in enumerate(
            zip(named, worst.of_match("time"), worst.outcome, strict=True)
        )
    ]
