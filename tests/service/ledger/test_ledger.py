import json
import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from math import log
from unittest.mock import AsyncMock

import pytest

from scorer.service.ledger import entries, keeper, tables
from tests.service.ledger.writing import write_ledger
from tests.support.books import Scorer
from tests.support.deployment import Deployment
from tests.support.histories import HOSTILE_NAMES, book_of, draw_blind_rows, forecast, odds
from tests.support.kafka import Kafka
from tests.support.messy import Feed
from tests.support.postgres import PASSWORD, fetch
from tests.support.recount import Recount, loss
from tests.support.tools import free_port, run_async, wait_until
from tests.support.verdicts import OUTCOMES, Record

PREDICTION = {"match_id": 1, "model": "elo", "p_home": 0.5, "p_draw": 0.3, "p_away": 0.2}


def rows(url, query):
    return [tuple(row) for row in fetch(url, query)]


def assert_holds(url, records):
    recount, columns = (
        Recount(records),
        "model, coalesce(same_as, match_id), state, p_draw, outcome, log_loss",
    )
    held = rows(url, f"SELECT {columns} FROM scorer_ledger WHERE state <> 'retracted'")
    due = [
        (
            r.model,
            r.match_id,
            r.state,
            r.p[1],
            *((OUTCOMES[r.y], loss(r.p[r.y])) if r.state == "scored" else ()),
        )
        for r in recount.rows
    ]

    def rounded(row):
        return tuple(round(cell, 9) if isinstance(cell, float) else cell for cell in row)

    assert Counter(rounded(row if row[2] == "scored" else row[:4]) for row in held) == Counter(
        map(rounded, due)
    )


