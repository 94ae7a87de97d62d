"""The parts of a report, with no markup in them. `text` and `html` each render all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from scorer.service.findings import Finding

Tone = Literal["", "good", "warning", "critical", "quiet"]
Order = Literal["ascending", "descending"]


class Mark(NamedTuple):
    """A value and its interval, drawn small in a table row. A column's marks share one scale."""

    value: float
    interval: Sequence[float] | None
    reference: tuple[str, float] | None = None  # A named upright line.
    unit: Literal["percent", "number"] = "percent"


class Cell(NamedTuple):
    text: str
    tone: Tone = ""
    link: str | None = None
    mark: Mark | None = None
    bar: float | None = None  # A share, drawn as a bar.
    aside: str = ""  # Follows the text, more quietly.
    place: int | None = None  # In its column's order, from 1, for a table that a browser sorts.


class Sorting(NamedTuple):
    key: str
    first: Order


class Column(NamedTuple):
    title: str
    numeric: bool = True
    minor: bool = False  # Left out in a terminal that is too narrow.
    link: str | None = None
    order: Order | None = None
    sorts: Sorting | None = None


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    wide: bool = False  # Takes a browser's whole width, not half.
    links: Sequence[Cell] = ()  # To more rows of a long table.
    folded: bool = False  # The figures behind a chart, shown on request in a browser.

    def cut(self, most: int | None) -> Table:
        if most is None or len(self.rows) <= most:
            return self
        note = f"The first {most:,} of {len(self.rows):,}. {self.note}"
        return replace(self, rows=self.rows[:most], note=note.strip())

    def without_first_column(self) -> Table:
        return replace(self, columns=self.columns[1:], rows=[row[1:] for row in self.rows])


class Point(NamedTuple):
    x: float
    y: float
    hint: str
    interval: Sequence[float] | None = None
    rows: int = 0


class Series(NamedTuple):
    name: str
    points: Sequence[Point]
    style: Literal["main", "second", "limit", "relief"] = "main"


class Axis(NamedTuple):
    name: str
    unit: Literal["probability", "day", "percent", "number", "power"]


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    x: Axis
    y: Axis
    note: str = ""
    marker: tuple[float, str] | None = None  # A named upright line.


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]


class Tile(NamedTuple):
    name: str
    value: str
    note: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Tiles:
    """Headline numbers."""

    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Facts:
    facts: dict[str, str]


@dataclass(frozen=True)
class Offer:
    """A sentence, and a link that acts on it."""

    text: str
    action: str
    link: str
    file: str | None = None  # The name to save it under.


Block = Table | Charts | Tiles | Facts | Offer | str


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    blocks: Sequence[Block] = field(default_factory=list)


@dataclass(frozen=True)
class Document:
    title: str
    subtitle: str
    findings: Sequence[Finding] | None = None  # With none worse than a note, the all-clear is given.
    sections: Sequence[Section] = ()

    @property
    def filled(self) -> list[Section]:
        return [section for section in self.sections if section.blocks]


def columns(first: str, *numeric: str) -> list[Column]:
    """A column of names, then columns of numbers."""
    return [Column(first, numeric=False), *map(Column, numeric)]


def word_columns(*titles: str) -> list[Column]:
    return [Column(title, numeric=False) for title in titles]


def as_cell(value: Cell | str) -> Cell:
    return Cell(value) if isinstance(value, str) else value
