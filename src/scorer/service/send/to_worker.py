"""Posting records and actions to a worker."""

import contextlib
import io
from collections.abc import AsyncIterator, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import orjson
from yarl import URL

from scorer.errors import ScorerError
from scorer.service.postgres import without_password
from scorer.streams.tls import client_context
lazy from scorer.service.send.records import Batch

_TIMEOUT = aiohttp.ClientTimeout(sock_connect=10, sock_read=600)  # A replay answers when it has ended.
_TOKEN_ADVICE = " Give its token in SCORER_TOKEN."
_ADVICE = {401: _TOKEN_ADVICE, 403: _TOKEN_ADVICE}
_ADDRESS_ADVICE = " Give the worker's address alone, without /v1/predictions."


@dataclass(frozen=True)
class WorkerTarget:
    url: str
    token: str | None = field(repr=False)

    def __str__(self) -> str:
        return without_password(self.url)

    async def deliver(self, batches: Iterable[Batch]) -> None:
        """Post one batch at a time, as the order of receipt ranks corrections."""
        async with self.session() as session:
            for kind, records in batches:
                body = io.BytesIO(records["record"].str.join("\n").item().encode())
                async with session.post(self.route(f"v1/{kind}s"), data=body, allow_redirects=False) as reply:
                    text = await reply.text(errors="replace")
                # A worker answers 422 when every row was invalid, which is a delivery too.
                if reply.status not in (200, 422) or '"accepted"' not in text:
                    raise self._refusal("the events", reply.status, text)

    async def act(
        self, method: str, path: str, body: bytes = b"", query: Mapping[str, str] | None = None
    ) -> tuple[dict[str, Any], bool]:
        """Return the reply to an action, and whether every replica shows it yet. `path` is percent-encoded."""
        url = self.route(path).with_query(query)
        async with (
            self.session() as session,
            session.request(method, url, data=io.BytesIO(body), allow_redirects=False) as reply,
        ):
            text = await reply.text(errors="replace")
        if reply.status not in (200, 202) or '"dry_run"' not in text:
            raise self._refusal("the action", reply.status, text)
        return orjson.loads(text), reply.status == 200

    def route(self, path: str) -> URL:
        try:
            return URL(f"{str(URL(self.url)).rstrip('/')}/{path}", encoded=True)
        except ValueError:
            raise self._bad_url() from None

    @contextlib.asynccontextmanager
    async def session(self) -> AsyncIterator[aiohttp.ClientSession]:
        headers = {"Content-Type": "application/x-ndjson"}
        if self.token:
            headers["Authorization"] = f"Bearer {self.token}"
        connector = aiohttp.TCPConnector(
            ssl=client_context() if self.url.lower().startswith("https") else True
        )
        try:
            async with aiohttp.ClientSession(
                connector=connector, headers=headers, timeout=_TIMEOUT
            ) as session:
                yield session
        except ValueError, aiohttp.NonHttpUrlClientError:  # Its message may quote a secret.
            raise self._bad_url() from None
        except (aiohttp.ClientError, TimeoutError) as error:
            cause = str(error) or "no answer in time"
            raise ScorerError(f"The worker at {self} can't be reached: {cause}. Is it running?") from None

    def _bad_url(self) -> ScorerError:
        return ScorerError(
            f"{self} is not a worker's URL (http://127.0.0.1:6066), or has a password as well as a token."
        )

    def _refusal(self, what: str, status: int, text: str) -> ScorerError:
        try:
            said, advice = str(orjson.loads(text)["error"]), _ADVICE.get(status, "")
        except orjson.JSONDecodeError, KeyError, TypeError:
            said, advice = f"{text[:200]!r}.", _ADDRESS_ADVICE if status == 404 else _ADVICE.get(status, "")
        return ScorerError(f"{self} did not take {what}: it answered {status}, {said}{advice}")
