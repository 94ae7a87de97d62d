"""The leaderboard's table, the same in the audit and on the page."""

from collections.abc import Callable

from scorer.service.reports.card_blocks import drift_cell, floor_cell
from scorer.service.reports.document import Cell, Column, Mark
from scorer.service.wording import ABSENT, Json, percent, score, signed

YARDSTICKS = {"market": "the market", "field": "the other models", "base_rates": "the base rates"}


def leaderboard_columns(yardstick: str | None) -> dict[str, Column]:
    """By the key that each sorts on. With no yardstick there is no rank and no gap."""
    header = {
        "rank": Column("#", numeric=False, minor=True),
        "model": Column("Model", numeric=False),
        "n": Column("Rows", minor=True),
        "accuracy": Column("Accuracy", minor=True),
        "log_loss": Column("Log loss", minor=bool(yardstick)),
        "brier": Column("Brier", minor=True),
        "rps": Column("RPS", minor=True),
        "gap": Column(f"Gap to {YARDSTICKS.get(yardstick or '')}"),
        "draw_floor": Column("Draw floor"),
        "drift": Column("Drift"),
    }
    return {key: column for key, column in header.items() if yardstick or key not in ("rank", "gap")}


def leaderboard_row(
    entry: Json, card: Json, keys: list[str], link: Callable[[str], str] | None = None
) -> list[Cell | str]:
    gap, interval = entry["gap"], entry["interval"]
    margin = f" \N{PLUS-MINUS SIGN}{score(interval[1] - gap)}" if interval else ""
    cells: dict[str, Cell | str] = {
        "rank": Cell(str(entry["rank"] or ABSENT), "quiet"),
        "model": Cell(
            entry["model"],
            link=link(entry["model"]) if link else None,
            aside=" retired" if link and not card["active"] else "",
        ),
        "n": f"{entry['n']:,}",
        "accuracy": percent(entry["accuracy"]),
        **{name: score(entry[name]) for name in ("log_loss", "brier", "rps")},
        "gap": Cell(signed(gap), aside=margin, mark=Mark(gap, interval, 0) if interval else None),
        "draw_floor": floor_cell(card),
        "drift": drift_cell(card),
    }
    return [cells[key] for key in keys]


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
