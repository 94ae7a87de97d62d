"""Confluent's wire format: a zero byte, the id of a schema in a registry, and the record in that schema's format."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import orjson

from scorer.scoring.events.paths import RecordError
from scorer.scoring.events.splitting import split_events
lazy from scorer.scoring.events.formats import avro, json_schema, protobuf

MAGIC, HEADER_BYTES = b"\0", 5

type Reader = Callable[[bytes], Any]
# By a record's header. In place of a reader, a text says why there is none.
type Readers = Mapping[bytes, Reader | str]


class Schema(NamedTuple):
    format: str  # As the registry names it.
    text: str
    references: Sequence[tuple[str, str]] = ()  # Names and texts, each after those that it refers to.


def is_framed(value: bytes) -> bool:
    return value.startswith(MAGIC) and len(value) >= HEADER_BYTES


def schema_id(value: bytes) -> int:
    return int.from_bytes(value[len(MAGIC) : HEADER_BYTES])


def reader_for(schema: Schema) -> Reader | str:
    formats = {"AVRO": avro, "PROTOBUF": protobuf, "JSON": json_schema}
    if schema.format not in formats:
        return f"is of the type {schema.format[:60]}; expected Avro, Protobuf or JSON Schema"
    try:
        reader: Reader = formats[schema.format].reader(schema.text, schema.references)
    except Exception as error:  # Each library has errors of its own, and lets others through.
        return f"can't be used: {str(error)[:200]}"
    return reader


def read(value: bytes, readers: Readers | None) -> Any:
    if readers is None:
        raise RecordError(
            "malformed",
            f"The record is not JSON. It starts like Avro, Protobuf or JSON Schema, with schema {schema_id(value)} "
            "of a registry. Start the worker with --schema-registry URL, then run scorer replay.",
        )
    reader = readers.get(value[:HEADER_BYTES], "was not looked up, as the record did not come from Kafka")
    if isinstance(reader, str):
        raise RecordError("malformed", f"The record's schema, {schema_id(value)}, {reader}.")
    try:
        return reader(value[HEADER_BYTES:])
    except Exception as error:  # Damaged bytes can lead a decoder anywhere.
        detail = f"The record does not fit its schema, {schema_id(value)}: {repr(error)[:200]}."
        raise RecordError("malformed", detail) from None


def read_alike(values: Sequence[bytes], readers: Readers | None) -> Iterator[Any] | None:
    """Read records that all have one known schema, or else return None. A damaged one raises its decoder's error."""
    header = values[0][:HEADER_BYTES] if values else b""
    reader = readers.get(header) if readers else None
    if not callable(reader) or not all(value.startswith(header) for value in values):
        return None
    return map(reader, [value[HEADER_BYTES:] for value in values])


def split(value: bytes, readers: Readers | None) -> list[bytes] | None:
    """Return the events of a record that is an array of them, as JSON, or else None."""
    try:
        record = read(value, readers)
        return split_events(orjson.dumps(record, default=str)) if isinstance(record, list | dict) else None
    except RecordError, orjson.JSONEncodeError:
        return None
