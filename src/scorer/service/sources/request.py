"""What to read, and how."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from scorer.errors import ScorerError
from scorer.service.postgres import is_postgres

DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class Source:
    """One path, `-` or Postgres URL, with the options that apply to it."""

    location: str = field(repr=False)  # A URL may hold a password.
    results_only: bool
    field_map: Mapping[str, str]
    table: str | None
    query: str | None
    encoding: str | None

    def flag(self, name: str) -> str:
        return f"--results-{name}" if self.results_only else f"--{name}"


@dataclass(frozen=True)
class SourceRequest:
    sources: tuple[str, ...] = field(repr=False)
    results: tuple[str, ...] = field(default=(), repr=False)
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
        if relation and not any(map(is_postgres, locations)):
            raise ScorerError("A table or a query needs a postgresql:// URL as its source.")

    def each_source(self) -> Iterator[Source]:
        """Yield the sources in order of place, so that a later one corrects an earlier one."""
        for location in self.sources:
            yield Source(location, False, self.field_map, self.table, self.query, self.encoding)
        results = self.results
        table, query = self.results_table, self.results_query
        if not any(map(is_postgres, self.sources)) and not (table or query):
            table, query = self.table, self.query
        elif (table or query) and not any(map(is_postgres, results)):
            results += tuple(filter(is_postgres, self.sources))
        for location in results:
            yield Source(location, True, {**self.field_map, **self.results_map}, table, query, self.encoding)
