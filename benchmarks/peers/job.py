"""The job that every streaming peer does: join by match, in either order, and tally each model.

A peer is called with BROKER PREDICTIONS_TOPIC RESULTS_TOPIC PREDICTIONS EVENTS, in an empty folder.
It leaves scores.json there once it has scored that many predictions.
"""

import gc
import json
import signal
import sys
from collections import defaultdict
from math import log
from pathlib import Path
from typing import Any
from uuid import uuid4

BROKER, PREDICTIONS_TOPIC, RESULTS_TOPIC = sys.argv[1:4]
PREDICTIONS, EVENTS = map(int, sys.argv[4:6])
GROUP = f"peer-{uuid4().hex}"
# librdkafka otherwise pauses for a second whenever its prefetch queue fills.
RDKAFKA_TUNING = {"fetch.queue.backoff.ms": "10"}
Event = dict[str, Any]
Row = tuple[str, float, float, float, int]  # model, three probabilities, outcome

# Collections only rescan the waiting predictions: nothing here makes a cycle.
gc.disable()


def outcome_of(result: Event) -> int:
    margin = result["home_goals"] - result["away_goals"]
    return 0 if margin > 0 else 1 if margin == 0 else 2


def join(match: Event, event: Event) -> tuple[list[Row], bool]:
    """Apply an event to its match's state. Returns the rows it settles, and whether the state changed."""
    if "model" not in event:
        outcome = match["outcome"] = outcome_of(event)
        return [(*waiting, outcome) for waiting in match.pop("waiting", ())], True
    if "outcome" in match:
        return [(event["model"], event["p_home"], event["p_draw"], event["p_away"], match["outcome"])], False
    match.setdefault("waiting", []).append(
        (event["model"], event["p_home"], event["p_draw"], event["p_away"])
    )
    return [], True


def publish(scores: dict[str, Any]) -> None:
    Path("scores.part").write_text(json.dumps(scores))
    Path("scores.part").rename("scores.json")
    signal.pause()  # The harness reads this process's CPU time and memory, then ends it.


class Tallies:
    """Each model's confusion counts and summed losses. In process memory, the cheapest place for them."""

    def __init__(self) -> None:
        self.scored = 0
        self.models: dict[str, list[float]] = defaultdict(lambda: [0] * 11)

    def add(self, rows: list[Row]) -> None:
        for model, home, draw, away, outcome in rows:
            given = (home, draw, away)[outcome]
            pick = 0 if home > draw and home > away else 1 if draw > away else 2
            tally = self.models[model]
            tally[3 * pick + outcome] += 1
            tally[9] -= log(given)
            tally[10] += home * home + draw * draw + away * away - 2 * given + 1
        self.scored += len(rows)
        if self.scored == PREDICTIONS:
            publish({model: scores_of(tally) for model, tally in self.models.items()})


def scores_of(tally: list[float]) -> dict[str, float]:
    n = sum(tally[:9])
    return {"n": n, "accuracy": sum(tally[:9:4]) / n, "log_loss": tally[9] / n, "brier": tally[10] / n}
