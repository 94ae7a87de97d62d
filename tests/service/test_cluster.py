"""One replica's parts, in this process, beside a real worker that stands in for its peer."""

import asyncio
from types import SimpleNamespace

import pytest

from scorer.errors import UnavailableError
from scorer.scoring.rules import Rules
from scorer.service import cluster, metrics, runner
from scorer.streams.engine import Engine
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
            return [answer.shards for answer in await asker.ask("report", "all")]

    assert run_async(shards_of(ours.url)) == [[0]]
    with pytest.raises(UnavailableError, match=r"is theirs .*this one is ours"):
        run_async(shards_of(theirs.url))
    with pytest.raises(UnavailableError, match="--advertised-host"):
        run_async(shards_of(f"{ours.url}/not-a-worker"))
    monkeypatch.setattr(cluster, "RELEASE", "99")
    with pytest.raises(UnavailableError, match="this one is ours 99"):
        run_async(shards_of(ours.url))


def scrapes_around(change):
    """Scrape, change the engine, give it new scorecards, and scrape again."""

    async def scrape_twice():
        engine, alone = replica([0])
        page = metrics.Metrics(engine, alone, "embedded", max_models=10)
        async with alone._session:
            await engine._refresh()
            before = b"".join(await page.render())
            engine.scorecards = await engine.read(lambda holdings: type(holdings.book)().refresh())
            change(engine)
            return before, b"".join(await page.render())

    return run_async(scrape_twice())


def test_scores_that_cannot_be_rendered_are_withdrawn(monkeypatch, caplog):
    before, after = scrapes_around(lambda engine: monkeypatch.setattr(metrics, "model_series", None))

    for name in (b"scorer_shard_serving", b"scorer_predictions"):
        assert (name in before, name in after) == (True, False)
    assert b"scorer_shards 1" in after
    assert "could not be exported" in caplog.text


def test_a_scrape_moves_on_although_the_feed_is_always_ahead_of_the_refresh(monkeypatch):
    def stay_ahead(engine):
        monkeypatch.setattr(metrics, "model_series", lambda *_: b"# newer scores")
        engine.write(lambda holdings: None)

    assert b"# newer scores" in scrapes_around(stay_ahead)[1]


def test_a_job_that_was_cancelled_ends_the_worker_as_a_failure():
    async def status():
        job = asyncio.Future()
        job.cancel()
        return runner._exit_status(job)

    assert run_async(status()) == 1
