"""Reading request bodies in bounded memory, so that a sender who stalls holds up nobody else."""

import asyncio
import contextlib
import io
from collections.abc import AsyncIterator

from aiohttp import web

from scorer.errors import UnavailableError
from scorer.service.server import bodies

_AT_ONCE = 4
_SMALL_BYTES = 2**18  # About what a connection buffers anyway, so this much is read without a place.
_GRACE_SECONDS = (
    1.0  # How long a large upload may wait on its sender, in all, while others wait for its place.
)
_TICK_SECONDS = 0.25


class Uploads:
    """Four large bodies are held at once, and four bodies of any size are worked on."""

    def __init__(self) -> None:
        self._places = asyncio.Semaphore(_AT_ONCE)
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._queued = 0

    @contextlib.asynccontextmanager
    async def body(self, request: web.Request) -> AsyncIterator[bytes]:
        if (request.content_length or 0) > bodies.MAX_BODY_BYTES:
            raise bodies.TooLargeError
        # Closed at once, since the traceback of a refusal would keep it until the next collection.
        with io.BytesIO() as body:
            while body.tell() <= _SMALL_BYTES and (chunk := await request.content.readany()):
                body.write(chunk)
            if is_large := body.tell() > _SMALL_BYTES:
                await self._take_place()
            try:
                if is_large:
                    await self._read_rest(request, body)
                async with self._turns:
                    yield body.getvalue()
            finally:
                if is_large:
                    self._places.release()

    async def _take_place(self) -> None:
        self._queued += 1
        try:
            await self._places.acquire()
        finally:
            self._queued -= 1

    async def _read_rest(self, request: web.Request, body: io.BytesIO) -> None:
        silent_seconds = 0.0
        while not request.content.at_eof():
            try:
                async with asyncio.timeout(_TICK_SECONDS):
                    body.write(await request.content.readany())
            except TimeoutError:
                silent_seconds += _TICK_SECONDS
                if self._queued and silent_seconds >= _GRACE_SECONDS:
                    raise UnavailableError(
                        "The upload stalled while others were waiting. Nothing was taken; send it again."
                    ) from None
            if body.tell() > bodies.MAX_BODY_BYTES:
                raise bodies.TooLargeError
