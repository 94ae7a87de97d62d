"""Where Kafka is, how to connect, and what this deployment's topics and groups are called."""

import re
import ssl
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from scorer.errors import ScorerError
from scorer.scoring.events.fields import Kind
from scorer.streams.tls import client_context


@dataclass(frozen=True)
class Security:
    protocol: str = "PLAINTEXT"
    mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca_file: Path | None = None
    cert_file: Path | None = None
    key_file: Path | None = None

    def __post_init__(self) -> None:
        if self.uses_sasl != bool(self.username) or self.uses_sasl != bool(self.password):
            raise ScorerError(
                "--kafka-username and SCORER_KAFKA_PASSWORD go together, "
                "with --kafka-protocol SASL_SSL or SASL_PLAINTEXT."
            )
        if not self.protocol.endswith("SSL") and (self.ca_file or self.cert_file or self.key_file):
            raise ScorerError(
                "Certificates need --kafka-protocol SSL or SASL_SSL; without it nothing is encrypted."
            )
        if self.key_file and not self.cert_file:
            raise ScorerError("--kafka-key-file needs --kafka-cert-file, the certificate that it belongs to.")

    @property
    def uses_sasl(self) -> bool:
        return self.protocol.startswith("SASL")

    @cached_property
    def tls(self) -> ssl.SSLContext | None:
        if not self.protocol.endswith("SSL"):
            return None
        try:
            context = client_context(self.ca_file)
            if self.cert_file:
                context.load_cert_chain(self.cert_file, self.key_file)
        except OSError as error:
            raise ScorerError(
                f"The Kafka certificates cannot be read: {error}. They must be PEM files."
            ) from error
        return context

    def client_options(self) -> dict[str, Any]:
        """Return the arguments that every aiokafka client takes."""
        return {
            "security_protocol": self.protocol,
            "ssl_context": self.tls,
            "sasl_mechanism": self.mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
        }


@dataclass(frozen=True)
class KafkaSettings:
    broker: str
    app_id: str
    sources: dict[Kind, str]
    shards: int
    session_timeout: float
    security: Security
    url: str = field(repr=False)  # Where the other replicas reach this one, and with what key.

    def __post_init__(self) -> None:
        for address in self.broker.split(","):
            if not re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}", address):
                raise ScorerError(
                    f"--broker is {self.broker!r}; expected HOST:PORT, or several with commas between."
                )
        names = [*self.sources.values(), self.journal, self.rejected, self.facts, self.scorecards]
        for name in names:
            if not re.fullmatch(r"[A-Za-z0-9._-]{1,249}", name):
                raise ScorerError(
                    f"{name!r} cannot name a Kafka topic. Use letters, digits, '.', '_' and '-'."
                )
            if names.count(name) > 1:
                raise ScorerError(
                    f"The topic {name!r} is given two jobs. Each kind of event needs a topic of its own."
                )

    @property
    def intake_group(self) -> str:
        return f"{self.app_id}-intake"

    @property
    def journal(self) -> str:
        return f"{self.app_id}-journal"

    @property
    def rejected(self) -> str:
        return f"{self.app_id}-rejected"

    @property
    def facts(self) -> str:
        return f"{self.app_id}-facts-changelog"

    @property
    def scorecards(self) -> str:
        return f"{self.app_id}-scorecards-changelog"
