"""A column under judgement, and groups of columns that have one for each side."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import polars as pl

from scorer.scoring.events import values
from scorer.service.sources.dates import standard_times
from scorer.service.sources.guessing import names
from scorer.service.sources.numbers import NO_WORD, given, plain_numbers

MOST = 0.8  # A share of a column's values. The rest may be gaps and slips.
_EARLIEST_MS = 315_532_800_000  # 1980. Years and other small numbers are valid times in 1970.


class Candidate:
    """A column's name, and a sample of its values. Each reading is made when first asked for."""

    def __init__(self, name: str, cells: pl.Series) -> None:
        self.name = name
        self.words = names.words(name)
        self._cells = cells

    def named(self, *patterns: re.Pattern[str]) -> bool:
        return any(pattern.search(self.words) for pattern in patterns)

    @cached_property
    def text(self) -> pl.Series:
        return given(values.as_text(self._cells), NO_WORD)

    @cached_property
    def numbers(self) -> pl.Series:
        return values.as_number(plain_numbers(self.text))

    @cached_property
    def times(self) -> pl.Series:
        times = values.as_time(standard_times(self.text))
        return times.set(times < _EARLIEST_MS, None)

    @property
    def filled(self) -> int:
        return self.text.count()

    def share(self, holds: pl.Series) -> float:
        """Return the share of the filled cells for which something holds."""
        return share_of(holds.fill_null(False).filter(self.text.is_not_null()), if_none=0.0)

    def matches(self, pattern: str) -> bool:
        return self.share(self.text.str.contains(pattern)) >= MOST

    @cached_property
    def is_numeric(self) -> bool:
        return self.share(self.numbers.is_not_null()) >= MOST


type Group = tuple[Candidate, ...]


def pairs(candidates: Sequence[Candidate]) -> Iterator[tuple[str, Group]]:
    """Yield the home and away columns whose names differ only in the side, with what the names share."""
    for home, away in (*names.SIDE_WORDS, *names.SIDE_MARKS):
        yield from groups(candidates, [home], [away])


def triples(candidates: Sequence[Candidate]) -> list[Group]:
    """Return the home, draw and away columns whose names differ only in the outcome, in the table's order."""
    draws = (*names.DRAW_WORDS, *names.DRAW_MARKS)
    found = dict.fromkeys(
        group
        for home, away in (*names.SIDE_WORDS, *names.SIDE_MARKS)
        for _, group in groups(candidates, [home], draws, [away])
    )
    position = {candidate: index for index, candidate in enumerate(candidates)}
    return sorted(found, key=lambda group: position[group[0]])


def groups(candidates: Sequence[Candidate], *sides: Sequence[str]) -> Iterator[tuple[str, Group]]:
    """Each side is given as the words that may stand for it."""
    by_stem: list[dict[str, Candidate]] = []
    for side in sides:
        found: dict[str, Candidate] = {}
        for word in side:
            for candidate in candidates:
                for stem in names.stems(candidate.words, word):
                    found.setdefault(stem, candidate)
        by_stem.append(found)
    for stem in by_stem[0]:
        group = tuple(found[stem] for found in by_stem if stem in found)
        if len(set(group)) == len(sides):
            yield stem, group


def agreement(first: pl.Series, second: pl.Series) -> float:
    """Return the share of the rows with both values in which they are equal. With no such row it is 1."""
    return share_of(first == second, if_none=1.0)


def share_of(holds: pl.Series, if_none: float) -> float:
    """Return the share of true values among those that are not null."""
    return int(holds.sum()) / holds.count() if holds.count() else if_none


def shown(group: Sequence[Candidate]) -> str:
    return ", ".join(repr(candidate.name.strip()) for candidate in group)
