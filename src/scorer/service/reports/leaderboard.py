"""The leaderboard's table, the same in the audit and on the page."""

from collections.abc import Callable, Sequence
from typing import Any

from scorer.scoring.alarms import floor
from scorer.service.reports.card_blocks import drift_cell, floor_cell
from scorer.service.reports.document import Cell, Column, Mark, Sorting
from scorer.service.wording import ABSENT, Json, percent, score, signed

YARDSTICKS = {"market": "the market", "field": "the other models", "base_rates": "the base rates"}
_HIGHEST_FIRST = ("n", "accuracy", "draw_floor", "drift")


def leaderboard_columns(yardstick: str | None) -> dict[str, Column]:
    """By the key that each sorts on. With no yardstick there is no rank and no gap."""
    header = {
        "rank": Column("#", numeric=False),
        "model": Column("Model", numeric=False),
        "n": Column("Rows"),
        "accuracy": Column("Accuracy", minor=True),
        "log_loss": Column("Log loss", minor=bool(yardstick)),
        "brier": Column("Brier", minor=True),
        "rps": Column("RPS", minor=True),
        "gap": Column(f"Gap to {YARDSTICKS.get(yardstick or '')}"),
        "draw_floor": Column("Draw floor"),
        "drift": Column("Drift"),
    }
    return {
        key: column._replace(sorts=Sorting(key, "descending" if key in _HIGHEST_FIRST else "ascending"))
        for key, column in header.items()
        if yardstick or key not in ("rank", "gap")
    }


def leaderboard_row(entry: Json, card: Json, link: Callable[[str], str | None]) -> dict[str, Cell]:
    gap, interval = entry["gap"], entry["interval"]
    margin = f" \N{PLUS-MINUS SIGN}{score(interval[1] - gap)}" if interval else ""
    mark = Mark(gap, interval, ("No gap", 0), "number") if interval else None
    return {
        "rank": Cell(str(entry["rank"] or ABSENT), "quiet"),
        "model": Cell(entry["model"], link=link(entry["model"]), aside="" if card["active"] else " retired"),
        "n": Cell(f"{entry['n']:,}"),
        "accuracy": Cell(percent(entry["accuracy"])),
        **{name: Cell(score(entry[name])) for name in ("log_loss", "brier", "rps")},
        "gap": Cell(signed(gap), aside=margin, mark=mark),
        "draw_floor": floor_cell(card),
        "drift": drift_cell(card),
    }


def in_order(entries: Sequence[Json], cards: Json, key: str) -> list[Json]:
    """Sort by a column, lowest first, and leave out the models that have no value in it."""

    def value(entry: Json) -> Any:
        card = cards[entry["model"]]
        if key == "draw_floor":
            return floor.STATES.index(card[key]["state"]), -(card[key]["emission"] or 0)
        if key == "drift":
            return None if card[key]["firing"] is None else (card[key]["firing"], card[key]["evidence"])
        return entry[key].casefold() if key == "model" else entry[key]

    return sorted((entry for entry in entries if value(entry) is not None), key=value)


def leaderboard_note(board: Json) -> str:
    yardstick = board["yardstick"]
    if not any(entry["n"] for entry in board["models"]):
        return ""
    if not yardstick:
        return "Most rows have no odds, so models that covered easier matches look better. An audit adjusts for it."
    return (
        f"The gap is log loss minus that of {YARDSTICKS[yardstick]} on the same matches, with its 95% margin, "
        "so covering easier matches gains nothing. Lower is better. A rank needs 30 fixtures."
    )
