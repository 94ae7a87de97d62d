"""A small cache for results that are slow to make."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable


class Memo[T]:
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
