"""The recount's own reading of one record. It shares nothing with the product's validator."""

import json
import math
import re
import unicodedata
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

DAY = 86_400_000
OUTCOMES = ("home", "draw", "away")
WORDS = {"home": 0, "draw": 1, "away": 2}
LETTERS = {"h": 0, "1": 0, "d": 1, "x": 1, "a": 2, "2": 2, "w": 0, "l": 2}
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
    goals: tuple
    edit: float | None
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
    confidence = if_readable(number, fields.get("confidence"))
    return Prediction(
        text(fields["match_id"]), model, probabilities, named, confidence, predicted_at, *common(fields)
    )


def read_result(fields, latest):
    status = text(fields.get("status", "finished")).lower()
    status = SPELLINGS.get(status, status)
    demand(status in ("finished", "extra_time", "penalties", *PENDING, *VOID))
    written = fields.get("outcome", fields.get("actual_result"))
    played = status not in (*PENDING, *VOID)
    named = label(written) if played else None
    demand(named is None or len(named) == 1)
    outcome = min(named) if named else None
    sent = [fields.get(side) for side in ("home_goals", "away_goals")]
    goals = [goal_count(count) if status == "finished" else if_readable(goal_count, count) for count in sent]
    in_cell = score(written) or (None, None)
    if status in ("extra_time", "penalties"):
        demand(named and in_cell[0] == in_cell[1])
    elif played and None not in goals:
        demand(outcome in (None, winner(*goals)))
        outcome = winner(*goals)
    elif played and outcome is None:
        status, played = "live", False
    if played:
        moment(fields.get("kickoff"), latest)
    goals = tuple(cell if raw is None else own for raw, own, cell in zip(sent, goals, in_cell, strict=True))
    edit = if_readable(number, fields.get("scorer_edit"))
    order = number(fields.get("revision")), moment(fields.get("reported_at"), latest)
    return Result(text(fields["match_id"]), status, outcome, goals, edit, *order, *common(fields))


def common(fields):
    kickoff = None
    if (start := moment(fields.get("kickoff"))) is not None:
        bare_date = (
            isinstance(fields["kickoff"], str)
            and fields["kickoff"].count("-") == 2
            and len(fields["kickoff"]) == 10
        )
        kickoff = start, start + (DAY - 1 if bare_date else 0)
    odds = if_readable(decimal_odds, [fields.get(f"odds_{outcome}") for outcome in OUTCOMES])
    competition, *teams = (
        if_readable(text, name.get("name") if isinstance(name, dict) else name)
        for name in map(fields.get, ("competition", "home_team", "away_team"))
    )
    return kickoff, competition, tuple(teams), odds


def decimal_odds(sent):
    demand(None not in sent)
    odds = []
    for price in sent:
        won, slash, staked = str(price).partition("/")
        demand(not slash or number(staked) != 0)
        odds.append(1 + number(won) / number(staked) if slash else number(price))
    if min(map(abs, odds)) >= 100:
        odds = [1 + price / 100 if price > 0 else 1 + 100 / -price for price in odds]
    demand(min(odds) > 1 and 0.9 <= round(sum(1 / price for price in odds), 9) <= 1.35)
    return tuple(odds)


def goal_count(value):
    count = number(value)
    demand(count is None or (0 <= count <= 999 and count.is_integer()))
    return count


def score(value):
    found = re.fullmatch(r"(\d\d?) *[-:] *(\d\d?)", str(value))
    return found and (int(found[1]), int(found[2]))


def winner(home, away):
    return 0 if home > away else 1 if home == away else 2


def if_readable(read, value):
    try:
        return read(value)
    except ValueError:
        return None


def demand(condition):
    if not condition:
        raise ValueError


def text(value):
    demand(type(value) in (str, int, type(None)))
    demand(len(str(value)) <= 256 and "\0" not in str(value))
    return None if value is None else unicodedata.normalize("NFC", str(value))


def number(value):
    if value is None:
        return None
    demand(type(value) in (str, int, float) and math.isfinite(float(value)))
    return float(value)


def label(value):
    if value is None:
        return None
    if goals := score(value):
        return frozenset([winner(*goals)])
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
