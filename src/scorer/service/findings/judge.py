"""From books to a report with its findings. Each book gives a part, and parts for disjoint models merge."""

from collections.abc import Collection, Iterator, Sequence

import polars as pl

from scorer import clock
from scorer.scoring.alarms.activity import families
from scorer.scoring.analyses.review import review, review_part
from scorer.scoring.analyses.types import Coverage, DrawNamers, RejectSummary, Review
from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents.report import card_part, part, report
from scorer.scoring.rules import Rules
from scorer.service.findings import coverage, drift, floor, merit, picks
from scorer.service.findings.codes import Finding, JudgedReport, ReviewedReport, worst_first

NO_REJECTS = RejectSummary(reasons={}, models={}, examples=[])

_REVIEW = "review."


def report_part(book: Book, window: str = "all", alone: bool = False) -> Bundle:
    """`alone` says that the book holds every model. The clock tells which matches are yet to come."""
    cards = part(book, window, alone)
    reviewed = review_part(book, window, clock.now_ms())
    return Bundle(
        cards.header | {"review": reviewed.header},
        cards.frames | {_REVIEW + name: frame for name, frame in reviewed.frames.items()},
    )


def with_earlier_versions(narrow: Bundle, whole: Book, models: Collection[str]) -> Bundle:
    """Give the part of a book filtered by `models` their other versions, which the early warning starts from."""
    one_a_family = dict(zip(families(pl.Series(list(models), dtype=pl.String)), models, strict=True))
    shares = [card_part(whole, narrow.header["window"], name).frames for name in one_a_family.values()]
    warning = {name: pl.concat(share[name] for share in shares) for name in (shares[0] if shares else ())}
    return Bundle(narrow.header, narrow.frames | warning)


def judged_report(
    parts: Sequence[Bundle], rules: Rules, rejects: RejectSummary = NO_REJECTS, examples: bool = True
) -> JudgedReport:
    """Without `examples`, no match or single record is named."""
    cards, reviews = zip(*map(_split, parts), strict=True)
    merged = report(cards, rules, rejected=sum(rejects["reasons"].values()))
    reviewed: ReviewedReport = {**merged, "review": review(reviews, merged, rejects, examples)}
    found = [
        *_of_models(reviewed),
        *coverage.rejected(reviewed, rejects["examples"] if examples else []),
        *coverage.returned(reviewed),
        *coverage.accounting_notes(reviewed),
        *picks.draw_rate_spread(reviewed["review"]["draw_rates"]),
    ]
    return {"findings": worst_first(found), **reviewed}


def model_findings(report: ReviewedReport, name: str) -> list[Finding]:
    """Read the report as if it had this one model."""
    if name not in report["models"]:
        return []
    card = report["models"][name]
    alone: ReviewedReport = {
        **report,
        "overall": card,
        "models": {name: card},
        "unseen": {"draw_floor": 0, "drift": int(card["drift"]["firing"] is None)},
        "accounting": {
            **report["accounting"],
            "rejected": report["review"]["rejected"]["models"].get(name, 0),
        },
        "review": _review_of(report["review"], name),
    }
    return worst_first([*_of_models(alone), *coverage.rejected(alone, [])])


def _of_models(report: ReviewedReport) -> Iterator[Finding]:
    """Of equal severity, what puts the scores themselves in doubt comes first."""
    for read in (
        merit.leaks,
        coverage.unscored,
        floor.draw_floors,
        drift.drifts,
        drift.early_warnings,
        merit.skill,
        drift.retired_in_alarm,
        drift.episodes,
        drift.steady_biases,
        picks.ruled_out,
        merit.market,
        picks.labels,
    ):
        yield from read(report)


def _split(part: Bundle) -> tuple[Bundle, Bundle]:
    ours = {
        name.removeprefix(_REVIEW): frame for name, frame in part.frames.items() if name.startswith(_REVIEW)
    }
    theirs = {name: frame for name, frame in part.frames.items() if not name.startswith(_REVIEW)}
    return Bundle(part.header, theirs), Bundle(part.header["review"], ours)


def _review_of(whole: Review, name: str) -> Review:
    def own[V](by_model: dict[str, V]) -> dict[str, V]:
        return {name: by_model[name]} if name in by_model else {}

    unscored = {
        cause: own(models) for cause, models in whole["coverage"]["unscored"].items() if name in models
    }
    due = max((models[name]["due"] for models in unscored.values()), default=0)
    covered: Coverage = {**whole["coverage"], "unscored": unscored, "due": due}
    return {
        **whole,
        "coverage": covered,
        "rejected": {"reasons": {}, "models": {}},
        "models": own(whole["models"]),
        "skill": whole["skill"] if whole["draw_namers"]["models"] == 1 else None,
        "two_way": own(whole["two_way"]),
        "draw_namers": DrawNamers(models=0, named=0, most=0),
        "confidence": None,
    }
