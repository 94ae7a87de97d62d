"""One messy history gives one report, findings included, through every interface."""

import json
import unicodedata

import polars as pl
import pytest

import scorer
from tests.service.sources.tables import execute
from tests.support.compare import assert_same
from tests.support.deployment import wait_serving
from tests.support.histories import write_csv
from tests.support.messy import Feed
from tests.support.recount import Recount
from tests.support.tools import wait_until
from tests.support.verdicts import Record, verdict

KINDS = ("prediction", "result")
OTHER_NAMES = {"prediction_direction": "label", "actual_result": "outcome"}


def history(seed):
    """Each event carries a receipt time of its own, as nothing else gives a file and a worker the same one."""
    rows = {kind: [] for kind in KINDS}
    for number, record in enumerate(filter(verdict, Feed(seed, mess=0.15).take(260))):
        row = {OTHER_NAMES.get(name, name): value for name, value in json.loads(record.value).items()}
        row.pop("trace", None)
        if number % 97 == 0:
            row |= {"label": "over 2.5", "status": "rained off"}
            del row["status" if record.kind == "prediction" else "label"]
        if str(row["match_id"]).startswith("m"):
            row["match_id"] = unicodedata.normalize(("NFC", "NFD")[number % 2], f"Atlético {row['match_id']}")
        rows[record.kind].append(row | {"scorer_received_at": record.received_at + number})
    return rows


def comparable(report):
    """Leave out what only a source can say: how its columns were read, and where in it a reject lies."""
    findings = [
        each | {"text": each["text"].partition(" The commonest reason")[0], "advice": None}
        if each["code"] == "rejected"
        else each
        for each in report["findings"]
        if each["code"] != "source"
    ]
    return {
        name: report[name] for name in ("period", "accounting", "join", "unseen", "overall", "models")
    } | {
        "competitions": report["competitions"],
        "findings": findings,
    }


@pytest.fixture(scope="module", params=[1, 2])
def case(request, tmp_path_factory):
    """The history, and the audit of it as JSON Lines."""
    rows, folder = history(request.param), tmp_path_factory.mktemp("history")
    for kind in KINDS:
        (folder / f"{kind}.jsonl").write_text("\n".join(map(json.dumps, rows[kind])))
        write_csv(folder / f"{kind}.csv", rows[kind])
    return rows, folder, comparable(scorer.audit(*(folder / f"{kind}.jsonl" for kind in KINDS)).to_dict())


def test_the_history_is_messy_and_its_audit_equals_the_recount(case):
    rows, _, audited = case
    records = [
        Record(kind, json.dumps(row).encode(), row["scorer_received_at"], 0, line)
        for kind in KINDS
        for line, row in enumerate(rows[kind])
    ]

    assert_same(audited, Recount(records).report())
    assert {each["code"] for each in audited["findings"]} >= {
        "rejected",
        "late",
        "mismatched",
        "draw_floor_breached",
    }


def test_csv_and_frames(case):
    _, folder, expected = case
    paths = [folder / f"{kind}.csv" for kind in KINDS]

    assert_same(comparable(scorer.audit(*paths).to_dict()), expected)
    frames = (pl.read_csv(path, infer_schema=False) for path in paths)
    assert_same(comparable(scorer.audit(*frames).to_dict()), expected)


def test_postgres(case, postgres):
    _, folder, expected = case
    paths = {kind: folder / f"{kind}.csv" for kind in KINDS}
    columns = {
        kind: path.read_text().partition("\n")[0].replace(",", " text,") for kind, path in paths.items()
    }
    tables = "".join(f"CREATE TABLE {kind} ({columns[kind]} text);" for kind in KINDS)
    url = execute(postgres.new_database(), tables, **paths)

    assert_same(comparable(scorer.audit(url, table="prediction", results_table="result").to_dict()), expected)


def test_http(case, start_worker):
    rows, _, expected = case
    worker = start_worker()

    for kind in KINDS:
        worker.post(f"/v1/{kind}s", rows[kind])

    wait_until(lambda: assert_same(comparable(worker.report()), expected), 30)


def test_kafka_on_two_replicas(case, start_worker, deployment):
    rows, _, expected = case
    workers = [start_worker(env=deployment.env, wait=False) for _ in range(2)]

    for kind in KINDS:
        deployment.kafka.produce(
            deployment.topics[kind], [{"value": json.dumps(row).encode()} for row in rows[kind]]
        )

    wait_serving(workers)
    for worker in workers:
        wait_until(lambda worker=worker: assert_same(comparable(worker.report()), expected), 60)
