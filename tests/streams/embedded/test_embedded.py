"""The embedded worker keeps all that it acknowledged, whatever happens to it."""

import asyncio
import contextlib
import json
import resource
import sqlite3
import threading
from pathlib import Path
from unittest.mock import AsyncMock

import pytest

from scorer.errors import ScorerError
from scorer.scoring.events.decode import Decoder
from scorer.scoring.rules import Rules
from scorer.streams import batches
from scorer.streams.dead_letters import DeadLetter
from scorer.streams.embedded import local_store
from scorer.streams.embedded.worker import EmbeddedWorker
from scorer.streams.engine import Engine
from tests.support.compare import assert_exact
from tests.support.messy import Feed
from tests.support.recount import Recount
from tests.support.tools import wait_until


def store_of(worker):
    return Path(worker.env["SCORER_DATA_DIR"]) / "scorer.sqlite"


def batch(number, size=200):
    return [{"match_id": f"{number}-{row}", "model": "m", "label": "H"} for row in range(size)]


def test_a_messy_feed_equals_the_recount_before_and_after_kill_9(start_worker):
    worker, sent = start_worker(), []
    for offset, record in enumerate(sorted(Feed(5).take(60), key=lambda record: record.received_at)):
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            value = json.dumps(json.loads(record.value) | {"scorer_received_at": record.received_at}).encode()
            sent.append(record._replace(value=value, partition=0, offset=offset))
    for kind in ("result", "prediction"):
        worker.post(f"/v1/{kind}s", b"\n".join(record.value for record in sent if record.kind == kind))
    recount = Recount(sent)

    assert recount.report("all")["accounting"]["rejected"] > 0
    assert_exact([worker], recount)
    before = worker.report()
    worker.kill()
    assert worker.start().wait_ready().report() == before


def test_kill_9_in_mid_stream_loses_no_acknowledged_event(start_worker):
    worker, acknowledged = start_worker(), []

    def post_until_it_dies():
        with contextlib.suppress(OSError):
            for number in range(5000):
                acknowledged.append(worker.post("/v1/predictions", batch(number)).json()["accepted"])

    poster = threading.Thread(target=post_until_it_dies)
    poster.start()
    wait_until(lambda: len(acknowledged) > 20)
    worker.kill()
    poster.join()

    # The request in flight is kept whole or not at all.
    assert worker.start().wait_ready().report()["accounting"]["pending"] - sum(acknowledged) in (0, 200)


