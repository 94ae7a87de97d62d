"""Asking every replica, so that any one of them can answer for all."""

import asyncio
from importlib.metadata import version
from typing import NamedTuple

import aiohttp

from scorer.errors import ScorerError, UnavailableError
from scorer.scoring.bundle import Bundle
from scorer.service.server.memo import Memo
from scorer.service.server.questions import QUESTIONS
from scorer.streams.backend import Backend
from scorer.streams.engine import Engine

RELEASE = version("settlement-scorer")

_HANDOVER = (
    "Shards are being recovered or handed over, and a partial answer would be wrong. Try again shortly."
)
_PEER_TIMEOUT = aiohttp.ClientTimeout(sock_connect=2, sock_read=60)


class Answer(NamedTuple):
    stamp: str
    shards: list[int]
    content: Bundle


class Cluster:
    def __init__(self, engine: Engine, backend: Backend, app_id: str, token: str | None) -> None:
        self._engine, self._backend = engine, backend
        self._identity = f"{app_id} {RELEASE}"
        self._credentials = {"Authorization": f"Bearer {token}"} if token else {}
        self._answers: Memo[Answer] = Memo()
        self._session = aiohttp.ClientSession(timeout=_PEER_TIMEOUT)

    def peers(self) -> list[str]:
        return self._backend.peers()

    def serving(self) -> list[int]:
        if self._engine.serving is None:
            raise UnavailableError(_HANDOVER)
        return sorted(self._engine.serving)

    def status(self) -> Bundle:
        self.serving()
        return Bundle({"identity": self._identity, "stamp": self._engine.stamp}, {})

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

    async def open_export(self, url: str) -> aiohttp.ClientResponse:
        """Only this request carries the token, and only to a replica that is known to be ours."""
        await self._stamp_of(url)
        return await self._session.get(
            f"{url}/internal/export", headers=self._credentials, raise_for_status=True
        )

    async def _stamp_of(self, url: str) -> str:
        """A dead pod's address can pass to another deployment, and another release may add up differently."""
        status = await self._fetch(url, "status", seconds=5)
        if status.header["identity"] != self._identity:
            raise UnavailableError(
                f"The worker at {url} is {status.header['identity']}, and this one is {self._identity}. "
                "Try again when the rollout has ended."
            )
        return str(status.header["stamp"])

    async def _ask_peer(self, url: str, question: str, subject: str) -> Answer:
        async def fetch() -> Answer:
            content = await self._fetch(url, f"answers/{question}", subject=subject)
            return Answer(content.header["stamp"], content.header["shards"], content)

        return await self._answers.get((url, question, subject), await self._stamp_of(url), fetch)

    async def _fetch(self, url: str, path: str, subject: str = "", seconds: float = 60) -> Bundle:
        try:
            request = self._session.get(f"{url}/internal/{path}", params={"subject": subject})
            async with asyncio.timeout(seconds), request as reply:
                if reply.status == 503:
                    raise UnavailableError(_HANDOVER)
                reply.raise_for_status()
                return await asyncio.to_thread(Bundle.from_bytes, await reply.read())
        except UnavailableError:
            raise
        except (aiohttp.ClientError, TimeoutError, ScorerError) as error:
            raise UnavailableError(
                f"No replica answers at {url}. Try again shortly; if it lasts, check that one's --advertised-host."
            ) from error
