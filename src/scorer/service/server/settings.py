"""Settings that both kinds of worker have."""

import ipaddress
from dataclasses import dataclass, field

EVERY_ADDRESS = ("0.0.0.0", "::", "")
EVENT_COUNT_HEADER = "Scorer-Events"  # On an export: how many lines a whole one has.


@dataclass(frozen=True)
class ServerSettings:
    host: str = "127.0.0.1"
    port: int = 6066
    token: str | None = field(default=None, repr=False)
    ledger: str | None = field(default=None, repr=False)
    max_models: int = 1000

    def url(self, host: str) -> str:
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
