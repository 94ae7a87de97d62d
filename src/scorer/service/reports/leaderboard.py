"""The leaderboard's table, the same in the audit and on the page."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from scorer.scoring.alarms import floor
from scorer.scoring.analyses.types import Board, Standing
from scorer.scoring.documents.types import Card
from scorer.service.findings import JudgedReport
from scorer.service.reports.alarm_blocks import alarm_cells, shown_floor
from scorer.service.reports.document import Block, Cell, Column, Mark, Sorting, Table, columns
from scorer.service.wording import ABSENT, percent, score, signed

YARDSTICKS = {"market": "the market", "field": "the other models", "base_rates": "the base rates"}
_HIGHEST_FIRST = ("n", "accuracy", "draw_floor", "drift", "early_warning")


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
        "early_warning": Column("Early warning", minor=True),
    }
    return {
        key: column._replace(sorts=Sorting(key, "descending" if key in _HIGHEST_FIRST else "ascending"))
        for key, column in header.items()
        if yardstick or key not in ("rank", "gap")
    }


def leaderboard_row(
    entry: Standing, card: Card, link: Callable[[str], str | None], live: bool
) -> dict[str, Cell]:
    gap = Cell(signed(entry["gap"]))
    if entry["gap"] is not None and (interval := entry["interval"]):
        margin = f" \N{PLUS-MINUS SIGN}{score(interval[1] - entry['gap'])}"
        gap = gap._replace(aside=margin, mark=Mark(entry["gap"], interval, ("No gap", 0), "number"))
    return {
        "rank": Cell(str(entry["rank"] or ABSENT), "quiet"),
        "model": Cell(entry["model"], link=link(entry["model"]), aside="" if card["active"] else " retired"),
        "n": Cell(f"{entry['n']:,}"),
        "accuracy": Cell(percent(entry["accuracy"])),
        "log_loss": Cell(score(entry["log_loss"])),
        "brier": Cell(score(entry["brier"])),
        "rps": Cell(score(entry["rps"])),
        "gap": gap,
        **alarm_cells(card, live),
    }


def in_order(entries: Sequence[Standing], cards: Mapping[str, Card], key: str, live: bool) -> list[Standing]:
    """Sort by a column, lowest first, and leave out the models that have no value in it."""

    def value(entry: Standing) -> tuple[object, ...]:
        card = cards[entry["model"]]
        match key:
            case "model":
                return (entry["model"].casefold(),)
            case "draw_floor":
                shown = shown_floor(card, live)
                return floor.STATES.index(shown["state"]), -(shown["emission"] or 0)
            case "drift":
                return card["drift"]["firing"], card["drift"]["evidence"] or 0
            case "early_warning":
                return card["early_warning"]["firing"], card["early_warning"]["size"] or 0
            case _:
                return (entry.get(key),)

    return sorted((entry for entry in entries if value(entry)[0] is not None), key=value)


def market_worth(report: JudgedReport, names: Iterable[str], most: int | None = None) -> list[Block]:
    merits = report["review"]["models"]
    worths = {name: worth for name in names if name in merits and (worth := merits[name]["market_worth"])}
    rows: list[list[Cell | str]] = [
        [
            name,
            f"{each['n']:,}",
            f"{each['weight']:+z.2f}",
            " to ".join(f"{end:+z.2f}" for end in each["interval"]),
            Cell("yes", "good") if each["adds"] else Cell("no evidence", "quiet"),
        ]
        for name, each in sorted(worths.items(), key=lambda item: -item[1]["interval"][0])
    ]
    header = columns("Model", "Rows", "Weight", "Interval", "Adds to it")
    note = (
        "A model's best weight in a blend with the market. At 0, it knows nothing that the market does not."
    )
    table = Table("What a model adds to the market", header, rows, note, wide=True, folded=len(rows) > 10)
    return [table.cut(most)] if rows else []


def leaderboard_note(board: Board) -> str:
    yardstick = board["yardstick"]
    if not any(entry["n"] for entry in board["models"]):
        return ""
    if not yardstick:
        return "Most rows have no odds, so models that covered easier matches look better. An audit adjusts for it."
    return (
        f"The gap is log loss minus that of {YARDSTICKS[yardstick]} on the same matches, with its 95% margin, "
        "so covering easier matches gains nothing. Lower is better. A rank needs 30 fixtures."
    )
