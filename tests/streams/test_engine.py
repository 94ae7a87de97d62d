"""The scoring thread's promises to those who wait for it."""

import asyncio

from scorer.scoring.rules import Rules
from scorer.streams.batches import encode_events, encode_marker
from scorer.streams.engine import Engine
from tests.support.books import check
from tests.support.verdicts import Record


def test_a_feed_that_never_pauses_does_not_starve_those_who_wait_for_fresh_scores():
    events = check(
        "prediction", [Record("prediction", b'{"match_id": 1, "model": "m", "label": "H"}', 0)]
    ).events

    async def fresh_models():
        engine = Engine(Rules(), 1)
        engine.serve(frozenset({0}))
        engine.apply(*encode_events("prediction", events))
        running, fresh = asyncio.create_task(engine.run()), asyncio.create_task(engine.fresh())
        async with asyncio.timeout(60):
            while not fresh.done():
                engine.apply(encode_marker("nothing"))
                await asyncio.sleep(0)
        running.cancel()
        return engine.scorecards.names

    assert asyncio.run(fresh_models()) == ["m"]
