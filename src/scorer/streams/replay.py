"""Passing dead letters through today's decoder, at their original places."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Container
from typing import NamedTuple

import polars as pl

from scorer.clock import now_ms
from scorer.scoring.events.fields import KINDS, Kind
from scorer.scoring.events.schema import PLACE
from scorer.streams.backend import Backend
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.rejects import encode_mended
from scorer.streams.writes import Writes, routed_events

_LETTERS_AT_ONCE, _BYTES_AT_ONCE = 10_000, 8 * 2**20


class Replayed(NamedTuple):
    passed: int
    rejected: int


async def replay(backend: Backend, shard_count: int, mended: Container[int], dry_run: bool) -> Replayed:
    """The events are durable before their rejects stop counting, so a replay that is cut short can be run again."""
    tried = passed = 0
    async for letters in _unmended(backend, mended):
        tried += len(letters)
        for kind in KINDS:
            if own := [letter for letter in letters if letter.kind == kind]:
                await backend.decoder.learn([letter.record for letter in own])
                count, writes = await asyncio.to_thread(_check_again, backend, kind, own, shard_count)
                passed += count
                if (writes.batches or writes.counts) and not dry_run:
                    await backend.append(writes)
    return Replayed(passed, tried - passed)


async def _unmended(backend: Backend, mended: Container[int]) -> AsyncIterator[list[DeadLetter]]:
    seen = set[int]()
    letters, size = list[DeadLetter](), 0
    async with contextlib.aclosing(backend.dead_letters()) as kept:
        async for letter in kept:
            digest = letter.digest()
            if digest in mended or digest in seen:
                continue
            seen.add(digest)
            letters.append(letter)
            size += len(letter.record)
            if len(letters) >= _LETTERS_AT_ONCE or size >= _BYTES_AT_ONCE:
                yield letters
                letters, size = [], 0
    yield letters


def _check_again(
    backend: Backend, kind: Kind, letters: list[DeadLetter], shard_count: int
) -> tuple[int, Writes]:
    rows = [(letter.received_at, letter.partition, letter.offset) for letter in letters]
    places = pl.DataFrame(rows, PLACE, orient="row")
    checked = backend.decoder.check(kind, [letter.record for letter in letters], places, now_ms())
    failed = {rejected.position for rejected in checked.dead_letters}
    passing = [letter for position, letter in enumerate(letters) if position not in failed]
    events = routed_events(kind, checked.events, shard_count)
    return len(passing), Writes(events, counts=list(encode_mended(passing)))
