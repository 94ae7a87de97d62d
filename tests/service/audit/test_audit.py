import html
import json
import re
import subprocess
import sys
from math import log

import pytest
from pytest import approx

from scorer.errors import ScorerError
from tests.support.histories import (
    HOSTILE_NAMES,
    audit_json,
    day,
    forecast,
    odds,
    run_audit,
    season,
    swapped_from,
    texts,
)

P = (0.5, 0.3, 0.2)
BLIND = (0.6, 0.02, 0.38)


def pending(model, chances, count):
    return [forecast(f"new{n}", model, chances, predicted_at=day(200)) for n in range(count)]


def scorer(*arguments, python_options=()):
    command = [sys.executable, *python_options, "-m", "scorer", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("rows", "options", "reason"),
    [
        pytest.param(season("m"), [], None, id="healthy"),
        pytest.param(pending("m", P, 100), [], None, id="a sound candidate with no results"),
        pytest.param(pending("m", BLIND, 100), [], "m breaches the draw floor", id="a blind candidate"),
        pytest.param(pending("m", (0.5, 0.14, 0.36), 100), [], "m is below the draw floor", id="below"),
        pytest.param(pending("m", P, 99), [], "too few fixtures", id="too few"),
        pytest.param(season("m"), ["--window", "7d"], "too few fixtures", id="too few in the window"),
        pytest.param(season("m", forecast_on=swapped_from(60)), [], "m has drifted", id="drift"),
        pytest.param(season("m"), ["--label-floor", "0.1"], "0.0% of picks", id="label floor"),
        pytest.param(season("m"), ["--draw-floor", "0.3"], "floor of 30.0%", id="fixed floor"),
        pytest.param(season("m") + pending("small", P, 5), [], None, id="one model with too few"),
    ],
)
def test_check_fails_a_build_and_says_why(saved, rows, options, reason):
    path = saved(rows)

    result = run_audit(path, "--check", "--format", "json", *options)

    assert result.exit_code == (1 if reason else 0)
    assert (reason or "Check passed") in result.stderr
    assert json.loads(result.stdout)["audit"]["check"]["passed"] == (reason is None)
    assert [run_audit(path, "--format", form, *options).exit_code for form in ("text", "html")] == [0, 0]


@pytest.mark.parametrize(
    ("forecast_on", "critical"),
    [(lambda _, truth: truth, []), (lambda *_: BLIND, ["draw_floor_breached", "drift"])],
)
def test_a_history_is_judged_though_the_results_go_on_without_it(saved, forecast_on, critical):
    path = saved(season("old", 60, forecast_on) + season("new", 150))

    document = audit_json(path, "--model", "old")

    assert [each["code"] for each in document["findings"] if each["severity"] == "critical"] == critical
    assert document["audit"]["check"]["passed"] == (not critical)
    assert document["overall"]["draw_floor"]["n"] == 600


def test_a_blind_release_is_found_behind_a_healthy_past(saved):
    document = audit_json(saved(season("m") + pending("m", BLIND, 100)))

    assert document["models"]["m"]["draw_floor"]["state"] == "ok"
    assert (document["findings"][0]["code"], document["findings"][0]["models"]) == (
        "latest_draw_floor",
        ["m"],
    )


@pytest.mark.slow
def test_the_process_exits_with_0_1_or_2(saved, tmp_path):
    path = saved(pending("m", BLIND, 100))
    runs = [
        [path],
        [path, "--check"],
        [tmp_path / "absent.csv"],
        [path, "--window", "soon"],
        [path, "--market", "x"],
    ]

    results = [scorer("audit", *arguments) for arguments in runs]

    assert [result.returncode for result in results] == [0, 1, 2, 2, 2]
    assert all(result.stderr.startswith("Error: ") and not result.stdout for result in results[2:])


def test_json_needs_no_library_of_the_workers_or_the_other_formats(saved):
    result = scorer("audit", saved(season("m", 1)), "--format", "json", python_options=["-X", "importtime"])

    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "polars" in imported
    assert not imported & {"rich", "jinja2", "aiohttp", "aiokafka", "faust", "asyncpg"}


