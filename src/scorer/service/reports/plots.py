"""Charts as inline SVG. Colours come from the style sheet, so they follow light and dark."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup, escape

from scorer.scoring.documents.alarm_cards import day_text
from scorer.scoring.measures.scores import BINS, calibration_bin
from scorer.service.reports.document import Cell, Chart, Point, Series, Table, as_cell

Scale = Callable[[float], float]

# Across is in percent and down is in pixels, so a chart fills any width and its lettering keeps its size.
_TOP, _BOTTOM, _HEIGHT = 10, 180, 222
_COUNTS_HEIGHT = 44
_MOST_DOTS = 40


class Drawings(NamedTuple):
    """A column's marks or bars, and the scale that heads them."""

    axis: Markup
    cells: list[Markup]


def epoch_day(day: str) -> int:
    return int(np.datetime64(day, "D").astype(np.int64))


def chart_svg(chart: Chart) -> Markup:
    """A reliability diagram when x is a probability, else lines over days (x is an `epoch_day`)."""
    points = [point for series in chart.series for point in series.points]
    reliability = chart.x.unit == "probability"
    x_ticks = _percent_ticks() if reliability else _day_ticks(points)
    y_ticks = _percent_ticks() if reliability else _value_ticks(points, chart.y.unit)
    x, y = _scale(list(x_ticks), 0, 100), _scale(list(y_ticks), _BOTTOM, _TOP)

    parts = [*_axis_names(chart)]
    for value, label in y_ticks.items():
        parts += [_line("grid", 0, y(value), 100, y(value)), _label(label, -2, y(value) + 4, "end")]
    for value, label in x_ticks.items():
        anchor = "" if reliability else {0.0: "start", 100.0: "end"}.get(x(value), "")
        parts.append(_label(label, x(value), _BOTTOM + 18, anchor))
    if reliability:
        parts += [_line("reference", x(0), y(0), x(1), y(1)), *_counts(points, x)]
    if chart.marker:
        parts.append(_line("marker", x(chart.marker[0]), _TOP, x(chart.marker[0]), _BOTTOM))
    for series in reversed(chart.series):
        if not reliability:
            parts.append(_path(series, x, y))
        if series.style in ("main", "second") and len(series.points) <= _MOST_DOTS:
            parts += [_dot(point, series.style, x, y, 3.5 if reliability else 2.5) for point in series.points]
    return Markup('<svg class="chart" height="{}" role="img" aria-label="{}">{}</svg>').format(
        _HEIGHT + reliability * _COUNTS_HEIGHT, chart.title, Markup().join(parts)
    )


def chart_key(chart: Chart) -> dict[str, str]:
    """Name all that is drawn, with the style of each."""
    if chart.x.unit == "probability":
        return {"Observed": "dot", "95% interval": "whisker", "Calibrated": "reference", "Rows": "count"}
    marker = {chart.marker[1]: "marker"} if chart.marker else {}
    return {series.name: series.style for series in chart.series} | marker


def drawings(table: Table) -> dict[int, Drawings]:
    """Draw each column that has marks or bars."""
    by_column = ([*map(as_cell, column)] for column in zip(*table.rows, strict=True))
    drawn = {}
    for index, cells in enumerate(by_column):
        if any(cell.mark for cell in cells):
            drawn[index] = _marks(cells)
        elif any(cell.bar is not None for cell in cells):
            drawn[index] = Drawings(Markup(), [*map(_bar, cells)])
    return drawn


def marks_key(table: Table) -> dict[str, str]:
    marks = [cell.mark for row in table.rows for cell in map(as_cell, row) if cell.mark]
    references = {mark.reference[0]: "reference" for mark in marks if mark.reference}
    return {"Measured": "dot", "95% interval": "whisker"} | references if marks else {}


def _bar(cell: Cell) -> Markup:
    bar = Markup('<svg class="share"><rect width="{:.1%}" height="100%"/></svg>')
    return Markup() if cell.bar is None else bar.format(cell.bar)


