"""The rows of a table that a JSON document wraps, as APIs, scripts and pandas write one."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from scorer.scoring.events.paths import Row
from scorer.scoring.events.records import parse_records
from scorer.service.sources.columns import plan_by_names
from scorer.service.sources.request import Source

_DEEPEST = 4


def rows_within(records: Sequence[bytes], source: Source) -> list[bytes] | None:
    """Return the rows inside these records, or None if the records are rows themselves."""
    if not records or _is_row(parse_records(records[:1], {})[0], source):
        return None
    try:
        documents = [json.loads(record) for record in records]
        rows = _by_column(documents[0]) if len(documents) == 1 else None
        return [json.dumps(row).encode() for row in rows or _listed(documents)] or None
    except ValueError, RecursionError:
        return None


def _is_row(row: Row, source: Source) -> bool:
    plain = [key for key, value in row.items() if not isinstance(value, dict | list)]
    plan = plan_by_names(plain, source)
    is_mapped = any(path.partition(".")[0] in row for paths in source.field_map.values() for path in paths)
    return hasattr(row, "origin") or plan.has_forecast or plan.names_matches or (is_mapped and bool(plain))


def _by_column(document: Any) -> list[Row] | None:
    """pandas' default, and its `split` form."""
    if not isinstance(document, dict) or not document:
        return None
    names, data = document.get("columns"), document.get("data")
    if isinstance(names, list) and isinstance(data, list) and all(isinstance(row, list) for row in data):
        return [dict(zip(map(str, names), row, strict=False)) for row in data]
    columns = document.values()
    if all(isinstance(column, dict) and column and "".join(column).isdecimal() for column in columns):
        return [{name: column.get(row) for name, column in document.items()} for row in next(iter(columns))]
    return None


def _listed(documents: list[Any]) -> list[Row]:
    """Take the lists of objects that are like those with the most values: `upcoming` and `played`, or each round's."""
    lists = [rows for document in documents for rows in _lists(document, len(documents) == 1, _DEEPEST)]
    sizes: dict[frozenset[str], int] = defaultdict(int)
    for rows in lists:
        sizes[frozenset(rows[0])] += len(rows) * len(rows[0])
    if not sizes or (len(documents) > 1 and max(sizes.values()) <= 4 * sum(map(_width, documents))):
        return []
    usual = max(sizes, key=sizes.__getitem__)
    return [row for rows in lists if 2 * len(usual.intersection(rows[0])) > len(usual) for row in rows]


def _width(document: Any) -> int:
    return len(document) if isinstance(document, dict) else 0


def _lists(node: Any, may_be_keyed: bool, depth: int) -> Iterator[list[Row]]:
    if not depth or not isinstance(node, dict | list):
        return
    members = list(node.values() if isinstance(node, dict) else node)
    if members and isinstance(members[0], dict) and members[0]:
        if isinstance(node, list):
            yield members
        elif may_be_keyed and _are_alike(members):
            yield [{"key": key, **row} for key, row in node.items()]
            may_be_keyed = False
    for member in members:
        yield from _lists(member, may_be_keyed and isinstance(node, dict), depth - 1)


def _are_alike(members: list[Any]) -> bool:
    """Rows may be kept under their ids."""
    first = members[0].keys()
    return len(members) > 1 and all(
        isinstance(row, dict) and 2 * len(first & row.keys()) > len(first) for row in members
    )
