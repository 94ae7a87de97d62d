"""The recount's own reading of one record. It shares nothing with the product's validator."""

import json
import math
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

DAY = 86_400_000
OUTCOMES = ("home", "draw", "away")
WORDS = {"home": 0, "draw": 1, "away": 2}
LETTERS = {"h": 0, "1": 0, "d": 1, "x": 1, "a": 2, "2": 2}
SPELLINGS = {
    "ft": "finished",
    "aet": "extra_time",
    "pen": "penalties",
    "pst": "postponed",
    "canceled": "cancelled",
}
PENDING = ("scheduled", "live", "postponed")
VOID = ("cancelled", "abandoned", "awarded", "void")


class Record(NamedTuple):
    kind: str
    value: bytes
    received_at: int
    partition: int = 0
    offset: int = 0

    @property
    def place(self):
        return self.received_at, self.partition, self.offset


class Prediction(NamedTuple):
    match_id: str
    model: str
    probabilities: tuple | None
    label: frozenset | None
    confidence: float | None
    predicted_at: int | None
    kickoff: tuple | None  # Its first and last millisecond, which differ for a bare date.
    competition: str | None
    teams: tuple
    odds: tuple | None


class Result(NamedTuple):
    match_id: str
    status: str
    outcome: int | None
    revision: float | None
    reported_at: int | None
    kickoff: tuple | None
    competition: str | None
    teams: tuple
    odds: tuple | None


@cache
def verdict(record):
    """The event in a record, or None if it must be rejected."""
    try:
        given = json.loads(record.value.decode())
        demand(isinstance(given, dict))
        given = {name: value.strip() if isinstance(value, str) else value for name, value in given.items()}
        fields = {name: value for name, value in given.items() if value not in (None, "")}
        read = read_prediction if record.kind == "prediction" else read_result
        return read(fields, record.received_at + 2 * DAY)
    except ValueError, KeyError, RecursionError:
        return None


def read_prediction(fields, latest):
    model = "@".join(filter(None, [text(fields["model"]), text(fields.get("model_version"))]))
    given = [number(fields.get(f"p_{outcome}")) for outcome in OUTCOMES]
    probabilities = None
    if given != [None] * 3:
        demand(all(p is not None and p >= 0 for p in given))
        total = round(sum(given), 9)
        demand(0.98 <= total <= 1.02 or 98 <= total <= 102)
        probabilities = tuple(round(p / sum(given), 14) for p in given)
    named = label(fields.get("label", fields.get("prediction_direction")))
    demand(named or probabilities)
    predicted_at = moment(fields.get("predicted_at"), latest)
    confidence = number(fields.get("confidence"))
    return Prediction(
        text(fields["match_id"]), model, probabilities, named, confidence, predicted_at, *common(fields)
    )


def read_result(fields, latest):
    status = text(fields.get("status", "finished")).lower()
    status = SPELLINGS.get(status, status)
    demand(status in ("finished", "extra_time", "penalties", *PENDING, *VOID))
    named = label(fields.get("outcome", fields.get("actual_result")))
    demand(named is None or len(named) == 1)
    outcome = min(named) if named else None
    goals = [number(fields.get(side)) for side in ("home_goals", "away_goals")]
    demand(all(count is None or (count >= 0 and count.is_integer()) for count in goals))
    if status in ("extra_time", "penalties"):
        demand(named)
        status = "finished"
    elif status != "finished":
        outcome = None
    elif None not in goals:
        by_goals = 0 if goals[0] > goals[1] else 1 if goals[0] == goals[1] else 2
        demand(outcome in (None, by_goals))
        outcome = by_goals
    elif outcome is None:
        status = "live"
    if status == "finished":
        moment(fields.get("kickoff"), latest)
    order = number(fields.get("revision")), moment(fields.get("reported_at"), latest)
    return Result(text(fields["match_id"]), status, outcome, *order, *common(fields))


def common(fields):
    kickoff = None
    if (start := moment(fields.get("kickoff"))) is not None:
        bare_date = (
            isinstance(fields["kickoff"], str)
            and fields["kickoff"].count("-") == 2
            and len(fields["kickoff"]) == 10
        )
        kickoff = start, start + (DAY - 1 if bare_date else 0)
    try:
        odds = tuple(number(fields[f"odds_{outcome}"]) for outcome in OUTCOMES)
        demand(min(odds) > 1 and 0.9 <= round(sum(1 / price for price in odds), 9) <= 1.35)
    except ValueError, KeyError:
        odds = None
    teams = text(fields.get("home_team")), text(fields.get("away_team"))
    return kickoff, text(fields.get("competition")), teams, odds


def demand(condition):
    if not condition:
        raise ValueError


def text(value):
    demand(type(value) in (str, int, type(None)))
    return None if value is None else str(value)


def number(value):
    if value is None:
        return None
    demand(type(value) in (str, int, float) and math.isfinite(float(value)))
    return float(value)


def label(value):
    if value is None:
        return None
    parts = [part.strip() for part in text(value).lower().split("/")]
    demand(all(parts))
    return frozenset(
        o for part in parts for o in ([WORDS[part]] if part in WORDS else map(LETTERS.__getitem__, part))
    )


def moment(value, latest=math.inf):
    if value is None:
        return None
    try:
        epoch = number(value)
        milliseconds = round(epoch if epoch >= 1e11 else epoch * 1000)
    except ValueError:
        parsed = datetime.fromisoformat(text(value))
        milliseconds = round(parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp() * 1000)
    demand(milliseconds <= latest)
    return milliseconds
