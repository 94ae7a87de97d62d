"""JSON with a registered schema. Its producer has checked it; the schema only tells us of Connect's logical types."""

from collections.abc import Callable, Sequence
from typing import Any

import orjson

from scorer.scoring.events.formats import connect


def reader(text: str, _references: Sequence[tuple[str, str]]) -> Callable[[bytes], Any]:
    convert = _converter(orjson.loads(text))
    return (lambda body: convert(orjson.loads(body))) if convert else orjson.loads


def _converter(schema: Any) -> connect.Convert | None:
    if not isinstance(schema, dict):
        return None
    if "oneOf" in schema:  # How Connect writes an optional value.
        return next(filter(None, map(_converter, schema["oneOf"])), None)
    members = {name: _converter(member) for name, member in schema.get("properties", {}).items()}
    return connect.for_type(schema.get("title"), schema.get("connect.parameters")) or connect.for_members(
        members
    )
