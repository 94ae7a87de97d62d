"""The one validator: a frame of raw fields becomes events and rejects. Each row's verdict is its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from scorer.scoring.arrays import BATCH_ROWS
from scorer.scoring.events import fields, values
from scorer.scoring.events.fields import FINISHED, GOALS, LIVE, ODDS, PROBABILITIES, RECEIPT, Kind
from scorer.scoring.events.schema import PLACE, REJECTS, SCHEMAS

_WORDS = {"label": fields.read_label, "outcome": fields.read_outcome, "status": fields.read_status}
CLOCK_SKEW_MS = 2 * fields.DAY_MS
_SLACK = 1e-9  # Ends of a range are included although 0.34 + 0.34 + 0.34 exceeds 1.02 in binary.
_MAX_GOALS = 999


class Verdicts(NamedTuple):
    events: pl.DataFrame
    rejects: pl.DataFrame


class DeadLetter(NamedTuple):
    position: int  # Of its record, among those that were checked together.
    element: int | None  # Its index in its record, if that holds several events.
    value: bytes  # What to keep, and to check again in a replay.


@dataclass(frozen=True)
class Checked:
    """What became of some records. The events and rejects of one record share its place."""

    events: pl.DataFrame
    rejects: pl.DataFrame
    dead_letters: Sequence[DeadLetter] = ()  # One for each reject, in the same order.
    deletes: int = 0

    def __iter__(self) -> Iterator[pl.DataFrame]:
        return iter((self.events, self.rejects))


class _Fault(NamedTuple):
    reason: str
    holds: pl.Expr
    message: str  # Each {} takes the raw value of the next field in `shows`.
    shows: tuple[str, ...] = ()


def validate(kind: Kind, raw: pl.DataFrame, now_ms: int) -> Verdicts:
    """Split `raw`, which has any of the kind's fields and the columns of PLACE.

    `now_ms` stands in for a missing receipt time when judging whether a time lies in the future.
    """
    if raw.height > BATCH_ROWS:
        slices = [validate(kind, some, now_ms) for some in raw.iter_slices(BATCH_ROWS // 2)]
        return Verdicts(*map(pl.concat, zip(*slices, strict=True)))
    frame = _read(kind, raw)
    present = {name for name in fields.FIELDS[kind] if name in raw.columns}
    faults = [
        fault
        for fault in _faults(kind, now_ms)
        # A fault that shows values cannot hold when all of their columns are missing.
        if not fault.shows or present.intersection(fault.shows)
    ]
    faulty = frame.select(pl.any_horizontal(fault.holds for fault in faults).fill_null(False)).to_series()
    rejects = REJECTS.to_frame()
    if faulty.any():
        rejects = _explain(frame.filter(faulty), faults)
        frame = frame.filter(~faulty)
    normal = _normal_common() | (_normal_prediction() if kind == "prediction" else _normal_result())
    events = frame.select(
        normal.get(name, pl.col(name)).cast(dtype).alias(name) for name, dtype in SCHEMAS[kind].items()
    )
    return Verdicts(events, rejects)


def _read(kind: Kind, raw: pl.DataFrame) -> pl.DataFrame:
    """Put each field's value under its name, and what was sent for it under `raw_` and its name."""
    columns = {name: raw[name] for name in PLACE}
    absent = {"kickoff_is_day": pl.lit(False)}
    for name in fields.FIELDS[kind]:
        is_text = name in fields.NAMES
        if name not in raw.columns or raw[name].null_count() == raw.height:
            is_whole = name in _WORDS or name in fields.TIMES
            absent[name] = pl.lit(None, pl.String if is_text else pl.Int64 if is_whole else pl.Float64)
            absent[f"raw_{name}"] = pl.lit(None, pl.String)
            continue
        sent = raw[name]
        if is_text or name in _WORDS or not (sent.dtype.is_numeric() or sent.dtype.is_temporal()):
            sent = values.as_text(sent)
        columns[f"raw_{name}"] = sent
        if is_text:
            columns[name] = sent
        elif name in _WORDS:
            columns[name] = values.looked_up(sent, _WORDS[name])
        else:
            columns[name] = values.as_time(sent) if name in fields.TIMES else values.as_number(sent)
        if name == "kickoff":
            columns["kickoff_is_day"] = values.names_a_day(sent)
            del absent["kickoff_is_day"]
    frame = pl.DataFrame(columns).with_columns(**absent)
    if "model_version" not in columns:
        return frame
    return frame.with_columns(model=pl.coalesce(pl.col("model") + "@" + pl.col("model_version"), "model"))


