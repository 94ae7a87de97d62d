"""What a report means, in plain sentences: worst first, each with what to do.

The audit, the API and the page all take their findings from here. One fault that hits many models is one
finding, which lists them.
"""

from scorer.service.findings.codes import Finding, JudgedReport, fails_check, finding, worst_first
from scorer.service.findings.comparison import JudgedComparison, judged_comparison, leader_sentence, leaders
from scorer.service.findings.judge import (
    NO_REJECTS,
    judged_report,
    model_findings,
    report_part,
    with_earlier_versions,
)

__all__ = [
    "NO_REJECTS",
    "Finding",
    "JudgedComparison",
    "JudgedReport",
    "fails_check",
    "finding",
    "judged_comparison",
    "judged_report",
    "leader_sentence",
    "leaders",
    "model_findings",
    "report_part",
    "with_earlier_versions",
    "worst_first",
]