@pytest.mark.parametrize("seed", range(4))
def test_stale_replicas_in_any_order_leave_the_newest_rows(postgres, monkeypatch, seed):
    monkeypatch.setattr(entries, "BATCH_ROWS", 50)
    url, feed, chance = postgres.new_database(), Feed(seed, mess=0.2), random.Random(seed)
    records = feed.take(60)
    records += feed.mistakes(records, 4 * seed)
    chance.shuffle(records)
    stale = [records[: chance.randrange(len(records) // 2, len(records))] for _ in range(5)]
    for held in (*stale[:2], records, *stale[2:]):
        write_ledger(url, Scorer(held).book)

    assert_holds(url, records)


def test_a_first_place_that_moves_earlier_reaches_the_ledger(postgres):
    def result(outcome, time):
        return Record("result", json.dumps({"match_id": 1, "outcome": outcome}).encode(), time, 0, time)

    url = postgres.new_database()
    records = [
        Record("prediction", json.dumps(PREDICTION).encode(), 1),
        result("draw", 20),
        result("home", 30),
    ]
    write_ledger(url, Scorer(records).book)
    assert rows(url, "SELECT outcome FROM scorer_ledger") == [("home",)]

    write_ledger(url, Scorer([*records, result("home", 10)]).book)
    assert rows(url, "SELECT outcome FROM scorer_ledger") == [("draw",)]


def test_corrections_and_actions_reach_the_ledger_through_a_pooler(postgres, start_worker):
    url = postgres.new_database()

    def wait_for(*row):
        wait_until(
            lambda: settled(url) and rows(url, "SELECT state, outcome, same_as FROM scorer_ledger") == [row]
        )

    with postgres.pooled(url) as pooled:
        worker = start_worker("--ledger", pooled)
        worker.post("/v1/predictions", PREDICTION)
        worker.post("/v1/results", {"match_id": "new", "outcome": "home"})
        wait_for("pending", None, None)
        worker.post("/v1/aliases", {"match_id": 1, "same_as": "new"})
        wait_for("scored", "home", "new")
        worker.kill()  # The next client gets the same session.
        worker.start().wait_ready().post("/v1/results", {"match_id": "new", "outcome": "draw"})
        wait_for("scored", "draw", "new")
        retraction = worker.post("/v1/retractions", {"model": "elo"}).json()["id"]
        wait_for("retracted", "draw", "new")
        worker.delete(f"/v1/retractions/{retraction}")
        wait_for("scored", "draw", "new")
        worker.post("/v1/aliases", {"match_id": 1, "same_as": 1})
        wait_for("pending", None, None)
        assert "behind" not in worker.log


def test_a_server_that_keeps_failing_is_asked_less_and_less_often(monkeypatch):
    pauses = []

    async def note(seconds):
        pauses.append(seconds)
        if len(pauses) == 7:
            raise EOFError

    monkeypatch.setattr(keeper.asyncio, "sleep", note)
    url = f"postgresql://scorer@127.0.0.1:{free_port()}/db"
    with pytest.raises(EOFError):
        run_async(keeper.keep_ledger(url, "live", AsyncMock(), AsyncMock(), keeper.LedgerStatus()))

    assert pauses == [1, 2, 4, 8, 16, 30, 30]


def settled(url):
    is_there = rows(url, "SELECT to_regclass('scorer_ledger')") != [(None,)]
    return is_there and rows(url, "SELECT outcome, log_loss FROM scorer_ledger")


def test_replicas_may_start_at_once_and_deployments_stay_apart(postgres):
    url = postgres.new_database()
    books = [book_of([forecast(name, name, (0.5, 0.3, 0.2), "home")]) for name in HOSTILE_NAMES]
    with ThreadPoolExecutor(len(books)) as threads:
        list(threads.map(write_ledger, [url] * len(books), books, "aabbcc"))

    held = rows(url, "SELECT deployment, model, match_id FROM scorer_ledger")
    assert sorted(held) == sorted(zip("aabbcc", HOSTILE_NAMES, HOSTILE_NAMES, strict=True))


def test_an_outage_stops_no_scoring_and_is_caught_up(postgres, start_worker):
    url = postgres.new_database()
    worker = start_worker("--ledger", url)
    worker.post("/v1/predictions", PREDICTION)
    wait_until(lambda: settled(url) == [(None, None)])
    postgres.stop()
    try:
        worker.post("/v1/results", {"match_id": 1, "outcome": "away"})
        assert worker.report()["overall"]["n"] == 1
        wait_until(lambda: worker.metrics().value("scorer_ledger_behind_seconds") > 3)
    finally:
        postgres.start()

    wait_until(lambda: settled(url) == [("away", pytest.approx(-log(0.2)))])
    wait_until(lambda: worker.metrics().value("scorer_ledger_behind_seconds") == 0)
    assert worker.log.count("The ledger is behind") == 1
    assert PASSWORD not in worker.log


def test_a_newer_schema_is_refused_and_left_alone(postgres, start_worker):
    url = postgres.new_database()
    write_ledger(url, Scorer().book)
    fetch(url, "UPDATE scorer_ledger_schema SET version = 3")
    worker = start_worker("--ledger", url)
    worker.post("/v1/predictions", PREDICTION)

    wait_until(lambda: "schema is version 3" in worker.log)
    wait_until(lambda: worker.metrics().value("scorer_ledger_behind_seconds") > 2)
    assert settled(url) == []


def test_a_malformed_url_stops_the_worker(start_worker):
    worker = start_worker("--ledger", "postgresql://scorer:s3/cret@127.0.0.1/db", wait=False)

    assert worker.wait_exit() == 2
    assert ("URL can't be read" in worker.log, "cret" in worker.log) == (True, False)


def test_the_views_give_the_published_figures_of_the_draw_blind_table(postgres):
    url = postgres.new_database()
    renamed = {"prediction_direction": "label", "actual_result": "outcome"}
    write_ledger(
        url, book_of([{renamed.get(k, k): v for k, v in row.items()} for row in draw_blind_rows(283)])
    )
    percent = "round(100 * {}, 2)::float"

    assert rows(
        url,
        f"""SELECT class, named, {percent.format('"precision"')}, {percent.format("recall")}
            FROM scorer_classes WHERE model IS NULL ORDER BY named DESC""",
    ) == [("home", 24564, 53.55, 64.34), ("away", 20941, 40.11, 58.99), ("draw", 17159, 26.81, 41.16)]
    assert rows(
        url,
        f"""SELECT side, n, {percent.format("share")} FROM scorer_distribution
            WHERE model IS NULL AND class = 'draw' ORDER BY side""",
    ) == [("actual", 11177, 24.37), ("emitted", 355, 0.77)]


def test_the_other_views_on_a_worked_example(postgres):
    url, market = postgres.new_database(), odds((0.5, 0.25, 0.25))
    history = [
        forecast(1, "a", (0.6, 0.2, 0.2), "home", confidence=7, competition="Cup", **market),
        forecast(1, "b", (0.4, 0.4, 0.2), "home", confidence=7, competition="Cup", **market),
        forecast(2, "a", (0.2, 0.2, 0.6), "draw", confidence=7, competition="Cup", **market),
    ]
    write_ledger(url, book_of(history))
    expected = {
        "compound, n, hits FROM scorer_accuracy WHERE model IS NULL ORDER BY 1": [
            (False, 2, 1),
            (True, 1, 1),
        ],
        "label, outcome, n FROM scorer_confusion WHERE model = 'b'": [("home/draw", "home", 1)],
        "n, gap, market_draw_brier FROM scorer_market WHERE model = 'a'": [
            (2, pytest.approx((log(0.5 / 0.6) + log(0.25 / 0.2)) / 2), (0.25**2 + 0.75**2) / 2)
        ],
        "confidence, n, draw_rate FROM scorer_draws_by_confidence WHERE model IS NULL": [(7, 2, 0.5)],
        "bin, n, implied, draw_rate::float FROM scorer_draws_by_market": [(0.2, 3, 0.25, 1 / 3)],
        "competition, matches, draw_rate FROM scorer_draws_by_competition": [("Cup", 2, 0.5)],
    }

    assert {query: rows(url, f"SELECT {query}") for query in expected} == expected


def test_a_replica_that_loses_the_race_for_new_rows_still_updates_them(postgres, monkeypatch):
    url, records = postgres.new_database(), Feed(seed=9).take(20)
    write_ledger(url, Scorer(records[::2]).book)
    monkeypatch.setattr(tables, "_all_new", AsyncMock(return_value=True))
    write_ledger(url, Scorer(records).book)

    assert_holds(url, records)


def test_a_second_kafka_cluster_under_the_same_app_id_writes_nothing(
    postgres, deployment, start_worker, tmp_path
):
    url = postgres.new_database()
    first = start_worker("--ledger", url, env=deployment.env)
    first.post("/v1/predictions", PREDICTION)
    wait_until(lambda: settled(url) == [(None, None)])

    with Kafka(tmp_path) as staging:
        env = Deployment(staging).create_topics().env | {"SCORER_APP_ID": deployment.app_id}
        second = start_worker("--ledger", url, env=env)
        second.post("/v1/predictions", PREDICTION | {"model": "other"})
        wait_until(lambda: "Give it another --app-id" in second.log)
        first.post("/v1/results", {"match_id": 1, "outcome": "home"})

        wait_until(lambda: rows(url, "SELECT model, outcome FROM scorer_ledger") == [("elo", "home")])


def test_a_second_data_folder_under_the_same_app_id_writes_nothing_until_the_name_is_freed(
    postgres, start_worker
):
    url = postgres.new_database()
    first = start_worker("--ledger", url)
    first.post("/v1/predictions", PREDICTION)
    wait_until(lambda: settled(url) == [(None, None)])
    first.stop()
    second = start_worker("--ledger", url)
    second.post("/v1/predictions", PREDICTION | {"model": "other"})
    wait_until(lambda: "Give it another --app-id" in second.log)
    first.start().wait_ready().post("/v1/results", {"match_id": 1, "outcome": "home"})

    wait_until(lambda: rows(url, "SELECT model, outcome FROM scorer_ledger") == [("elo", "home")])
    first.stop()
    fetch(url, "DELETE FROM scorer_ledger")
    fetch(url, "DELETE FROM scorer_ledger_origins")
    wait_until(lambda: rows(url, "SELECT model FROM scorer_ledger") == [("other",)])