def test_a_model_can_be_the_market(saved):
    rows = [
        forecast(1, "book", (0.4, 0.3, 0.3), "home", kickoff=day(1), predicted_at=day(0)),
        forecast(1, "book", (0.98, 0.01, 0.01), "home", kickoff=day(1), predicted_at=day(2)),
        forecast(1, "m", P, "home", **odds((0.1, 0.1, 0.8))),
        forecast(2, "m", P, "away", **odds((0.1, 0.1, 0.8))),
    ]

    models = audit_json(saved(rows), "--market", "book")["models"]

    assert (models["m"]["n"], models["m"]["market"]["n"]) == (2, 1)
    assert models["m"]["market"]["gap"] == approx(log(0.4 / 0.5))
    assert models["book"]["market"]["gap"] == 0


def test_labels_cannot_be_the_market(saved):
    with pytest.raises(ScorerError, match="labels only"):
        run_audit(saved([{"match_id": 1, "model": "tips", "label": "home"}]), "--market", "tips")


def test_a_comparison_is_said_in_words(saved):
    path = saved(season("new") + season("old", forecast_on=swapped_from(0)))

    (sentence,) = texts(audit_json(path, "--compare", "new", "old"), "comparison")

    assert sentence.startswith("new is better than old")
    assert sentence.endswith("over 1,000 shared fixtures.")


def test_a_thin_join_is_reported_with_ids_from_both_sides(saved):
    predictions = saved([forecast(f"old-{n:02}", "m", P) for n in range(100)])
    results = [{"match_id": f"{'old' if n < 8 else 'new'}-{n:02}", "outcome": "home"} for n in range(20)]

    document = audit_json(predictions, "--results", saved(results, "results.csv"))

    assert (document["accounting"]["scored"], document["accounting"]["pending"]) == (8, 92)
    assert texts(document, "low_join")[0].startswith("Only 8% of predictions joined")
    join = document["audit"]["join"]
    assert (join["unmatched_predictions"][0], join["unmatched_results"][0]) == ("old-08", "new-08")


def test_rows_with_their_own_outcome_are_scored_though_few_join_a_competition(saved):
    predictions = saved([forecast(n, "m", P, "home") for n in range(100)])
    results = saved([{"match_id": n, "outcome": "home", "competition": "A"} for n in range(8)], "results.csv")

    document = audit_json(predictions, "--results", results)

    assert document["accounting"]["scored"] == 100
    assert texts(document, "low_join")[0].startswith("Only 8% of predictions joined the results table")
    assert document["audit"]["by_competition"] == {"share_joined": 0.08, "withheld": True, "rows": []}
    assert "withheld: 8.0% of the rows" in run_audit(predictions, "--results", results).stdout


def test_every_row_is_accounted_for_with_its_line(saved):
    rows = [
        forecast(1, "m", P, "home", hit=True),
        forecast(2, "m", P, "away", hit=True),
        forecast(3, "m", P, "home"),
        forecast(4, "m", (0.5, 0.2, 0.2), "home"),
        forecast(5, "m", P, "home", kickoff=day(0), predicted_at=day(1)),
        forecast(6, "m", P),
        forecast(6, "m", P),
    ]
    path = saved(rows)

    document = audit_json(path)

    audit = document["audit"]
    assert (
        sum(document["accounting"].values()) - document["accounting"]["untimed"] + audit["repeated_rows"] == 7
    )
    assert audit["stored_hits"] == {
        "checked": 3,
        "null": {"n": 1, "places": [f"{path}:4"]},
        "wrong": {"n": 1, "places": [f"{path}:3"]},
    }
    assert (audit["unscored_rows"]["late"], audit["unscored_rows"]["pending"]) == (
        [f"{path}:6"],
        [f"{path}:7"],
    )
    assert re.search(r"history.csv:5 +p_home, p_draw and p_away are", run_audit(path).stdout)


