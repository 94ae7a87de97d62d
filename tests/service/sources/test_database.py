import subprocess
import sys
from math import log

import pytest

from scorer.errors import ScorerError
from tests.service.sources.reading import content, read, scored, states
from tests.service.sources.tables import execute
from tests.support.histories import draw_blind_rows, write_csv
from tests.support.postgres import PASSWORD, fetch
from tests.support.tools import free_port

PICKS = """
    CREATE TABLE picks (id int PRIMARY KEY, match_id int, model text, label text, outcome text);
    INSERT INTO picks VALUES (1, 7, 'a', 'home', 'draw'), (2, 7, 'b', 'home', 'home'), (3, 8, 'a', 'home', NULL)"""


@pytest.fixture
def picks(postgres):
    return execute(postgres.new_database(), PICKS)


def test_the_draw_blind_table_gives_the_published_figures_and_those_of_plain_sql(postgres, tmp_path):
    url = execute(
        postgres.new_database(),
        """CREATE TABLE ai_predictions (id serial PRIMARY KEY, match_id text, model text, confidence smallint,
           prediction_direction text, actual_result text, settled boolean, hit boolean)""",
        ai_predictions=write_csv(tmp_path / "rows.csv", draw_blind_rows()),
    )
    history = read(url, table="ai_predictions")
    card = scored(history)["overall"]
    by_sql = fetch(
        url,
        """WITH base AS (SELECT * FROM ai_predictions WHERE settled AND actual_result IS NOT NULL)
           SELECT cls, count(*), round(100 * avg((actual_result = cls)::int), 2)::float,
                  round(100.0 * count(*) FILTER (WHERE actual_result = cls)
                        / (SELECT count(*) FROM base WHERE actual_result = cls), 2)::float
           FROM base, unnest(string_to_array(prediction_direction, '/')) AS cls GROUP BY cls""",
    )
    published = {"home": (24564, 53.55, 64.34), "away": (20941, 40.11, 58.99), "draw": (17159, 26.81, 41.16)}

    assert states(history) == {"scored": 45860, "untimed": 45860, "pending": 329}
    assert card["draw_floor"]["state"] == "breached"
    assert {name: tuple(figures) for name, *figures in by_sql} == published
    assert published == {
        name: (each["named"], round(100 * each["precision"], 2), round(100 * each["recall"], 2))
        for name, each in card["classes"].items()
    }


def test_native_types_and_odd_names_give_the_files_events(postgres, save):
    url = execute(
        postgres.new_database(),
        """CREATE TABLE "My ""picks" ("Match ID" numeric, p_home real, p_draw numeric(4, 3), doc jsonb,
               predicted_at timestamptz, kickoff date, competition text, home_goals int2, away_goals int8, x bytea);
           INSERT INTO "My ""picks" VALUES (123456789012345678901234567890, 0.5, 0.3, '{"p": [0.2]}',
               '2024-08-01 12:00:00.25+05:30', '2024-08-01', E'a,"b\\nc', 1, 0, '\\xff');
           DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET DateStyle = German', current_database()); END $$""",
    )
    same = save(
        "match_id,p_home,p_draw,p_away,predicted_at,kickoff,competition,home_goals,away_goals\n"
        '123456789012345678901234567890,0.5,0.3,0.2,2024-08-01T06:30:00.250Z,2024-08-01,"a,""b\nc",1,0\n',
        'My "picks.csv',
    )
    history = read(url, table='My "picks', field_map={"p_away": "doc.p.0"})

    assert states(history) == {"scored": 1}
    assert content(history) == content(read(same))


def test_rows_rank_by_primary_key_wherever_an_update_moves_them(picks):
    fetch(picks, "UPDATE picks SET label = label WHERE id = 1")

    assert scored(read(picks, table="public.picks"))["overall"]["accuracy"] == 1


def test_a_query_and_a_table_of_results_in_the_same_database(picks):
    execute(
        picks, "CREATE VIEW matches AS SELECT 8 AS id, 2 AS home_goals, 2 AS away_goals, 'Cup' AS competition"
    )
    query = "SELECT * FROM picks JOIN picks AS again USING (id) WHERE id > 1 -- Every name is there twice."
    history = read(picks, query=query, results_table="matches", results_map={"match_id": "id"})

    assert states(history)["scored"] == 2
    assert scored(history)["competitions"]["Cup"] == {"matches": 1, "draw_rate": 1}


