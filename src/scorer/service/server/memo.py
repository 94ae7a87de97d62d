"""A small cache for results that are slow to make."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable, Hashable

_MOST_ENTRIES = 16


class Memo[T]:
    """The latest few results, each good while its stamp holds. Callers that ask together share the work.

    Before it makes a result, it drops the oldest until those left weigh at most `budget`. So a result
    over the budget is kept only until the next is wanted, and with `in_turn`, two are never made at once.
    """

    def __init__(
        self, weigh: Callable[[T], int] = lambda result: 0, budget: int = 0, in_turn: bool = False
    ) -> None:
        self._weigh, self._budget = weigh, budget
        self._turn = asyncio.Lock() if in_turn else contextlib.nullcontext()
        self._entries: dict[Hashable, tuple[object, asyncio.Future[T]]] = {}

    async def get(self, key: Hashable, stamp: object, make: Callable[[], Awaitable[T]]) -> T:
        entry = self._entries.pop(key, None)
        if not entry or entry[0] != stamp or (entry[1].done() and entry[1].exception()):
            entry = stamp, asyncio.ensure_future(self._make(make))
        self._entries[key] = entry
        if len(self._entries) > _MOST_ENTRIES:
            del self._entries[next(iter(self._entries))]
        return await asyncio.shield(entry[1])

    async def _make(self, make: Callable[[], Awaitable[T]]) -> T:
        async with self._turn:
            self._make_room()
            return await make()

    def _make_room(self) -> None:
        room = self._budget
        for key, (_, result) in reversed(list(self._entries.items())):
            if result.done() and not result.exception():
                weight = self._weigh(result.result())
                if weight > room:
                    del self._entries[key]
                else:
                    room -= weight
