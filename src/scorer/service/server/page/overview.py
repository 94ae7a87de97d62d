"""The view of all models: findings, the leaderboard and the latest rejects."""

from functools import partial
from typing import Any

from scorer.scoring.alarms import floor
from scorer.scoring.analyses.calibration import reliability
from scorer.scoring.analyses.labels import label_analysis
from scorer.scoring.analyses.leaderboard import leaderboard
from scorer.service.reports import card_blocks
from scorer.service.reports.document import Block, Cell, Column, Facts, Section, Table
from scorer.service.reports.findings import findings
from scorer.service.reports.leaderboard import leaderboard_columns, leaderboard_note, leaderboard_row
from scorer.service.server.page.view import Address, View, model_link
from scorer.service.wording import KINDS, Json, moment, percent, scope

_REJECTS_AT_FIRST = 5
_HIGHEST_FIRST = ("n", "accuracy", "draw_floor", "drift")


def as_paged(card: Json) -> Json:
    """Show the draw floor as the alerts judge it: on the latest predictions, whatever the window."""
    return card | {"draw_floor": card["draw_floor"] | card["draw_floor"]["latest"] | {"live": True}}


def overview(report: Json, rejects: list[Json], address: Address) -> View:
    cards = {name: as_paged(card) for name, card in report["models"].items()}
    pool = as_paged(report["overall"])
    report = report | {"overall": pool, "models": cards}
    latest_rejects = Section("rejects", "Latest rejects", _rejects(rejects, report["accounting"]["rejected"]))
    if not cards:
        waiting = (
            "No prediction has arrived yet. Publish some with scorer send, or POST them to /v1/predictions."
        )
        return View("All models", waiting, sections=[latest_rejects])
    pooled = [
        *card_blocks.reliability_blocks(pool, reliability(pool)),
        *card_blocks.label_blocks(pool, label_analysis(pool)),
    ]
    sections = [
        Section("leaderboard", "Leaderboard", _leaderboards(report, address)),
        latest_rejects,
        Section("pool", "All models together", [card_blocks.headline(pool), *pooled, _accounting(report)]),
    ]
    return View("All models", scope(report), findings(report, active_only=True), sections, has_windows=True)


def _leaderboards(report: Json, address: Address) -> list[Block]:
    boards, cards = leaderboard(report), report["models"]
    wanted = address.query.get("q", "").strip().casefold()
    tables: list[Table] = []
    for kind in filter(boards.__contains__, KINDS):
        header = leaderboard_columns(boards[kind]["yardstick"])
        entries = [entry for entry in boards[kind]["models"] if wanted in entry["model"].casefold()]
        key = address.query.get("sort", "")
        if key not in header:
            key = "rank" if "rank" in header else "log_loss"
        descending = address.query.get("order", _first_order(key)) == "descending"
        link = partial(model_link, window=address.window)
        shown = _sorted(entries, cards, key, descending)[: address.rows]
        rows = [leaderboard_row(entry, cards[entry["model"]], list(header), link) for entry in shown]
        columns = [_sortable(name, column, key, descending, address) for name, column in header.items()]
        if entries:
            note = leaderboard_note(boards[kind])
            note = "" if note in (table.note for table in tables) else note
            tables.append(
                Table(KINDS[kind], columns, rows, note, wide=True, links=address.more_rows(len(entries)))
            )
    return [*tables] or ["No model has that in its name."]


def _first_order(key: str) -> str:
    return "descending" if key in _HIGHEST_FIRST else "ascending"


def _sortable(key: str, column: Column, sorted_by: str, descending: bool, address: Address) -> Column:
    if key != sorted_by:
        return column._replace(link=address.changed(sort=key, order=_first_order(key)))
    link = address.changed(sort=key, order="ascending" if descending else "descending")
    return column._replace(link=link, order="descending" if descending else "ascending")


def _sorted(entries: list[Json], cards: Json, key: str, descending: bool) -> list[Json]:
    """Models with no value come last, in either direction."""

    def value(entry: Json) -> Any:
        card = cards[entry["model"]]
        if key == "draw_floor":
            return floor.STATES.index(card[key]["state"]), -(card[key]["emission"] or 0)
        if key == "drift":
            return None if card[key]["firing"] is None else (card[key]["firing"], card[key]["evidence"])
        return entry[key].casefold() if key == "model" else entry[key]

    known = sorted((entry for entry in entries if value(entry) is not None), key=value, reverse=descending)
    return known + [entry for entry in entries if value(entry) is None]


def _accounting(report: Json) -> Facts:
    states = ", ".join(
        f"{n:,} {state}" for state, n in report["accounting"].items() if n and state != "untimed"
    )
    return Facts({"Predictions": states, "Joined a result": percent(report["join"]["share"])})


def _rejects(rejects: list[Json], total: int) -> list[Block]:
    if not rejects:
        return ["No record has been rejected."]
    header = [
        Column(title, numeric=False, minor=title in ("Received", "Kind"))
        for title in ("Received", "Kind", "Place", "Why")
    ]
    rows: list[list[Cell | str]] = [
        [
            moment(each["received_at"]),
            each["kind"],
            f"{each['source']} {each['partition']}:{each['offset']}",
            each["detail"],
        ]
        for each in rejects
    ]
    first, rest = rows[:_REJECTS_AT_FIRST], rows[_REJECTS_AT_FIRST:]
    return [
        Table(
            f"The latest of {total:,}",
            header,
            first,
            "A place is the source, partition and offset.",
            wide=True,
        ),
        Table(f"{len(rest):,} before those", header, rest, folded=True),
    ]
