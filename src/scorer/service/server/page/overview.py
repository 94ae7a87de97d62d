"""The view of all models: findings, the leaderboard and the latest rejects."""

from scorer.scoring.analyses.calibration import reliability
from scorer.scoring.analyses.labels import label_analysis
from scorer.service.reports import card_blocks
from scorer.service.reports.document import Block, Cell, Column, Document, Facts, Section, Table
from scorer.service.reports.findings import findings
from scorer.service.server.page.leaderboards import leaderboards
from scorer.service.server.page.view import Address, View
from scorer.service.wording import Json, moment, percent, scope

_REJECTS_AT_FIRST = 5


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
        return View(Document("All models", waiting, sections=[latest_rejects]))
    pooled = [
        *card_blocks.reliability_blocks(pool, reliability(pool)),
        *card_blocks.label_blocks(pool, label_analysis(pool)),
    ]
    sections = [
        Section("leaderboard", "Leaderboard", leaderboards(report, address)),
        latest_rejects,
        Section("pool", "All models together", [card_blocks.headline(pool), *pooled, _accounting(report)]),
    ]
    return View(
        Document("All models", scope(report), findings(report, active_only=True), sections), has_windows=True
    )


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
