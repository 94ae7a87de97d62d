# /// script
# requires-python = "==3.11.*"
# dependencies = ["quixstreams==3.28.1", "river==0.28.0"]
# ///
"""Quix Streams with the join in its state store. A last argument of `river` scores with River's metrics."""

import sys
from collections import defaultdict

import job
from quixstreams import Application, State


class RiverTallies:
    def __init__(self) -> None:
        from river import metrics, stats

        self.scored = 0
        self.models = defaultdict(lambda: (metrics.Accuracy(), metrics.CrossEntropy(), stats.Mean()))

    def add(self, rows: list[job.Row]) -> None:
        for model, home, draw, away, outcome in rows:
            forecast = {0: home, 1: draw, 2: away}
            accuracy, log_loss, brier = self.models[model]
            accuracy.update(outcome, max(forecast, key=forecast.get))
            log_loss.update(outcome, forecast)
            brier.update(home * home + draw * draw + away * away - 2 * forecast[outcome] + 1)
        self.scored += len(rows)
        if self.scored == job.PREDICTIONS:
            job.publish(
                {
                    model: {
                        "n": brier.n,
                        "accuracy": hits.get(),
                        "log_loss": loss.get(),
                        "brier": brier.get(),
                    }
                    for model, (hits, loss, brier) in self.models.items()
                }
            )


tallies = RiverTallies() if sys.argv[-1] == "river" else job.Tallies()


def settle(event: job.Event, state: State) -> None:
    # The built-in joins drop a prediction that comes before its result, or need a time limit.
    match = state.get("match", {})
    rows, changed = job.join(match, event)
    if changed:
        state.set("match", match)
    tallies.add(rows)


app = Application(
    job.BROKER,
    consumer_group=job.GROUP,
    auto_offset_reset="earliest",
    consumer_extra_config=job.RDKAFKA_TUNING,
    consumer_poll_timeout=0.02,  # Or the last, short batch waits a second to fill.
    loglevel="WARNING",
)
predictions, results = (app.dataframe(app.topic(name)) for name in (job.PREDICTIONS_TOPIC, job.RESULTS_TOPIC))
predictions.concat(results).update(settle, stateful=True)
app.run()
