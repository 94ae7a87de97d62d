import click

from scorer.service.cli import options
from scorer.streams.kafka.settings import Security
lazy from scorer.service.demo import story
lazy from scorer.service.send.to_kafka import KafkaTarget


@click.command()
@click.option("--once", is_flag=True, help="Exit at the end of the season, in place of serving the page.")
@options.option(
    "--port", type=click.IntRange(1, 65535), help="The HTTP port.  [default: 6066, or any that is free]"
)
@click.option("--to", "broker", metavar="HOST:PORT", help="Send the season to this Kafka broker, and exit.")
@options.topic_options
@options.kafka_options
def demo(
    once: bool,
    port: int | None,
    broker: str | None,
    predictions_topic: str,
    results_topic: str,
    security: Security,
) -> None:
    """Score a simulated season with a good, a draw-blind and a drifting model."""

    if broker:
        story.send(KafkaTarget(broker, {"prediction": predictions_topic, "result": results_topic}, security))
    else:
        story.run(port, once)
