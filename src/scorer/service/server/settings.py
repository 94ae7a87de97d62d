"""Settings that both kinds of worker have."""

import ipaddress
import secrets
from dataclasses import dataclass, field

from scorer.errors import ScorerError

EVERY_ADDRESS = ("0.0.0.0", "::", "")
EVENT_COUNT_HEADER = "Scorer-Events"  # On an export: how many lines a whole one has.


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 6066
    token: str | None = field(default=None, repr=False)
    read_token: str | None = field(default=None, repr=False)
    private_reads: bool = False
    ledger: str | None = field(default=None, repr=False)
    max_models: int = 1000
    replica_key: str = field(default_factory=secrets.token_hex, repr=False)

    def __post_init__(self) -> None:
        if self.token and self.token == self.read_token:
            raise ScorerError(
                "SCORER_READ_TOKEN is the same as SCORER_TOKEN, so it could write. Choose another."
            )
        if self.private_reads and not (self.token or self.read_token):
            raise ScorerError("With --private-reads and no token, nobody could read. Set SCORER_READ_TOKEN.")

    def advertised_url(self, host: str) -> str:
        """The Kafka group passes this on to the other replicas, who so learn the key with no setting."""
        return self.url(host).replace("//", f"//replica:{self.replica_key}@")

    def url(self, host: str) -> str:
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
