"""Avro. Each record is read by the schema that wrote it, so schemas may evolve as they like."""

import io
import json
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import fastavro

from scorer.scoring.events.formats import connect, debezium
from scorer.scoring.events.formats.numbers import as_written, instant
from scorer.scoring.events.paths import Translated

_PER_SECOND = {"timestamp-millis": 10**3, "timestamp-micros": 10**6, "timestamp-nanos": 10**9}


def reader(text: str, references: Sequence[tuple[str, str]]) -> Callable[[bytes], Any]:
    named: dict[str, Any] = {}
    for _, referenced in references:
        fastavro.parse_schema(_parsed(referenced), named_schemas=named)
    written = _parsed(text)
    # fastavro keeps references only with a record. One of a single field has the same bytes as that field.
    wrapper = {"type": "record", "name": "ScorerWrapper", "fields": [{"name": "value", "type": written}]}
    schema = fastavro.parse_schema(wrapper, named_schemas=named)
    convert = _converter(schema, named, frozenset())
    is_row = isinstance(written, dict) and connect.is_debezium_row(written.get("connect.name"))

    def read(body: bytes) -> Any:
        stream = io.BytesIO(body)
        wrapped: Any = fastavro.schemaless_reader(stream, schema)
        if stream.tell() < len(body):
            raise ValueError("bytes are left over")
        record = (convert(wrapped) if convert else wrapped)["value"]
        return Translated(record, debezium.NAME) if is_row else record

    return read


def _parsed(text: str) -> Any:
    """Keep timestamps from fastavro. Its datetimes are slow, and one that overflows would cost the whole record."""

    def marked(node: dict[str, Any]) -> dict[str, Any]:
        if str(node.get("logicalType")) in _PER_SECOND:
            node["perSecond"] = _PER_SECOND[node.pop("logicalType")]
        return node

    return json.loads(text, object_hook=marked)


def _converter(schema: Any, named: dict[str, Any], within: frozenset[str]) -> connect.Convert | None:
    """fastavro reads Avro's own logical types. Debezium's are only named, beside a plain type."""
    if schema == "float":
        return as_written
    if isinstance(schema, str):
        return (
            _converter(named[schema], named, within | {schema}) if schema in named.keys() - within else None
        )
    if isinstance(schema, list):
        branches = [branch for branch in schema if branch != "null"]
        return _converter(branches[0], named, within) if len(branches) == 1 else None
    if "perSecond" in schema:
        return partial(instant, per_second=schema["perSecond"])
    if "logicalType" in schema:
        return None
    members = {field["name"]: _converter(field["type"], named, within) for field in schema.get("fields", ())}
    logical = connect.for_type(schema.get("connect.name"), schema.get("connect.parameters"))
    return logical or connect.for_members(members)
