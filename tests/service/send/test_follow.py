import asyncio
import sys

import asyncpg
import pytest

from tests.service.send.test_send import send
from tests.service.sources.tables import execute
from tests.support.postgres import PASSWORD, fetch
from tests.support.tools import Process, free_port, run_async, wait_until

TABLE = """
    CREATE TABLE picks (id serial PRIMARY KEY, match_id int, model text DEFAULT 'a', label text DEFAULT 'home',
                        outcome text, kickoff date DEFAULT '2024-08-01');
    INSERT INTO picks (match_id, outcome) VALUES (1, 'home'), (2, NULL);
    INSERT INTO picks (match_id, label) VALUES (3, 'over'), (3, 'over')"""


class Following:
    def __init__(self, url, worker, folder):
        self.url, self.worker = url, worker
        source = [url, "--table", "picks", "--to", worker.url, "--follow", "--state", folder / "state"]
        self.process = Process([sys.executable, "-m", "scorer", "send", *source], folder / "follow.log")

    def wait_for(self, scored, hits, pending):
        def level():
            report = self.worker.report()
            counts, confusion = report["accounting"], report["overall"]["confusion"]
            figures = (counts["scored"], confusion.get("home", {}).get("home"), counts["pending"])
            assert (*figures, counts["rejected"]) == (scored, hits, pending, 2)
            return True

        self.process.wait_for(level)


@pytest.fixture
def following(postgres, start_worker, tmp_path):
    following = Following(execute(postgres.new_database(), TABLE), start_worker(), tmp_path)
    following.process.start()
    try:
        following.wait_for(scored=1, hits=1, pending=1)
        yield following
    finally:
        following.process.kill()


def test_changes_are_sent_also_when_they_are_changed_back(following):
    for outcome, hits in (("home", 2), ("draw", 1), ("home", 2), ("draw", 1), ("home", 2)):
        fetch(following.url, "UPDATE picks SET outcome = $1 WHERE match_id = 2", outcome)
        following.wait_for(scored=2, hits=hits, pending=0)

    # A correction from elsewhere still wins, and the rows that have not changed do not undo it.
    following.worker.post("/v1/results", {"match_id": 2, "outcome": "away"})
    fetch(following.url, "INSERT INTO picks (match_id, model, outcome) VALUES (2, 'b', 'home')")
    following.wait_for(scored=3, hits=1, pending=0)


def test_a_later_row_decides_until_it_is_deleted(following):
    for model, outcome, scored, hits in (("b", "draw", 2, 0), ("c", "home", 3, 3), ("d", "draw", 4, 0)):
        fetch(
            following.url, "INSERT INTO picks (match_id, model, outcome) VALUES (1, $1, $2)", model, outcome
        )
        following.wait_for(scored=scored, hits=hits, pending=1)
    fetch(following.url, "DELETE FROM picks WHERE model = 'd'")
    following.wait_for(scored=4, hits=4, pending=1)


def test_a_change_to_an_earlier_row_does_not_outrank_a_later_one(following):
    fetch(following.url, "INSERT INTO picks (match_id, model, outcome) VALUES (2, 'b', 'home')")
    following.wait_for(scored=3, hits=3, pending=0)
    execute(
        following.url,
        "UPDATE picks SET outcome = 'away' WHERE id = 2; INSERT INTO picks (match_id) VALUES (4)",
    )
    following.wait_for(scored=3, hits=3, pending=1)


def test_a_transaction_that_commits_late_is_not_missed(following):
    async def commit_late():
        connection = await asyncpg.connect(following.url)
        async with connection.transaction():
            await connection.execute("INSERT INTO picks (match_id, outcome) VALUES (4, 'home')")
            fetch(following.url, "INSERT INTO picks (match_id, outcome) VALUES (5, 'draw')")
            await asyncio.to_thread(following.wait_for, scored=2, hits=1, pending=1)
        await connection.close()

    run_async(commit_late())
    following.wait_for(scored=3, hits=2, pending=1)


def test_a_restart_sends_only_what_is_new(following):
    wait_until(lambda: "Sent 2 predictions" in following.process.log)
    assert following.process.stop() == 0
    fetch(following.url, "INSERT INTO picks (match_id) VALUES (4)")
    following.process.start()

    following.wait_for(scored=1, hits=1, pending=2)
    wait_until(lambda: "Sent 1 prediction and 0 results" in following.process.log)


def test_outages_on_either_side_are_waited_out(following, postgres):
    following.worker.kill()
    fetch(following.url, "UPDATE picks SET outcome = 'home' WHERE match_id = 2")
    wait_until(lambda: "can't be reached" in following.process.log)
    postgres.stop()
    try:
        wait_until(lambda: "Postgres at" in following.process.log)
    finally:
        postgres.start()
    following.worker.start().wait_ready()

    following.wait_for(scored=2, hits=2, pending=0)
    assert PASSWORD not in following.process.log


def test_rows_that_have_no_match_id_cannot_be_followed(postgres, tmp_path):
    url = postgres.new_database()
    done = send(
        url,
        "--query",
        "SELECT 'H' AS label",
        "--to",
        f"http://127.0.0.1:{free_port()}",
        "--follow",
        "--state",
        tmp_path / "s",
    )

    assert (done.returncode, "--map match_id=COLUMN" in done.stderr) == (2, True)


def test_a_column_that_comes_to_be_read_stops_the_sending(following):
    execute(following.url, "ALTER TABLE picks ADD predicted_at timestamptz DEFAULT '2024-07-31'")

    following.process.wait_for(lambda: "--map predicted_at=COLUMN" in following.process.log)
    assert following.worker.report()["accounting"]["superseded"] == 0
