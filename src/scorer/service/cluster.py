"""Asking every replica, so that any one of them can answer for all."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

import aiohttp

from scorer.errors import UnavailableError
from scorer.scoring.bundle import Bundle
from scorer.service.backend import Backend
from scorer.service.questions import QUESTIONS
from scorer.streams.engine import Engine

T = TypeVar("T")

_HANDOVER = (
    "Shards are being recovered or handed over, and a partial answer would be wrong. Try again shortly."
)
_PEER_TIMEOUT = aiohttp.ClientTimeout(sock_connect=2, sock_read=60)


class Answer(NamedTuple):
    stamp: str
    shards: list[int]
    content: Bundle


class Memo(Generic[T]):
    """The latest few results, each good while its stamp holds. Callers that ask together share the work."""

    def __init__(self, size: int = 16) -> None:
        self._size = size
        self._entries: dict[Hashable, tuple[object, asyncio.Future[T]]] = {}

    async def get(self, key: Hashable, stamp: object, make: Callable[[], Awaitable[T]]) -> T:
        entry = self._entries.pop(key, None)
        if not entry or entry[0] != stamp or (entry[1].done() and entry[1].exception()):
            entry = stamp, asyncio.ensure_future(make())
        self._entries[key] = entry
        if len(self._entries) > self._size:
            del self._entries[next(iter(self._entries))]
        return await asyncio.shield(entry[1])


class Cluster:
    def __init__(self, engine: Engine, backend: Backend, token: str | None) -> None:
        self._engine, self._backend = engine, backend
        self._answers: Memo[Answer] = Memo()
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self.session = aiohttp.ClientSession(timeout=_PEER_TIMEOUT, headers=headers)

    def peers(self) -> list[str]:
        return self._backend.peers()

    def serving(self) -> list[int]:
        if self._engine.serving is None:
            raise UnavailableError(_HANDOVER)
        return sorted(self._engine.serving)

    async def answer(self, question: str, subject: str) -> Answer:
        """Answer for this replica alone."""
        shards, stamp = self.serving(), self._engine.stamp

        async def work() -> Answer:
            if shards != self.serving():
                raise UnavailableError(_HANDOVER)
            return Answer(
                stamp, shards, await self._engine.read(lambda held: QUESTIONS[question](held, subject))
            )

        return await self._answers.get((None, question, subject), stamp, work)

    async def ask(self, question: str, subject: str = "") -> list[Answer]:
        """Return the owners' answers, the lead shard's first."""
        own = [self.answer(question, subject)] if self.serving() else []
        answers = await asyncio.gather(
            *own, *(self._ask_peer(url, question, subject) for url in self.peers())
        )
        self.require_whole([answer.shards for answer in answers])
        return sorted((answer for answer in answers if answer.shards), key=lambda answer: answer.shards)

    def require_whole(self, shares: list[list[int]]) -> None:
        if sorted(shard for share in shares for shard in share) != list(range(self._engine.shard_count)):
            raise UnavailableError(_HANDOVER)

    async def status_of(self, url: str) -> dict[str, Any]:
        return Bundle.from_bytes(await self._fetch(url, "status", seconds=5)).header

    async def _ask_peer(self, url: str, question: str, subject: str) -> Answer:
        async def fetch() -> Answer:
            body = await self._fetch(url, f"answers/{question}", subject=subject)
            content = await asyncio.to_thread(Bundle.from_bytes, body)
            return Answer(content.header["stamp"], content.header["shards"], content)

        return await self._answers.get((url, question, subject), (await self.status_of(url))["stamp"], fetch)

    async def _fetch(self, url: str, path: str, subject: str = "", seconds: float = 60) -> bytes:
        try:
            request = self.session.get(f"{url}/internal/{path}", params={"subject": subject})
            async with asyncio.timeout(seconds), request as reply:
                if reply.status != 200:
                    raise UnavailableError(_HANDOVER)
                return await reply.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise UnavailableError(f"The replica at {url} does not answer. Try again shortly.") from error