def test_repeated_ids_with_no_model_column_lead_the_report(saved):
    rows = [{"match_id": n // 2, "tipster": n % 2, "label": "home", "outcome": "draw"} for n in range(400)]

    first, second = audit_json(saved(rows))["findings"][:2]

    assert "--map model=" in first["advice"]
    assert second["code"] == "draw_floor_breached"


@pytest.mark.parametrize("form", ["text", "json", "html"])
@pytest.mark.parametrize(
    "rows",
    [
        [forecast(1, "m", (2, 2, 2))],
        [forecast(1, "m", P, "home")],
        [forecast(1, "m", P, "home", status="void")],
    ],
    ids=["all rejected", "one row", "all void"],
)
def test_next_to_nothing_still_gives_a_report(saved, rows, form):
    output = run_audit(saved(rows), "--format", form).stdout

    assert "too few fixtures" in output
    assert not re.search(r"\b(None|nan|NaN)\b", output)


def test_names_stay_text_in_every_format(saved):
    rows = [
        row | {"competition": name} for name in HOSTILE_NAMES for row in season(name, 12, lambda *_: BLIND)
    ]
    path = saved(rows)

    text, page = (run_audit(path, "--format", form).stdout for form in ("text", "html"))

    assert sorted(audit_json(path)["models"]) == sorted(HOSTILE_NAMES)
    assert all(name in html.unescape(page) for name in HOSTILE_NAMES)
    assert all(name in text for name in HOSTILE_NAMES if len(name) < 20)
    assert "<script>alert" not in page


@pytest.mark.parametrize(
    ("name", "start"), [("a.html", "<!doctype html>"), ("a.json", "{"), ("a.txt", "Audit of")]
)
def test_the_output_files_suffix_chooses_the_format(saved, tmp_path, name, start):
    result = run_audit(saved(season("m", 1)), "--output", tmp_path / name)

    assert (result.stdout, (tmp_path / name).read_text(encoding="utf-8").startswith(start)) == ("", True)


def test_the_output_never_replaces_a_source_and_a_bad_path_is_explained(saved, tmp_path):
    path = saved(season("m", 1))
    before = path.read_bytes()

    with pytest.raises(ScorerError, match="one of the sources"):
        run_audit(path, "-o", path)
    with pytest.raises(ScorerError, match="No such file or directory"):
        run_audit(path, "-o", tmp_path / "absent" / "a.html")
    assert path.read_bytes() == before


def test_real_two_way_forecasts_are_pointed_out(shared_data):
    document = audit_json(shared_data / "fivethirtyeight" / "spi_matches_2019.csv")

    assert texts(document, "zero_probability")[0].startswith("7 forecasts gave no chance")
    assert texts(document, "two_way_forecasts")


@pytest.mark.slow
def test_a_real_bookmakers_gap_to_another_is_the_published_one(shared_data):
    seasons = sorted((shared_data / "football-data" / "premier-league").iterdir())

    document = audit_json(*seasons, "--until", "2026-01-08", "--market", "PSC", "--compare", "PSC", "B365")

    assert document["models"]["B365"]["market"]["gap"] == approx(0.963166 - 0.958356, abs=2e-6)
    assert document["audit"]["comparison"]["difference"] == approx(0.958356 - 0.963166, abs=2e-6)
    assert document["audit"]["check"]["passed"]


def test_the_findings_say_why_nothing_was_scored(tmp_path):
    path = tmp_path / "tips.csv"
    path.write_text("match_id,label,kickoff\n1,over,\n2,H,soon\n3,H,later\n")
    document = audit_json(path)

    assert document["findings"][0]["code"] == "no_predictions"
    assert "bad_time, as at tips.csv:3: kickoff is 'soon'" in texts(document, "rejected")[0]


def test_a_model_is_not_compared_with_itself(saved):
    with pytest.raises(ScorerError, match="two different models"):
        run_audit(saved(pending("m", P, 1)), "--compare", "m", "m")


def test_the_text_names_its_window_and_says_when_only_some_rows_have_odds(tmp_path):
    path = tmp_path / "elo.csv"
    rows = ["1,H,H,2024-08-01,2,4,4", "2,H,A,2024-08-01,,,"]
    path.write_text("\n".join(["match_id,label,outcome,date,odds_home,odds_draw,odds_away", *rows]))
    text = run_audit(path, "--window", "30d").stdout

    assert text.splitlines()[1].startswith("30 days \N{MIDDLE DOT} 1 model")
    assert "cover only the rows with odds" in text
