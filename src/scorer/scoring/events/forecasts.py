"""Probabilities that a record holds under names other than ours, which must never be passed over in silence."""

import re
from collections.abc import Iterator
from contextlib import suppress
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
    flags = " ".join(
        f"--map {name}={path}" for name, path in zip(fields.PROBABILITIES, found[0].paths, strict=True)
    )
    if not found[0].numbers:
        doubt = f"{found[0].paths[0].rpartition('.')[0]} does not say which outcome each probability is for"
    elif rivals := [other for other in found if other.numbers and other.numbers != found[0].numbers]:
        doubt = f"The record has probabilities at both {found[0].paths[0]} and {rivals[0].paths[0]}"
    else:
        return found[0].numbers
    raise RecordError("bad_probabilities", f"{doubt[:300]}. Name them, as in {flags[:400]}.")


def _forecasts(node: Row, prefix: str, under_chance: bool, depth: int) -> Iterator[Found]:
    own = {key: value for key, value in node.items() if not _meaning(key).is_foreign}
    if found := _three_outcomes(own, prefix, under_chance):
        yield found
    for key, value in own.items() if depth else ():
        is_chance, path = _meaning(key).is_chance, f"{prefix}{key}."
        if is_chance and isinstance(value, str) and value.startswith(("{", "[")):  # A database's JSON column.
            with suppress(orjson.JSONDecodeError):
                value = orjson.loads(value)
        if isinstance(value, dict):
            within = list(_forecasts(value, path, is_chance, depth - 1))
            unnamed = is_chance and not within and _make_a_whole(list(map(_number, value.values())))
            yield from [Found(tuple(path + each for each in value), ())] if unnamed else within
        elif isinstance(value, list) and len(value) == len(fields.OUTCOMES):
            yield from _listed(value, path, is_chance or key.lower() in _FORECAST)


def _three_outcomes(node: Row, prefix: str, under_chance: bool) -> Found | None:
    """Keys that speak of chances are believed, and left to the validator. Others must add up as chances do."""
    for with_word in (True, False):
        keys = {
            meaning.outcome: key
            for key, value in node.items()
            if (meaning := _meaning(key)).outcome is not None
            and meaning.is_chance == with_word
            and not isinstance(value, dict | list | None)
        }
        # Chances for two outcomes alone are a forecast too, which the validator will refuse.
        is_incomplete = under_chance and len(keys) == len(node) > 1
        if len(keys) < len(fields.OUTCOMES) and not is_incomplete:
            continue
        in_order = [keys.get(outcome, name) for outcome, name in enumerate(fields.OUTCOMES)]
        numbers = [_number(node.get(key)) for key in in_order]
        if all(number is ZERO for number in numbers):
            continue
        if with_word or under_chance or _make_a_whole(numbers):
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
    if isinstance(value, str):
        with suppress(ValueError):
            return float(value.removesuffix("%"))
    return value


def _make_a_whole(numbers: list[Any]) -> bool:
    if len(numbers) != len(fields.OUTCOMES) or not all(isinstance(each, int | float) for each in numbers):
        return False
    return any(abs(sum(numbers) / whole - 1) < 0.05 for whole in (1, 100))
