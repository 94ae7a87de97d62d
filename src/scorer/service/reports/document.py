"""The parts of a report, with no markup in them. `text` and `html` each render all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Tone = Literal["", "good", "warning", "critical", "quiet"]


class Mark(NamedTuple):
    """A value and its interval, drawn small in a table row. A column's marks share one scale."""

    value: float
    interval: Sequence[float] | None = None
    reference: float | None = None


class Cell(NamedTuple):
    text: str
    tone: Tone = ""
    link: str | None = None
    mark: Mark | None = None
    bar: float | None = None  # A share, drawn as a bar.
    aside: str = ""  # Follows the text, more quietly.


class Column(NamedTuple):
    title: str
    numeric: bool = True
    minor: bool = False  # Left out on a phone, and in a terminal that is too narrow.
    link: str | None = None
    order: Literal["ascending", "descending"] | None = None

    @property
    def style(self) -> str:
        return ("number" if self.numeric else "words") + " minor" * self.minor


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    wide: bool = False  # Takes a browser's whole width, not half.
    links: Sequence[Cell] = ()  # To more rows of a long table.
    folded: bool = False  # The figures behind a chart, shown on request in a browser.


class Point(NamedTuple):
    x: float
    y: float
    hint: str
    interval: Sequence[float] | None = None
    rows: int = 0


class Series(NamedTuple):
    name: str
    points: Sequence[Point]
    style: Literal["main", "second", "reference"] = "main"


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    x: Literal["probability", "day"]
    y: Literal["percent", "number", "power"]
    note: str = ""
    marker: tuple[float, str] | None = None  # A labelled upright line.


@dataclass(frozen=True)
class Charts:
    charts: Sequence[Chart]


class Figure(NamedTuple):
    name: str
    value: str
    note: str = ""
    tone: Tone = ""


@dataclass(frozen=True)
class Figures:
    """Headline numbers."""

    figures: Sequence[Figure]


@dataclass(frozen=True)
class Facts:
    facts: dict[str, str]


Block = Table | Charts | Figures | Facts | str


@dataclass(frozen=True)
class Section:
    id: str
    title: str
    blocks: Sequence[Block] = field(default_factory=list)


def columns(first: str, *numeric: str) -> list[Column]:
    """A column of names, then columns of numbers."""
    return [Column(first, numeric=False), *map(Column, numeric)]


def as_cell(value: Cell | str) -> Cell:
    return Cell(value) if isinstance(value, str) else value
