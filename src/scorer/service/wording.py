"""How figures and terms are written, the same in the terminal, the HTML audit and the page."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from scorer.scoring.documents.types import Report

ABSENT = "\N{EN DASH}"
ALL_CLEAR = "No alarm is raised, and nothing needs attention."
FORMS = {"probability": "Probability forecasts", "label": "Label-only picks"}
STATES = {
    "scored": "Counted in the scores",
    "pending": "The match has no outcome yet",
    "void": "The match was cancelled, abandoned or awarded",
    "late": "Made or edited after kickoff, or after the result was known",
    "superseded": "Replaced by the model's later prediction",
    "mismatched": "The result has home and away the other way round, or is of another match",
    "retracted": "Taken back by an operator",
}
CAUSES = {
    "home_too_low": "home wins come more often than forecast",
    "draw_too_low": "draws come more often than forecast",
    "away_too_low": "away wins come more often than forecast",
    "home_too_high": "home wins come less often than forecast",
    "draw_too_high": "draws come less often than forecast",
    "away_too_high": "away wins come less often than forecast",
    "overconfident": "favourites win less often than forecast",
    "underconfident": "favourites win more often than forecast",
    "sides_swapped": "home and away look swapped",
}
WARNING_CAUSES = {
    "draw_too_low": "less on the draw",
    "draw_too_high": "more on the draw",
    "home_too_high": "more on the home side",
    "away_too_high": "more on the away side",
    "overconfident": "more on favourites",
    "underconfident": "less on favourites",
    "sides_swapped": "home and away seemingly swapped",
    "far_from_market": "forecasts that no longer follow it",
}
# Control, line-breaking and direction-changing characters: with them a name could rewrite the screen.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def percent(value: float | None, places: int = 1) -> str:
    return ABSENT if value is None else f"{value:.{places}%}"


def score(value: float | None) -> str:
    return ABSENT if value is None else f"{value:.4f}"


def signed(value: float | None) -> str:
    return ABSENT if value is None else f"{value:+z.4f}"


def percent_range(interval: Sequence[float] | None) -> str:
    return ABSENT if interval is None else f"{percent(interval[0])} to {percent(interval[1])}"


def signed_range(interval: Sequence[float] | None) -> str:
    return ABSENT if interval is None else f"{signed(interval[0])} to {signed(interval[1])}"


def counted(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    """Name a few and count the rest: "a, b, c and 297 more"."""
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def window_name(window: str) -> str:
    if window == "all":
        return "All time"
    if window.startswith("last"):
        return f"Last {int(window.removeprefix('last')):,}"
    return counted(int(window.removesuffix("d")), "day")


def moment(time: str | int | None) -> str:
    """Write an ISO 8601 time in UTC, or epoch milliseconds, to the second."""
    if isinstance(time, int):
        time = datetime.fromtimestamp(time / 1000, UTC).isoformat()
    return f"{time[:10]} {time[11:19]} UTC" if time else ABSENT


def period(report: Report) -> str:
    first, last = report["period"]["first"], report["period"]["last"]
    return f"{first} to {last}" if first else "no dated match"


def scope(report: Report) -> str:
    """One line on what a report covers."""
    pool = report["overall"]
    parts = [counted(len(report["models"]), "model"), counted(pool["fixtures"], "scored fixture")]
    if report["window"] != "all":
        parts.insert(0, window_name(report["window"]))
    return " \N{MIDDLE DOT} ".join([*parts, period(report)] if report["period"]["first"] else parts)
