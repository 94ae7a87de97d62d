"""What each match's results decide."""

import numpy as np

from scorer.scoring.arrays import Array, Columns, order_by, run_starts
from scorer.scoring.events import fields
from scorer.scoring.events.fields import DAY_MS, ODDS, PENDING, SCORED, TEAMS, VOID
from scorer.scoring.settlement.store import NO_CODE, NO_TIME, Place, Store

NEVER = -NO_TIME

_DECIDED = {
    "decider": (np.int32, -1),  # The row of the top result.
    "state": (np.uint8, PENDING),  # Of a prediction that is neither late, mismatched nor replaced.
    "outcome": (np.uint8, NO_CODE),
    **dict.fromkeys(("time", "deadline", "reported_at"), (np.int64, NO_TIME)),
    "known_at": (np.int64, NEVER),  # When the match was first heard to have finished.
    "returned": (np.bool_, False),  # A replaced result was sent again, and would change the outcome.
    **dict.fromkeys(("competition", *TEAMS), (np.int32, 0)),
    **dict.fromkeys(ODDS, (np.float64, np.nan)),
}


def no_matches() -> Columns:
    """`changed` is the last round of settling that touched a match, and `rescored` the last to alter its scores."""
    return Columns(_DECIDED | dict.fromkeys(("changed", "rescored"), (np.int32, 0)))


def deadline_of(store: Store, rows: Array) -> Array:
    """A kickoff without a time of day lasts until the day ends."""
    deadline: Array = store.take("kickoff", rows) + store.take("kickoff_is_day", rows) * (DAY_MS - 1)
    return deadline


def ranked_results(results: Store, matches: Array) -> Array:
    """Return the results of these matches that are not retracted, each match's lowest first."""
    rows = results.rows_of(matches)
    rows = rows[~results.retracted(rows)]
    if results.by_match.lengths.take(matches).max(initial=0) <= 1:
        return rows
    return _ranked(results, rows, results.places(rows)[0])


def decide_matches(matches: Columns, results: Store, touched: Array, generation: int) -> None:
    scoring = [name for name in ("outcome", *ODDS) if name in results.columns]
    before = [matches.take(name, touched) for name in scoring]
    matches.clear(_DECIDED, touched)
    ranked = ranked_results(results, touched)
    _take_top(matches, results, ranked)
    _take_details(matches, results, ranked)
    _note_when_known(matches, results, ranked)
    if results.repeated(ranked).any():
        match, top = _highest(results, _ranked(results, ranked, results.places(ranked)[1]))
        matches["returned"][match] = results.take("outcome", top) != matches["outcome"].take(match)
    for name, old in zip(scoring, before, strict=True):
        differs = np.nan_to_num(matches.take(name, touched)) != np.nan_to_num(old)
        matches["rescored"][touched[differs]] = generation


def _ranked(results: Store, rows: Array, place: Place) -> Array:
    provisional = results.take("status", rows) <= fields.LIVE
    revision = np.nan_to_num(results.take("revision", rows), nan=-np.inf)
    match, reported_at = results.take("match_id", rows), results.take("reported_at", rows)
    return rows.take(order_by(match, ~provisional, revision, reported_at, *place, rows))


def _highest(results: Store, ranked: Array) -> tuple[Array, Array]:
    """Return each match among the ranked rows, and its highest row."""
    rows = ranked[::-1]
    rows = rows[run_starts(results.take("match_id", rows))]
    return results.take("match_id", rows), rows


def _take_top(matches: Columns, results: Store, ranked: Array) -> None:
    match, top = _highest(results, ranked)
    status, reported_at = results.take("status", top), results.take("reported_at", top)
    ended = [status >= fields.FINISHED, status >= fields.FIRST_VOID]
    matches["decider"][match] = top
    matches["state"][match] = np.select(ended, [SCORED, VOID], PENDING)
    matches["outcome"][match] = results.take("outcome", top)
    if "reported_at" in results.columns:
        matches["reported_at"][match] = reported_at
    matches["time"][match] = np.where(reported_at == NO_TIME, results.received_at(top), reported_at)


def _take_details(matches: Columns, results: Store, ranked: Array) -> None:
    """Kickoff, competition, teams and odds each come from the highest result that has them."""
    match, rows = _highest(results, ranked[results.take("kickoff", ranked) != NO_TIME])
    matches["time"][match] = results.take("kickoff", rows)
    matches["deadline"][match] = deadline_of(results, rows)
    for names in (("competition",), TEAMS, ODDS):
        if names[0] not in results.columns:
            continue
        # A text's id and a usable price are positive, and an absent one is 0 or NaN.
        given = np.all([results.take(name, ranked) > 0 for name in names], axis=0)
        match, rows = _highest(results, ranked[given])
        for name in names:
            matches[name][match] = results.take(name, rows)


def _note_when_known(matches: Columns, results: Store, ranked: Array) -> None:
    """A correction does not make the outcome secret again, but a result that was called off was never one."""
    if "received_at" not in results.columns:
        return
    match, received = results.take("match_id", ranked), results.received_at(ranked)
    finished, position = results.take("status", ranked) >= fields.FINISHED, np.arange(len(ranked))
    starts = run_starts(match)
    last_unfinished = np.maximum.reduceat(np.where(finished, -1, position), starts)
    stands = position > last_unfinished.repeat(np.diff(starts, append=len(ranked)))
    times = np.where(stands & (received != NO_TIME), received, NEVER)
    matches["known_at"][match.take(starts)] = np.minimum.reduceat(times, starts)
