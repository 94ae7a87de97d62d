"""What is known so far of one table's columns."""

from collections.abc import Mapping, Sequence
from typing import NoReturn

import polars as pl

from scorer.scoring.events import fields, values
from scorer.service.sources.cells.outcome_words import plain_outcomes
from scorer.service.sources.cells.teams import teams_of
from scorer.service.sources.doubts import DoubtError, map_flags
from scorer.service.sources.guessing.candidates import Candidate, Group
from scorer.service.sources.notes import Note
from scorer.service.sources.request import Source
from scorer.service.sources.samples import Sample


class Guess:
    """Starts from the columns that `--map` or their own names gave to fields."""

    def __init__(
        self, name: str, source: Source, sample: Sample, named: Mapping[str, str], mapped: set[str]
    ) -> None:
        self.name, self.source = name, source
        self.mapped = mapped  # The fields that the user has decided, which no guess overrules.
        by_name = {column: Candidate(column, cells) for column, cells in sample.items()}
        self.candidates = list(by_name.values())
        height = max(map(len, sample.values()), default=0)
        unseen = [None] * height
        self.columns = {field: by_name.get(path) or Candidate(path, unseen) for field, path in named.items()}
        self.guessed: list[str] = []
        self.hints: dict[str, str] = {}  # Columns that might do for fields, if those can't be done without.
        self.forecast_columns: set[str] = set()  # Taken or not.
        self.notes: list[Note] = []

    def lacks(self, *names: str) -> bool:
        return not any(name in self.columns or name in self.mapped for name in names)

    def group(self, *names: str) -> Group:
        """Return the columns of these fields, or none unless all have one."""
        return tuple(self.columns[name] for name in names) if self.columns.keys() >= set(names) else ()

    @property
    def unused(self) -> list[Candidate]:
        used = {candidate.name for candidate in self.columns.values()} | self.forecast_columns
        return [candidate for candidate in self.candidates if candidate.name not in used]

    def take(self, names: Sequence[str], group: Sequence[Candidate]) -> None:
        for name, candidate in zip(names, group, strict=True):
            if self.columns.get(name) is not candidate:
                self.release(*(other for other, column in self.columns.items() if column is candidate))
                self.columns[name] = candidate
                self.guessed.append(name)

    def release(self, *names: str) -> None:
        self.columns = {name: column for name, column in self.columns.items() if name not in names}
        self.guessed = [name for name in self.guessed if name not in names]

    def hint(self, names: Sequence[str], group: Sequence[Candidate]) -> None:
        self.hints = _paths(names, group) | self.hints

    def doubt(
        self, cause: str, names: Sequence[str], group: Sequence[Candidate], also: Mapping[str, str] = {}
    ) -> NoReturn:
        """Refuse the table, and propose these columns for these fields."""
        raise DoubtError(f"{self.name} {cause}", **self.source.mapping({**also, **_paths(names, group)}))

    def flags(self, names: Sequence[str], group: Sequence[Candidate]) -> str:
        return map_flags(self.source.flag("map"), _paths(names, group))

    def teams(self) -> list[pl.Series]:
        if fixture := self.columns.get("fixture"):
            return teams_of(fixture.text)
        return [candidate.text for candidate in self.group(*fields.TEAMS)]

    def match_columns(self) -> list[pl.Series]:
        """Return the columns that tell matches apart, if there are any."""
        if ids := self.columns.get("match_id"):
            return [ids.text]
        teams = self.teams()
        return teams and [*teams, *(each.text for each in self.group("kickoff"))]

    def labels(self, candidate: Candidate, as_result: bool = False) -> pl.Series:
        """Read a column as sets of outcomes. "Pending" is null, and text that names no outcome is 0."""
        text = plain_outcomes(candidate.text, self.teams(), as_result)
        return values.looked_up(text, lambda value: fields.read_label(value) or 0)


def _paths(names: Sequence[str], group: Sequence[Candidate]) -> dict[str, str]:
    return {name: candidate.name for name, candidate in zip(names, group, strict=True)}
