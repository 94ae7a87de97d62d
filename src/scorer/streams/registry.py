"""The client of a schema registry. A schema never changes, so each is fetched once."""

import asyncio
import logging
import ssl
from collections.abc import Callable, Sequence
from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

import aiohttp
import msgspec
from yarl import URL

from scorer.errors import ScorerError
from scorer.scoring.events.formats import confluent
from scorer.streams.tls import client_context
lazy from scorer.streams import protoc

log = logging.getLogger(__name__)

_REQUEST_SECONDS = 10
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 4
_NO_SUCH_SCHEMA = (
    40401,
    40402,
    40403,
)  # The registry's own codes. Any other 404 is a proxy's, or a wrong URL's.
_NO_SUCH_FORMAT = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_CONTENT, HTTPStatus.NOT_IMPLEMENTED)
_HIGHEST_ID = 2**31 - 1
_MOST_REFERENCES = 1000
_MOST_KEPT = 10_000


class _Reference(msgspec.Struct):
    name: str
    subject: str
    version: int


class _Registered(msgspec.Struct, rename="camel"):
    schema: str
    schema_type: str | None = None
    references: list[_Reference] | None = None


class _Refusal(msgspec.Struct):
    error_code: int = 0


class _NotRegisteredError(Exception):
    pass


class Registry:
    def __init__(
        self, url: str, username: str | None = None, password: str | None = None, ca_file: Path | None = None
    ) -> None:
        try:
            address = URL(url)
        except ValueError:
            address = URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise ScorerError("--schema-registry: expected a URL such as http://registry:8081.")
        self._url = str(address.with_user(None)).rstrip("/")
        username, password = username or address.user, password or address.password
        self._headers = (
            {"Authorization": aiohttp.encode_basic_auth(username, password or "")} if username else {}
        )
        self._tls: ssl.SSLContext | bool = client_context(ca_file) if address.scheme == "https" else True
        self.readers: dict[bytes, confluent.Reader | str] = {}
        self.reachable = True

    async def learn(self, values: Sequence[bytes], waiting: Callable[[], None]) -> None:
        """Fetch the schemas of these records. A registry that is down, or refuses us, is waited for."""
        headers = filter(confluent.is_framed, {value[: confluent.HEADER_BYTES] for value in values})
        # A schema that was missing may have been registered since.
        wanted = [header for header in headers if not callable(self.readers.get(header))]
        if not wanted:
            return
        if len(self.readers) > _MOST_KEPT:  # Binary junk can name any number of schemas.
            self.readers = {header: reader for header, reader in self.readers.items() if callable(reader)}
        timeout = aiohttp.ClientTimeout(total=_REQUEST_SECONDS)
        async with aiohttp.ClientSession(headers=self._headers, timeout=timeout) as session:
            for header in wanted:
                self.readers[header] = await self._insist(session, confluent.schema_id(header), waiting)

    async def _insist(
        self, session: aiohttp.ClientSession, schema_id: int, waiting: Callable[[], None]
    ) -> confluent.Reader | str:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            waiting()
            try:
                reader = await self._reader(session, schema_id)
            except (aiohttp.ClientError, TimeoutError, msgspec.DecodeError) as error:
                if self.reachable:
                    log.warning(f"Waiting for the schema registry at {self._url}: {_cause(error)}.")
                self.reachable = False
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)
            else:
                if not self.reachable:
                    log.info("The schema registry answers again.")
                self.reachable = True
                return reader

    async def _reader(self, session: aiohttp.ClientSession, schema_id: int) -> confluent.Reader | str:
        if schema_id > _HIGHEST_ID:  # A registry would answer as it does to a wrong URL.
            return "has an id that no registry gives"
        references: dict[str, str] = {}
        try:
            registered = await self._fetch(session, f"schemas/ids/{schema_id}")
            await self._gather(session, registered, references, set())
        except _NotRegisteredError as error:
            return f"needs {error}, which the registry at {self._url} does not have"
        schema = confluent.Schema(
            registered.schema_type or "AVRO", registered.schema, list(references.items())
        )
        if schema.format == "PROTOBUF" and protoc.is_source(schema.text):
            try:
                schema = await protoc.compiled(schema)
            except ScorerError as error:
                return f"can't be used: {error}"
        return await asyncio.to_thread(confluent.reader_for, schema)

    async def _gather(
        self, session: aiohttp.ClientSession, schema: _Registered, texts: dict[str, str], seen: set[str]
    ) -> None:
        """Add all that a schema refers to, each after its own references."""
        for reference in schema.references or ():
            if reference.name not in seen and len(seen) < _MOST_REFERENCES:
                seen.add(reference.name)
                path = f"subjects/{quote(reference.subject, safe='')}/versions/{reference.version}"
                referenced = await self._fetch(session, path, deleted="true")
                await self._gather(session, referenced, texts, seen)
                texts[reference.name] = referenced.schema

    async def _fetch(self, session: aiohttp.ClientSession, path: str, **query: str) -> _Registered:
        registered = await self._get(session, path, query)
        if registered.schema_type != "PROTOBUF":
            return registered
        try:
            return await self._get(session, path, query | {"format": "serialized"})
        except aiohttp.ClientResponseError as error:
            if error.status in _NO_SUCH_FORMAT:
                return registered
            raise

    async def _get(self, session: aiohttp.ClientSession, path: str, query: dict[str, str]) -> _Registered:
        url = URL(f"{self._url}/{path}", encoded=True).with_query(query)
        async with session.get(url, ssl=self._tls) as reply:
            body = await reply.read()
            if (
                reply.status == HTTPStatus.NOT_FOUND
                and msgspec.json.decode(body, type=_Refusal).error_code in _NO_SUCH_SCHEMA
            ):
                raise _NotRegisteredError(path)
            reply.raise_for_status()
        return msgspec.json.decode(body, type=_Registered)


def _cause(error: Exception) -> str:
    if isinstance(error, msgspec.DecodeError):
        return "what answers there is no schema registry. Check --schema-registry"
    if not isinstance(error, aiohttp.ClientResponseError):
        return str(error) or "it does not answer"
    refused = error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
    return f"it answers {error.status}" + (
        ". Check --schema-registry-username and its password" if refused else ""
    )
