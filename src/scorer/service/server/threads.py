"""Readers' own threads. Writes use asyncio's default pool, and so never queue behind a report."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

_READERS = ThreadPoolExecutor(2, "reading")


async def on_reader_thread[*Args, T](work: Callable[[*Args], T], *args: *Args) -> T:
    return await asyncio.get_running_loop().run_in_executor(_READERS, work, *args)
