"""The charts of a model's two alarms over time."""

import math
from typing import Literal

from scorer.scoring.analyses.diagnosis_types import DriftHistory, Emission
from scorer.scoring.documents.types import FloorVerdict
from scorer.service.reports.document import Axis, Chart, Point, Series
from scorer.service.reports.plots import epoch_day
from scorer.service.wording import percent


def evidence_chart(alarm: DriftHistory | None) -> list[Chart]:
    if not alarm:
        return []
    # One bad day can take the evidence to 1e260, which would flatten all the rest.
    highest = 10 * alarm["fires_at"]
    points = [
        Point(
            epoch_day(day),
            math.log10(min(max(each["evidence"], 1), highest)),
            f"{day}: {each['evidence']:.3g}",
        )
        for each in alarm["days"]
        if (day := each["day"])
    ]
    if len(points) < 2:
        return []
    series = [
        Series("Evidence", points),
        _level("Fires at", points, math.log10(alarm["fires_at"]), "limit"),
        _level("Clears under", points, math.log10(alarm["clears_under"]), "relief"),
    ]
    return [
        Chart(
            f"Evidence of drift in {alarm['competition']}" if alarm["competition"] else "Evidence of drift",
            series,
            Axis("Match day", "day"),
            Axis("Evidence (log scale)", "power"),
            f"It fires at {alarm['fires_at']:,.0f}, and clears only under {alarm['clears_under']:,.0f}.",
            marker=(epoch_day(alarm["began"]), "Onset") if alarm["began"] else None,
        )
    ]


def emission_chart(emission: Emission, floor: FloorVerdict) -> list[Chart]:
    points = [
        Point(epoch_day(start), share, f"{start}: {percent(share)} of {row['n']:,}")
        for row in emission["rows"]
        if (start := row["start"]) and (share := row["emission"]) is not None
    ]
    if len(points) < 2:
        return []
    series, note = [Series("Emission", points)], ""
    if floor["competition"]:
        note = f"All competitions together, which can hide the fault in {floor['competition']}."
    elif floor["floor"]:
        series.append(_level("Floor", points, floor["floor"], "limit"))
    axes = Axis("Day of the forecast", "day"), Axis("Share given to the draw", "percent")
    return [Chart(f"Draw emission, by {emission['unit']} of forecast", series, *axes, note)]


def _level(name: str, points: list[Point], y: float, style: Literal["limit", "relief"]) -> Series:
    return Series(name, [Point(point.x, y, "") for point in (points[0], points[-1])], style)
