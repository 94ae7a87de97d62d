"""Charts as inline SVG. Colours come from the style sheet, so they follow light and dark."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from markupsafe import Markup

from scorer.scoring.analyses.sums import day_text
from scorer.scoring.scores import BINS, calibration_bin
from scorer.service.reports.document import Chart, Mark, Point

Scale = Callable[[float], float]

# Drawn at about a phone's width, so that the lettering is never shrunk.
_WIDTH, _HEIGHT = 340, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 42, 324, 12, 194
_COUNTS_HEIGHT = 44
_MARK_WIDTH = 120
_MOST_DOTS = 40


def epoch_day(day: str) -> int:
    return int(np.datetime64(day, "D").astype(np.int64))


def chart_svg(chart: Chart) -> Markup:
    """A reliability diagram when x is a probability, else lines over days (x is an `epoch_day`)."""
    points = [point for series in chart.series for point in series.points]
    reliability = chart.x == "probability"
    x_ticks = _percent_ticks() if reliability else _day_ticks(points)
    y_ticks = _percent_ticks() if reliability else _value_ticks(points, chart.y)
    x, y = _scale(list(x_ticks), _LEFT, _RIGHT), _scale(list(y_ticks), _BOTTOM, _TOP)

    parts = []
    for value, label in y_ticks.items():
        parts += [
            _line("grid", _LEFT, y(value), _RIGHT, y(value)),
            _label(label, _LEFT - 7, y(value) + 4, "end"),
        ]
    for value, label in x_ticks.items():
        anchor = (
            "middle" if reliability else {min(x_ticks): "start", max(x_ticks): "end"}.get(value, "middle")
        )
        parts.append(_label(label, x(value), _BOTTOM + 17, anchor))
    if reliability:
        parts += [_line("reference", x(0), y(0), x(1), y(1)), *_counts(points, x)]
    if chart.marker and min(x_ticks) <= chart.marker[0] <= max(x_ticks):
        at = x(chart.marker[0])
        side, anchor = (-5, "end") if at > _WIDTH / 2 else (5, "start")
        parts += [
            _line("marker", at, _TOP, at, _BOTTOM),
            _label(chart.marker[1], at + side, _BOTTOM - 6, anchor),
        ]
    for series in reversed(chart.series):
        if not reliability:
            path = " ".join(f"{x(point.x):.1f},{y(point.y):.1f}" for point in series.points)
            parts.append(Markup('<polyline class="{}" points="{}"/>').format(series.style, path))
        if series.style != "reference" and len(series.points) <= _MOST_DOTS:
            radius = 3.5 if reliability else 2.2
            parts += [_dot(point, series.style, x, y, radius) for point in series.points]
    return Markup('<svg class="chart" viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>').format(
        _WIDTH, _HEIGHT + reliability * _COUNTS_HEIGHT, chart.title, Markup().join(parts)
    )


def marks_svg(marks: Sequence[Mark | None]) -> list[Markup]:
    """One small dot-and-whisker for each row of a column, all on one scale."""
    extent = [
        value
        for mark in filter(None, marks)
        for value in (mark.value, *(mark.interval or ()), mark.reference)
        if value is not None
    ]
    x = _scale(extent or [0], 5, _MARK_WIDTH - 5)

    def draw(mark: Mark) -> Markup:
        parts = []
        if mark.reference is not None:
            parts.append(_line("reference", x(mark.reference), 0, x(mark.reference), 20))
        if mark.interval:
            parts.append(_line("main whisker", x(mark.interval[0]), 10, x(mark.interval[1]), 10))
        parts.append(Markup('<circle class="main" cx="{:.1f}" cy="10" r="3"/>').format(x(mark.value)))
        return Markup('<svg class="mark" viewBox="0 0 {} 20" aria-hidden="true">{}</svg>').format(
            _MARK_WIDTH, Markup().join(parts)
        )

    return [draw(mark) if mark else Markup() for mark in marks]


def _scale(values: Sequence[float], start: float, end: float) -> Scale:
    low, high = min(values), max(values)
    return lambda value: start + (end - start) * ((value - low) / (high - low) if high > low else 0.5)


def _percent_ticks() -> dict[float, str]:
    return {step / 5: f"{step * 20}%" for step in range(6)}


def _day_ticks(points: Sequence[Point]) -> dict[float, str]:
    first, last = int(min(point.x for point in points)), int(max(point.x for point in points))
    return {day: day_text(day) for day in (first, (first + last) // 2, last)}


def _value_ticks(points: Sequence[Point], unit: str) -> dict[float, str]:
    """Round values that cover the points. Shares start at zero; powers of ten are given as exponents."""
    low = 0.0 if unit == "percent" else min(point.y for point in points)
    high = max(point.y for point in points)
    rough = max((high - low) / 5, 1 if unit == "power" else 0.01)
    magnitude = 10 ** math.floor(math.log10(rough))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor >= rough)
    first = math.floor(low / step)
    values = [step * index for index in range(first, max(first + 1, math.ceil(high / step)) + 1)]
    if unit == "power":
        return {value: f"{10 ** (value - 3):g}k" if value >= 3 else f"{10**value:g}" for value in values}
    return {value: f"{value:.0%}" if unit == "percent" else f"{value:g}" for value in values}


def _counts(points: Sequence[Point], x: Scale) -> Iterator[Markup]:
    """A bar and a number under each bin: a reliability diagram misleads without them."""
    base = _HEIGHT + _COUNTS_HEIGHT - 14
    most = max(point.rows or 0 for point in points)
    yield _label("rows", _LEFT - 7, base + 11, "end")
    for point in points:
        n = point.rows or 0
        centre = x((float(calibration_bin(np.array(point.x))) + 0.5) / BINS)
        height = max(1, 26 * n / most)
        bar = Markup('<rect class="count" x="{:.1f}" y="{:.1f}" width="24" height="{:.1f}" rx="1"/>')
        yield bar.format(centre - 12, base - height, height)
        yield _label(str(n) if n < 10_000 else f"{n / 1000:.0f}k", centre, base + 11, "middle", "small")


def _dot(point: Point, style: str, x: Scale, y: Scale, radius: float) -> Markup:
    at = x(point.x)
    dot = Markup('<circle class="{}" cx="{:.1f}" cy="{:.1f}" r="{}"><title>{}</title></circle>')
    drawn = dot.format(style, at, y(point.y), radius, point.hint)
    if point.interval:
        return _line(f"{style} whisker", at, y(point.interval[0]), at, y(point.interval[1])) + drawn
    return drawn


def _line(style: str, x1: float, y1: float, x2: float, y2: float) -> Markup:
    line = Markup('<line class="{}" x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}"/>')
    return line.format(style, x1, y1, x2, y2)


def _label(text: str, x: float, y: float, anchor: str, style: str = "") -> Markup:
    label = Markup('<text class="{}" x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>')
    return label.format(style, x, y, anchor, text)
