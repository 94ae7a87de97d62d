"""The review: what findings need beyond the cards. Each book gives a part, and parts for disjoint models merge."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from scorer.scoring.analyses.breakdown import draw_rates
from scorer.scoring.analyses.coverage import coverage, coverage_part
from scorer.scoring.analyses.evidence import KEYS, Evidence, evidence, merged
from scorer.scoring.analyses.merit import merits, pooled_skill
from scorer.scoring.analyses.sums import rate
from scorer.scoring.analyses.types import DrawNamers, Half, Halves, Rejected, Review
from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents.types import Card, Report


def review_part(book: Book, window: str, now_ms: int) -> Bundle:
    covered = coverage_part(book.settlement, now_ms)
    return Bundle(
        covered.header | {"draw_rates": draw_rates(book.settlement)},
        covered.frames | evidence(book, window)._asdict(),
    )


def review(parts: Sequence[Bundle], report: Report, rejects: Rejected, examples: bool) -> Review:
    """`report` is merged from the same books. Without `examples`, no match is named."""
    sums = merged(Evidence(*(part.frames[name] for name in KEYS)) for part in parts)
    draw_picks = sums.habits["draw_picks"].to_numpy()
    return Review(
        coverage=coverage(parts, examples),
        rejected=Rejected(reasons=_most_first(rejects["reasons"]), models=_most_first(rejects["models"])),
        models=merits(sums),
        skill=pooled_skill(sums, report["overall"]["fixtures"]),
        two_way=dict(sums.habits.filter(pl.col("two_way") > 0).sort("model")["model", "two_way"].rows()),
        draw_namers=DrawNamers(
            models=len(report["models"]),
            named=int(np.count_nonzero(draw_picks)),
            most=int(draw_picks.max(initial=0)),
        ),
        confidence=_halves(sums.confidence.sort("confidence"), report["overall"]),
        draw_rates=parts[0].header["draw_rates"],
    )


def _most_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _halves(levels: pl.DataFrame, pool: Card) -> Halves | None:
    """Cut the levels of confidence nearest the middle. Picks are taken to share fixtures as all rows do."""
    if levels.height < 2:
        return None
    below = levels["n"].cum_sum().to_numpy()
    cut = int(np.abs(below[:-1] - below[-1] / 2).argmin()) + 1

    def half(some: pl.DataFrame) -> Half:
        n = int(some["n"].sum())
        return Half(n=n, draws=rate(int(some["draws"].sum()), n, max(n * pool["fixtures"] / pool["n"], 1)))

    return Halves(lower_half=half(levels[:cut]), upper_half=half(levels[cut:]))