def test_a_full_disk_refuses_the_write_and_loses_nothing(start_worker):
    worker = start_worker()
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (400_000, resource.RLIM_INFINITY))
    replies = [worker.post("/v1/predictions", batch(number)) for number in range(60)]
    taken = 200 * sum(reply.status == 200 for reply in replies)

    assert taken > 0
    assert replies[-1].status == 503
    assert "Free some space" in replies[-1].json()["error"]
    assert worker.report()["accounting"]["pending"] == taken
    assert "Writes are being refused" in worker.log
    assert worker.metrics().value("scorer_disk_writable") == 0
    resource.prlimit(worker.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    wait_until(lambda: "The disk takes writes again" in worker.log)
    assert worker.post("/v1/predictions", batch("later")).status == 200
    worker.kill()
    assert worker.start().wait_ready().report()["accounting"]["pending"] == taken + 200


def test_repeats_are_compacted_away_and_rejects_are_kept(start_worker):
    worker = start_worker()
    worker.post("/v1/results", '{"match_id": 1, "status": "rained off"}')
    results = [{"match_id": number, "outcome": "draw", "kickoff": "2024-01-01"} for number in range(20)]
    for _ in range(1100):
        worker.post("/v1/results", results)
    wait_until(lambda: store_of(worker).stat().st_size < 1_000_000)
    assert worker.stop() == 0

    with contextlib.closing(sqlite3.connect(store_of(worker))) as store:
        assert store.execute("SELECT count(*) FROM journal").fetchone()[0] < 300
        kept = store.execute("SELECT kind, reason, record FROM rejected").fetchall()
    assert kept == [("result", "bad_status", b'{"match_id": 1, "status": "rained off"}')]
    report = worker.start().wait_ready().report()
    assert (report["competitions"], report["accounting"]["rejected"]) == (
        {"unknown": {"matches": 20, "draw_rate": 1}},
        1,
    )


def test_a_flood_of_rejects_keeps_only_the_latest(tmp_path, monkeypatch):
    monkeypatch.setattr(local_store, "REJECT_BYTES_KEPT", 95)
    store = local_store.LocalStore(tmp_path)
    about = {
        "kind": "result",
        "source": "",
        "received_at": 0,
        "partition": 0,
        "reason": "malformed",
        "detail": "Bad.",
    }
    store.append(
        [], [DeadLetter(**about, offset=number, record=b"%06d" % number) for number in range(1000)], (0, 0)
    )
    store.close()

    with contextlib.closing(sqlite3.connect(tmp_path / "scorer.sqlite")) as kept:
        assert [int(record) for (record,) in kept.execute("SELECT record FROM rejected")] == list(
            range(990, 1000)
        )


@pytest.mark.parametrize("says", ["is in use by another worker", "has format 3", "not a database"])
def test_a_folder_that_cannot_be_used_is_refused_and_left_alone(start_worker, says):
    first = start_worker()
    if "in use" not in says:
        first.stop()
        with contextlib.closing(sqlite3.connect(store_of(first))) as store:
            store.execute("PRAGMA user_version = 3")
    if "database" in says:
        store_of(first).write_text("Someone's notes. " * 100)
    before = store_of(first).read_bytes()

    second = start_worker(env={"SCORER_DATA_DIR": store_of(first).parent}, wait=False)

    assert second.wait_exit() == 2
    assert says in second.log
    assert "Traceback" not in second.log
    assert store_of(first).read_bytes() == before


@pytest.fixture
def stored(tmp_path):
    """The file of a store that holds one batch, of forty pages."""
    store = local_store.LocalStore(tmp_path)
    store.append([b"events " * 23_000], [], (1, 1))
    store.close()
    return tmp_path / "scorer.sqlite"


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:1],
        lambda data: data[: len(data) // 2],
        lambda data: bytes(len(data)),
        lambda data: data[:4096] + bytes(len(data) - 4096),
        lambda data: data.replace(b"events", b"evenTs", 1),
        lambda data: data.replace(b"TABLE arrivals", b"TABLE arrivalz").replace(b"arrivals", b"arrivalz"),
    ],
    ids=["empty", "one byte", "cut short", "zeroed", "zeroed but for a page", "one bit", "a lost table"],
)
def test_a_damaged_file_is_refused_and_left_alone(stored, damage):
    damaged = damage(stored.read_bytes())
    stored.write_bytes(damaged)

    with pytest.raises(ScorerError, match=r"is damaged: .*Restore a backup"):
        list(local_store.LocalStore(stored.parent).batches())

    assert stored.read_bytes() == damaged


def test_a_damaged_batch_of_version_1_is_refused_too(start_worker, tmp_path):
    """It has no checksum."""
    sample = Path(__file__).parents[2] / "formats" / "store-1.sqlite"
    (tmp_path / "scorer.sqlite").write_bytes(sample.read_bytes().replace(b"ARROW1", b"ARROW?"))

    worker = start_worker("--data-dir", tmp_path, wait=False)

    assert worker.wait_exit() == 2
    assert ("Restore a backup" in worker.log, "Traceback" in worker.log) == (True, False)


def test_writes_go_on_while_a_reader_holds_the_scoring_thread_and_a_compaction_waits(tmp_path, monkeypatch):
    released = threading.Event()

    async def held_after(writes):
        engine = Engine(Rules(), shard_count=1)
        worker = EmbeddedWorker(local_store.LocalStore(tmp_path), engine, Decoder())
        running = asyncio.create_task(worker.run())
        while not engine.vitals.ready:
            await asyncio.sleep(0.01)
        await writes(worker, engine)
        running.cancel()
        await worker.close()
        return await engine.read(lambda holdings: len(holdings.book.settlement.predictions))

    async def writes(worker, engine):
        compacting, replaced, replace = asyncio.Event(), threading.Event(), local_store.LocalStore.replace
        monkeypatch.setattr(local_store.LocalStore, "replace", lambda *args: (replace(*args), replaced.set()))
        monkeypatch.setattr(batches, "snapshot_is_due", lambda *_: compacting.set() or not replaced.is_set())
        engine.read(lambda holdings: released.wait(60))
        async with asyncio.timeout(50):
            for number in range(4):
                await worker.submit("prediction", [json.dumps(batch(number, 1)[0]).encode()])
                await compacting.wait()
        released.set()
        assert await asyncio.to_thread(replaced.wait, 60)

    assert asyncio.run(held_after(writes)) == 4
    monkeypatch.undo()
    assert asyncio.run(held_after(AsyncMock())) == 4
