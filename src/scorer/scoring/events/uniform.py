"""A shortcut to the columns of the flat records that have the keys and types of the first.

It only ever gives what `records` and `columns` would, and leaves to them every record that differs.
"""

from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import orjson
import polars as pl

from scorer.scoring.events import fields, forecasts

_DTYPES: dict[type, pl.DataType] = {str: pl.String(), float: pl.Float64(), int: pl.Int64()}
_MOST_KEYS = 100
_MOST_OTHERS = 0.1  # Past this share, the shortcut costs more than it saves.
_Int64 = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


def uniform_columns(
    names: Sequence[str], values: Sequence[bytes], special_keys: Collection[str]
) -> tuple[list[pl.Series], list[int]] | None:
    """Return a column for each of the named fields, and the indexes of the records that these leave out."""
    try:
        types = _types(orjson.loads(values[0]), names, special_keys)
    except orjson.JSONDecodeError:
        return None
    if not types or types.keys().isdisjoint(names) or max(map(len, values)) > fields.MAX_RECORD_BYTES:
        return None
    records: list[Any] = []
    others: list[int] = []
    unread = map(_parser(tuple(types.items())), values)
    while len(records) + len(others) < len(values):
        try:
            records.extend(unread)  # Keeps what it has read when a record fails, and goes on from there.
        except ValueError:
            others.append(len(records) + len(others))
            if len(others) > len(values) * _MOST_OTHERS:
                return None
    columns = [
        pl.Series(key, list(map(attrgetter(f"key{index}"), records)), _DTYPES[own])
        for index, (key, own) in enumerate(types.items())
        if key in names
    ]
    numbered = {name for name in fields.NAMES if types.get(name) is int}
    return [column.cast(pl.String) if column.name in numbered else column for column in columns], others


def _types(first: Any, names: Sequence[str], special_keys: Collection[str]) -> dict[str, type] | None:
    """Return the type to demand of each key, or None if the first record needs more than its values copied."""
    if not isinstance(first, dict) or len(first) > _MOST_KEYS:
        return None
    types: dict[str, type] = {}
    for key, value in first.items():
        if (
            not key.isidentifier()
            or key in special_keys
            or (key not in names and forecasts.may_hold(key, {type(value)}))
        ):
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
        (f"key{index}", (_Int64 if own is int else own) | None, msgspec.field(default=None, name=key))
        for index, (key, own) in enumerate(types)
    ]
    return msgspec.json.Decoder(
        msgspec.defstruct("Record", members, forbid_unknown_fields=True, gc=False)
    ).decode
