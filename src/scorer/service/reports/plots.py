"""Charts as inline SVG. Colours come from the style sheet, so they follow light and dark."""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from markupsafe import Markup

from scorer.scoring.analyses.sums import day_text
from scorer.scoring.measures.scores import BINS, calibration_bin
from scorer.service.reports.document import Cell, Chart, Point, Series

Scale = Callable[[float], float]

# Across is in percent and down is in pixels, so a chart fills any width and its lettering keeps its size.
_TOP, _BOTTOM, _HEIGHT = 10, 180, 204
_COUNTS_HEIGHT = 46
_MOST_DOTS = 40


def epoch_day(day: str) -> int:
    return int(np.datetime64(day, "D").astype(np.int64))


def chart_svg(chart: Chart) -> Markup:
    """A reliability diagram when x is a probability, else lines over days (x is an `epoch_day`)."""
    points = [point for series in chart.series for point in series.points]
    reliability = chart.x == "probability"
    x_ticks = _percent_ticks() if reliability else _day_ticks(points)
    y_ticks = _percent_ticks() if reliability else _value_ticks(points, chart.y)
    x, y = _scale(list(x_ticks), 0, 100), _scale(list(y_ticks), _BOTTOM, _TOP)

    parts = []
    for value, label in y_ticks.items():
        parts += [_line("grid", 0, y(value), 100, y(value)), _label(label, 0, y(value) + 4, "end", shift=-8)]
    for value, label in x_ticks.items():
        anchor = "middle" if reliability else {0.0: "start", 100.0: "end"}.get(x(value), "middle")
        parts.append(_label(label, x(value), _BOTTOM + 18, anchor))
    if reliability:
        parts += [_line("reference", x(0), y(0), x(1), y(1)), *_counts(points, x)]
    if chart.marker:
        at = x(chart.marker[0])
        anchor, shift = ("end", -6) if at > 20 else ("start", 6)
        parts += [
            _line("marker", at, _TOP, at, _BOTTOM),
            _label(chart.marker[1], at, _TOP + 15, anchor, shift=shift),
        ]
    for series in reversed(chart.series):
        if not reliability:
            parts.append(_path(series, x, y))
        if series.style != "reference" and len(series.points) <= _MOST_DOTS:
            parts += [_dot(point, series.style, x, y, 3.5 if reliability else 2.5) for point in series.points]
    return Markup('<svg class="chart" height="{}" role="img" aria-label="{}">{}</svg>').format(
        _HEIGHT + reliability * _COUNTS_HEIGHT, chart.title, Markup().join(parts)
    )


def column_svg(cells: Sequence[Cell]) -> list[Markup]:
    """Draw each cell's bar, or its dot and whisker. The dots of a column share one scale."""
    marks = [cell.mark for cell in cells if cell.mark]
    extent = [value for mark in marks for value in (mark.value, *(mark.interval or ()), mark.reference)]
    x = _scale([value for value in extent if value is not None] or [0], 0, 100)

    def draw(cell: Cell) -> Markup:
        if cell.bar is not None:
            return Markup('<svg class="share"><rect width="{:.1%}" height="100%"/></svg>').format(cell.bar)
        if not cell.mark:
            return Markup()
        value, interval, reference = cell.mark
        parts = [] if reference is None else [_line("reference", x(reference), 0, x(reference), 20)]
        parts += [_line("main whisker", x(interval[0]), 10, x(interval[1]), 10)] if interval else []
        return Markup('<svg class="mark">{}<circle class="main" cx="{:.1f}%" cy="10" r="3"/></svg>').format(
            Markup().join(parts), x(value)
        )

    return [*map(draw, cells)]


def _scale(values: Sequence[float], start: float, end: float) -> Scale:
    low, high = min(values), max(values)
    return lambda value: start + (end - start) * ((value - low) / (high - low) if high > low else 0.5)


def _percent_ticks() -> dict[float, str]:
    return {step / 5: f"{step * 20}%" for step in range(6)}


def _day_ticks(points: Sequence[Point]) -> dict[float, str]:
    first, last = int(min(point.x for point in points)), int(max(point.x for point in points))
    return {day: day_text(day) for day in (first, (first + last) // 2, last)[:: 1 if last - first > 5 else 2]}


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
        return {value: _short(10**value) for value in values}
    return {value: f"{value:.0%}" if unit == "percent" else f"{value:g}" for value in values}


def _short(n: float) -> str:
    size, suffix = (1e6, "M") if n >= 999_500 else (1e3, "k") if n >= 10_000 else (1, "")
    return f"{n / size:.0f}{suffix}"


def _counts(points: Sequence[Point], x: Scale) -> Iterator[Markup]:
    """A bar and a number under each bin: a reliability diagram misleads without them."""
    base = _HEIGHT + _COUNTS_HEIGHT - 15
    most = max(point.rows for point in points)
    yield _label("rows", 0, base + 12, "end", shift=-8)
    for point in points:
        centre = x((float(calibration_bin(np.array(point.x))) + 0.5) / BINS)
        height = max(1, 24 * point.rows / most)
        bar = Markup('<rect class="count" x="{:.1f}%" y="{:.1f}" width="8%" height="{:.1f}" rx="1"/>')
        yield bar.format(centre - 4, base - height, height)
        yield _label(_short(point.rows), centre, base + 12, "middle", "small")


def _path(series: Series, x: Scale, y: Scale) -> Markup:
    """A polyline takes no percentages, so it is stretched inside a frame of its own."""
    return Markup(
        '<svg viewBox="0 0 100 {0}" height="{0}" preserveAspectRatio="none"><polyline class="{1}" points="{2}"/></svg>'
    ).format(_HEIGHT, series.style, " ".join(f"{x(point.x):.2f},{y(point.y):.1f}" for point in series.points))


def _dot(point: Point, style: str, x: Scale, y: Scale, radius: float) -> Markup:
    at = x(point.x)
    dot = Markup('<circle class="{}" cx="{:.2f}%" cy="{:.1f}" r="{}"><title>{}</title></circle>')
    drawn = dot.format(style, at, y(point.y), radius, point.hint)
    if point.interval:
        return _line(f"{style} whisker", at, y(point.interval[0]), at, y(point.interval[1])) + drawn
    return drawn


def _line(style: str, x1: float, y1: float, x2: float, y2: float) -> Markup:
    line = Markup('<line class="{}" x1="{:.2f}%" y1="{:.1f}" x2="{:.2f}%" y2="{:.1f}"/>')
    return line.format(style, x1, y1, x2, y2)


def _label(text: str, x: float, y: float, anchor: str, style: str = "", shift: int = 0) -> Markup:
    label = Markup('<text class="{}" x="{:.1f}%" dx="{}" y="{:.1f}" text-anchor="{}">{}</text>')
    return label.format(style, x, shift, y, anchor, text)
