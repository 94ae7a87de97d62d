"""What one replica does when a peer or one of its own parts misbehaves."""

import asyncio
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from scorer.errors import UnavailableError
from scorer.scoring.events.decode import Decoder
from scorer.scoring.rules import Rules
from scorer.service.server import cluster, metrics, runner
from scorer.streams.embedded.local_store import LocalStore
from scorer.streams.embedded.worker import EmbeddedWorker
from scorer.streams.engine import Engine
from scorer.streams.holdings import Holdings
from tests.support.tools import run_async


def replica(shards, peers=()):
    engine = Engine(Rules(), shard_count=1)
    engine.serve(frozenset(shards))
    return engine, cluster.Cluster(engine, SimpleNamespace(peers=lambda: peers), "ours", token=None)


def test_only_a_peer_of_the_same_app_id_and_release_is_believed(start_worker, monkeypatch):
    ours, theirs = (start_worker("--app-id", name) for name in ("ours", "theirs"))

    async def shards_of(url):
        _, asker = replica([], [url])
        async with asker._session:
            return [answer.shards for answer in await asker.ask("report")]

    assert run_async(shards_of(ours.url)) == [[0]]
    with pytest.raises(UnavailableError, match=r"is theirs .*this one is ours"):
        run_async(shards_of(theirs.url))
    with pytest.raises(UnavailableError, match="--advertised-host"):
        run_async(shards_of(f"{ours.url}/not-a-worker"))
    monkeypatch.setattr(cluster, "RELEASE", "99")
    with pytest.raises(UnavailableError, match="this one is ours 99"):
        run_async(shards_of(ours.url))


def test_scores_that_cannot_be_rendered_are_withdrawn(monkeypatch, caplog):
    async def scrape_before_and_after_a_fault():
        engine, alone = replica([0])
        page = metrics.Metrics(engine, alone, "embedded", max_models=10)
        scoring = asyncio.create_task(engine.run())
        async with alone._session:
            before = b"".join(await page.render())
            monkeypatch.setattr(metrics.scrape, "score_series", None)
            await engine.write(lambda holdings: holdings.keep_only(frozenset({0})))
            after = b"".join(await page.render())
        scoring.cancel()
        return before, after

    before, after = run_async(scrape_before_and_after_a_fault())

    for name in (b"scorer_shard_serving", b"scorer_predictions"):
        assert (name in before, name in after) == (True, False)
    assert b"scorer_shards 1" in after
    assert "could not be exported" in caplog.text


def test_an_embedded_worker_stops_if_its_book_misses_an_acknowledged_write(tmp_path, monkeypatch):
    monkeypatch.setattr(Holdings, "apply", Mock(side_effect=MemoryError))

    async def write_and_go_on():
        worker = EmbeddedWorker(LocalStore(tmp_path), Engine(Rules(), shard_count=1), Decoder())
        running = asyncio.create_task(worker.run())
        await asyncio.sleep(0)
        await worker.submit("result", [b'{"match_id": 1, "outcome": "H"}'])
        await asyncio.wait_for(running, 30)

    with pytest.raises(MemoryError):
        run_async(write_and_go_on())


def test_a_failure_before_recovery_does_not_promise_that_nothing_is_lost(caplog):
    async def status():
        job = asyncio.Future()
        job.set_exception(ValueError("a damaged batch"))
        return runner._exit_status(job, has_recovered=False)

    assert run_async(status()) == 1
    assert "restore a backup" in caplog.text
    assert "Nothing acknowledged" not in caplog.text


def test_a_job_that_was_cancelled_ends_the_worker_as_a_failure():
    async def status():
        job = asyncio.Future()
        job.cancel()
        return runner._exit_status(job, has_recovered=True)

    assert run_async(status()) == 1