def _given(name: str) -> pl.Expr:
    return pl.col(f"raw_{name}").is_not_null()


def _unreadable(reason: str, name: str, expected: str, when: pl.Expr | bool = True) -> _Fault:
    holds = when & _given(name) & ~pl.col(name).is_finite().fill_null(False)
    return _Fault(reason, holds, f"{name} is {{}}; expected {expected}.", (name,))


def _faults(kind: Kind, now_ms: int) -> Iterator[_Fault]:
    """List every way in which a record can be invalid. The first that holds is its reason."""
    for name in ("match_id", "model") if kind == "prediction" else ("match_id",):
        message = f"{name} is missing. Send it, or name the field that holds it with --map {name}=FIELD."
        yield _Fault("missing_field", ~_given(name), message)
    for name in (name for name in fields.NAMES if name in fields.FIELDS[kind]):
        text = pl.col(name)
        yield _Fault(
            "bad_name",
            (text.str.len_chars() > fields.MAX_NAME_LENGTH) | text.str.contains("\0", literal=True),
            f"{name} is {{}}; expected at most {fields.MAX_NAME_LENGTH} characters, none of them NUL.",
            (name,),
        )
    latest = pl.col("received_at").fill_null(now_ms) + CLOCK_SKEW_MS
    for name in (name for name in fields.TIMES if name in fields.FIELDS[kind]):
        yield _unreadable(
            "bad_time", name, "ISO 8601 (2026-08-15T14:00:00Z), or epoch seconds or milliseconds"
        )
        if name == RECEIPT or (name == "kickoff" and kind == "prediction"):
            continue
        yield _Fault(
            "future_time",
            (pl.col(name) > latest) & (name != "kickoff" or _status() >= FINISHED),
            f"{name} is {{}}, over two days after the event was received. Check its year, and the clock.",
            (name,),
        )
    yield from _prediction_faults() if kind == "prediction" else _result_faults()


def _prediction_faults() -> Iterator[_Fault]:
    some = pl.any_horizontal(map(_given, PROBABILITIES))
    each_fits = pl.all_horizontal((pl.col(name) >= 0).fill_null(False) for name in PROBABILITIES)
    sum_fits = pl.any_horizontal((_total() / scale - 1).abs() <= 0.02 + _SLACK for scale in (1, 100))
    sent = "p_home, p_draw and p_away are {}, {} and {}; expected "
    yield _Fault(
        "bad_probabilities", some & ~each_fits, sent + "three numbers, none negative.", PROBABILITIES
    )
    yield _Fault(
        "bad_probabilities",
        some & ~sum_fits,
        sent + "a sum from 0.98 to 1.02, or 98 to 102. If they come from odds, remove the margin first.",
        PROBABILITIES,
    )
    yield _unreadable("bad_label", "label", "home, draw, away, H, D, A, 1, X, 2, or a set such as home/draw")
    message = "There is no forecast. Send p_home, p_draw and p_away, or a label, or both."
    yield _Fault("missing_field", ~some & ~_given("label"), message)
    yield _unreadable("bad_number", "confidence", "a number")


