# /// script
# requires-python = "==3.11.*"
# dependencies = ["bytewax[kafka]==0.21.1", "confluent-kafka==2.16.2", "orjson==3.13.0"]
# ///
"""Bytewax with batch operators throughout, and no recovery store."""

import bytewax.operators as op
import job
import orjson
from bytewax.connectors.kafka import KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.outputs import DynamicSink, StatelessSinkPartition
from bytewax.run import cli_main


class Join(op.StatefulBatchLogic):
    def __init__(self, match: job.Event | None) -> None:
        self.match = match or {}

    def on_batch(self, values: list[bytes]) -> tuple[list[list[job.Row]], bool]:
        rows = [row for value in values for row in job.join(self.match, orjson.loads(value))[0]]
        return [rows], self.RETAIN

    def snapshot(self) -> job.Event:
        return self.match


class TallyPartition(StatelessSinkPartition):
    def __init__(self) -> None:
        self.tallies = job.Tallies()

    def write_batch(self, items: list[tuple[str, list[job.Row]]]) -> None:
        for _match_id, rows in items:
            self.tallies.add(rows)


class TallySink(DynamicSink):
    def build(self, step_id: str, worker_index: int, worker_count: int) -> TallyPartition:
        return TallyPartition()


flow = Dataflow("scores")
topics = [job.PREDICTIONS_TOPIC, job.RESULTS_TOPIC]
source = KafkaSource([job.BROKER], topics, tail=False, batch_size=5000, add_config=job.RDKAFKA_TUNING)
records = op.input("read", flow, source)
keyed = op.flat_map_batch("key", records, lambda batch: [(each.key.decode(), each.value) for each in batch])
op.output("tally", op.stateful_batch("join", keyed, Join), TallySink())
cli_main(flow)
