"""A shortcut to the columns of records that are all flat, and all have the keys and types of the first.

It only ever gives what `records` and `columns` would, and leaves to them any batch with a record that differs.
"""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import msgspec
import orjson
import polars as pl

from scorer.scoring.events import fields, forecasts

_DTYPES: dict[type, pl.DataType] = {str: pl.String(), float: pl.Float64(), int: pl.Int64()}
_MOST_KEYS = 100


def uniform_columns(
    names: Sequence[str], values: Sequence[bytes], special_keys: Collection[str]
) -> list[pl.Series] | None:
    """Return a column for each of the named fields that the records have, unless one has a special key."""
    try:
        types = _types(orjson.loads(values[0]), names, special_keys)
        if not types or max(map(len, values)) > fields.MAX_RECORD_BYTES:
            return None
        records = list(map(_parser(tuple(types.items())), values))
        columns = [
            pl.Series(key, list(map(attrgetter(f"key{index}"), records)), _DTYPES[own])
            for index, (key, own) in enumerate(types.items())
            if key in names
        ]
    except ValueError, TypeError, OverflowError:
        return None
    return [column.cast(pl.String) if column.name in fields.NAMES else column for column in columns]


def _types(first: Any, names: Sequence[str], special_keys: Collection[str]) -> dict[str, type] | None:
    """Return the type to demand of each key, or None if the first record needs more than its values copied."""
    if not isinstance(first, dict) or len(first) > _MOST_KEYS:
        return None
    types: dict[str, type] = {}
    for key, value in first.items():
        if key in special_keys or (key not in names and forecasts.may_hold(key, {type(value)})):
            return None
        if isinstance(value, str):
            types[key] = str
        elif key in fields.NUMBERS:
            types[key] = float
        elif key in names:
            types[key] = int if type(value) is int and key in (*fields.NAMES, *fields.TIMES) else str
        else:
            types[key] = str if value is None else bool if isinstance(value, bool) else float
    return types


@lru_cache(maxsize=64)
def _parser(types: tuple[tuple[str, Any], ...]) -> Callable[[bytes], Any]:
    members = [
        (f"key{index}", own | None, msgspec.field(default=None, name=key))
        for index, (key, own) in enumerate(types)
    ]
    return msgspec.json.Decoder(
        msgspec.defstruct("Record", members, forbid_unknown_fields=True, gc=False)
    ).decode
