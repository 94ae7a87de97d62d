"""The shape of an audit's document: the worker's report, with `audit` added."""

from typing import TypedDict

from scorer.scoring.analyses.types import JoinCoverage, StoredHits, Survey
from scorer.service.findings import JudgedComparison, JudgedReport
from scorer.service.sources import RowCounts
from scorer.service.sources.matching.joining import JoinedFixture


class RejectedLine(TypedDict):
    line: int
    kind: str
    detail: str
    match_id: str | None
    model: str | None


class RejectedLines(TypedDict):
    source: str
    reason: str
    n: int
    examples: list[RejectedLine]


class Filters(TypedDict):
    models: list[str]
    competitions: list[str]
    calibration: bool


class Leader(TypedDict):
    model: str
    runner_up: str
    real: bool
    sentence: str


class Check(TypedDict):
    passed: bool
    reasons: list[str]


class Audit(Survey):
    event: str
    decision_rule: str
    columns: dict[str, dict[str, str]]
    row_counts: dict[str, RowCounts]
    matched: list[JoinedFixture]  # The fixtures that were joined by their teams.
    aliases: int
    filters: Filters
    market_model: str | None
    repeated_rows: int
    filtered_rows: int  # Distinct predictions that the filters left out.
    unscored_rows: dict[str, list[str]]
    rejects: list[RejectedLines]
    join: JoinCoverage
    stored_hits: StoredHits | None
    comparison: JudgedComparison | None
    leader: Leader | None
    check: Check


class AuditDocument(JudgedReport):
    audit: Audit