def test_an_empty_table_is_an_empty_history(picks):
    assert states(read(picks, query="SELECT * FROM picks WHERE false;")) == {}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({}, "--table NAME or --query SQL.*views: picks"),
        ({"table": "tips"}, "no table 'tips'.*views: picks"),
        ({"table": "picks; DROP TABLE picks"}, "no table|invalid name"),
        ({"query": "SELECT id FROM picks"}, "Its columns are 'id'"),
        ({"query": "SELECT 1; DROP TABLE picks"}, "multiple commands"),
        ({"query": "DELETE FROM picks RETURNING *"}, "Postgres at"),
        ({"query": "SELECT * FROM picks FOR UPDATE"}, "read-only"),
    ],
)
def test_refusals_change_nothing(picks, options, cause):
    with pytest.raises(ScorerError, match=cause):
        read(picks, **options)
    assert fetch(picks, "SELECT count(*) FROM picks")[0][0] == 3


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://scorer:s3cret@127.0.0.1:{port}/postgres",
        "postgresql://scorer:s3cret@127.0.0.1:{closed}/postgres",
        "postgresql://scorer@127.0.0.1:{port}/postgres?password=s3cret",
        "postgresql://scorer:s3cret/s3cret@127.0.0.1:{port}/postgres",
        "postgresql://scorer:s3cret@s3cret@127.0.0.1:{port}/postgres",
        "postgresql://scorer:s3cret#s3cret@127.0.0.1:{port}/postgres",
        "postgresql://scorer:s3cret?a=s3cret@127.0.0.1:{port}/postgres",
        "postgresql://scorer:[s3cret@127.0.0.1:{port}/postgres",
        "postgresql://scorer:s3cret@127.0.0.1:{port}/postgres?sslmode=never",
        "postgresql:/scorer:s3cret@127.0.0.1/postgres",
        "mysql://scorer:s3cret@127.0.0.1/postgres",
        "host=127.0.0.1 password=s3cret",
    ],
)
def test_no_error_shows_the_password(postgres, url):
    with pytest.raises(ScorerError) as refusal:
        read(url.format(port=postgres.port, closed=free_port()))

    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize("form", ["text", "json", "html"])
def test_no_report_shows_the_password(picks, form):
    command = [sys.executable, "-m", "scorer", "audit", picks, "--table", "picks", "--format", form]
    done = subprocess.run(command, capture_output=True, text=True, check=True)

    assert "picks" in done.stdout
    assert PASSWORD not in done.stdout + done.stderr


def test_rows_with_line_breaks_and_odd_numbers_survive_the_cuts_between_chunks(picks):
    query = """SELECT n AS match_id, 'H' AS label, repeat(E'x\\n', 100) || 'x' AS competition,
                      (ARRAY['NaN', '-Infinity', '1e-7'])[least(n, 3)]::float8 AS confidence
               FROM generate_series(1, 20000) AS n"""
    history = read(picks, query=query)

    assert history.rejects.is_empty()
    assert history.predictions.group_by("competition", "confidence", maintain_order=True).len().rows() == [
        ("x\n" * 100 + "x", None, 2),
        ("x\n" * 100 + "x", 1e-7, 19998),
    ]


def test_rows_that_are_null_throughout_keep_their_numbers(picks):
    history = read(picks, query="VALUES (NULL), (NULL), ('H'), (NULL)", field_map={"label": "column1"})

    assert history.predictions["offset"].to_list() == [3]


def test_a_path_reads_json_in_text_and_arrays_beside_uuids_enums_and_days_stored_as_timestamps(postgres):
    url = execute(
        postgres.new_database(),
        """CREATE TYPE side AS ENUM ('home', 'draw', 'away');
           CREATE TABLE picks (match_id uuid, doc text, p numeric[], outcome side, kickoff timestamp,
               predicted_at timestamp);
           INSERT INTO picks VALUES (gen_random_uuid(), '{"by": "elo"}', '{50, 30, 20}', 'draw',
               '2024-08-01', '2024-08-01 09:00')""",
    )
    paths = {"model": "doc.by", "p_home": "p.0", "p_draw": "p.1", "p_away": "p.2"}
    card = scored(read(url, table="picks", field_map=paths))["models"]["elo"]

    assert (card["n"], card["brier"]) == (1, pytest.approx(0.25 + 0.49 + 0.04))


def test_columns_are_judged_by_their_values_and_a_tried_command_shows_no_password(picks):
    query = """SELECT 7 AS fixture_id, '{"home": 0.5, "draw": 0.3, "away": 0.2}'::jsonb AS forecast,
                      1 AS home_score, 1 AS away_score"""

    assert scored(read(picks, query=query))["overall"]["log_loss"] == pytest.approx(-log(0.3))
    with pytest.raises(ScorerError, match=r"\nscorer audit postgresql://.* --map label=pred_a$") as refusal:
        read(picks, query="SELECT 7 AS match_id, 'H' AS pred_a, 'D' AS pred_b")
    assert PASSWORD not in str(refusal.value)
