"""The one validator: a frame of raw fields becomes events and rejects. Each row's verdict is its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from scorer.scoring.arrays import BATCH_ROWS, Array
from scorer.scoring.events import fields, values
from scorer.scoring.events.cells import Cells
from scorer.scoring.events.fields import FINISHED, GOALS, LIVE, PROBABILITIES, RECEIPT, Kind
from scorer.scoring.events.schema import PLACE, REJECTS, SCHEMAS, absent

CLOCK_SKEW_MS = 2 * fields.DAY_MS
_MAX_GOALS = 999
_SHOWN_CHARACTERS = 60
_IDENTITY = ("match_id", "model", "model_version")
_NO_REJECTS = REJECTS.to_frame()


class Verdicts(NamedTuple):
    events: pl.DataFrame
    rejects: pl.DataFrame  # In the order of their rows.


class RejectedPart(NamedTuple):
    position: int  # Of its record, among those that were checked together.
    element: int | None  # Its index in its record, if that holds several events.
    value: bytes  # What to keep, and to check again in a replay.


@dataclass(frozen=True)
class Checked:
    """What became of some records. The events and rejects of one record share its place."""

    events: pl.DataFrame
    rejects: pl.DataFrame
    dead_letters: Sequence[RejectedPart] = ()  # One for each reject, in the same order.
    deletes: int = 0


class Fault(NamedTuple):
    reason: str
    holds: Array
    message: str  # Each {} takes the value that was sent for the next field in `shows`.
    shows: tuple[str, ...] = ()


def validate(kind: Kind, raw: pl.DataFrame, now_ms: int) -> Verdicts:
    """Split `raw`, which has any of the kind's fields and the columns of PLACE.

    `now_ms` stands in for a missing receipt time when judging whether a time lies in the future.
    """
    if raw.height > BATCH_ROWS:
        slices = [validate(kind, some, now_ms) for some in raw.iter_slices(BATCH_ROWS // 2)]
        return Verdicts(*map(pl.concat, zip(*slices, strict=True)))
    return judge(kind, raw, now_ms, {})[0]


@np.errstate(all="ignore")
def judge(
    kind: Kind, raw: pl.DataFrame, now_ms: int, known: dict[int, tuple[str, str]]
) -> tuple[Verdicts, list[int]]:
    """Validate, and list the rejected rows. Those in `known` are rejected with that reason and detail."""
    cells = Cells(kind, raw)
    received = raw["received_at"].cast(pl.Float64).to_numpy()
    faults = list(_faults(kind, cells, np.where(np.isnan(received), now_ms, received) + CLOCK_SKEW_MS))
    problems = dict(sorted((_explained(cells, faults) | known).items()))
    events = _events(kind, raw, cells, received)
    if not problems:
        return Verdicts(events, _NO_REJECTS), []
    rejected = list(problems)
    valid = np.ones(raw.height, bool)
    valid[rejected] = False
    why = pl.DataFrame(list(problems.values()), schema=["reason", "detail"], orient="row")
    named = pl.DataFrame([*raw[list(PLACE)], *(cells.fit_names(name) for name in ("match_id", "model"))])
    rejects = named[rejected].hstack(why).select(REJECTS.names()).cast(REJECTS)
    return Verdicts(events.filter(valid), rejects), rejected


def _unreadable(cells: Cells, reason: str, name: str, expected: str, when: Array | bool = True) -> Fault:
    return Fault(reason, when & cells.unreadable(name), f"{name} is {{}}; expected {expected}.", (name,))


def _faults(kind: Kind, cells: Cells, latest: Array) -> Iterator[Fault]:
    """List every way in which a record can be invalid. The first that holds is its reason."""
    for name in ("match_id", "model") if kind == "prediction" else ("match_id",):
        message = f"{name} is missing. Send it, or name the field that holds it with --map {name}=FIELD."
        yield Fault("missing_field", ~cells.given(name), message)
    for name in filter(cells.names.__contains__, _IDENTITY):
        message = f"{name} is {{}}; expected at most {fields.MAX_NAME_LENGTH} characters, none of them NUL."
        yield Fault("bad_name", cells.unfit[name], message, (name,))
    for name in filter(cells.sent.__contains__, fields.TIMES):
        expected = "ISO 8601 (2026-08-15T14:00:00Z), or epoch seconds or milliseconds"
        yield _unreadable(cells, "bad_time", name, expected)
        if name == RECEIPT or (name == "kickoff" and kind == "prediction"):
            continue
        yield Fault(
            "future_time",
            (cells[name] > latest) & (name != "kickoff" or _status(cells) >= FINISHED),
            f"{name} is {{}}, over two days after the event was received. Check its year, and the clock.",
            (name,),
        )
    yield from _prediction_faults(cells) if kind == "prediction" else _result_faults(cells)


def _prediction_faults(cells: Cells) -> Iterator[Fault]:
    some = np.any([cells.given(name) for name in PROBABILITIES], axis=0)
    each_fits = np.all([cells[name] >= 0 for name in PROBABILITIES], axis=0)
    total = _total(cells)
    sum_fits = np.any([abs(total / scale - 1) <= 0.02 + values.SLACK for scale in (1, 100)], axis=0)
    sent = "p_home, p_draw and p_away are {}, {} and {}; expected "
    yield Fault("bad_probabilities", some & ~each_fits, sent + "three numbers, none negative.", PROBABILITIES)
    yield Fault(
        "bad_probabilities",
        some & ~sum_fits,
        sent + "a sum from 0.98 to 1.02, or 98 to 102. If they come from odds, remove the margin first.",
        PROBABILITIES,
    )
    yield from _class_number(cells, "bad_label", "label")
    yield _unreadable(
        cells, "bad_label", "label", "home, draw, away, H, D, A, 1, X, 2, or a set such as home/draw"
    )
    message = "There is no forecast. Send p_home, p_draw and p_away, or a label, or both."
    yield Fault("missing_field", ~some & ~cells.given("label"), message)


def _result_faults(cells: Cells) -> Iterator[Fault]:
    status = _status(cells)
    yield _unreadable(cells, "bad_status", "status", "one of " + ", ".join(fields.STATUSES))
    yield _unreadable(cells, "bad_number", "revision", "a number")
    yield from _class_number(cells, "bad_outcome", "outcome", when=status >= FINISHED)
    yield _unreadable(cells, "bad_outcome", "outcome", "one of home, draw and away", when=status >= FINISHED)
    for name in GOALS:
        holds = (status == FINISHED) & cells.given(name) & np.isnan(_goals(cells, name))
        yield Fault(
            "bad_number", holds, f"{name} is {{}}; expected a whole number from 0 to {_MAX_GOALS}.", (name,)
        )
    yield Fault(
        "bad_outcome",
        (status == FINISHED) & (abs(cells["outcome"] - _outcome_by_goals(cells)) > 0),
        "outcome is {}, but the score is {} to {}. Both must be as they stood after 90 minutes.",
        ("outcome", *GOALS),
    )
    if (status > FINISHED).any():
        # A score that is not level may well count the goals of extra time.
        lead = np.subtract(*cells.score_in_outcome())
        yield Fault(
            "bad_outcome",
            (status > FINISHED) & (~cells.given("outcome") | (abs(lead) > 0)),
            "status is {}, so the goals may not be those of 90 minutes. Send outcome as it stood then.",
            ("status",),
        )


def _class_number(cells: Cells, reason: str, name: str, when: Array | bool = True) -> Iterator[Fault]:
    if cells.unreadable(name).any():
        yield Fault(
            reason,
            when & (values.as_number(cells.sent[name]).to_numpy() == 0),
            f"{name} is {{}}, a class number. Say what 0, 1 and 2 stand for, as in --class-order away,draw,home. "
            "Until then, 1 is read as home and 2 as away.",
            (name,),
        )


def _explained(cells: Cells, faults: list[Fault]) -> dict[int, tuple[str, str]]:
    problems: dict[int, tuple[str, str]] = {}
    for fault in reversed(faults):
        if not fault.holds.any():
            continue
        rows = np.flatnonzero(fault.holds)
        shown = (_shown(cells, name, rows) for name in fault.shows)
        for row, *sent in zip(rows.tolist(), *shown, strict=True):
            problems[row] = fault.reason, fault.message.format(*sent)
    return problems


def _shown(cells: Cells, name: str, rows: Array) -> list[str]:
    sent = (
        cells.sent[name].gather(rows).cast(pl.String).to_list() if name in cells.sent else [None] * len(rows)
    )
    return [
        "missing" if text is None else f"'{text.removesuffix('.0')[:_SHOWN_CHARACTERS]}'" for text in sent
    ]


def _total(cells: Cells) -> Array:
    total: Array = cells["p_home"] + cells["p_draw"] + cells["p_away"]
    return total


def _status(cells: Cells) -> Array:
    return np.where(np.isnan(cells["status"]), FINISHED, cells["status"])


def _goals(cells: Cells, name: str) -> Array:
    goals = cells[name]
    return np.where((goals >= 0) & (goals <= _MAX_GOALS) & (goals == np.floor(goals)), goals, np.nan)


def _outcome_by_goals(cells: Cells) -> Array:
    outcome: Array = np.sign(_goals(cells, "away_goals") - _goals(cells, "home_goals")) + fields.DRAW
    return outcome


def _events(kind: Kind, raw: pl.DataFrame, cells: Cells, received: Array) -> pl.DataFrame:
    """Give every row its normal form. A side field that can't be read is absent, and costs no event."""
    numbers = cells.numbers | (_normal_prediction(cells) if kind == "prediction" else _normal_result(cells))
    # An export may date an event earlier than it arrived, never later.
    numbers["received_at"] = np.fmin(received, cells[RECEIPT])
    read = {name: raw[name] for name in ("partition", "offset")}
    read |= {name: cells.fit_names(name) for name in cells.names}
    read |= {name: pl.Series(name, own, nan_to_null=True) for name, own in numbers.items()}
    read["kickoff_is_day"] = (
        values.names_a_day(cells.sent["kickoff"])
        if "kickoff" in cells.sent
        else pl.Series(np.zeros(raw.height, bool))
    )
    return pl.DataFrame(
        [
            read[name].cast(dtype, strict=False).alias(name)
            if name in read
            else absent(name, dtype, raw.height)
            for name, dtype in SCHEMAS[kind].items()
        ]
    )


def _finite(cells: Cells, name: str) -> dict[str, Array]:
    return {name: np.where(np.isfinite(cells[name]), cells[name], np.nan)} if name in cells.numbers else {}


def _normal_prediction(cells: Cells) -> dict[str, Array]:
    # Leaving a sum that is 1 but for rounding alone makes rescaling idempotent, so an export reads back equal.
    total = _total(cells)
    scale = np.where(abs(total - 1) > 1e-12, total, 1.0)
    return {name: abs(cells[name]) / scale for name in PROBABILITIES} | _finite(cells, "confidence")


def _normal_result(cells: Cells) -> dict[str, Array]:
    status = _status(cells)
    outcome = np.where(np.isnan(cells["outcome"]), _outcome_by_goals(cells), cells["outcome"])
    outcome[status < FINISHED] = np.nan
    goals = {
        name: np.where(cells.given(name), _goals(cells, name), in_outcome)
        for name, in_outcome in zip(GOALS, cells.score_in_outcome(), strict=True)
    }
    status = np.where((status == FINISHED) & np.isnan(outcome), LIVE, status)
    return {"status": status, "outcome": outcome, **goals, **_finite(cells, fields.EDIT)}
