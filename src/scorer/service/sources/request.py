"""What to read, and how."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal
from zoneinfo import ZoneInfo

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import fields
from scorer.scoring.events.paths import FieldMap
from scorer.service.postgres import is_postgres

DateOrder = Literal["dmy", "mdy"]
type GivenMap = Mapping[str, str | Sequence[str]]  # Each field's column, or several to try in turn.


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
    results_only: bool = False
    field_map: FieldMap = field(default_factory=dict)
    table: str | None = None
    query: str | None = None
    encoding: str | None = None
    class_order: tuple[str, ...] | None = None
    holds_aliases: bool = False

    def mapping(self, paths: Mapping[str, str]) -> dict[str, Mapping[str, str]]:
        """Return these paths as the option of a request that gives them to this source."""
        return {"results_map" if self.results_only else "field_map": paths}

    def flag(self, name: str) -> str:
        return f"--results-{name}" if self.results_only else f"--{name}"


@dataclass(frozen=True)
class SourceRequest:
    sources: tuple[Location, ...] = field(repr=False)
    results: tuple[Location, ...] = field(default=(), repr=False)
    field_map: GivenMap = field(default_factory=dict)
    results_map: GivenMap = field(default_factory=dict)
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
            fields.read_class_order(self.class_order)

    def each_source(self) -> Iterator[Source]:
        """Yield the sources in order of place, so that a later one corrects an earlier one."""
        order = fields.read_class_order(self.class_order) if self.class_order else None
        field_map, results_map = paths_of(self.field_map), paths_of({**self.field_map, **self.results_map})
        for location in self.sources:
            yield Source(location, False, field_map, self.table, self.query, self.encoding, order)
        results = self.results
        table, query = self.results_table, self.results_query
        if not any(map(is_database, self.sources)) and not (table or query):
            table, query = self.table, self.query
        elif (table or query) and not any(map(is_database, results)):
            results += tuple(filter(is_database, self.sources))
        for location in results:
            yield Source(location, True, results_map, table, query, self.encoding, order)


def paths_of(field_map: GivenMap) -> FieldMap:
    return {name: (paths,) if isinstance(paths, str) else tuple(paths) for name, paths in field_map.items()}


def _check_timezone(name: str) -> None:
    try:
        pl.Series(dtype=pl.Datetime).dt.replace_time_zone(ZoneInfo(name).key)
    except KeyError, ValueError, OSError, pl.exceptions.PolarsError:
        raise ScorerError(
            f"--timezone {name}: expected a zone's name, such as Europe/Madrid or UTC."
        ) from None
