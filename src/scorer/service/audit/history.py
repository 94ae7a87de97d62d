"""An audit: a history's report, with the further analyses, the findings and the verdict of `--check`."""

import polars as pl

from scorer.scoring.analyses import integrity
from scorer.scoring.analyses.compare import compare
from scorer.scoring.analyses.market import with_market
from scorer.scoring.analyses.survey import survey
from scorer.scoring.book import Book
from scorer.scoring.documents.report import part, report
from scorer.scoring.rules import Rules
from scorer.service.audit.findings import audit_findings, comparison_finding, with_cause_of_rejects
from scorer.service.audit.provenance import DEFINITIONS
from scorer.service.reports.findings import FAILS_CHECK, finding, findings, worst_first
from scorer.service.sources import History
from scorer.service.wording import Json

_EXAMPLES_OF_A_REJECT = 100


def audit_history(
    history: History,
    rules: Rules,
    window: str = "all",
    market: str | None = None,
    rivals: tuple[str, str] | None = None,
) -> Json:
    predictions, results = history.predictions, history.results
    if market is not None:
        predictions, results = with_market(market, predictions, results)
    book = Book(rules)
    book.add("prediction", predictions)
    book.add("result", results)
    comparison = compare(book, window, *rivals) if rivals else None
    document = report([part(book, window)], rules, rejected=history.rejects.height)

    every, sources, stored = book.select(), list(history.columns), history.stored_hits
    audit = {
        **DEFINITIONS,
        "columns": history.columns,
        "market_model": market,
        "repeated_rows": predictions.height - len(every),
        "unscored_rows": integrity.unscored_rows(every, sources),
        "rejects": _by_reason(history.rejects),
        "join": integrity.join_coverage(every, history.listed_matches),
        "stored_hits": None
        if stored is None
        else integrity.stored_hit_errors(book.select(window="all"), stored, sources),
        **survey(book, document),
        "comparison": comparison,
    }
    # Of equal severity, doubts about how a source was read come first: they put all the rest in doubt.
    found = worst_first(
        [
            *([comparison_finding(comparison)] if comparison else []),
            *(finding(note.severity, "source", note.text, note.advice) for note in history.notes),
            *(with_cause_of_rejects(each, audit["rejects"]) for each in findings(document)),
            *audit_findings(document, audit),
        ]
    )
    reasons = [each["text"] for each in found if each["code"] in FAILS_CHECK]
    return {
        "findings": found,
        **document,
        "audit": audit | {"check": {"passed": not reasons, "reasons": reasons}},
    }


def _by_reason(rejects: pl.DataFrame) -> list[Json]:
    examples = pl.struct("line", "kind", "detail").head(_EXAMPLES_OF_A_REJECT)
    groups = rejects.group_by("source", "reason", maintain_order=True).agg(n=pl.len(), examples=examples)
    return groups.sort("n", descending=True, maintain_order=True).to_dicts()
