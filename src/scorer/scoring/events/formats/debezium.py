"""Debezium's changes to a table's rows, whole or flattened, in whichever format they came."""

import re
from contextlib import suppress
from typing import Any

import polars as pl

from scorer.scoring.events import fields
from scorer.scoring.events.formats.connect import variable_decimal
from scorer.scoring.events.paths import RecordError, Row, Translated, follow

NAME = "Debezium"
KEYS = frozenset(("op", "__deleted", "__op", "__lsn", "__source_lsn"))
DELETE = "delete"  # Raised as a reason, but counted apart from the rejects.

_WRITES, _REMOVALS = ("c", "u", "r"), ("d", "t")
_LOG_POSITIONS = ("source.lsn", "__source_lsn", "__lsn")
_BASE_64 = re.compile(r"[A-Za-z0-9+/]+={0,2}")


def changed_row(record: Row) -> Translated | None:
    """Return the row as a change left it, or None if the record is no change."""
    is_whole = record.get("op") in (*_WRITES, *_REMOVALS) and _has_envelope_keys(record)
    is_flattened = getattr(record, "origin", None) == NAME or not (KEYS - {"op"}).isdisjoint(record)
    if not is_whole and not is_flattened:
        return None
    operation = record["op"] if is_whole else record.get("__op")
    if operation in _REMOVALS or record.get("__deleted") in ("true", True):
        raise RecordError(DELETE, "The row was deleted.")
    after = record.get("after") if is_whole else record
    if not isinstance(after, dict):
        raise RecordError("malformed", "The change has no object in `after`, where the row should be.")
    # The envelope's keys stay, as a map may name a path such as after.id.
    row = Translated(record | after, NAME)
    if not isinstance(record, Translated):
        _read_decimals(row)
    if (position := _position(record, is_whole)) is not None:
        row[fields.EDIT] = position
        row.setdefault(
            "revision", position
        )  # A table's own column, even when null, is left to rank its rows.
    return row


def keep_order(rows: list[Row], offsets: pl.Series, has_own_revision: bool) -> set[str]:
    """Tell apart, by their offsets, the changes that have no place in the log. Return the keys that were added."""
    if Translated not in set(map(type, rows)):
        return set()
    for row, offset in zip(rows, offsets.to_list(), strict=True):
        if getattr(row, "origin", None) == NAME:
            if has_own_revision and row.get("revision") == row.get(fields.EDIT):
                row["revision"] = None
            row.setdefault(fields.EDIT, offset)
    return {fields.EDIT}


def _has_envelope_keys(record: Row) -> bool:
    return "match_id" not in record and ("after" in record or "before" in record or "source" in record)


def _position(record: Row, is_whole: bool) -> int | None:
    """Postgres numbers each change. For other databases, the time at which Debezium read it has their order."""
    for path in _LOG_POSITIONS:
        if type(position := follow(record, path)) is int:
            return position
    read_at = record.get("ts_us") if is_whole else None
    return read_at if type(read_at) is int else None


def _read_decimals(row: Row) -> None:
    """With no schema, only a decimal that carries its own scale can be read."""
    for name, value in row.items():
        if isinstance(value, dict) and value.keys() == {"scale", "value"}:
            with suppress(ValueError, TypeError, ArithmeticError):
                row[name] = variable_decimal(value)
    if any(_is_base_64(row.get(name)) for name in fields.PROBABILITIES):
        raise RecordError(
            "bad_probabilities",
            "The probabilities are decimals in base 64, with no schema to give their scale. "
            "Set the connector's decimal.handling.mode to string, or the converter's schemas.enable to true.",
        )


def _is_base_64(value: Any) -> bool:
    return (
        isinstance(value, str)
        and not len(value) % 4
        and not value.isdecimal()
        and bool(_BASE_64.fullmatch(value))
    )
