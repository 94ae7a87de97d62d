"""The findings that need an audit's sources, and the verdict of `--check`."""

from collections.abc import Iterator, Sequence

from scorer.scoring.analyses.types import JoinCoverage, StoredHits
from scorer.scoring.recalibration import Calibration
from scorer.service.audit.types import Check
from scorer.service.findings import Finding, JudgedComparison, JudgedReport, fails_check, finding
from scorer.service.findings.coverage import LEAST_JOINED, no_predictions
from scorer.service.wording import counted, listed, percent


def source_findings(report: JudgedReport, due: JoinCoverage, hits: StoredHits | None) -> Iterator[Finding]:
    """`due` holds the predictions that are due against the table of results, if one was given."""
    said = {each["code"] for each in report["findings"]}
    if not report["models"] and "no_predictions" not in said:
        yield no_predictions()
    thin = due["against"] == "results_table" and due["joined"] < LEAST_JOINED * due["predictions"]
    if thin and "low_join" not in said:
        own = " Rows that carry their own outcome were scored all the same." if report["overall"]["n"] else ""
        yield finding(
            "warning",
            "low_join",
            f"Only {percent(due['share'], 0)} of predictions joined the results table ({due['joined']:,} of "
            f"{due['predictions']:,} that are due).{own}",
            f"Look for an older set of ids. Unmatched ones include {listed(due['unmatched_predictions'], 5)}.",
        )
    if hits and (hits["null"]["n"] or hits["wrong"]["n"]):
        yield finding(
            "warning",
            "stored_hits",
            f"The stored hit is null in {counted(hits['null']['n'], 'row')} and wrong in {hits['wrong']['n']:,}.",
            "Derive it from the label and the outcome when reading. This report does not use it.",
        )


def calibration_finding(calibration: Calibration, report: JudgedReport) -> Finding:
    if calibration.advice == "leave":
        text = "The calibration's advice is to leave the forecasts alone, so they are scored as they were."
        return finding("info", "calibrated", text, "There is nothing to deploy.")
    repaired = [name for name, repair in calibration.models.items() if repair.advice == "apply"]
    # A calibration for one model fits a history of one model, whatever their names.
    left = [name for name in report["models"] if name not in repaired] if len(report["models"]) > 1 else []
    return finding(
        "info",
        "calibrated",
        f"The forecasts are scored as if repaired, by the calibration fitted for {listed(repaired)}."
        + (f" It leaves {listed(left)} alone." if left else ""),
        "Matches that it was fitted on flatter it, so judge it on later ones, with --since.",
    )


def check(found: Sequence[Finding], comparison: JudgedComparison | None) -> Check:
    reasons = [each["text"] for each in found if fails_check(each)]
    if comparison and comparison["verdict"] == "worse":
        reasons.append(comparison["sentence"])
    return Check(passed=not reasons, reasons=reasons)
