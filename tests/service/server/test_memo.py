"""The cache stays within its budget, and makes one heavy result at a time."""

import asyncio

from scorer.service.server.memo import Memo
from tests.support.tools import run_async


def test_a_result_over_the_budget_is_kept_only_until_another_is_wanted():
    made = []

    async def ask(words):
        memo = Memo(len, budget=5)
        for word in words:

            async def make(word=word):
                made.append(word)
                return word

            await memo.get(word, "stamp", make)

    run_async(ask(["ab", "too long", "too long", "cd", "ab", "too long"]))

    assert made == ["ab", "too long", "cd", "too long"]


def test_results_made_in_turn_never_overlap():
    steps = []

    async def make():
        steps.append("start")
        await asyncio.sleep(0)
        steps.append("end")

    async def ask_together():
        memo = Memo(in_turn=True)
        await asyncio.gather(*(memo.get(key, "stamp", make) for key in (1, 2, 1)))

    run_async(ask_together())

    assert steps == ["start", "end"] * 2
