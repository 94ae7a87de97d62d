"""The view of one model. It is where an alert leads, so it first tells a bad model from a bad feed."""

import math
from typing import Literal

from scorer.scoring.alarms import drift
from scorer.scoring.analyses.calibration import reliability
from scorer.scoring.analyses.labels import label_analysis
from scorer.service.reports import card_blocks
from scorer.service.reports.document import (
    Axis,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Document,
    Point,
    Section,
    Series,
    Table,
    columns,
)
from scorer.service.reports.findings import model_findings
from scorer.service.reports.plots import epoch_day
from scorer.service.server.page.overview import as_paged
from scorer.service.server.page.view import Address, View, match_link
from scorer.service.wording import ABSENT, Json, counted, percent, score, window_name

# By whether the market missed the same matches.
_VERDICTS = {
    True: (
        "The market missed the same matches in the same way, which points to the results feed.",
        "Hold the worst fixtures below against another source of results, and send corrections. Leave the model alone.",
    ),
    False: (
        "The market did not miss the same matches, which points to the model.",
        "Look for a release or a change of inputs about then. Roll it back, or recalibrate it.",
    ),
    None: (
        "Too few of these matches have odds to tell whether the market missed them too.",
        "Hold the worst fixtures below against another source. If they are right, look for a release about then.",
    ),
}


def model_view(card: Json, diagnosis: Json, address: Address) -> View:
    card, name, alarm = as_paged(card), diagnosis["model"], diagnosis["drift"]
    found: list[Json] = [_diagnosed(each, alarm) | {"models": []} for each in model_findings(name, card)]
    charts = [*_evidence_chart(alarm), *_emission_chart(diagnosis["emission"], card["draw_floor"]["floor"])]
    window = window_name(address.window)
    sections = [
        Section("headline", "", [card_blocks.headline(card), *([Charts(charts)] if charts else [])]),
        Section("recent", _recent_title(diagnosis), _recent(diagnosis)),
        Section(
            "calibration",
            f"Calibration \N{MIDDLE DOT} {window}",
            card_blocks.reliability_blocks(card, reliability(card)),
        ),
        Section(
            "picks",
            f"Picks and outcomes \N{MIDDLE DOT} {window}",
            card_blocks.label_blocks(card, label_analysis(card)),
        ),
    ]
    subtitle = "Active model" if card["active"] else "Retired model: it keeps its scores, and pages nobody"
    return View(
        Document(name, subtitle, found, [section for section in sections if section.blocks]), has_windows=True
    )


def _diagnosed(found: Json, alarm: Json | None) -> Json:
    if found["code"] != "drift" or not alarm or not alarm["firing"]:
        return found
    verdict, advice = _VERDICTS[alarm["market_missed"]]
    when = (
        f" It began about {alarm['began']}, and the alarm fired on {alarm['fired']}."
        if alarm["began"]
        else ""
    )
    return found | {"text": f"{found['text']}{when} {verdict}", "advice": advice}


def _level(name: str, points: list[Point], y: float, style: Literal["limit", "relief"] = "limit") -> Series:
    return Series(name, [Point(point.x, y, "") for point in (points[0], points[-1])], style)


def _evidence_chart(alarm: Json | None) -> list[Chart]:
    days = [each for each in alarm["days"] if each["day"]] if alarm else []
    if not alarm or len(days) < 2:
        return []
    # One bad day can take the evidence to 1e260, which would flatten all the rest.
    points = [
        Point(
            epoch_day(each["day"]),
            math.log10(min(max(each["evidence"], 1), 10 * drift.FIRE_AT)),
            f"{each['day']}: {each['evidence']:.3g}",
        )
        for each in days
    ]
    marker = (epoch_day(alarm["began"]), "Onset") if alarm.get("began") else None
    series = [
        Series("Evidence", points),
        _level("Fires at", points, math.log10(drift.FIRE_AT)),
        _level("Clears under", points, math.log10(drift.CLEAR_UNDER), "relief"),
    ]
    return [
        Chart(
            "Evidence of drift",
            series,
            Axis("Match day", "day"),
            Axis("Evidence (log scale)", "power"),
            marker=marker,
        )
    ]


def _emission_chart(emission: Json, floor: float | None) -> list[Chart]:
    points = [
        Point(
            epoch_day(row["start"]),
            row["emission"],
            f"{row['start']}: {percent(row['emission'])} of {row['n']:,}",
        )
        for row in emission["rows"]
        if row["start"]
    ]
    if len(points) < 2:
        return []
    series = [Series("Emission", points), *([_level("Floor", points, floor)] if floor else [])]
    return [
        Chart(
            f"Draw emission, by {emission['unit']} of forecast",
            series,
            Axis("Day of the forecast", "day"),
            Axis("Share given to the draw", "percent"),
        )
    ]


def _recent_title(diagnosis: Json) -> str:
    if diagnosis["drift"] and diagnosis["drift"]["firing"]:
        return "Since the drift began"
    return f"The latest {counted(diagnosis['recent']['n'], 'fixture')}" if diagnosis["recent"] else ""


def _recent(diagnosis: Json) -> list[Block]:
    recent, earlier = diagnosis["recent"], diagnosis["earlier"]
    if not recent:
        return []
    return [
        _predicted_against_observed("Predicted against observed", recent),
        *([_predicted_against_observed("Before that", earlier)] if earlier else []),
        card_blocks.competition_block(diagnosis["by_competition"]),
        _worst(diagnosis["worst"]),
    ]


def _predicted_against_observed(title: str, period: Json) -> Table:
    rows: list[list[Cell | str]] = []
    for name, each in period["classes"].items():
        low, high = each["observed"]["interval"]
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


def _worst(fixtures: list[Json]) -> Table:
    header = [
        Column("Match", False),
        *(Column(title, False, minor=True) for title in ("Teams", "Competition", "Day")),
    ]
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
