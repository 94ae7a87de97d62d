"""What was picked against what happened, and what accuracy hides."""

import numpy as np

from scorer.scoring.analyses.sums import share
from scorer.scoring.analyses.types import Emitted, HitRate, LabelAnalysis
from scorer.scoring.documents.types import Card
from scorer.scoring.events.fields import LABELS, OUTCOMES
from scorer.scoring.measures.rows import NAMED_BY, Rows

_NO_ROWS = dict.fromkeys(OUTCOMES, 0)


def label_analysis(card: Card, pending: dict[str, int] | None = None) -> LabelAnalysis:
    """Read a card's confusion matrix. A pending pick has no outcome, but counts among the labels emitted."""
    pending = pending or {}
    picks = card["n"] + sum(pending.values())
    labels: dict[str, Emitted] = {}
    for mask, label in LABELS.items():
        outcomes = card["confusion"].get(label, _NO_ROWS)
        scored = sum(outcomes.values())
        if emitted := scored + pending.get(label, 0):
            hits = sum(outcomes[name] for name, named in zip(OUTCOMES, NAMED_BY[mask], strict=True) if named)
            labels[label] = {
                "emitted": emitted,
                "share": share(emitted, picks),
                "scored": scored,
                "outcomes": outcomes,
                "hits": hits,
                "hit_rate": share(hits, scored),
            }

    def hit_rate(names: list[str]) -> HitRate:
        n, hits = sum(labels[name]["scored"] for name in names), sum(labels[name]["hits"] for name in names)
        return {"n": n, "hits": hits, "rate": share(hits, n)}

    actual = {name: card["classes"][name]["actual"] for name in OUTCOMES}
    majority = max(actual, key=actual.__getitem__)
    sides = [labels[name] for name in ("home", "away") if name in labels]
    sided, level = sum(side["scored"] for side in sides), sum(side["outcomes"]["draw"] for side in sides)
    return {
        "outcomes": {name: {"n": n, "share": share(n, card["n"])} for name, n in actual.items()},
        "emitted": labels,
        "accuracy": {
            "all": hit_rate(list(labels)),
            "sole": hit_rate([name for name in labels if name in OUTCOMES]),
            "compound": hit_rate([name for name in labels if name not in OUTCOMES]),
            "majority": {
                "outcome": majority if card["n"] else None,
                "n": card["n"],
                "hits": actual[majority],
                "rate": share(actual[majority], card["n"]),
            },
        },
        "lost_to_draws": {"picks": sided, "draws": level, "share": share(level, sided)},
    }


def count_labels(rows: Rows) -> dict[str, int]:
    counts = np.bincount(rows.emitted, minlength=8)
    return {label: int(counts[mask]) for mask, label in LABELS.items()}
