"""Reading a Postgres URL as libpq does. asyncpg would send the parameters that it does not know to the server."""

import functools
import logging
import math
import os
from urllib.parse import quote, unquote, urlsplit
lazy import ssl

from scorer.errors import ScorerError

log = logging.getLogger(__name__)

_CONNECT_SECONDS = 10
# These tune the link or the client. Without them the same rows are read, as safely.
_TUNING = {
    *("keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "tcp_user_timeout"),
    *("client_encoding", "sslcompression", "sslsni", "sslkeylogfile", "gssdelegation", "load_balance_hosts"),
    *("min_protocol_version", "max_protocol_version", "replication", "servicefile"),
    *("scram_client_key", "scram_server_key", "oauth_issuer", "oauth_client_id", "oauth_client_secret"),
    "oauth_scope",
}
# Checks of the server that asyncpg cannot make, with the values that ask for none.
_CHECKS = {
    "channel_binding": ("prefer", "disable"),
    "sslcertmode": ("allow",),
    **dict.fromkeys(("require_auth", "requirepeer", "sslcrldir"), ()),
}
_VERIFYING = ("verify-ca", "verify-full")


def for_asyncpg(url: str) -> tuple[str, float]:
    """Return a URL that asyncpg reads alike, and the seconds allowed for connecting."""
    address, _, query = url.partition("?")
    pairs = (pair.split("=", 1) for pair in query.split("&") if pair)
    given = {unquote(name): unquote(value) for name, value in pairs}
    kept = {name: value for name, value in given.items() if value and name not in _TUNING}

    seconds = int(kept.pop("connect_timeout", os.environ.get("PGCONNECT_TIMEOUT") or _CONNECT_SECONDS))
    kept.setdefault("application_name", kept.pop("fallback_application_name", "scorer"))
    _settle_encryption(kept)
    if "hostaddr" in kept:
        parts = urlsplit(address)
        kept["host"] = ",".join(
            f"[{host}]" if ":" in host else host for host in kept.pop("hostaddr").split(",")
        )
        if parts.port:
            kept.setdefault("port", str(parts.port))
        address = f"postgresql://{parts.netloc.rpartition('@')[0]}@{parts.path}"
    query = "&".join(f"{quote(name)}={quote(value)}" for name, value in kept.items())
    return f"{address}?{query}", seconds if seconds > 0 else math.inf


def _settle_encryption(parameters: dict[str, str]) -> None:
    if parameters.pop("gssencmode", None) == "require":
        raise ScorerError(
            "The Postgres URL has gssencmode=require, which is not supported. Use sslmode=verify-full."
        )
    if parameters.get("sslrootcert") == "system":
        parameters["sslrootcert"] = ssl.get_default_verify_paths().cafile or "system"
        parameters.setdefault("sslmode", "verify-full")
    older = parameters.pop("ssl", None), parameters.pop("requiressl", None)
    mode = parameters.get("sslmode", os.environ.get("PGSSLMODE"))
    needs_tls = "true" in older or "1" in older or parameters.get("channel_binding") == "require"
    if needs_tls and mode not in _VERIFYING:
        parameters["sslmode"] = "require"
    for name, lenient in _CHECKS.items():
        value = parameters.pop(name, None)
        # A certificate that is verified shuts out the same impostor as channel binding does.
        if value not in (None, *lenient) and not (name == "channel_binding" and mode in _VERIFYING):
            _warn_once(name)


@functools.cache
def _warn_once(name: str) -> None:
    log.warning(
        f"The Postgres URL's {name} is not enforced. To be sure of the server, use sslmode=verify-full."
    )
