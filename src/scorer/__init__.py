"""Scores three-way football forecasts against results. Start with `audit`."""

from scorer.errors import ScorerError
lazy from scorer.service.api.auditing import AuditReport, audit
lazy from scorer.service.api.calibrating import Repair, calibrate

__all__ = ["AuditReport", "Repair", "ScorerError", "audit", "calibrate"]
