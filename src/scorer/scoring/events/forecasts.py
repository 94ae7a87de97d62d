"""Probabilities that a record holds under names other than ours, which must never be passed over in silence."""

import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from scorer.scoring.events import fields
from scorer.scoring.events.formats.zeros import ZERO
from scorer.scoring.events.paths import RecordError, Row

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|[0-9]+")
_CHANCE = frozenset("p prob probs proba probas probability probabilities pct percent chance chances".split())  # noqa: SIM905
_FORECAST = frozenset(
    ("pred", "preds", "predict", "predicted", "prediction", "predictions", "forecast", "model")
)
_FILLER = frozenset(("win", "wins", "team", "of", "1x2"))
# Under these words lie someone else's probabilities, or other shares of a whole.
_NOT_A_FORECAST = frozenset(
    ("market", "implied", "odds", "book", "bookmaker", "bookie", "before", "vote", "votes")
)
_DEPTH = 3
_NUMBERS = (int, float)
_SCALARS = (*_NUMBERS, str)


class Found(NamedTuple):
    paths: tuple[str, ...]
    numbers: tuple[Any, ...]


class _Meaning(NamedTuple):
    outcome: int | None
    is_chance: bool
    is_foreign: bool


@lru_cache(maxsize=4096)
def _meaning(key: str) -> _Meaning:
    words = {word.lower() for word in _WORD.findall(key[:100])}
    rest = words - _CHANCE - _FORECAST - _FILLER
    outcome = fields.read_outcome(rest.pop()) if len(rest) == 1 else None
    if outcome is None and words & _CHANCE and words - _CHANCE in ({"win"}, {"loss"}, {"lose"}):
        outcome = fields.HOME if "win" in words else fields.AWAY
    return _Meaning(outcome, bool(words & _CHANCE), bool(words & _NOT_A_FORECAST))


def may_hold(key: str, value_types: set[type]) -> bool:
    """Tell whether a key with values of these types is worth a look."""
    meaning = _meaning(key)
    return meaning.is_chance or meaning.outcome == fields.DRAW or bool(value_types & {dict, list})


def find(row: Row) -> tuple[str, ...] | None:
    """Return the paths of the first forecast that the record holds under names of its own, or None.

    >>> find({"prediction": {"percent": {"home": "45%", "draw": "45%", "away": "10%"}}})
    ('prediction.percent.home', 'prediction.percent.draw', 'prediction.percent.away')
    """
    return next((found.paths for found in _forecasts(row, "", False, _DEPTH)), None)


def lift(row: Row) -> tuple[Any, ...] | None:
    """Return the record's probabilities for home, draw and away, or None. One that leaves a doubt is refused."""
    found = list(_forecasts(row, "", False, _DEPTH))
    if not found:
        return None
    first = found[0]
    if not first.numbers:
        doubt = f"{first.paths[0].rpartition('.')[0]} does not say which outcome each probability is for"
    elif rivals := [other for other in found if other.numbers and other.numbers != first.numbers]:
        doubt = f"The record has probabilities at both {first.paths[0]} and {rivals[0].paths[0]}"
    else:
        return first.numbers
    flags = " ".join(map("--map {}={}".format, fields.PROBABILITIES, first.paths, strict=True))
    raise RecordError("bad_probabilities", f"{doubt[:300]}. Name them, as in {flags[:400]}.")


def _forecasts(node: Row, prefix: str, under_chance: bool, depth: int) -> Iterator[Found]:
    outcome_keys, other_keys = _sorted_keys(tuple(node))
    if len(outcome_keys) > 1 and (found := _three_outcomes(node, outcome_keys, prefix, under_chance)):
        yield found
    for key, is_chance in other_keys if depth else ():
        value = node[key]
        if is_chance and isinstance(value, str) and value.startswith(("{", "[")):  # A database's JSON column.
            with suppress(orjson.JSONDecodeError):
                value = orjson.loads(value)
        if isinstance(value, dict):
            within = list(_forecasts(value, f"{prefix}{key}.", is_chance, depth - 1))
            unnamed = is_chance and not within and _make_a_whole(list(map(_number, value.values())))
            yield from [Found(tuple(f"{prefix}{key}.{each}" for each in value), ())] if unnamed else within
        elif isinstance(value, list) and len(value) == len(fields.OUTCOMES):
            yield from _listed(value, f"{prefix}{key}.", is_chance or key.lower() in _FORECAST)


@lru_cache(maxsize=64)
def _sorted_keys(keys: tuple[str, ...]) -> tuple[list[tuple[str, _Meaning]], list[tuple[str, bool]]]:
    """Return the keys that name an outcome, and those that may lead to a forecast."""
    own = [(key, meaning) for key in keys if not (meaning := _meaning(key)).is_foreign]
    outcomes = [(key, meaning) for key, meaning in own if meaning.outcome is not None]
    return outcomes, [
        (key, meaning.is_chance) for key, meaning in own if meaning.outcome is None or meaning.is_chance
    ]


def _three_outcomes(
    node: Row, outcome_keys: list[tuple[str, _Meaning]], prefix: str, under_chance: bool
) -> Found | None:
    """Keys that speak of chances are believed, and left to the validator. Others must add up as chances do."""
    sent = {key: _number(node[key]) for key, _ in outcome_keys}
    for with_word in (True, False):
        believed = with_word or under_chance
        keys = {
            meaning.outcome: key
            for key, meaning in outcome_keys
            if meaning.is_chance == with_word and isinstance(sent[key], _SCALARS if believed else _NUMBERS)
        }
        # Chances for two outcomes alone are a forecast too, which the validator will refuse.
        is_incomplete = under_chance and len(keys) == len(node)
        if len(keys) < len(fields.OUTCOMES) and not is_incomplete:
            continue
        in_order = [keys.get(outcome, name) for outcome, name in enumerate(fields.OUTCOMES)]
        numbers = list(map(sent.get, in_order))
        if (believed or _make_a_whole(numbers)) and not all(number is ZERO for number in numbers):
            return Found(tuple(prefix + key for key in in_order), tuple(numbers))
    return None


def _listed(items: list[Any], prefix: str, is_forecast: bool) -> Iterator[Found]:
    """Three bare numbers do not say their order. Three objects may each name an outcome and give its chance."""
    if is_forecast and _make_a_whole(list(map(_number, items))):
        yield Found(tuple(f"{prefix}{index}" for index in range(len(items))), ())
    by_outcome = {}
    for index, item in enumerate(items):
        if isinstance(item, dict):
            outcomes = {fields.read_outcome(value) for value in item.values() if isinstance(value, str)} - {
                None
            }
            chances = [key for key in item if _meaning(key).is_chance and not _meaning(key).is_foreign]
            if len(outcomes) == len(chances) == 1:
                by_outcome[outcomes.pop()] = f"{prefix}{index}.{chances[0]}", _number(item[chances[0]])
    if len(by_outcome) == len(items):
        yield Found(*zip(*(by_outcome[outcome] for outcome in range(len(items))), strict=True))


def _number(value: Any) -> Any:
    if isinstance(value, str | Decimal):
        with suppress(ValueError):
            return float(str(value).removesuffix("%"))
    return value


def _make_a_whole(numbers: list[Any]) -> bool:
    if len(numbers) != len(fields.OUTCOMES) or not all(isinstance(each, _NUMBERS) for each in numbers):
        return False
    return any(abs(sum(numbers) / whole - 1) < 0.05 for whole in (1, 100))
