from pathlib import Path
lazy import socket

import click

from scorer.scoring.events.fields import Kind
from scorer.scoring.rules import DEFAULT_WINDOWS, Rules
from scorer.service.cli import options
from scorer.service.cli.decoder_options import DecoderSettings, decoder_options
from scorer.service.cli.options import option
from scorer.service.server.settings import EVERY_ADDRESS, ServerSettings
from scorer.streams.kafka.settings import KafkaSettings, Security
lazy from scorer.service.server import logs, runner
lazy from scorer.streams.embedded.local_store import LocalStore
lazy from scorer.streams.embedded.worker import EmbeddedWorker
lazy from scorer.streams.engine import Engine
lazy from scorer.streams.kafka.worker import KafkaWorker


@click.command()
@option(
    "--broker", metavar="HOST:PORT", help="Kafka's bootstrap servers. Without it, the worker is embedded."
)
@option(
    "--app-id", default="settlement-scorer", help="Names the deployment's topics, groups and ledger rows."
)
@options.topic_options
@option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default="scorer-data",
    help="The embedded worker's folder.",
)
@decoder_options
@option(
    "--windows",
    default=",".join(DEFAULT_WINDOWS),
    callback=lambda context, parameter, names: tuple(dict.fromkeys(map(str.strip, names.split(",")))),
    help="The windows to keep and export.",
)
@options.gathered(
    "server",
    ServerSettings,
    option("--host", default=ServerSettings.host, help="The address to listen on."),
    options.port_option,
    options.token_option,
    option(
        "--read-token",
        callback=lambda context, parameter, text: options.clean_token(text),
        help="The token that reads matches, rejects and exports. Prefer the variable to the flag.",
    ),
    option("--private-reads", is_flag=True, help="Ask for a token on every route but the probes."),
    option("--ledger", metavar="URL", help="Keep one row per prediction in this Postgres database."),
    option(
        "--max-models",
        type=click.IntRange(0),
        default=ServerSettings.max_models,
        help="How many models get full series from each replica.",
    ),
)
@option("--advertised-host", help="Where other replicas reach this one. On Kubernetes, the pod's IP.")
@option(
    "--shards",
    type=click.IntRange(1, 256),
    default=4,
    help="The most replicas that can hold models. Fixed at first start.",
)
@option(
    "--session-timeout",
    type=options.NumberRange(6, 300),
    default=15,
    help="Seconds until a silent replica is replaced.",
)
@options.rule_options
@options.kafka_options
@option(
    "--log-level",
    type=click.Choice(["debug", "info", "warning", "error"], False),
    default="info",
    help="The least severe lines to log.",
)
def worker(
    broker: str | None,
    app_id: str,
    predictions_topic: str,
    results_topic: str,
    data_dir: Path,
    decoding: DecoderSettings,
    server: ServerSettings,
    advertised_host: str | None,
    shards: int,
    session_timeout: float,
    rules: Rules,
    security: Security,
    log_level: str,
) -> None:
    """Score live events from Kafka, or with no broker, from HTTP into a local folder."""
    logs.configure(log_level)
    decoder = decoding.decoder()
    if broker is None:  # An empty one is a mistake, and must not quietly give another kind of worker.
        engine, store = Engine(rules, shard_count=1), LocalStore(data_dir)
        runner.run(lambda: EmbeddedWorker(store, engine, decoder), engine, server, app_id)
        return

    host = advertised_host or (socket.gethostname() if server.host in EVERY_ADDRESS else server.host)
    sources: dict[Kind, str] = {"prediction": predictions_topic, "result": results_topic}
    settings = KafkaSettings(
        broker, app_id, sources, shards, session_timeout, security, server.advertised_url(host)
    )
    engine = Engine(rules, shards)
    runner.run(lambda: KafkaWorker(settings, engine, decoder), engine, server, app_id)
