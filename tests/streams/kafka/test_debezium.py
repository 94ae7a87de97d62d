"""Real Debezium carries two tables, in each of its JSON forms, to workers that have no map."""

import math
import uuid

import pytest

from tests.support.books import Scorer
from tests.support.debezium import debezium
from tests.support.postgres import Postgres, fetch
from tests.support.tools import wait_until
from tests.support.verdicts import Record

NO_SCHEMA = {
    "value.converter": "org.apache.kafka.connect.json.JsonConverter",
    "value.converter.schemas.enable": "false",
    "decimal.handling.mode": "string",
}
FLAT = {
    "transforms": "flatten",
    "transforms.flatten.type": "io.debezium.transforms.ExtractNewRecordState",
    "transforms.flatten.delete.tombstone.handling.mode": "rewrite",
}
FORMS = {"default": {}, "schemaless": NO_SCHEMA, "flat": FLAT, "flat-schemaless": FLAT | NO_SCHEMA}
TABLES = {"prediction": "predictions", "result": "results"}
BEFORE = (
    """CREATE TABLE predictions (id serial PRIMARY KEY, match_id bigint, model text, predicted_at timestamp,
        p_home numeric(5, 4), p_draw numeric, p_away double precision, valid_until timestamp DEFAULT 'infinity')""",
    """CREATE TABLE results (match_id bigint PRIMARY KEY, kickoff date, home_goals smallint, away_goals smallint,
        odds_home numeric(6, 2), odds_draw numeric(6, 2), odds_away numeric(6, 2), seen_at timestamptz)""",
    """INSERT INTO predictions (match_id, model, predicted_at, p_home, p_draw, p_away) VALUES
        (1, 'elo', '2025-08-16 13:00:00.123456', 0.5, 0.3, 0.2), (2, 'elo', '2025-08-15 09:00', 0.6, 0.25, 0.15),
        (3, 'elo', '2025-08-17 00:00:01', 0.5, 0.3, 0.2), (4, 'elo', '2025-08-15 09:00', 0.8, 0.1, 0.1)""",
    "INSERT INTO results SELECT id, '2025-08-16', 1, 0, 2, 3.4, 4, now() FROM generate_series(1, 4) id",
)
AFTER = (
    # Match 1 is changed and changed back in one transaction, and match 2 is corrected to a draw.
    """DO $$ BEGIN
        UPDATE results SET away_goals = 1 WHERE match_id = 1; UPDATE results SET away_goals = 0 WHERE match_id = 1;
    END $$""",
    "UPDATE results SET away_goals = 1 WHERE match_id = 2",
    # Match 4 was lost, and someone tidies that away.
    "UPDATE results SET away_goals = 3 WHERE match_id = 4",
    "DELETE FROM results WHERE match_id = 4",
    "DELETE FROM predictions WHERE match_id = 4",
)
CHANGES = {"prediction": 5, "result": 9}
LOG_LOSS = -(math.log(0.5) + math.log(0.25) + math.log(0.1)) / 3  # Match 3 was predicted a day late.


@pytest.fixture(scope="module")
def topics(kafka, tmp_path_factory):
    """For each form, the topic of each kind, once it holds a snapshot and the changes after it."""
    prefixes = {form: f"{form}-{uuid.uuid4().hex[:8]}" for form in FORMS}
    topics = {
        form: {kind: f"{prefix}.public.{table}" for kind, table in TABLES.items()}
        for form, prefix in prefixes.items()
    }
    each = [(kind, topic) for own in topics.values() for kind, topic in own.items()]
    with Postgres() as postgres:
        fetch(postgres.url("postgres"), "ALTER SYSTEM SET wal_level = logical")
        postgres.stop()
        postgres.start()
        url = postgres.new_database()
        for statement in BEFORE:
            fetch(url, statement)
        for _, topic in each:
            kafka.create_topic(topic)
        connectors = {prefixes[form]: settings for form, settings in FORMS.items()}
        with debezium(tmp_path_factory.mktemp("connect"), kafka, url, connectors) as connect:
            connect.wait_for(lambda: all(kafka.spans(topic)[0][1] == 4 for _, topic in each))
            for statement in AFTER:
                fetch(url, statement)
            connect.wait_for(lambda: all(kafka.spans(topic)[0][1] >= CHANGES[kind] for kind, topic in each))
    return topics


def assert_right(report):
    assert (report["accounting"]["late"], report["accounting"]["rejected"]) == (1, 0)
    assert report["overall"]["n"] == 3
    assert report["overall"]["log_loss"] == pytest.approx(LOG_LOSS, abs=1e-5)


def test_a_worker_reads_debezium_at_its_defaults(topics, kafka, deployment, start_worker):
    own = topics["default"]

    worker = start_worker(
        "--predictions-topic", own["prediction"], "--results-topic", own["result"], env=deployment.env
    )

    wait_until(lambda: worker.metrics().total("scorer_ignored_deletes_total") == 2)
    wait_until(lambda: assert_right(worker.report()) is None)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_scores(topics, kafka, form):
    records = [
        Record(kind, record.value, record.timestamp, record.partition, record.offset)
        for kind, topic in topics[form].items()
        for record in kafka.consume(topic)
        if record.value is not None
    ]

    assert_right(Scorer(records).report())
