"""Which predictions should have been scored by now and were not, by model and cause."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from scorer.scoring.analyses.types import Coverage, Examples, Unscored
from scorer.scoring.arrays import Array
from scorer.scoring.bundle import Bundle
from scorer.scoring.events.fields import DAY_MS, LATE, MISMATCHED, PENDING, POSTPONED, SCORED
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import NO_TIME

CAUSES = ("late", "mismatched", "unjoined", "unfinished", "undated")
EXAMPLES = 3

_RESULT_WITHIN_MS = 2 * DAY_MS
_FORECAST_AHEAD_MS = 7 * DAY_MS  # How long before its match a prediction with no kickoff may have been made.
_OUTLIVED_MS = 30 * DAY_MS
_UNDATED, _NOT_DUE = CAUSES.index("undated"), len(CAUSES)


def coverage_part(settlement: Settlement, now_ms: int) -> Bundle:
    """Count over the whole history, as the accounting does."""
    rows, cause, scored = _unscored(settlement, now_ms)
    missed = np.flatnonzero(cause != _NOT_DUE)
    due = scored + np.bincount(rows.model[cause < _UNDATED], minlength=len(scored))
    model = rows.model.take(missed)
    unscored = pl.DataFrame(
        {
            "cause": pl.Series(CAUSES).gather(cause.take(missed)),
            "model": settlement.models.decode(model),
            "due": due.take(model),
            "match_id": settlement.match_ids.decode(rows.match.take(missed)),
        }
    )
    first_ids = pl.col("match_id").unique().sort().head(EXAMPLES)
    header = {"results": len(settlement.finished()), "due": int(due.sum()), "returned": _returned(settlement)}
    return Bundle(
        header, {"unscored": unscored.group_by("cause", "model", "due").agg(n=pl.len(), examples=first_ids)}
    )


def coverage(parts: Sequence[Bundle], examples: bool) -> Coverage:
    """Merge parts. Every book holds all results, so the first speaks for them."""
    unscored: dict[str, dict[str, Unscored]] = {}
    rows = pl.concat(part.frames["unscored"] for part in parts).sort("cause", "model")
    for cause, model, due, n, match_ids in rows.iter_rows():
        unscored.setdefault(cause, {})[model] = Unscored(n=n, examples=match_ids if examples else [], due=due)
    returned = parts[0].header["returned"]
    return Coverage(
        results=parts[0].header["results"],
        due=sum(part.header["due"] for part in parts),
        unscored=unscored,
        returned=Examples(n=returned["n"], examples=returned["examples"] if examples else []),
    )


def due_rows(settlement: Settlement, now_ms: int) -> Rows:
    """Choose the predictions that were scored, or should have been."""
    rows, cause, _ = _unscored(settlement, now_ms)
    due = settlement.rows["state"] == SCORED
    due[rows.index[cause < _UNDATED]] = True
    return Rows(settlement, np.flatnonzero(due))


def _unscored(settlement: Settlement, now_ms: int) -> tuple[Rows, Array, Array]:
    """Return the rows that are waiting or set aside, the cause of each, and each model's count of scored rows."""
    state, model = settlement.rows["state"], settlement.predictions["model"]
    scored = np.bincount(model[state == SCORED], minlength=len(settlement.models))
    waiting = (state == PENDING) & settlement.rows["current"]
    rows = Rows(settlement, np.flatnonzero(waiting | (state == LATE) | (state == MISMATCHED)))
    return rows, _causes(rows, scored, now_ms), scored


def _causes(rows: Rows, scored_by_model: Array, now_ms: int) -> Array:
    """Index CAUSES for each row. One whose match may be yet to come is not due."""
    settlement = rows.settlement
    results, newest = len(settlement.finished()), settlement.newest_finished()
    decider = rows.of_match("decider")
    joined = decider >= 0
    postponed = np.zeros(len(rows), bool)
    postponed[joined] = settlement.results.take("status", decider[joined]) == POSTPONED

    kickoff = np.where(rows.of_match("deadline") == NO_TIME, rows.sent("kickoff"), rows.of_match("deadline"))
    dated = kickoff != NO_TIME
    played = dated & ~postponed & (kickoff < max(now_ms, newest) - _RESULT_WITHIN_MS)

    # With no kickoff, the sign of a lost prediction is a later result that its model has nothing for.
    made = rows.sent("predicted_at")
    present = now_ms if newest == NO_TIME else newest
    recent = (made != NO_TIME) & (made >= present - _FORECAST_AHEAD_MS)
    doubtful = ~dated & ~joined & ~recent
    # If the results stop, the sign is that its model has long gone on predicting.
    last_made = np.full(len(scored_by_model), NO_TIME)
    np.maximum.at(last_made, rows.model, made)
    outlived = (made != NO_TIME) & (made + _OUTLIVED_MS < last_made.take(rows.model)) & (results > 0)
    answered = scored_by_model + np.bincount(
        rows.model[rows.state != PENDING], minlength=len(scored_by_model)
    )
    has_spare_results = answered.take(rows.model) < results
    signs = {
        "late": rows.state == LATE,
        "mismatched": rows.state == MISMATCHED,
        "unjoined": (~joined & np.where(dated, played, outlived)) | (doubtful & has_spare_results),
        "unfinished": played,
        "undated": doubtful,
    }
    return np.select([signs[name] for name in CAUSES], range(len(CAUSES)), _NOT_DUE)


def _returned(settlement: Settlement) -> Examples:
    returned = settlement.matches.take("returned", np.arange(settlement.matches.size))
    match_ids = settlement.match_ids.decode(np.flatnonzero(returned))
    return Examples(n=len(match_ids), examples=match_ids.bottom_k(EXAMPLES).sort().to_list())
