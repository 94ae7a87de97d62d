"""Maps from our fields to a producer's own names, and the nested paths in them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from scorer.errors import ScorerError
from scorer.scoring.events import fields

type Row = dict[str, Any]
type FieldMap = Mapping[str, tuple[str, ...]]  # Each field's paths, in the order that they are tried.


class Translated(dict[str, Any]):
    """A row that was taken out of a feed's or a database's own shape."""

    def __init__(self, row: Row, origin: str) -> None:
        super().__init__(row)
        self.origin = origin


class RecordError(Exception):
    """A record is rejected, for the reason and with the detail that are the two arguments."""


def read_map(pairs: Iterable[str], flag: str = "--map", other_fields: Iterable[str] = ()) -> FieldMap:
    """Read FIELD=PATH pairs. A field that is named again gains a path to fall back on.

    >>> read_map(["match_id=fixture.id", "match_id=id"])
    {'match_id': ('fixture.id', 'id')}
    """
    known = dict.fromkeys((*fields.FIELDS["prediction"], *fields.FIELDS["result"], *other_fields))
    field_map: dict[str, tuple[str, ...]] = {}
    for pair in pairs:
        name, equals, path = (part.strip() for part in pair.partition("="))
        name = fields.ALIASES.get(name, name)
        if not equals or name not in known:
            raise ScorerError(
                f"{flag} {pair}: expected FIELD=COLUMN, where FIELD is one of {', '.join(known)}."
            )
        field_map[name] = (*field_map.get(name, ()), path)
    return field_map


def follow(node: Any, path: str) -> Any:
    """Return the value at a dotted path, or None. A key that itself has dots is tried first.

    >>> follow({"score": {"ft": [2, 0]}}, "score.ft.1")
    0
    """
    if isinstance(node, dict) and path in node:
        return node[path]
    for key in path.split("."):
        if isinstance(node, dict):
            node = node.get(key)
        elif isinstance(node, list) and key.isdecimal() and int(key) < len(node):
            node = node[int(key)]
        else:
            return None
    return node


def leaves(row: Row, depth: int = 3, prefix: str = "") -> Iterator[str]:
    """List the paths of a record's values.

    >>> list(leaves({"id": 1, "teams": {"home": {"name": "Alder"}}}))
    ['id', 'teams.home.name']
    """
    for key, value in row.items():
        if isinstance(value, dict) and depth:
            yield from leaves(value, depth - 1, f"{prefix}{key}.")
        else:
            yield prefix + key
