# /// script
# requires-python = "==3.11.*"
# dependencies = ["pathway==0.33.0", "opentelemetry-sdk==1.34.1"]
# ///
"""Pathway with its join and sums in the Rust engine, and no persistence."""

from collections import defaultdict
from math import log

import job
import pathway as pw

# Pathway sends telemetry only with a licence key or a monitoring server.
pw.set_license_key(None)
pw.set_monitoring_config(server_endpoint=None)


class Prediction(pw.Schema, append_only=True):
    match_id: str
    model: str
    p_home: float
    p_draw: float
    p_away: float


class Result(pw.Schema, append_only=True):
    match_id: str
    home_goals: int
    away_goals: int


def read(topic: str, schema: type[pw.Schema]) -> pw.Table:
    settings = {
        "bootstrap.servers": job.BROKER,
        "group.id": job.GROUP + topic,
        "auto.offset.reset": "earliest",
    }
    return pw.io.kafka.read(
        settings | job.RDKAFKA_TUNING,
        topic,
        schema=schema,
        format="json",
        autocommit_duration_ms=100,
        max_backlog_size=20_000,
    )


@pw.udf(deterministic=True, max_batch_size=1024)
def surprise(probabilities: list[float]) -> list[float]:
    """Pathway has no logarithm of its own."""
    return [-log(probability) for probability in probabilities]


this = pw.this
home, draw, away = this.p_home, this.p_draw, this.p_away
margin = this.home_goals - this.away_goals
results = read(job.RESULTS_TOPIC, Result).select(
    this.match_id, outcome=pw.if_else(margin > 0, 0, pw.if_else(margin == 0, 1, 2))
)
rows = (
    read(job.PREDICTIONS_TOPIC, Prediction)
    .join(results, pw.left.match_id == pw.right.match_id, id=pw.left.id)
    .select(
        this.model,
        cell=pw.if_else((home > draw) & (home > away), 0, pw.if_else(draw > away, 3, 6)) + this.outcome,
        given=pw.if_else(this.outcome == 0, home, pw.if_else(this.outcome == 1, draw, away)),
        squares=home * home + draw * draw + away * away,
    )
)
cells = rows.groupby(this.model, this.cell).reduce(
    this.model,
    this.cell,
    n=pw.reducers.count(),
    log_loss=pw.reducers.sum(surprise(this.given)),
    brier=pw.reducers.sum(this.squares - 2 * this.given + 1),
)
latest: dict[pw.Pointer, job.Event] = {}


def on_change(key: pw.Pointer, row: job.Event, time: int, is_addition: bool) -> None:
    if is_addition:
        latest[key] = row


def on_time_end(time: int) -> None:
    if sum(row["n"] for row in latest.values()) == job.PREDICTIONS:
        tallies: dict[str, list[float]] = defaultdict(lambda: [0] * 11)
        for row in latest.values():
            tally = tallies[row["model"]]
            tally[row["cell"]] = row["n"]
            tally[9] += row["log_loss"]
            tally[10] += row["brier"]
        job.publish({model: job.scores_of(tally) for model, tally in tallies.items()})


pw.io.subscribe(cells, on_change, on_time_end=on_time_end)
pw.run(monitoring_level=pw.MonitoringLevel.NONE)
