"""What to read, and how."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import fields
from scorer.service.postgres import is_postgres

DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True, eq=False)
class Frame:
    """A table in memory. Its name stands for it in messages, and for its model if no column names one."""

    name: str
    frame: pl.DataFrame = field(repr=False)


type Location = str | Frame


def is_database(location: Location) -> bool:
    return isinstance(location, str) and is_postgres(location)


@dataclass(frozen=True)
class Source:
    """One path, `-`, Postgres URL or frame, with the options that apply to it."""

    location: Location = field(repr=False)  # A URL may hold a password.
    results_only: bool
    field_map: Mapping[str, str]
    table: str | None
    query: str | None
    encoding: str | None
    holds_aliases: bool = False

    def flag(self, name: str) -> str:
        return f"--results-{name}" if self.results_only else f"--{name}"


@dataclass(frozen=True)
class SourceRequest:
    sources: tuple[Location, ...] = field(repr=False)
    results: tuple[Location, ...] = field(default=(), repr=False)
    field_map: Mapping[str, str] = field(default_factory=dict)
    results_map: Mapping[str, str] = field(default_factory=dict)
    table: str | None = None
    query: str | None = None
    results_table: str | None = None
    results_query: str | None = None
    since: date | None = None
    until: date | None = None
    date_order: DateOrder | None = None
    encoding: str | None = None
    timezone: str | None = None  # Of times with no offset.
    class_order: str | None = None  # Such as "away,draw,home" or "ADH", from the lowest number up.
    aliases: Location | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        locations = (*self.sources, *self.results)
        if not locations:
            raise ScorerError("Name a SOURCE: a file, - for standard input, or a postgresql:// URL.")
        if locations.count("-") > 1:
            raise ScorerError("Standard input (-) can be read only once.")
        if self.since and self.until and self.since > self.until:
            raise ScorerError(f"--since {self.since} is after --until {self.until}.")
        if (self.table and self.query) or (self.results_table and self.results_query):
            raise ScorerError("Give a table or a query for each source, not both.")
        relation = self.table or self.query or self.results_table or self.results_query
        if relation and not any(map(is_database, locations)):
            raise ScorerError("A table or a query needs a postgresql:// URL as its source.")
        if self.timezone is not None:
            _check_timezone(self.timezone)
        if self.class_order is not None:
            read_class_order(self.class_order)

    def each_source(self) -> Iterator[Source]:
        """Yield the sources in order of place, so that a later one corrects an earlier one."""
        for location in self.sources:
            yield Source(location, False, self.field_map, self.table, self.query, self.encoding)
        results = self.results
        table, query = self.results_table, self.results_query
        if not any(map(is_database, self.sources)) and not (table or query):
            table, query = self.table, self.query
        elif (table or query) and not any(map(is_database, results)):
            results += tuple(filter(is_database, self.sources))
        for location in results:
            yield Source(location, True, {**self.field_map, **self.results_map}, table, query, self.encoding)


def read_class_order(text: str) -> list[str]:
    """Return the three outcomes, in the order of their class numbers."""
    words = re.findall(r"\w+", text)
    outcomes = [fields.read_outcome(word) for word in (words[0] if len(words) == 1 else words)]
    if len(outcomes) != 3 or set(outcomes) != {0, 1, 2}:
        raise ScorerError(
            f"--class-order {text}: expected the three outcomes from the lowest number up, such as away,draw,home."
        )
    return [fields.OUTCOMES[outcome] for outcome in outcomes if outcome is not None]


def _check_timezone(name: str) -> None:
    try:
        pl.Series(dtype=pl.Datetime).dt.replace_time_zone(ZoneInfo(name).key)
    except KeyError, ValueError, OSError, pl.exceptions.PolarsError:
        raise ScorerError(
            f"--timezone {name}: expected a zone's name, such as Europe/Madrid or UTC."
        ) from None
