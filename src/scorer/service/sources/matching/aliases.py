"""The file of `--aliases`: rows of `match_id` and `same_as`, in any format."""

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import values
from scorer.service.sources.cells.numbers import without_decimal_point
from scorer.service.sources.columns import ALIAS_FIELDS
from scorer.service.sources.readers.files import Pipes, read_file
from scorer.service.sources.request import Location, Source


def read_aliases(location: Location, pipes: Pipes) -> dict[str, str]:
    """A later row for an id replaces an earlier one."""
    aliases: dict[str, str] = {}
    for table in read_file(Source(location, holds_aliases=True), pipes):
        ids = (without_decimal_point(values.as_text(table.cells[name])) for name in ALIAS_FIELDS)
        pairs = table.cells.with_columns(ids)
        halves = pairs.filter(pl.col("match_id").is_null() != pl.col("same_as").is_null())
        if bad_lines := [*table.unreadable["offset"], *halves["offset"]]:
            raise ScorerError(f"{table.name}, line {min(bad_lines):,}: expected a match_id and a same_as.")
        aliases.update(pairs.select(ALIAS_FIELDS).drop_nulls().iter_rows())
    return aliases
