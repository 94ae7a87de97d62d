# /// script
# requires-python = "==3.11.*"
# dependencies = ["bytewax[kafka]==0.21.1", "confluent-kafka==2.16.2", "orjson==3.13.0"]
# ///
"""Bytewax doing the scorer's job: validation, corrections, late predictions, bins by day, and recovery.

It has no windows, alarms or market. Its operators work on batches, and its state is plain lists.
"""

from datetime import datetime, timedelta
from math import log
from pathlib import Path

import bytewax.operators as op
import job
import orjson
from bytewax.connectors.kafka import KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.outputs import DynamicSink, StatelessSinkPartition
from bytewax.recovery import RecoveryConfig, init_db_dir
from bytewax.run import cli_main

BINS, DAY_SECONDS = 10, 86_400
NEVER = float("inf")


def seconds(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def read(value: bytes) -> tuple | None:
    """Return a prediction as (model, made, home, draw, away), or a result as (rank, outcome, kickoff)."""
    try:
        event = orjson.loads(value)
        if not isinstance(event["match_id"], str | int):
            return None
        if "model" not in event:
            finished = event.get("status", "finished") == "finished"
            if finished and min(event["home_goals"], event["away_goals"]) < 0:
                return None
            outcome = job.outcome_of(event) if finished else None
            return (
                event.get("revision", 0),
                outcome,
                seconds(event["kickoff"]) if "kickoff" in event else NEVER,
            )
        home, draw, away = event["p_home"], event["p_draw"], event["p_away"]
        total = home + draw + away
        if (
            home < 0
            or draw < 0
            or away < 0
            or not 0.98 <= total <= 1.02
            or not isinstance(event["model"], str)
        ):
            return None
        return event["model"], seconds(event["predicted_at"]), home / total, draw / total, away / total
    except (ValueError, KeyError, TypeError):
        return None


class Settle(op.StatefulBatchLogic):
    """One match. It emits each row that starts to count with the sign 1, and each that stops with -1."""

    def __init__(self, state: tuple | None) -> None:
        self.result, self.predictions, self.scored = state or ((-1, None, NEVER), {}, {})

    def on_batch(self, values: list[bytes]) -> tuple[list[list[tuple]], bool]:
        touched = set()
        for event in filter(None, map(read, values)):
            if len(event) == 5:
                self.predictions.setdefault(event[0], []).append(event)
                touched.add(event[0])
            elif event[0] >= self.result[0]:
                self.result = event
                touched.update(self.predictions)
        _, outcome, kickoff = self.result
        changes = []
        for model in touched:
            if old := self.scored.pop(model, None):
                changes.append((-1, *old))
            latest = None
            for prediction in self.predictions[model] if outcome is not None else ():
                if prediction[1] <= kickoff and (latest is None or prediction[1] >= latest[1]):
                    latest = prediction
            if latest:
                row = self.scored[model] = latest, outcome, kickoff // DAY_SECONDS
                changes.append((1, *row))
        return [changes], self.RETAIN

    def snapshot(self) -> tuple:
        return self.result, {model: own[:] for model, own in self.predictions.items()}, dict(self.scored)


class Tally(op.StatefulBatchLogic):
    """Each model's confusion counts and losses, and its calibration bins for each day."""

    def __init__(self, state: tuple | None) -> None:
        self.scored, self.models, self.bins = state or (0, {}, {})

    def on_batch(self, values: list[list[tuple]]) -> tuple[list[dict], bool]:
        for changes in values:
            for sign, (model, _, home, draw, away), outcome, day in changes:
                tally = self.models.get(model) or self.models.setdefault(model, [0] * 11)
                bins = self.bins.get((model, day)) or self.bins.setdefault((model, day), [0] * (9 * BINS))
                forecast = home, draw, away
                pick = 0 if home > draw and home > away else 1 if draw > away else 2
                tally[3 * pick + outcome] += sign
                tally[9] -= sign * log(max(forecast[outcome], 1e-12))
                tally[10] += sign * (home * home + draw * draw + away * away - 2 * forecast[outcome] + 1)
                for index, probability in enumerate(forecast):
                    cell = 3 * (index * BINS + min(int(probability * BINS), BINS - 1))
                    bins[cell] += sign
                    bins[cell + 1] += sign * probability
                    bins[cell + 2] += sign * (index == outcome)
                self.scored += sign
        done = self.scored == job.PREDICTIONS
        return [
            {model: job.scores_of(tally) for model, tally in self.models.items()}
        ] if done else [], self.RETAIN

    def snapshot(self) -> tuple:
        return self.scored, *(
            {key: own[:] for key, own in table.items()} for table in (self.models, self.bins)
        )


class Publish(StatelessSinkPartition):
    def write_batch(self, items: list[tuple[str, dict]]) -> None:
        for _, scores in items:
            job.publish(scores)


class Scores(DynamicSink):
    def build(self, step_id: str, worker_index: int, worker_count: int) -> Publish:
        return Publish()


flow = Dataflow("scores")
topics = [job.PREDICTIONS_TOPIC, job.RESULTS_TOPIC]
source = KafkaSource([job.BROKER], topics, tail=False, batch_size=5000, add_config=job.RDKAFKA_TUNING)
records = op.input("read", flow, source)
keyed = op.flat_map_batch("key", records, lambda batch: [(each.key.decode(), each.value) for each in batch])
settled = op.stateful_batch("settle", keyed, Settle)
changes = op.flat_map_batch("gather", settled, lambda batch: [("all", rows) for _, rows in batch])
op.output("publish", op.stateful_batch("tally", changes, Tally), Scores())
init_db_dir(Path(), 1)
cli_main(flow, epoch_interval=timedelta(seconds=10), recovery_config=RecoveryConfig(Path()))
