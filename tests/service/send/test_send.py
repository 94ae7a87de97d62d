"""One history gives one report: from a file, from Postgres, over HTTP and through Kafka."""

import json
import os
import random
import subprocess
import sys

import pytest
from aiokafka.partitioner import murmur2

from tests.service.sources.tables import execute
from tests.support.compare import assert_same
from tests.support.deployment import Deployment
from tests.support.histories import audit_json, season, write_csv
from tests.support.messy import Feed
from tests.support.recount import Recount
from tests.support.tools import free_port, wait_until

SHARED_PARTS = ("accounting", "overall", "models", "competitions")
FAULTS = [{"p_home": 0.9}, {"p_draw": "NaN"}, {"outcome": "won"}, {"model": "m" * 300_000}, {"model": None}]


def send(*arguments, env=None):
    command = [sys.executable, "-m", "scorer", "send", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}))


@pytest.fixture
def history(tmp_path):
    """Two models' rows, some of them invalid, and late rows that overturn an outcome or replace a forecast."""
    chance = random.Random(3)
    rows = season("a", 30) + season("b", 30, lambda day, truth: truth[::-1])
    rows += [
        row | {"outcome": "draw", "p_home": 0.2, "p_draw": 0.2, "p_away": 0.6}
        for row in chance.sample(rows, 40)
    ]
    for fault in FAULTS * 2:
        rows.insert(chance.randrange(len(rows)), rows[0] | fault)
    return write_csv(tmp_path / "history.csv", rows)


def assert_reports_equal(worker, *source):
    for window in ("all", "7d"):
        audit = audit_json(*source, "--window", window)
        wait_until(lambda w=window, a=audit: assert_same(worker.report(w), {p: a[p] for p in SHARED_PARTS}))
    return audit["accounting"]


def test_a_file_a_table_and_a_worker_agree(history, postgres, start_worker):
    url = execute(
        postgres.new_database(),
        """CREATE TABLE history (id serial PRIMARY KEY, match_id text, model text, outcome text, kickoff date,
           competition text, p_home float8, p_draw float8, p_away float8,
           odds_home numeric, odds_draw numeric, odds_away numeric)""",
        history=history,
    )
    worker = start_worker()
    done = send(url, "--table", "history", "--to", worker.url)

    assert (done.returncode, "10 invalid rows" in done.stderr) == (0, True)
    accounting = assert_reports_equal(worker, history)
    assert (accounting["scored"], accounting["superseded"], accounting["rejected"]) == (600, 40, 10)
    assert_reports_equal(worker, url, "--table", "history")


def test_a_file_and_kafka_agree_and_missing_topics_are_created(history, kafka, start_worker):
    deployment = Deployment(kafka)

    assert send(history, "--to", kafka.address, env=deployment.env).returncode == 0
    assert assert_reports_equal(start_worker(env=deployment.env), history)["rejected"] == 10
    for record in kafka.consume(deployment.topics["result"]):
        match, _, _ = record.key.rpartition(b"/")
        assert match.decode() == json.loads(record.value)["match_id"]
        assert record.partition == (murmur2(match) & 0x7FFFFFFF) % 4


def test_messy_json_lines_give_the_recount_from_an_audit_and_a_worker(tmp_path, start_worker):
    records = Feed(seed=5).take(120)
    # Receipt times go in the records, as an export has them.
    lines = [
        r.value.replace(b"\n", b" ").replace(b"{", b'{"scorer_received_at": %d, ' % r.received_at, 1)
        for r in records
    ]
    kept = [(r, line) for r, line in zip(records, lines, strict=True) if line.strip()]
    paths = {kind: tmp_path / f"{kind}s.jsonl" for kind in ("prediction", "result")}
    for kind, path in paths.items():
        path.write_bytes(b"\n".join(line for r, line in kept if r.kind == kind))
    source, worker = (paths["prediction"], "--results", paths["result"]), start_worker()

    assert send(*source, "--to", worker.url).returncode == 0
    assert assert_reports_equal(worker, *source)["rejected"] > 5
    assert_same(audit_json(*source), Recount(r for r, _ in kept).report())


def test_results_alone_can_be_sent_and_undated_ones_are_pointed_out(tmp_path, start_worker):
    worker = start_worker(env={"SCORER_TOKEN": "right"})
    path = write_csv(tmp_path / "results.csv", [{"match_id": 1, "outcome": "draw"}])

    refused = send(path, "--to", worker.url, env={"SCORER_TOKEN": "wrong"})
    assert (refused.returncode, "SCORER_TOKEN" in refused.stderr) == (2, True)
    done = send(path, "--to", worker.url + "/", env={"SCORER_TOKEN": "right"})
    assert "0 predictions and 1 result" in done.stdout
    assert "date them today" in done.stderr
    assert worker.report()["competitions"] == {"unknown": {"matches": 1, "draw_rate": 1}}


@pytest.mark.parametrize(
    ("to", "cause"),
    [("127.0.0.1:{}", "Kafka at"), ("http://127.0.0.1:{}", "Is it running?"), ("kafka", "--to takes")],
)
def test_a_missing_target_gets_one_message(history, to, cause):
    done = send(history, "--to", to.format(free_port()))

    (error,) = (line for line in done.stderr.splitlines() if not line.startswith("Warning: Rows disagree"))
    assert (done.returncode, cause in error) == (2, True)


def test_a_topic_that_cannot_be_created_gets_one_message(history, kafka):
    done = send(history, "--to", kafka.address, "--predictions-topic", "no spaces")

    assert done.returncode == 2
    assert "'no spaces' is missing" in done.stderr.splitlines()[-1]


def test_aliases_are_sent_to_a_worker_and_refused_for_a_broker(start_worker, tmp_path):
    picks = write_csv(tmp_path / "picks.csv", [{"match_id": "old", "model": "m", "label": "home"}])
    results = write_csv(tmp_path / "results.csv", [{"match_id": "new", "outcome": "home"}])
    aliases = write_csv(tmp_path / "aliases.csv", [{"match_id": "old", "same_as": "new"}])
    source, worker = [picks, "--results", results, "--aliases", aliases], start_worker()

    assert "Sent 1 alias" in send(*source, "--to", worker.url).stdout
    assert worker.report()["accounting"]["scored"] == 1
    refused = send(*source, "--to", f"127.0.0.1:{free_port()}")
    assert (refused.returncode, "Nothing was sent" in refused.stderr) == (2, True)
