"""The view of all models: findings, the leaderboard, rejects and what operators have done."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from scorer.scoring.analyses.calibration import reliability
from scorer.scoring.analyses.labels import label_analysis
from scorer.service.findings import JudgedReport
from scorer.service.reports import card_blocks
from scorer.service.reports.alarm_blocks import alarm_tables
from scorer.service.reports.document import Block, Cell, Document, Facts, Section, Table, word_columns
from scorer.service.server.actions.listing import ListedAction
from scorer.service.server.page.leaderboards import Ranking, leaderboards
from scorer.service.server.page.rejects import rejects_by_reason
from scorer.service.server.page.view import Address, View, model_link
from scorer.service.wording import ABSENT, counted, moment, percent, scope
from scorer.streams.rejects import ReasonCount, Reject


class Upkeep(NamedTuple):
    reasons: Sequence[ReasonCount]
    rejects: Sequence[Reject]
    actions: Sequence[ListedAction]


def overview(report: JudgedReport, ranking: Ranking, upkeep: Upkeep, address: Address) -> View:
    of_upkeep = [
        Section("rejects", "Rejects", rejects_by_reason(upkeep.reasons, upkeep.rejects, address)),
        Section("actions", "Operators' actions", _actions(upkeep.actions, address)),
    ]
    if not report["models"]:
        # With nothing to judge there is no all-clear to give, and "too few" would only repeat the heading.
        faults = [
            each for each in report["findings"] if each["severity"] != "info" and each["code"] != "too_few"
        ]
        return View(Document("All models", _why_empty(report), faults or None, of_upkeep))
    pool, cards = report["overall"], report["models"]
    active = {name: card for name, card in cards.items() if card["active"]}
    placed = alarm_tables(active, partial(model_link, window=address.window), live=True)
    pooled = [
        *card_blocks.pooled_headline(report, live=True),
        *card_blocks.reliability_blocks(pool, reliability(pool)),
        *card_blocks.label_blocks(pool, label_analysis(pool)),
        _accounting(report),
    ]
    sections = [
        Section("leaderboard", "Leaderboard", leaderboards(report, ranking, address)),
        Section("alarms", "Where and since when", [table.cut(address.rows) for table in placed]),
        *of_upkeep,
        Section("pool", "All models together", pooled),
    ]
    return View(Document("All models", scope(report), report["findings"], sections), has_windows=True)


def _why_empty(report: JudgedReport) -> str:
    rejected, retracted = report["accounting"]["rejected"], report["accounting"]["retracted"]
    if rejected:
        return f"There is nothing to score: {counted(rejected, 'record was', 'records were')} rejected."
    if retracted:
        return f"There is nothing to score: {counted(retracted, 'event was', 'events were')} retracted."
    return "No prediction has arrived yet. Publish some with scorer send, or POST them to /v1/predictions."


def _accounting(report: JudgedReport) -> Facts:
    states = ", ".join(
        f"{n:,} {state}" for state, n in report["accounting"].items() if n and state != "untimed"
    )
    return Facts({"Events": states, "Joined a result": percent(report["join"]["share"])})


def _actions(actions: Sequence[ListedAction], address: Address) -> list[Block]:
    if not actions:
        return []
    if not address.sees_events:
        return [
            f"{counted(len(actions), 'action has', 'actions have')} been taken.",
            address.log_in("to see them"),
        ]
    rows: list[list[Cell | str]] = [
        [
            moment(each["at"]),
            Cell(each["action"], aside=" undone" if each["undone"] else ""),
            each["summary"],
            each["reason"] or ABSENT,
            Cell(each["id"], "quiet"),
        ]
        for each in actions[: address.rows]
    ]
    header = word_columns("Time", "Action", "What", "Reason", "Id")
    return [Table("Newest first", header, rows, wide=True, links=address.more_rows(len(actions)))]
