"""Kafka Connect's JSON, which puts a schema beside each payload, and the logical types of Connect and Debezium."""

import base64
from collections.abc import Callable
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

import msgspec
import orjson

from scorer.scoring.events.paths import RecordError, Translated

type Convert = Callable[[Any], Any]

_DECIMAL = "org.apache.kafka.connect.data.Decimal"


class _Envelope(msgspec.Struct, forbid_unknown_fields=True):
    """Every record repeats the schema, which is most of its bytes. Left as text, it is read only once."""

    schema: msgspec.Raw
    payload: msgspec.Raw


_read_envelope = msgspec.json.Decoder(_Envelope).decode


def read(value: bytes) -> Any:
    """Parse JSON, and take a payload out of its envelope."""
    if b'"payload"' not in value:
        return orjson.loads(value)
    try:
        envelope = _read_envelope(value)
    except ValueError, RecursionError:
        return orjson.loads(value)
    payload = orjson.loads(memoryview(envelope.payload))
    try:
        convert, from_debezium = _read_schema(bytes(envelope.schema))
        payload = convert(payload) if convert else payload
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError) as error:
        raise RecordError("malformed", f"The payload does not fit the schema beside it: {error!r}.") from None
    if not isinstance(payload, dict):
        return payload
    # A map may name a path from the top of the record.
    return Translated({"payload": payload} | payload, "Debezium" if from_debezium else "Kafka Connect")


@lru_cache(maxsize=64)
def _read_schema(text: bytes) -> tuple[Convert | None, bool]:
    schema = orjson.loads(text)
    if not isinstance(schema, dict):
        return None, False
    return _converter(schema), is_debezium_row(schema.get("name"))


def is_debezium_row(schema_name: Any) -> bool:
    """Debezium names a row's schema after its topic, and the name outlives flattening."""
    return isinstance(schema_name, str) and schema_name.endswith(".Value")


def _converter(schema: dict[str, Any]) -> Convert | None:
    members = {member["field"]: _converter(member) for member in schema.get("fields", ())}
    return for_type(schema.get("name"), schema.get("parameters")) or for_members(members)


def for_type(name: str | None, parameters: Any) -> Convert | None:
    """Return what converts a value of a logical type, or None if its name is no such type's."""
    return partial(decimal, scale=int(parameters["scale"])) if name == _DECIMAL else _LOGICAL_TYPES.get(name)


def for_members(converters: dict[str, Convert | None]) -> Convert | None:
    """Return what converts an object's members in place, or None if none needs it."""
    needed = [(name, convert) for name, convert in converters.items() if convert]

    def convert_members(row: Any) -> Any:
        if isinstance(row, dict):
            for name, convert in needed:
                if (value := row.get(name)) is not None:
                    row[name] = convert(value)
        return row

    return convert_members if needed else None


def decimal(value: Any, scale: int) -> Any:
    """Read a big-endian integer that is to be shifted by `scale` digits. A converter may send a number instead."""
    if not isinstance(value, str | bytes):
        return value
    digits = base64.b64decode(value, validate=True) if isinstance(value, str) else value
    return Decimal(f"{int.from_bytes(digits, signed=True)}e{-scale}")


def variable_decimal(value: dict[str, Any]) -> Any:
    return decimal(value["value"], value["scale"])


def _since_1970(start: date, microseconds_each: float, count: Any) -> Any:
    """A timestamp column has no zone, so neither has its text."""
    try:
        return (start + timedelta(microseconds=count * microseconds_each)).isoformat()
    except (
        OverflowError,
        TypeError,
    ):  # Such as a database's infinity, which may be in a column that we ignore.
        return count


_days = partial(_since_1970, date(1970, 1, 1), 86_400_000_000)
_milliseconds, _microseconds, _nanoseconds = (
    partial(_since_1970, datetime(1970, 1, 1), each) for each in (1000, 1, 0.001)
)
_LOGICAL_TYPES: dict[str | None, Convert] = {
    "org.apache.kafka.connect.data.Date": _days,
    "org.apache.kafka.connect.data.Timestamp": _milliseconds,
    "io.debezium.time.Date": _days,
    "io.debezium.time.Timestamp": _milliseconds,
    "io.debezium.time.MicroTimestamp": _microseconds,
    "io.debezium.time.NanoTimestamp": _nanoseconds,
    "io.debezium.data.VariableScaleDecimal": variable_decimal,
}
