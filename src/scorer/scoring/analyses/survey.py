"""All the analyses of a window, from one pass over its rows."""

import numpy as np

from scorer.scoring.analyses.breakdown import Breakdown
from scorer.scoring.analyses.calibration import Calibration
from scorer.scoring.analyses.confidence import Confidence
from scorer.scoring.analyses.labels import count_labels, label_analysis
from scorer.scoring.analyses.leaderboard import leaderboard
from scorer.scoring.analyses.sums import slices
from scorer.scoring.analyses.types import Review, Survey
from scorer.scoring.analyses.yardsticks import Yardsticks
from scorer.scoring.book import Book
from scorer.scoring.documents.types import Report
from scorer.scoring.events.fields import PENDING
from scorer.scoring.measures.rows import Rows


def survey(book: Book, report: Report, review: Review) -> Survey:
    """Both documents are the book's own. As in its draw floor, pending picks count in the window `all` only."""
    settlement, rows = book.settlement, book.select(window=report["window"])
    waiting = settlement.rows["current"] & (settlement.rows["state"] == PENDING)
    pending = count_labels(Rows(settlement, np.flatnonzero(waiting))) if report["window"] == "all" else None

    yardsticks, calibration = Yardsticks(settlement), Calibration()
    confidence, breakdown = Confidence(rows), Breakdown(rows)
    for some in slices(rows):
        for analysis in (yardsticks, calibration, confidence, breakdown):
            analysis.add(some)
    return {
        "labels": label_analysis(report["overall"], pending),
        "draw_namers": review["draw_namers"],
        "scores": yardsticks.summary(),
        "brier_decomposition": calibration.brier_decomposition(),
        "reliability": calibration.reliability(),
        "market_draws": calibration.market_draws(),
        "confidence": confidence.summary(),
        "draw_rates": review["draw_rates"],
        "over_time": breakdown.over_time(),
        "by_competition": breakdown.by_competition(),
        "leaderboard": leaderboard(report, rows),
        "two_way_forecasts": sum(review["two_way"].values()),
    }
