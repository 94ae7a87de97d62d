"""Flags that several commands share."""

import dataclasses
import functools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from scorer.errors import ScorerError
from scorer.scoring.rules import Rules
from scorer.streams.kafka.settings import Security

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


class NumberRange(click.FloatRange):
    """NaN is neither under nor over any bound, so click lets it through."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number: float = super().convert(value, param, ctx)
        if math.isnan(number):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


_SHARE = NumberRange(0, 1)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def option(*names: str, **settings: Any) -> Decorator:
    """Declare a flag that can also be set by its SCORER_* variable."""
    flag = next(name for name in names if name.startswith("--")).split("/")[0]
    variable = "SCORER_" + flag.removeprefix("--").replace("-", "_").upper()
    return click.option(*names, **{"envvar": variable, "show_envvar": True, "show_default": True, **settings})


def stacked(*decorators: Decorator) -> Decorator:
    return lambda command: functools.reduce(
        lambda inner, decorate: decorate(inner), reversed(decorators), command
    )


def gathered(name: str, settings: type[Any], *options: Decorator) -> Decorator:
    """Pass the flags that are fields of a dataclass to the command as one argument."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(**values: Any) -> Any:
            own = {
                field.name: values.pop(field.name)
                for field in dataclasses.fields(settings)
                if field.name in values
            }
            return command(**values, **{name: settings(**own)})

        return stacked(*options)(gather)

    return decorate


def clean_token(text: str | None) -> str | None:
    """A Secret that was made from a file ends in a newline, which no header can carry."""
    token = text and text.strip()
    if text and not (token and token.isprintable()):
        raise ScorerError("The token is blank, or has a line break or other control character inside it.")
    return token


token_option = option(
    "--token",
    callback=lambda context, parameter, text: clean_token(text),
    help="The bearer token for writes, which also reads. Prefer the variable to the flag.",
)
port_option = option("--port", type=click.IntRange(1, 65535), default=6066, help="The HTTP port.")
topic_options = stacked(
    option("--predictions-topic", default="predictions", help="The topic of predictions."),
    option("--results-topic", default="match-results", help="The topic of results."),
)
rule_options = gathered(
    "rules",
    Rules,
    option(
        "--draw-floor", type=_SHARE, help="A fixed draw floor, in place of one that follows the draw rate."
    ),
    option(
        "--label-floor",
        type=_SHARE,
        help="Also require this share of every model's labels to be exactly draw.",
    ),
    option(
        "--label-floor-ratio",
        "label_ratio",
        type=_SHARE,
        default=Rules.label_ratio,
        help="The floor for label-only rows, as a share of the draw rate.",
    ),
    option(
        "--probability-floor-ratio",
        "probability_ratio",
        type=_SHARE,
        default=Rules.probability_ratio,
        help="The floor for rows with probabilities, as a share of the draw rate.",
    ),
)
kafka_options = gathered(
    "security",
    Security,
    option(
        "--kafka-protocol",
        "protocol",
        type=click.Choice(["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]),
        default=Security.protocol,
        help="How to connect to Kafka.",
    ),
    option(
        "--kafka-mechanism",
        "mechanism",
        type=click.Choice(["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]),
        default=Security.mechanism,
        help="The SASL mechanism.",
    ),
    option("--kafka-username", "username", help="The SASL user."),
    option("--kafka-password", "password", help="The SASL password. Prefer the variable to the flag."),
    option(
        "--kafka-ca-file",
        "ca_file",
        type=FILE,
        help="The brokers' certificate authority, if not a public one.",
    ),
    option("--kafka-cert-file", "cert_file", type=FILE, help="The client's certificate, for mutual TLS."),
    option("--kafka-key-file", "key_file", type=FILE, help="The client's private key, for mutual TLS."),
)
