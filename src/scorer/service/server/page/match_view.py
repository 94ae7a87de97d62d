"""The view of one match: each of its events, and why it has its state."""

from collections.abc import Sequence

from scorer.scoring.documents.explain import ExplainedPrediction, ExplainedResult
from scorer.service.findings import finding
from scorer.service.reports.document import (
    Block,
    Cell,
    Column,
    Document,
    Facts,
    Section,
    Table,
    Tone,
    word_columns,
)
from scorer.service.server.page.rejects import rejects_table
from scorer.service.server.page.view import Address, View, model_link
from scorer.service.server.views import TracedMatch
from scorer.service.wording import ABSENT, moment, percent, score
from scorer.streams.rejects import Reject

_TONES: dict[str, Tone] = {
    "scored": "good",
    "decides": "good",
    "late": "warning",
    "mismatched": "warning",
    "retracted": "quiet",
}
_CAME_BACK = finding(
    "warning",
    "returned_result",
    "A replaced result came back. A repeat keeps its first place, so it does not decide this match.",
    "If the one that came back is right, send it again with a higher revision.",
)


def match_view(match: TracedMatch, address: Address) -> View:
    facts = {
        "Match id": match["match_id"],
        "An alias of": match["same_as"],
        "State": match["state"],
        "Outcome": match["outcome"],
        "Time": moment(match["match_time"]) if match["match_time"] else None,
        "Competition": match["competition"],
    }
    results = _results(match["results"], address)
    predictions = _predictions(match["predictions"], address)
    sections = [
        Section("match", "", [Facts({name: value for name, value in facts.items() if value})]),
        Section("results", "Results", _with_rejects("result", results, match["rejects"])),
        Section("predictions", "Predictions", _with_rejects("prediction", predictions, match["rejects"])),
    ]
    home, away = match["home_team"], match["away_team"]
    title = f"{home} v {away}" if home and away else match["match_id"]
    found = [_CAME_BACK] if match["returned"] else None
    return View(Document(title, "Every event that names this match", found, sections))


def _with_rejects(kind: str, accepted: Table, rejects: Sequence[Reject]) -> list[Block]:
    own = [each for each in rejects if each["kind"] == kind]
    if not own:
        return [accepted if accepted.rows else f"No {kind} has arrived."]
    rejected = rejects_table("Rejected", own).without_first_column()
    return [accepted if accepted.rows else f"Every {kind} that has arrived was rejected.", rejected]


def _fate(event: ExplainedResult | ExplainedPrediction) -> list[Cell]:
    sent_as = f" It was sent as {event['sent_as']}." if "sent_as" in event else ""
    return [Cell(event["state"], _TONES.get(event["state"], "")), Cell(event["why"] + sent_as, "quiet")]


def _results(results: list[ExplainedResult], address: Address) -> Table:
    rows: list[list[Cell | str]] = [
        [
            each["status"],
            f"{each['home_goals']}-{each['away_goals']}"
            if "home_goals" in each and "away_goals" in each
            else ABSENT,
            each.get("outcome", ABSENT),
            f"{each['revision']:g}" if "revision" in each else ABSENT,
            moment(each.get("reported_at")),
            *_fate(each),
        ]
        for each in results[: address.rows]
    ]
    header = word_columns("Status", "Score", "Outcome", "Revision", "Reported", "State", "Why")
    return Table("Highest ranked first", header, rows, wide=True, links=address.more_rows(len(results)))


def _predictions(predictions: list[ExplainedPrediction], address: Address) -> Table:
    # Those that went unscored are what a look-up is usually for.
    shown = sorted(predictions, key=lambda each: each["state"] == "scored")[: address.rows]
    rows: list[list[Cell | str]] = [
        [
            # A model that has had everything retracted has no view.
            Cell(each["model"], link=None if each["state"] == "retracted" else model_link(each["model"])),
            each["emitted"],
            *(percent(p, 0) for p in (each.get("p_home"), each.get("p_draw"), each.get("p_away"))),
            score(each["log_loss"]),
            moment(each.get("predicted_at")),
            *_fate(each),
        ]
        for each in shown
    ]
    header = [*word_columns("Model", "Pick"), *map(Column, ("Home", "Draw", "Away", "Log loss"))]
    header += word_columns("Made", "State", "Why")
    return Table(
        "Unscored first, then by model", header, rows, wide=True, links=address.more_rows(len(predictions))
    )
