"""A finding, and which ones fail `scorer audit --check`."""

from collections.abc import Iterable
from typing import Literal, TypedDict

from scorer.scoring.analyses.types import Review
from scorer.scoring.documents.types import Report

type Severity = Literal["critical", "warning", "info"]

SEVERITIES: tuple[Severity, ...] = ("critical", "warning", "info")
# Besides every critical finding.
FAILS_CHECK = frozenset(
    {
        *("draw_floor_breached", "draw_floor_below", "too_few", "retired_in_alarm", "early_warning"),
        *("no_skill", "likely_leak", "low_join"),
    }
)


class Finding(TypedDict):
    severity: Severity
    code: str
    text: str
    advice: str
    models: list[str]
    competitions: list[str]


class ReviewedReport(Report):
    review: Review


class JudgedReport(ReviewedReport):
    findings: list[Finding]


def finding(
    severity: Severity,
    code: str,
    text: str,
    advice: str,
    models: Iterable[str] = (),
    competitions: Iterable[str] = (),
) -> Finding:
    return Finding(
        severity=severity,
        code=code,
        text=text,
        advice=advice,
        models=list(models),
        competitions=list(dict.fromkeys(competitions)),
    )


def worst_first(found: Iterable[Finding]) -> list[Finding]:
    return sorted(found, key=lambda each: SEVERITIES.index(each["severity"]))


def fails_check(found: Finding) -> bool:
    return found["severity"] == "critical" or found["code"] in FAILS_CHECK
