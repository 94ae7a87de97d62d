"""JSON Lines, and JSON documents that hold objects. Each record is decoded as a worker decodes it."""

import json
import re

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring import decode
from scorer.service.sources.columns import checked_plan
from scorer.service.sources.request import Source
from scorer.service.sources.table import UNREADABLE, Table

_DOCUMENT = re.compile(rb"\s*(\[\s*[{\]]|\{\s*\n\s*\")")
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def read_json(name: str, stem: str, data: bytes, source: Source) -> Table:
    numbered = _split_document(name, data) if _DOCUMENT.match(data) else _split_lines(data)
    if not numbered:
        raise ScorerError(f"{name} has no records.")
    offsets, records = list(numbered), list(numbered.values())
    problems: decode.Problems = {}
    rows = decode.parse_records(records, problems)
    if len(problems) == len(rows):
        raise ScorerError(
            f"{name}, line {offsets[0]:,}: {problems[0][1]} No other record can be read either."
        )
    plan = checked_plan(name, sorted(set().union(*rows)), source)
    paths = {field: pick.path for field, pick in plan.picks.items()}
    columns = decode.read_fields(list(paths), rows, records, paths, problems)
    cells = pl.DataFrame([*columns, pl.Series("offset", offsets)]).filter(
        ~pl.int_range(pl.len()).is_in(list(problems))
    )
    unreadable = [
        (offsets[index], *why, records[index].decode(errors="replace")) for index, why in problems.items()
    ]
    return Table(name, stem, plan, cells, pl.DataFrame(unreadable, UNREADABLE, orient="row"), is_json=True)


def _split_lines(data: bytes) -> dict[int, bytes]:
    return {number: line for number, line in enumerate(data.splitlines(), 1) if line and not line.isspace()}


def _split_document(name: str, data: bytes) -> dict[int, bytes]:
    """Cut an array, or a run of indented objects, into records, numbered from 1 and spelled as they were."""
    text = data.decode(errors="surrogateescape").rstrip()
    is_array = text.lstrip().startswith("[")
    position = text.index("[") + 1 if is_array else 0
    decoder = json.JSONDecoder(parse_int=str)
    records: list[bytes] = []
    try:
        while True:
            between = _BETWEEN_VALUES.match(text, position)
            start = between.end() if between else position
            if text[start : start + 2] == ("]" if is_array else ""):
                return dict(enumerate(records, 1))
            _, position = decoder.raw_decode(text, start)
            records.append(text[start:position].encode(errors="surrogateescape"))
    except (ValueError, RecursionError) as error:
        raise ScorerError(f"{name} is not valid JSON: {error}.") from None
