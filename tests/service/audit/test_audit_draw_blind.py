"""A platform of 46,189 label-only rows whose totals were published: the case that the audit exists for."""

import json
import re

import asyncpg
import pytest
from pytest import approx

from tests.support.histories import audit_json, draw_blind_rows, run_audit, texts, write_csv
from tests.support.postgres import fetch
from tests.support.tools import run_async

PUBLISHED = {"home": (24_564, 53.55, 64.34), "away": (20_941, 40.11, 58.99), "draw": (17_159, 26.81, 41.16)}


@pytest.fixture(scope="module")
def database(postgres):
    url = postgres.new_database()

    async def load():
        connection = await asyncpg.connect(url)
        await connection.execute(
            "CREATE TABLE ai_predictions (match_id text, model text, prediction_direction text, confidence int,"
            " actual_result text, settled boolean, hit boolean)"
        )
        await connection.copy_records_to_table(
            "ai_predictions", records=[tuple(r.values()) for r in draw_blind_rows(283)]
        )
        await connection.close()

    run_async(load())
    return url


@pytest.fixture(scope="module")
def from_postgres(database):
    return audit_json(database, "--table", "ai_predictions")


def per_class(document):
    classes = document["overall"]["classes"]
    return {
        name: (each["named"], round(100 * each["precision"], 2), round(100 * each["recall"], 2))
        for name, each in classes.items()
    }


@pytest.mark.parametrize("models", [None, 283, 600])
def test_a_file_gives_the_published_figures_however_many_models_share_it(tmp_path, models):
    result = run_audit(
        write_csv(tmp_path / "rows.csv", draw_blind_rows(models)), "--check", "--format", "json"
    )

    document = json.loads(result.stdout)
    assert (document["accounting"]["scored"], document["accounting"]["pending"]) == (45_860, 329)
    assert per_class(document) == PUBLISHED
    floor = document["overall"]["draw_floor"]
    assert (floor["emission"], floor["state"], result.exit_code) == (approx(360 / 46_189), "breached", 1)
    assert "draws are 24.4% of results and 0.8% of picks" in document["findings"][0]["text"]
    assert any(text.startswith("329 settled rows have no outcome") for text in texts(document, "source"))
    assert texts(document, "flat_confidence")
    assert len(document["findings"]) < 15
    if models == 600:  # Each has 77 rows, so only the pool can see the fault.
        assert {card["draw_floor"]["state"] for card in document["models"].values()} == {"too_few"}
        assert "cannot judge 600 of 600 models" in texts(document, "unseen_by_draw_floor")[0]


def test_the_text_leads_with_the_fault_and_names_the_columns(tmp_path):
    text = run_audit(write_csv(tmp_path / "rows.csv", draw_blind_rows())).stdout

    assert text.index("CRITICAL") < text.index("WARNING") < text.index("INFO") < text.index("Summary")
    assert "label from prediction_direction" in " ".join(text.split())
    assert re.search(r"draw +17,159 +26.81% +41.16%", text)
    assert max(map(len, text.splitlines())) <= 100


def test_postgres_gives_the_files_report(from_postgres, tmp_path):
    from_file = audit_json(write_csv(tmp_path / "rows.csv", draw_blind_rows(283)))

    assert per_class(from_postgres) == PUBLISHED
    for key in ("accounting", "overall", "models", "competitions"):
        assert from_postgres[key] == from_file[key]
    for key in ("labels", "scores", "confidence", "leaderboard", "draw_namers"):
        assert from_postgres["audit"][key] == from_file["audit"][key]


def test_the_audit_equals_sql_on_the_same_table(from_postgres, database):
    audit = from_postgres["audit"]
    scored = "FROM ai_predictions WHERE actual_result IS NOT NULL"
    named = "strpos(prediction_direction, actual_result) > 0"
    sided = f"{scored} AND prediction_direction IN ('home', 'away')"

    def rows(query):
        return {first: tuple(rest) for first, *rest in fetch(database, query)}

    assert rows(f"SELECT actual_result, count(*) {scored} GROUP BY 1") == {
        name: (each["n"],) for name, each in audit["labels"]["outcomes"].items()
    }
    assert rows(
        f"SELECT replace(prediction_direction, 'away/draw', 'draw/away'), count(*), count(*) FILTER (WHERE {named})"
        " FROM ai_predictions GROUP BY 1"
    ) == {name: (each["emitted"], each["hits"]) for name, each in audit["labels"]["emitted"].items()}
    assert rows(
        f"SELECT confidence, count(*), sum((actual_result = 'draw')::int), sum(({named})::int) {sided} GROUP BY 1"
    ) == {
        each["from"]: (each["n"], each["draws"]["count"], each["hits"]["count"])
        for each in audit["confidence"]["levels"]
    }
    namers = rows("SELECT model, count(*) FROM ai_predictions WHERE prediction_direction = 'draw' GROUP BY 1")
    assert audit["draw_namers"] == {"models": 283, "named": len(namers), "most": max(namers.values())[0]}
    assert rows(f"SELECT 1, count(DISTINCT match_id) {scored}")[1] == (from_postgres["overall"]["fixtures"],)


def test_the_audit_equals_the_published_queries(from_postgres, database, shared_data):
    article = shared_data.parent / "background" / "missing-draw.txt"
    if not article.is_file():
        pytest.skip(
            "The published queries are not ours to redistribute, and are not beside the public match files."
        )
    shares, classes = re.findall(
        r"^-- D\d:.*?;$", article.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE
    )
    labels = from_postgres["audit"]["labels"]

    theirs = {
        (side, name.replace("away/draw", "draw/away")): (n, float(percent))
        for side, name, n, percent in fetch(database, shares)
    }

    assert theirs == {
        (side, name): (each[count], round(100 * each["share"], 2))
        for side, group, count in (("actual", "outcomes", "n"), ("emitted", "emitted", "emitted"))
        for name, each in labels[group].items()
    }
    assert per_class(from_postgres) == {
        name: (named, float(precision), float(recall))
        for name, named, _, precision, recall in fetch(database, classes)
    }
