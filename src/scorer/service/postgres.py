"""Connecting to Postgres, so that no error shows the password."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

lazy import asyncpg
lazy from asyncpg import Connection

from scorer.errors import ScorerError
from scorer.service.libpq import for_asyncpg

_SCHEME = re.compile(r"^postgres(ql)?(\+\w+)?://", re.IGNORECASE)  # SQLAlchemy's URLs name a driver.


def is_postgres(location: str) -> bool:
    return bool(_SCHEME.match(location))


def without_password(location: str) -> str:
    """Hide whatever may be a password, also in an address that is too malformed to parse."""
    hidden = re.sub(r"(password\s*=).*", r"\1***", location, flags=re.IGNORECASE | re.DOTALL)
    return re.sub(r":(?!//).*@", ":***@", hidden, flags=re.DOTALL)


def checked_url(url: str) -> str:
    """Refuse a URL in which part of the password would be taken for the host or the database."""
    before_host, _, _ = _SCHEME.sub("", url).rpartition("@")
    misplaced = re.search(r"[@/?#]", before_host) and not re.search(r"[?&]\w+=[^&]*$", before_host)
    if not is_postgres(url) or misplaced:
        raise _bad_url()
    return _SCHEME.sub("postgresql://", url)


@asynccontextmanager
async def connected(url: str) -> AsyncIterator[Connection]:
    """Yield a connection. Any failure of the server or the link becomes a ScorerError."""
    try:
        try:
            dsn, seconds = for_asyncpg(checked_url(url))
            # A pooler in transaction mode cannot keep named statements.
            connection = await asyncpg.connect(dsn, timeout=seconds, statement_cache_size=0)
        except ValueError, IndexError, OverflowError:
            raise _bad_url() from None  # asyncpg's own message quotes parts of the URL.
        try:
            yield connection
        finally:
            connection.terminate()
    except (OSError, asyncpg.PostgresError, asyncpg.InterfaceError, asyncpg.InternalClientError) as error:
        cause = str(error) or "no answer in time"
        raise ScorerError(f"Postgres at {without_password(url)}: {cause}") from None


def _bad_url() -> ScorerError:
    return ScorerError(
        "The Postgres URL can't be read. Write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
        "and percent-encode any of @ / ? # in the password, or put it in PGPASSWORD."
    )
