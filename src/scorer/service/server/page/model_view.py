"""The view of one model. It is where an alert leads, so it first tells a bad model from a bad feed."""

from collections.abc import Sequence

from scorer.scoring.analyses.calibration import reliability
from scorer.scoring.analyses.diagnosis_types import Costly, Diagnosis, Stretch
from scorer.scoring.analyses.labels import label_analysis
from scorer.service.findings import JudgedReport, model_findings
from scorer.service.reports import card_blocks
from scorer.service.reports.alarm_blocks import own_alarm_tables
from scorer.service.reports.document import (
    Block,
    Cell,
    Charts,
    Document,
    Offer,
    Section,
    Table,
    columns,
    word_columns,
)
from scorer.service.reports.leaderboard import market_worth
from scorer.service.server.page.model_charts import emission_chart, evidence_chart
from scorer.service.server.page.rejects import rejects_table
from scorer.service.server.page.view import Address, View, match_link, repair_link
from scorer.service.wording import ABSENT, counted, percent, score, window_name
from scorer.streams.rejects import Reject

_REJECTS_SHOWN = 10


def model_view(
    report: JudgedReport, diagnosis: Diagnosis, rejects: Sequence[Reject], address: Address
) -> View:
    name = diagnosis["model"]
    card, window = report["models"][name], window_name(address.window)
    floor = card["draw_floor"]["latest"]
    charts = [*evidence_chart(diagnosis["drift"]), *emission_chart(diagnosis["emission"], floor)]
    headline = [*card_blocks.headline(card, live=True), *own_alarm_tables(card, live=True)]
    calibration = card_blocks.reliability_blocks(card, reliability(card))
    sections = [
        Section("headline", "", [*headline, *([Charts(charts)] if charts else [])]),
        Section("repair", "Repair", [_repair(name)] if diagnosis["recent"] else []),
        Section("recent", _recent_title(diagnosis), _recent(diagnosis, address)),
        Section(
            "calibration",
            f"Calibration \N{MIDDLE DOT} {window}",
            [*calibration, *market_worth(report, [name])],
        ),
        Section(
            "picks",
            f"Picks and outcomes \N{MIDDLE DOT} {window}",
            card_blocks.label_blocks(card, label_analysis(card)),
        ),
        Section("rejects", "Rejects", _rejects(rejects, address)),
    ]
    subtitle = "Active model" if card["active"] else "Retired model: it keeps its scores, and pages nobody"
    found = [each | {"models": []} for each in model_findings(report, name)]  # No link back to here.
    return View(Document(name, subtitle, found, sections), has_windows=True)


def rejected_model_view(name: str, rejects: Sequence[Reject], address: Address) -> View:
    sections = [Section("rejects", "Rejects", _rejects(rejects, address))]
    return View(
        Document(name, "This model has nothing to score: its predictions were rejected.", None, sections)
    )


def _rejects(rejects: Sequence[Reject], address: Address) -> list[Block]:
    if not rejects:
        return []
    if not address.sees_events:
        return [address.log_in("to see this model's rejects")]
    return [rejects_table("Its latest", rejects[:_REJECTS_SHOWN])]


def _repair(name: str) -> Offer:
    text = (
        "A recalibration is fitted to this model's history, and tried on matches that it had not seen. "
        "Its file gives the gain, and says whether to apply it or leave the model alone."
    )
    return Offer(text, "Download fix.json", repair_link(name), "fix.json")


def _recent_title(diagnosis: Diagnosis) -> str:
    if diagnosis["drift"] and diagnosis["drift"]["firing"]:
        where = diagnosis["drift"]["competition"]
        return f"Since the drift began in {where}" if where else "Since the drift began"
    return f"The latest {counted(diagnosis['recent']['n'], 'fixture')}" if diagnosis["recent"] else ""


def _recent(diagnosis: Diagnosis, address: Address) -> list[Block]:
    recent, earlier = diagnosis["recent"], diagnosis["earlier"]
    if not recent:
        return []
    return [
        _predicted_against_observed("Predicted against observed", recent),
        *([_predicted_against_observed("Before that", earlier)] if earlier else []),
        card_blocks.competition_block(diagnosis["by_competition"]),
        _worst(diagnosis["worst"]) if address.sees_events else address.log_in("to see its worst fixtures"),
    ]


def _predicted_against_observed(title: str, period: Stretch) -> Table:
    rows: list[list[Cell | str]] = []
    for name, each in period["classes"].items():
        low, high = each["observed"]["interval"] or (0, 1)
        forecast = Cell(percent(each["forecast"]), "" if low <= each["forecast"] <= high else "warning")
        observed, interval = card_blocks.rate_cells(each["observed"])
        rows.append([name, forecast, percent(each["market"]), observed, interval._replace(mark=None)])
    since = f" from {period['first']}" if period["first"] else ""
    note = f"{counted(period['n'], 'fixture')}{since}. Log loss {score(period['log_loss'])}"
    if (market := period["market"])["n"]:
        note += f"; the market's {score(market['log_loss'])}" + (
            f", on {market['n']:,} of them" if market["n"] < period["n"] else ""
        )
    return Table(title, columns("Outcome", "Model", "Market", "Observed", "95% interval"), rows, f"{note}.")


def _worst(fixtures: list[Costly]) -> Table:
    header = word_columns("Match", "Teams", "Competition", "Day")
    header += columns("Outcome", "Model gave it", "Market gave it")
    rows: list[list[Cell | str]] = [
        [
            Cell(each["match_id"], link=match_link(each["match_id"])),
            f"{each['home_team']} v {each['away_team']}"
            if each["home_team"] and each["away_team"]
            else ABSENT,
            *(each["competition"], each["day"] or ABSENT, each["outcome"]),
            *(percent(each["chance"]), percent(each["market_chance"])),
        ]
        for each in fixtures
    ]
    return Table("The worst fixtures", header, rows, wide=True)
