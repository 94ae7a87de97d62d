"""One model in trouble: when it began, where it shows, and whether the market missed the same matches."""

import numpy as np

from scorer.scoring.alarms import drift, floor
from scorer.scoring.alarms.detector import play_one
from scorer.scoring.alarms.episodes import Episode
from scorer.scoring.alarms.running_drift import staked
from scorer.scoring.analyses.breakdown import Breakdown, periods
from scorer.scoring.analyses.diagnosis_types import Costly, Diagnosis, DriftHistory, Emission, Stretch
from scorer.scoring.analyses.sums import number, rate, rounded, share, slices
from scorer.scoring.arrays import Array, order_by, run_starts
from scorer.scoring.book import Book
from scorer.scoring.documents.alarm_cards import day_text
from scorer.scoring.events.fields import DAY_MS, OUTCOMES, TEAMS
from scorer.scoring.measures import frames
from scorer.scoring.measures.rows import Rows

_WORST = 10
_MOST_COMPETITIONS = 15
_DAYS_OF_EVIDENCE = 200
_ROWS_OF_EMISSION = 4 * floor.LATEST


def diagnose(book: Book, model: str) -> Diagnosis | None:
    """Examine the rows since the drift began or, with no drift firing, the latest 500. None if no such model.

    A drift that is one competition's is examined on that competition's rows.
    """
    settlement = book.settlement
    model_id = settlement.models.ids.get(model)
    if model_id is None or not settlement.present[model_id]:
        return None
    every = book.select(model=model)
    scored = _where(every, every.scored)
    scored = _in_order(scored, scored.of_match("time"))
    episode: Episode | None = book.scorecards("all", model_id).drift.episode[0]
    bets = _where(scored, staked(scored))
    if episode is None:
        # The two kinds are never pooled, so take the kind that the model sends now.
        scored = everywhere = _where(scored, scored.has_probabilities == scored.has_probabilities[-1:])
        is_recent = since = np.arange(len(scored)) >= len(scored) - floor.LATEST
    else:
        everywhere = bets
        if episode.competition is not None:
            bets = _where(bets, bets.competition == settlement.competitions.ids[episode.competition])
        scored = bets
        is_recent, since = (rows.of_match("time") // DAY_MS >= episode.onset for rows in (scored, everywhere))
    recent, compared = _where(scored, is_recent), _where(everywhere, since)
    breakdown = Breakdown(compared)
    for some in slices(compared):
        breakdown.add(some)
    competitions = breakdown.by_competition()
    return {
        "model": model,
        "drift": _history(bets, episode),
        "emission": _emission(_where(every, every.current)),
        "recent": _forecast_against_observed(recent),
        "earlier": _forecast_against_observed(_where(scored, ~is_recent)),
        "by_competition": {**competitions, "rows": competitions["rows"][:_MOST_COMPETITIONS]},
        "worst": _worst(recent),
    }


def _where(rows: Rows, kept: Array | slice) -> Rows:
    return Rows(rows.settlement, rows.index[kept])


def _in_order(rows: Rows, key: Array) -> Rows:
    return _where(rows, order_by(key, rows.settlement.match_ids.ranks(rows.match)))


def _history(bets: Rows, episode: Episode | None) -> DriftHistory | None:
    """Trace the evidence of the detector that speaks for the model."""
    if not len(bets):
        return None
    day = bets.of_match("time") // DAY_MS
    starts = run_starts(day)
    day = day.take(starts)
    evidence = play_one(day, drift.log_payoffs(drift.payoffs(bets.forecast, bets.outcome), starts)).evidence
    shown_from = len(day) - _DAYS_OF_EVIDENCE
    if episode:
        shown_from = min(shown_from, int(day.searchsorted(episode.onset)) - _DAYS_OF_EVIDENCE // 4)
    shown = np.unique(np.linspace(max(shown_from, 0), len(day) - 1, _DAYS_OF_EVIDENCE).round().astype(int))
    return {
        "firing": episode is not None,
        "cause": drift.CAUSES[episode.bet] if episode else None,
        "competition": episode.competition if episode else None,
        "began": day_text(episode.onset) if episode else None,
        "fired": day_text(episode.fired) if episode else None,
        "market_missed": episode.miss.market_missed if episode else None,
        "fires_at": drift.FIRE_AT,
        "clears_under": drift.CLEAR_UNDER,
        "days": [{"day": day_text(day[each]), "evidence": float(evidence[each])} for each in shown],
    }


def _emission(current: Rows) -> Emission:
    """Follow what the model gave the draw by when it forecast, so that a release shows before its results."""
    rows = _where(_in_order(current, current.recency), slice(-_ROWS_OF_EMISSION, None))
    unit, period, starts = periods(rows.made_at)
    sums = (np.bincount(period, each, len(starts)).tolist() for each in (None, rows.emission))
    described = zip(starts, *sums, strict=True)
    return {
        "unit": unit,
        "rows": [{"start": day, "n": n, "emission": share(total, n)} for day, n, total in described if n],
    }


def _forecast_against_observed(rows: Rows) -> Stretch | None:
    if not len(rows):
        return None
    priced = _where(rows, ~np.isnan(rows.market[0]))
    return {
        "n": len(rows),
        "first": day_text(rows.of_match("time")[0] // DAY_MS),
        "log_loss": rounded(rows.log_loss.mean()),
        "market": {
            "n": len(priced),
            "log_loss": share(priced.market_log_loss.sum(), len(priced)),
            "gap": share((priced.log_loss - priced.market_log_loss).sum(), len(priced)),
        },
        "classes": {
            name: {
                "forecast": rounded(rows.forecast[index].mean()),
                "market": share(priced.market[index].sum(), len(priced)),
                "observed": rate(int(rows.happened[index].sum()), len(rows)),
            }
            for index, name in enumerate(OUTCOMES)
        },
    }


def _worst(rows: Rows) -> list[Costly]:
    """List the costliest fixtures, and of equals the latest, with the chance that each side gave the outcome."""
    worst = _where(rows, np.argsort(rows.log_loss, kind="stable")[::-1][:_WORST])
    named = frames.predictions(worst, ["match_id", "competition", *TEAMS]).to_dicts()
    return [
        {
            "match_id": names["match_id"],
            "competition": names["competition"],
            "home_team": names["home_team"],
            "away_team": names["away_team"],
            "day": day_text(time // DAY_MS),
            "outcome": OUTCOMES[outcome],
            "chance": rounded(worst.forecast[outcome, index]),
            "market_chance": number(worst.market[outcome, index]),
        }
        for index, (names, time, outcome) in enumerate(
            zip(named, worst.of_match("time"), worst.outcome, strict=True)
        )
    ]