def _result_faults() -> Iterator[_Fault]:
    yield _unreadable("bad_status", "status", "one of " + ", ".join(fields.STATUSES))
    yield _unreadable("bad_number", "revision", "a number")
    yield _unreadable("bad_outcome", "outcome", "one of home, draw and away", when=_status() >= FINISHED)
    for name in GOALS:
        holds = (_status() == FINISHED) & _given(name) & _goals(name).is_null()
        message = f"{name} is {{}}; expected a whole number from 0 to {_MAX_GOALS}."
        yield _Fault("bad_number", holds, message, (name,))
    yield _Fault(
        "bad_outcome",
        (_status() == FINISHED) & (pl.col("outcome") != _outcome_by_goals()),
        "outcome is {}, but the score is {} to {}. Both must be as they stood after 90 minutes.",
        ("outcome", *GOALS),
    )
    yield _Fault(
        "bad_outcome",
        (_status() > FINISHED) & ~_given("outcome"),
        "status is {}, so the goals may not be those of 90 minutes. Send outcome as it stood then.",
        ("status",),
    )


def _explain(frame: pl.DataFrame, faults: list[_Fault]) -> pl.DataFrame:
    first = pl.coalesce(pl.when(fault.holds).then(index) for index, fault in enumerate(faults))
    explained = []
    for (index,), rows in frame.with_columns(fault=first).partition_by("fault", as_dict=True).items():
        fault = faults[index]
        shown = [
            ("'" + pl.col(f"raw_{name}").cast(pl.String).str.strip_suffix(".0").str.head(60) + "'").fill_null(
                "missing"
            )
            for name in fault.shows
        ]
        detail = pl.format(fault.message, *shown) if shown else pl.lit(fault.message)
        explained.append(
            rows.select(
                *PLACE,
                reason=pl.lit(fault.reason),
                detail=detail,
                match_id="match_id",
                model="model" if "model" in rows.columns else pl.lit(None, pl.String),
            )
        )
    return pl.concat(explained).sort("partition", "offset")


def _total() -> pl.Expr:
    return pl.col("p_home") + pl.col("p_draw") + pl.col("p_away")


def _status() -> pl.Expr:
    return pl.col("status").fill_null(FINISHED)


def _goals(name: str) -> pl.Expr:
    goals = pl.col(name)
    return pl.when(goals.is_between(0, _MAX_GOALS) & (goals == goals.floor())).then(goals)


def _outcome_by_goals() -> pl.Expr:
    return (_goals("away_goals") - _goals("home_goals")).sign() + fields.DRAW


def usable_odds(home: pl.Expr, draw: pl.Expr, away: pl.Expr) -> pl.Expr:
    each_fits = pl.all_horizontal((odds > 1) & odds.is_finite() for odds in (home, draw, away))
    return each_fits & (1 / home + 1 / draw + 1 / away).is_between(0.9 - _SLACK, 1.35 + _SLACK)


def _normal_common() -> dict[str, pl.Expr]:
    usable = usable_odds(*map(pl.col, ODDS))
    return {
        **{name: pl.when(usable).then(name) for name in ODDS},
        # An export may date an event earlier than it arrived, never later.
        "received_at": pl.min_horizontal("received_at", RECEIPT),
    }


def _normal_prediction() -> dict[str, pl.Expr]:
    # Leaving a sum that is 1 but for rounding alone makes rescaling idempotent, so an export reads back equal.
    scale = pl.when((_total() - 1).abs() > 1e-12).then(_total()).otherwise(1.0)
    return {name: pl.col(name).abs() / scale for name in PROBABILITIES}


def _normal_result() -> dict[str, pl.Expr]:
    outcome = pl.when(_status() >= FINISHED).then(pl.coalesce("outcome", _outcome_by_goals()))
    return {
        "status": pl.when((_status() == FINISHED) & outcome.is_null()).then(LIVE).otherwise(_status()),
        "outcome": outcome,
        **{name: _goals(name) for name in GOALS},
    }
