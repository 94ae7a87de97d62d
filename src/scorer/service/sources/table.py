"""What every reader returns: a source's cells, under the names of their fields."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import orjson
import polars as pl

from scorer.scoring.events import fields
from scorer.scoring.settlement.actions import Action
from scorer.service.sources.columns import Pick, Plan

UNREADABLE = pl.Schema({"offset": pl.Int64, "reason": pl.String, "detail": pl.String, "text": pl.String})
HEADER_SEARCH_ROWS = 30


@dataclass(frozen=True)
class SourceTable:
    name: str  # For messages. It holds no password.
    stem: str  # The model's name, if no column has one.
    plan: Plan
    cells: pl.DataFrame  # A column for each pick of the plan, and `offset`: the line or row, from 1.
    unreadable: pl.DataFrame = field(default_factory=UNREADABLE.to_frame)  # Rows that gave no cells.
    is_json: bool = False
    origin: str | None = None  # The feed or connector that wrote it.
    actions: Sequence[Action] = ()


def picked(plan: Plan, frame: pl.DataFrame, first_offset: int) -> pl.DataFrame:
    """Take the plan's cells from a frame whose columns are named by their positions in the header."""
    cells = [_picked(name, pick, frame[str(pick.position)]) for name, pick in plan.picks.items()]
    return pl.DataFrame(cells).with_columns(offset=pl.int_range(pl.len()) + first_offset)


def _picked(name: str, pick: Pick, column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        column = column.to_frame("cell").select(pl.struct("cell").struct.json_encode()).to_series()
        column = column.str.json_path_match("$.cell" + _json_path(pick.steps))
    elif pick.steps:
        column = column.cast(pl.String).str.json_path_match("$" + _json_path(pick.steps))
    elif column.dtype == pl.Binary and (column.bin.size() == 16).all():  # How Parquet stores a UUID.
        column = column.bin.encode("hex").str.replace(r"(.{8})(.{4})(.{4})(.{4})", "${1}-${2}-${3}-${4}-")
    is_native = column.dtype.is_numeric() or (name in fields.TIMES and column.dtype in (pl.Date, pl.Datetime))
    return (column if is_native else column.cast(pl.String)).alias(name)


def _json_path(steps: tuple[str, ...]) -> str:
    return "".join(f"[{step if step.isdecimal() else orjson.dumps(step).decode()}]" for step in steps)
