"""Writing a book to a ledger, as one replica would."""

import asyncio

from scorer.service.ledger import LedgerStatus, keep_ledger
from tests.support.tools import run_async


def write_ledger(url, book, deployment="live"):
    async def read(work):
        return work(book)

    async def origin():
        return "Kafka"

    async def until_level():
        status = LedgerStatus(behind_since=1.0)
        keeper = asyncio.create_task(keep_ledger(url, deployment, origin, read, status))
        async with asyncio.timeout(60):
            while status.behind_since and not keeper.done():
                await asyncio.sleep(0.01)
        keeper.result() if keeper.done() else keeper.cancel()

    run_async(until_level())