def _marks(cells: Sequence[Cell]) -> Drawings:
    """The dots and whiskers of a column share one scale."""
    marks = [cell.mark for cell in cells if cell.mark]
    extent = [value for mark in marks for value in (mark.value, *(mark.interval or ()))]
    extent += [mark.reference[1] for mark in marks if mark.reference]
    x, frame = _scale(extent, 0, 100), Markup('<svg class="mark">{}</svg>')

    def draw(cell: Cell) -> Markup:
        if not cell.mark:
            return Markup()
        value, interval, reference, _ = cell.mark
        parts = [_line("reference", x(reference[1]), 0, x(reference[1]), 20)] if reference else []
        parts += [_line("whisker", x(interval[0]), 10, x(interval[1]), 10)] if interval else []
        parts.append(Markup('<circle cx="{:.1f}%" cy="10" r="3"/>').format(x(value)))
        return frame.format(Markup().join(parts))

    form = ".0%" if marks[0].unit == "percent" else "+z.3f"
    low = _label(format(min(extent), form), 0, 13, "start")
    high = _label(format(max(extent), form), 100, 13, "end")
    return Drawings(frame.format(low + high + _line("grid", 0, 19, 100, 19)), [*map(draw, cells)])


def _axis_names(chart: Chart) -> Iterator[Markup]:
    yield _label(chart.x.name, 50, _BOTTOM + 36, "axis")
    upright = Markup('<text class="axis" transform="translate(-46 {}) rotate(-90)">{}</text>')
    yield upright.format((_TOP + _BOTTOM) // 2, chart.y.name)


def _scale(values: Sequence[float], start: float, end: float) -> Scale:
    low, high = min(values), max(values)
    return lambda value: start + (end - start) * ((value - low) / (high - low) if high > low else 0.5)


def _percent_ticks() -> dict[float, str]:
    return {step / 5: f"{step * 20}%" for step in range(6)}


def _day_ticks(points: Sequence[Point]) -> dict[float, str]:
    first, last = int(min(point.x for point in points)), int(max(point.x for point in points))
    return {
        day: day_text(day) or ""
        for day in (first, (first + last) // 2, last)[:: 1 if last - first > 5 else 2]
    }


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
    size, suffix = (1e6, "M") if n >= 999_500 else (1e3, "k") if n >= 1_000 else (1, "")
    return f"{n / size:.0f}{suffix}"


def _counts(points: Sequence[Point], x: Scale) -> Iterator[Markup]:
    """A bar and a number under each bin: a reliability diagram misleads without them."""
    base = _HEIGHT + _COUNTS_HEIGHT - 15
    most = max(point.rows for point in points)
    yield _label("Rows", -2, base + 12, "end")
    for point in points:
        centre = x((float(calibration_bin(np.array(point.x))) + 0.5) / BINS)
        height = max(1, 24 * point.rows / most)
        bar = Markup('<rect class="count" x="{:.0f}%" y="{:.0f}" width="8%" height="{:.0f}"/>')
        yield bar.format(centre - 4, base - height, height)
        yield _label(_short(point.rows), centre, base + 12, "small")


def _path(series: Series, x: Scale, y: Scale) -> Markup:
    """A polyline takes no percentages, so it is stretched inside a frame of its own."""
    return Markup(
        '<svg viewBox="0 0 100 {0}" height="{0}" preserveAspectRatio="none"><polyline class="{1}" points="{2}"/></svg>'
    ).format(_HEIGHT, series.style, " ".join(f"{x(point.x):.2f},{y(point.y):.1f}" for point in series.points))


def _dot(point: Point, style: str, x: Scale, y: Scale, radius: float) -> Markup:
    at = x(point.x)
    dot = Markup('<circle class="{}" cx="{:.1f}%" cy="{:.0f}" r="{}"><title>{}</title></circle>')
    drawn = dot.format(style, at, y(point.y), radius, point.hint)
    if point.interval:
        return _line("whisker", at, y(point.interval[0]), at, y(point.interval[1])) + drawn
    return drawn


def _line(style: str, x1: float, y1: float, x2: float, y2: float) -> Markup:
    return Markup(f'<line class="{style}" x1="{x1:.3g}%" y1="{y1:.0f}" x2="{x2:.3g}%" y2="{y2:.0f}"/>')


def _label(text: str, x: float, y: float, style: str = "") -> Markup:
    styled = f' class="{style}"' if style else ""
    return Markup(f'<text{styled} x="{x:.3g}%" y="{y:.0f}">{escape(text)}</text>')
