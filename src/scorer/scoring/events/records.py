"""From a record's bytes to one flat row, whatever its format, envelope or feed."""

from collections.abc import Sequence
from typing import Any

import orjson

from scorer.scoring.events import feeds, fields
from scorer.scoring.events.formats import confluent, connect, debezium
from scorer.scoring.events.paths import RecordError, Row

Problems = dict[int, tuple[str, str]]  # A record's index, to its reason and detail.

# A JSON object with none of these keys is a row as it stands.
TELLING_KEYS = debezium.KEYS | feeds.FIXTURE_KEYS | feeds.DOCUMENT_KEYS | {"payload"}
_ONE_OBJECT = "Send one object per record, or an array of them."


def parse_records(
    values: Sequence[bytes], problems: Problems, readers: confluent.Readers | None = None
) -> list[Row]:
    """Parse each value alone. One that gives no row is noted, and stands as an empty one."""
    return parse_with_keys(values, problems, readers)[0]


def parse_with_keys(
    values: Sequence[bytes], problems: Problems, readers: confluent.Readers | None
) -> tuple[list[Row], set[str]]:
    """Also return every key that the rows have."""
    rows: list[Row]
    others: Sequence[int]
    # Most topics hold one shape, so the first record tells whether the quick way is worth trying.
    if values and _plain_rows(values[:1], readers)[2]:
        rows, keys, others = [{}] * len(values), set[str](), range(len(values))
    else:
        rows, keys, others = _plain_rows(values, readers)
    for index in others:
        try:
            rows[index] = _row(values[index], readers)
        except RecordError as error:
            rows[index], problems[index] = {}, error.args
    return rows, keys.union(*map(rows.__getitem__, others))


def _plain_rows(
    values: Sequence[bytes], readers: confluent.Readers | None
) -> tuple[list[Any], set[str], list[int]]:
    """Parse records of one format in one sweep. Return the rows, their keys, and which need more."""
    if max(map(len, values), default=0) > fields.MAX_RECORD_BYTES:
        values = [value if len(value) <= fields.MAX_RECORD_BYTES else b"" for value in values]
    rows: list[Any] = []
    others = []
    unread = confluent.read_alike(values, readers) or map(orjson.loads, values)
    while len(rows) < len(values):
        try:
            rows.extend(unread)  # Keeps what it has read when a record fails, and goes on from there.
        except Exception:  # Reading it alone will say what is wrong.
            others.append(len(rows))
            rows.append({})
    if set(map(type, rows)) - {dict}:
        others += [index for index, row in enumerate(rows) if type(row) is not dict]
        rows = [row if type(row) is dict else {} for row in rows]
    keys = set().union(*rows)
    if telling := keys & TELLING_KEYS:
        others += [index for index, row in enumerate(rows) if not telling.isdisjoint(row)]
    return rows, keys, others


def _row(value: bytes, readers: confluent.Readers | None) -> Row:
    if len(value) > fields.MAX_RECORD_BYTES:
        detail = f"The record has {len(value):,} bytes; the limit is {fields.MAX_RECORD_BYTES:,}."
        raise RecordError("too_large", detail)
    try:
        record = confluent.read(value, readers) if confluent.is_framed(value) else connect.read(value)
    except orjson.JSONDecodeError as error:
        raise RecordError("malformed", f"The record is not JSON in UTF-8: {error}.") from None
    if not isinstance(record, dict):
        raise RecordError("malformed", f"The record is JSON but not an object. {_ONE_OBJECT}")
    if (type(record) is dict and TELLING_KEYS.isdisjoint(record)) or fields.RECEIPT in record:
        return record
    if feeds.fixtures(record) is not None:
        raise RecordError("malformed", f"The record holds a feed's whole document. {_ONE_OBJECT}")
    return debezium.changed_row(record) or feeds.translated(record) or record
