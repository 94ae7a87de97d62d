import re
from pathlib import Path

import click

from scorer import clock
from scorer.errors import ScorerError
from scorer.service.cli.options import kafka_options, option, token_option, topic_options
from scorer.service.cli.source_options import source_options
from scorer.streams.kafka.settings import Security
lazy from scorer.service.send.delivery import Target, send_history, tell_notes
lazy from scorer.service.send.follow import follow_database
lazy from scorer.service.send.to_kafka import KafkaTarget
lazy from scorer.service.send.to_worker import WorkerTarget
lazy from scorer.service.sources import SourceRequest, read_history


@click.command()
@option("--to", required=True, metavar="URL|HOST:PORT", help="A worker's URL, or a Kafka broker.")
@source_options
@option("--follow", is_flag=True, help="Keep sending the rows of Postgres as they are added or changed.")
@option("--state", type=click.Path(dir_okay=False, path_type=Path), help="Where --follow keeps its progress.")
@token_option
@topic_options
@kafka_options
def send(
    request: SourceRequest,
    to: str,
    follow: bool,
    state: Path | None,
    token: str | None,
    predictions_topic: str,
    results_topic: str,
    security: Security,
) -> None:
    """Publish files or Postgres tables as events, partitioned by match.

    A SOURCE is a file, - for standard input, or a postgresql:// URL. Sending it again changes no score.
    """

    target: Target
    if re.match(r"https?://", to, re.IGNORECASE):
        target = WorkerTarget(to, token)
    elif all(re.fullmatch(r"[\w.:\[\]-]+:\d{1,5}", address) for address in to.split(",")):
        target = KafkaTarget(to, {"prediction": predictions_topic, "result": results_topic}, security)
    else:
        raise ScorerError("--to takes a worker's URL (http://127.0.0.1:6066) or a broker (localhost:9092).")
    if follow:
        follow_database(request, target, state)
    else:
        history = read_history(request, clock.now_ms(), needs_forecasts=False)
        tell_notes(history)
        send_history(history, target)
