"""All the analyses of a window, from one pass over its rows."""

from scorer.scoring.analyses.breakdown import Breakdown, draw_rates
from scorer.scoring.analyses.calibration import Calibration, brier_decomposition, count_two_way
from scorer.scoring.analyses.confidence import Confidence
from scorer.scoring.analyses.labels import count_labels, draw_namers, label_analysis
from scorer.scoring.analyses.leaderboard import leaderboard
from scorer.scoring.analyses.sums import Json, slices
from scorer.scoring.analyses.yardsticks import Yardsticks
from scorer.scoring.book import Book
from scorer.scoring.events.fields import DRAW_LABEL
from scorer.scoring.measures.rows import Rows


def survey(book: Book, report: Json) -> Json:
    """`report` is the book's own. As in its draw floor, pending picks count in the window `all` only."""
    settlement, pool = book.settlement, report["overall"]
    rows, every = book.select(window=report["window"]), book.select()
    pending = Rows(settlement, every.index[every.current & ~every.scored & (report["window"] == "all")])
    pending_draws = settlement.models.decode(pending.model[pending.emitted == DRAW_LABEL]).to_list()

    yardsticks, calibration = Yardsticks(settlement), Calibration()
    confidence, breakdown = Confidence(rows), Breakdown(rows)
    for some in slices(rows):
        for analysis in (yardsticks, calibration, confidence, breakdown):
            analysis.add(some)
    return {
        "labels": label_analysis(pool, count_labels(pending)),
        "draw_namers": draw_namers(report["models"], pending_draws),
        "scores": yardsticks.summary(),
        "brier_decomposition": brier_decomposition(pool),
        "reliability": calibration.reliability(pool),
        "market_draws": calibration.market_draws(),
        "confidence": confidence.summary(),
        "draw_rates": draw_rates(report["competitions"]),
        "over_time": breakdown.over_time(),
        "by_competition": breakdown.by_competition(),
        "leaderboard": leaderboard(report, rows),
        "two_way_forecasts": calibration.two_way + count_two_way(pending),
    }
