"""A column under judgement, and groups of columns that have one for each side."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice

import polars as pl

from scorer.scoring.events import values
from scorer.service.sources.cells.dates import standard_times
from scorer.service.sources.cells.numbers import NO_WORD, plain_numbers
from scorer.service.sources.guessing import names

MOST = 0.8  # A share of a column's values. The rest may be gaps and slips.
_MOST_CHARACTERS = 256  # Of a name or a value. Matching patterns to more would take time for nothing.
_GAPS = frozenset(("", *NO_WORD))
_NUMBER, _ENOUGH_TO_TELL_NUMBERS = re.compile(r"[+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)? ?%?"), 25
_EARLIEST_MS = 315_532_800_000  # 1980. Years and other small numbers are valid times in 1970.


class Candidate:
    """A column's name, and a sample of its values. Each reading is made when first asked for."""

    def __init__(self, name: str, cells: Sequence[str | None]) -> None:
        self.name = name
        self.words = names.words(name[-_MOST_CHARACTERS:])
        self._cells = cells

    def named(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self.words) for pattern in patterns)

    def _values(self) -> Iterator[str | None]:
        trimmed = (cell and cell.strip()[:_MOST_CHARACTERS] for cell in self._cells)
        return (None if cell in _GAPS else cell for cell in trimmed)

    @cached_property
    def text(self) -> pl.Series:
        return pl.Series(list(self._values()), dtype=pl.String)

    @cached_property
    def numbers(self) -> pl.Series:
        plain = values.as_number(self.text)
        return plain if plain.count() == self.filled else values.as_number(plain_numbers(self.text))

    @cached_property
    def times(self) -> pl.Series:
        times = values.as_time(standard_times(self.text))
        return times.set(times < _EARLIEST_MS, None)

    @cached_property
    def filled(self) -> int:
        return self.text.count()

    def share(self, holds: pl.Series) -> float:
        """Return the share of the filled cells for which something holds. It must hold for no empty one."""
        return int(holds.sum()) / self.filled if self.filled else 0.0

    def matches(self, pattern: str) -> bool:
        return self.share(self.text.str.contains(pattern)) >= MOST

    @cached_property
    def is_numeric(self) -> bool:
        some = list(islice(filter(None, self._values()), _ENOUGH_TO_TELL_NUMBERS))
        return sum(bool(_NUMBER.fullmatch(value)) for value in some) > len(some) / 2


type Group = tuple[Candidate, ...]


def pairs(candidates: Sequence[Candidate]) -> Iterator[tuple[str, Group]]:
    """Yield the home and away columns whose names differ only in the side, with what the names share."""
    for home, away in (*names.SIDE_WORDS, *names.SIDE_MARKS):
        yield from groups(candidates, [home], [away])


def triples(candidates: Sequence[Candidate]) -> list[Group]:
    """Return the home, draw and away columns whose names differ only in the outcome, in the table's order."""
    draws = _by_stem(candidates, (*names.DRAW_WORDS, *names.DRAW_MARKS))
    found = dict.fromkeys(
        (home, draws[stem], away)
        for stem, (home, away) in pairs(candidates)
        if stem in draws and draws[stem] not in (home, away)
    )
    position = {candidate: index for index, candidate in enumerate(candidates)}
    return sorted(found, key=lambda group: position[group[0]])


def groups(candidates: Sequence[Candidate], *sides: Sequence[str]) -> Iterator[tuple[str, Group]]:
    """Each side is given as the words that may stand for it."""
    by_stem = [_by_stem(candidates, side) for side in sides]
    for stem in by_stem[0]:
        group = tuple(found[stem] for found in by_stem if stem in found)
        if len(set(group)) == len(sides):
            yield stem, group


def _by_stem(candidates: Sequence[Candidate], side: Sequence[str]) -> dict[str, Candidate]:
    found: dict[str, Candidate] = {}
    for word in side:
        for candidate in (each for each in candidates if word in each.words):
            for stem in names.stems(candidate.words, word):
                found.setdefault(stem, candidate)
    return found


def frame_of(columns: Sequence[pl.Series]) -> pl.DataFrame:
    return pl.DataFrame({str(index): column for index, column in enumerate(columns)})


def agreement(first: pl.Series, second: pl.Series) -> float:
    """Return the share of the rows with both values in which they are equal. With no such row it is 1."""
    return share_of(first == second, if_none=1.0)


def share_of(holds: pl.Series, if_none: float) -> float:
    """Return the share of true values among those that are not null."""
    return int(holds.sum()) / holds.count() if holds.count() else if_none


def shown(group: Sequence[Candidate]) -> str:
    return ", ".join(repr(candidate.name.strip()) for candidate in group)
