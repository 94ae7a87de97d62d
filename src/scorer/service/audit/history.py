"""An audit: a history's report, with the further analyses, the findings and the verdict of `--check`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import polars as pl

from scorer import clock
from scorer.errors import ScorerError
from scorer.scoring.analyses import integrity
from scorer.scoring.analyses.compare import compare_part
from scorer.scoring.analyses.coverage import due_rows
from scorer.scoring.analyses.filters import filtered, require_known
from scorer.scoring.analyses.market import prices_of, under_every_id, with_prices
from scorer.scoring.analyses.survey import survey
from scorer.scoring.analyses.types import Board, RejectExample, RejectSummary
from scorer.scoring.book import Book
from scorer.scoring.recalibration import Calibration
from scorer.scoring.rules import Rules
from scorer.scoring.settlement.actions import Action, Alias
from scorer.scoring.settlement.aliases import surviving_ids
from scorer.service.audit.findings import calibration_finding, check, source_findings
from scorer.service.audit.provenance import DEFINITIONS
from scorer.service.audit.types import AuditDocument, Leader, RejectedLines
from scorer.service.findings import (
    JudgedReport,
    finding,
    judged_comparison,
    judged_report,
    leader_sentence,
    leaders,
    report_part,
    with_earlier_versions,
    worst_first,
)
from scorer.service.findings.comparison import comparison_finding
from scorer.service.reports.names import short_names
from scorer.service.sources import History

_MOST_LINES_OF_A_REASON = 10_000


def book_of(history: History, rules: Rules, now_ms: int) -> Book:
    """Settle a history as a worker would that received it now."""
    book = Book(rules)
    book.act(_actions(history, now_ms))
    book.add("prediction", history.predictions.with_columns(pl.col("received_at").fill_null(now_ms)))
    book.add("result", history.results)
    return book


def _actions(history: History, now_ms: int) -> list[Action]:
    """Give them in the order in which they were taken."""
    given = [Alias(id="aliases", at=now_ms, same_as=history.aliases)] if history.aliases else []
    return sorted([*history.actions, *given], key=lambda action: (action.at, action.id))


def audit_history(
    history: History,
    rules: Rules,
    window: str = "all",
    market: str | None = None,
    rivals: tuple[str, str] | None = None,
    *,
    models: Sequence[str] = (),
    competitions: Sequence[str] = (),
    calibration: Calibration | None = None,
) -> AuditDocument:
    now_ms = clock.now_ms()
    if market is not None:
        history = _with_market(history, market, now_ms)
    if calibration:
        history = replace(history, predictions=calibration.apply(history.predictions, history.results))
    whole = book_of(history, rules, now_ms)
    require_known(models, whole.settlement.models.texts.to_list(), "model", "--model")
    known = whole.settlement.competitions.texts.drop_nulls().to_list()
    require_known(competitions, known, "competition", "--competition")
    if models:
        models = list(dict.fromkeys([*models, *(rivals or ())]))
    book = filtered(whole, models, competitions)
    book.end_with_its_models()
    rejects, sources = _rejects_of(history.rejects, models), list(history.columns)

    part = report_part(book, window, alone=True)
    if not competitions:
        part = with_earlier_versions(part, whole, models)
    report = judged_report([part], rules, _summary(rejects, sources))
    comparison = None
    if rivals:
        comparison = judged_comparison([compare_part(book, window, *rivals)], report, "--compare")
    every, hits = book.select(), None
    if history.stored_hits is not None:
        hits = integrity.stored_hit_errors(book.select(window="all"), history.stored_hits, sources)
    due = integrity.join_coverage(due_rows(book.settlement, now_ms), history.listed_matches)
    # Of equal severity, doubts about how a source was read come first: they put all the rest in doubt.
    found = worst_first(
        [
            *([comparison_finding(comparison)] if comparison else []),
            *([calibration_finding(calibration, report)] if calibration else []),
            *(
                finding(note.severity, "source", note.text, note.advice, note.models)
                for note in history.notes
            ),
            *report["findings"],
            *source_findings(report, due, hits),
        ]
    )
    surveyed = survey(book, report, report["review"])
    return {
        **report,
        "findings": found,
        "audit": {
            "event": DEFINITIONS["event"],
            "decision_rule": DEFINITIONS["decision_rule"],
            "columns": history.columns,
            "row_counts": history.row_counts,
            "matched": history.joined_by_teams,
            "aliases": len(history.aliases),
            "filters": {
                "models": [*models],
                "competitions": [*competitions],
                "calibration": bool(calibration),
            },
            "market_model": market,
            "repeated_rows": history.predictions.height - len(whole.settlement.predictions),
            "filtered_rows": len(whole.settlement.predictions) - len(every),
            "unscored_rows": integrity.unscored_rows(every, sources),
            "rejects": _by_reason(rejects),
            "join": integrity.join_coverage(every, history.listed_matches),
            "stored_hits": hits,
            **surveyed,
            "comparison": comparison,
            "leader": _leader(book, report, surveyed["leaderboard"]),
            "check": check(found, comparison),
        },
    }


def _with_market(history: History, name: str, now_ms: int) -> History:
    """The market is a model, else a bookmaker whose odds lie beside the results."""
    models, bookmakers = history.predictions["model"].unique(), history.prices["bookmaker"].unique()
    require_known([name], sorted({*models, *bookmakers}), "model", "--market")
    if name in models:
        own = replace(history, predictions=history.predictions.filter(model=name))
        if own.predictions["p_home"].is_null().all():
            raise ScorerError(f"--market: {name!r} has labels only, and a market needs probabilities.")
        prices = prices_of(book_of(own, Rules(), now_ms), name)
    else:
        prices = history.prices.filter(bookmaker=name).drop("bookmaker")
    aliases = (action for action in _actions(history, now_ms) if isinstance(action, Alias))
    prices = under_every_id(prices, surviving_ids(aliases))
    # A match that has not been played has no result to carry its price, and the early warning needs it.
    return replace(
        history,
        predictions=with_prices(history.predictions, prices),
        results=with_prices(history.results, prices),
    )


def _leader(book: Book, report: JudgedReport, boards: dict[str, Board]) -> Leader | None:
    if len(names := leaders(boards)) < 2:
        return None
    lead = judged_comparison([compare_part(book, report["window"], *names)], report)
    return Leader(
        model=names[0], runner_up=names[1], real=lead["prefer"] == names[0], sentence=leader_sentence(lead)
    )


def _rejects_of(rejects: pl.DataFrame, models: Sequence[str]) -> pl.DataFrame:
    """A reject that names no model may be anyone's."""
    return rejects.filter(pl.col("model").is_in(models).fill_null(True)) if models else rejects


def _summary(rejects: pl.DataFrame, sources: list[str]) -> RejectSummary:
    names = short_names(sources)
    of_models = rejects.filter(kind="prediction")["model"].drop_nulls()
    return RejectSummary(
        reasons=dict(rejects["reason"].value_counts().rows()),
        models=dict(of_models.value_counts().rows()),
        examples=[
            RejectExample(
                reason=each["reason"],
                model=each["model"],
                match_id=each["match_id"],
                place=f"{names[each['source']]}:{each['line']}",
                detail=each["detail"],
            )
            for each in rejects.unique("reason", keep="first").iter_rows(named=True)
        ],
    )


def _by_reason(rejects: pl.DataFrame) -> list[RejectedLines]:
    lines = pl.struct("line", "kind", "detail", "match_id", "model").head(_MOST_LINES_OF_A_REASON)
    groups = rejects.group_by("source", "reason", maintain_order=True).agg(n=pl.len(), examples=lines)
    return cast(list[RejectedLines], groups.sort("n", descending=True, maintain_order=True).to_dicts())
