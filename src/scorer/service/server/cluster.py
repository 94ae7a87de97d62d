"""Asking every replica, so that any one of them can answer for all."""

import asyncio
import time
from importlib.metadata import version
from typing import NamedTuple

import aiohttp
from yarl import URL

from scorer.errors import ScorerError, UnavailableError
from scorer.scoring.bundle import Bundle
from scorer.service.server.access import replica_token
from scorer.service.server.memo import Memo
from scorer.service.server.questions import QUESTIONS
from scorer.service.server.threads import on_reader_thread
from scorer.streams.backend import Backend
from scorer.streams.engine import Engine

RELEASE = version("settlement-scorer")
CACHE_BYTES = 48 * 2**20  # For each cache of answers or reports, beside its latest entry.
CARD_BYTES = 8000  # About what a card takes as Python objects.

_STAMP_SECONDS = 300  # Which matches are due depends on the clock, so no answer is good for ever.
_HANDOVER = (
    "Shards are being recovered or handed over, and a partial answer would be wrong. Try again shortly."
)
_PEER_TIMEOUT = aiohttp.ClientTimeout(sock_connect=2, sock_read=60)


class Answer(NamedTuple):
    stamp: str
    shards: list[int]
    caught_up: bool
    content: Bundle

    def bundled(self) -> Bundle:
        about = {"answer": [self.stamp, self.shards, self.caught_up]}
        return Bundle(self.content.header | about, self.content.frames)

    @classmethod
    def unbundled(cls, bundle: Bundle) -> Answer:
        stamp, shards, caught_up = bundle.header["answer"]
        return cls(stamp, shards, caught_up, bundle)

    def weight(self) -> int:
        header, frames = self.content
        return len(header.get("models", ())) * CARD_BYTES + sum(
            int(each.estimated_size()) for each in frames.values()
        )


class Cluster:
    def __init__(self, engine: Engine, backend: Backend, app_id: str, token: str | None) -> None:
        self._engine, self._backend = engine, backend
        self._identity = f"{app_id} {RELEASE}"
        self._token = token
        # In turn, so that however many read, a write waits on the scoring thread for one answer at most.
        self._own_answers = Memo(Answer.weight, CACHE_BYTES, in_turn=True)
        self._peers_answers = Memo(Answer.weight, CACHE_BYTES)
        self._session = aiohttp.ClientSession(timeout=_PEER_TIMEOUT)

    def peers(self) -> list[str]:
        return self._backend.peers()

    def serving(self) -> list[int]:
        if self._engine.serving is None:
            raise UnavailableError(_HANDOVER)
        return sorted(self._engine.serving)

    def is_alone(self) -> bool:
        return len(self.serving()) == self._engine.shard_count

    async def stamps(self) -> list[str]:
        """While these stay the same, so does every answer."""
        self.serving()
        return [self._stamp(), *await asyncio.gather(*map(self._stamp_of, self.peers()))]

    def status(self) -> Bundle:
        self.serving()
        return Bundle({"identity": self._identity, "stamp": self._stamp()}, {})

    async def answer(self, question: str, subject: str) -> Answer:
        """Answer for this replica alone."""
        shards, stamp, caught_up = self.serving(), self._stamp(), self._engine.vitals.caught_up

        async def work() -> Answer:
            if shards != self.serving():
                raise UnavailableError(_HANDOVER)
            content = await self._engine.read(lambda held: QUESTIONS[question](held, subject))
            return Answer(stamp, shards, caught_up, content)

        return await self._own_answers.get((question, subject), stamp, work)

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
        await self._stamp_of(url)
        return await self._get(url, "export")

    async def _get(self, url: str, path: str, **query: str) -> aiohttp.ClientResponse:
        """A replica's URL holds its own key, which is no use to whoever else may have its address by now."""
        token = replica_token(URL(url).password or "", self._token)
        return await self._session.get(
            f"{_address(url)}/internal/{path}",
            params=query,
            headers={"Authorization": f"Bearer {token}"},
            raise_for_status=True,
        )

    def _stamp(self) -> str:
        return f"{self._engine.stamp}-{self._engine.vitals.caught_up}-{time.time() // _STAMP_SECONDS}"

    async def _stamp_of(self, url: str) -> str:
        """A dead pod's address can pass to another deployment, and another release may add up differently."""
        status = await self._fetch(url, "status", seconds=5)
        if status.header["identity"] != self._identity:
            raise UnavailableError(
                f"The worker at {_address(url)} is {status.header['identity']}, and this one is {self._identity}. "
                "Try again when the rollout has ended."
            )
        return str(status.header["stamp"])

    async def _ask_peer(self, url: str, question: str, subject: str) -> Answer:
        async def fetch() -> Answer:
            return Answer.unbundled(await self._fetch(url, f"answers/{question}", subject=subject))

        return await self._peers_answers.get((url, question, subject), await self._stamp_of(url), fetch)

    async def _fetch(self, url: str, path: str, seconds: float = 60, **query: str) -> Bundle:
        try:
            async with asyncio.timeout(seconds), await self._get(url, path, **query) as reply:
                return await on_reader_thread(Bundle.from_bytes, await reply.read())
        except (aiohttp.ClientError, TimeoutError, ScorerError) as error:
            raise UnavailableError(_why_no_answer(url, error)) from error


def _why_no_answer(url: str, error: Exception) -> str:
    match error:
        case aiohttp.ClientResponseError(status=503):
            return _HANDOVER
        case aiohttp.ClientResponseError(status=401 | 403):
            return (
                f"The worker at {_address(url)} refuses this replica. "
                "Try again shortly; if it lasts, give every replica the same SCORER_TOKEN."
            )
    return (
        f"No replica answers at {_address(url)}. "
        "Try again shortly; if it lasts, check that one's --advertised-host."
    )


def _address(url: str) -> str:
    return str(URL(url).with_user(None))
