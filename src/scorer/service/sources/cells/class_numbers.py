"""A classifier's 0, 1 and 2, which would pass in part as the 1 and 2 of a betting slip."""

from collections.abc import Collection, Sequence
from itertools import permutations

import polars as pl

from scorer.errors import ScorerError
from scorer.scoring.events import fields, values
from scorer.service.sources.doubts import DoubtError

_NUMBERINGS = ((0, 1, 2), (-1, 0, 1), (1, 2, 3), (0, 1, 3))
_USUAL_ORDERS = (("home", "draw", "away"), ("away", "draw", "home"), ("draw", "home", "away"))
_FEWEST_TO_RULE_OUT_A_THIRD = 30


def classes_among(numbers: Collection[float]) -> tuple[int, ...]:
    """Return the first usual numbering that has all of these, or none."""
    return next((classes for classes in _NUMBERINGS if set(numbers) <= set(classes)), ())


def with_named_classes(cells: pl.DataFrame, order: Sequence[str]) -> pl.DataFrame:
    columns, numbers = _numbered(cells)
    named = dict(zip(map(str, classes_among(numbers)), order, strict=False))
    return cells.with_columns(column.replace(named) for column in columns)


def refuse_class_numbers(name: str, cells: pl.DataFrame) -> None:
    columns, numbers = _numbered(cells)
    classes = classes_among(numbers)
    if not classes or len(numbers) < 2 or numbers <= {1, 2}:
        return
    cause = f"{name} has outcomes as class numbers: {', '.join(map(str, sorted(numbers)))}."
    if len(numbers) == 2 and len(columns) == 2 and cells.height >= _FEWEST_TO_RULE_OUT_A_THIRD:
        raise ScorerError(f"{cause} With two classes it seems to hold no home/draw/away forecast.")
    orders = dict.fromkeys((*_USUAL_ORDERS, *permutations(fields.OUTCOMES)))
    raise doubt_about_order(
        cause, max(orders, key=lambda order: _fit(with_named_classes(cells, order), order))
    )


def doubt_about_order(cause: str, order: Sequence[str]) -> DoubtError:
    remedy = "That is ambiguous: say what they stand for with --class-order, from the lowest up."
    return DoubtError(f"{cause} {remedy}", class_order=",".join(order))


def _numbered(cells: pl.DataFrame) -> tuple[list[pl.Series], set[int]]:
    """Return the columns that hold class numbers, as text, and the numbers. A slip's column has an X."""
    columns, numbers = [], set[int]()
    for name in filter(cells.columns.__contains__, ("label", "outcome")):
        text = values.as_text(cells[name])
        found = text.filter(text.str.contains("^(-1|[0-3])$"))
        if found.len() > text.count() / 2 and not text.str.contains("[xX]").any():
            columns.append(text)
            numbers.update(map(int, found.unique()))
    return columns, numbers


def _fit(cells: pl.DataFrame, order: Sequence[str]) -> tuple[int, bool, int]:
    """Outcomes should agree with the goals, and labels with the probabilities. Else home wins are commonest."""
    agreeing = 0
    if {"outcome", *fields.GOALS} <= set(cells.columns):
        home, away = (values.as_number(cells[name]) for name in fields.GOALS)
        agreeing += _count_equal(cells["outcome"], (away - home).sign() + fields.DRAW)
    if {"label", *fields.PROBABILITIES} <= set(cells.columns):
        shares = pl.DataFrame([values.as_number(cells[name]) for name in fields.PROBABILITIES])
        agreeing += _count_equal(
            cells["label"], shares.select(pl.concat_list(pl.all()).list.arg_max()).to_series()
        )
    if {"label", "outcome"} <= set(cells.columns):
        agreeing += _count_equal(cells["label"], _outcomes(cells["outcome"]))
    home_wins = sum(
        _count_equal(cells[name], fields.HOME) for name in ("label", "outcome") if name in cells.columns
    )
    return agreeing, tuple(order) in _USUAL_ORDERS, home_wins


def _outcomes(column: pl.Series) -> pl.Series:
    return values.looked_up(values.as_text(column), fields.read_outcome)


def _count_equal(column: pl.Series, outcomes: pl.Series | int) -> int:
    return int((_outcomes(column) == outcomes).sum())
