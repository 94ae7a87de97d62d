"""`import scorer`, as a notebook uses it."""

import json
import subprocess
import sys
from datetime import date

import pandas as pd
import polars as pl
import pytest
from pytest import approx

import scorer
from tests.support.histories import audit_json, season, write_csv


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    blind = season("blind", 30, lambda day, p: (p[0] + 0.25, 0.01, p[2]))
    return write_csv(tmp_path_factory.mktemp("api") / "picks.csv", [*season("honest", 30), *blind])


def test_the_report_equals_the_commands(path):
    flags = [
        "--window",
        "last200",
        "--compare",
        "blind",
        "honest",
        "--since",
        "2024-01-05",
        "--draw-floor",
        "0.1",
    ]

    report = scorer.audit(
        path, window="last200", compare=("blind", "honest"), since=date(2024, 1, 5), draw_floor=0.1
    )

    assert report.to_dict() == audit_json(path, *flags)
    assert not report.passed
    assert report.models["blind"]["n"] == 200
    assert "draw floor" in str(report)
    assert report._repr_html_().startswith("<iframe")


@pytest.mark.parametrize(
    "read",
    [
        pl.read_csv,
        pl.scan_csv,
        pd.read_csv,
        lambda path: pd.read_csv(path, index_col="match_id", dtype={"model": "category"}).convert_dtypes(),
        lambda path: pd.read_csv(path, parse_dates=["kickoff"]),
        lambda path: pd.read_csv(path).assign(kickoff=lambda rows: pd.to_datetime(rows["kickoff"], utc=True)),
        lambda path: pd.read_csv(path).assign(notes=lambda rows: [[1, "a", None][n % 3] for n in rows.index]),
    ],
)
def test_a_frame_scores_as_its_file_does(path, read):
    expected = scorer.audit(path).to_dict()

    report = scorer.audit(read(path)).to_dict()

    assert (report["period"], report["accounting"]) == (expected["period"], expected["accounting"])
    assert report["overall"]["log_loss"] == approx(expected["overall"]["log_loss"])


def test_results_may_be_a_second_frame_with_columns_of_their_own():
    picks = pd.DataFrame({"match_id": [1, 2, 3], "tip": ["home", "home", "draw"]})
    played = pd.DataFrame({"game": [1.0, 2.0, 3.0], "outcome": ["home", "away", None]})

    report = scorer.audit(picks, played, map={"label": "tip"}, results_map={"match_id": "game"})

    assert (report.overall["n"], report.overall["accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"market": "nobody"}, "`market`"),
        ({"map": {"label": "nowhere"}}, "map={'label': 'nowhere'}"),
        ({"map": {"colour": "model"}}, "map={'colour': 'model'}"),
        ({"since": "2025-01-01", "until": "2024-01-01"}, "`since`"),
        ({"since": "last week"}, "since is 'last week'"),
        ({"timezone": "Mars/Olympus"}, "`timezone`"),
        ({"draw_floor": 10}, "draw_floor is 10"),
        ({"compare": ("blind", "blind")}, "two different models"),
    ],
    ids=str,
)
def test_errors_name_arguments(path, options, message):
    with pytest.raises(scorer.ScorerError) as raised:
        scorer.audit(path, **options)

    assert message in str(raised.value)
    assert "--" not in str(raised.value)


def test_an_unclear_frame_ends_with_a_call_that_works():
    rows = pd.DataFrame({"match_id": [1, 2, 3], "label": [0, 1, 2], "outcome": [0, 1, 1]})

    with pytest.raises(scorer.ScorerError, match=r"\nscorer\.audit\(\.\.\., .*class_order=.*\)$"):
        scorer.audit(rows)

    assert scorer.audit(rows, class_order="away,draw,home").overall["accuracy"] == approx(2 / 3)


def test_a_repair_keeps_a_pandas_frames_index_and_columns(path, tmp_path):
    rows = pd.read_csv(path).rename(columns={"p_draw": "level"}).iloc[::-1]
    scorer.calibrate(path).save(tmp_path / "fix.json")

    repaired = scorer.Repair.load(tmp_path / "fix.json").apply(rows, map={"p_draw": "level"})

    assert (list(repaired.columns), list(repaired.index)) == (list(rows.columns), list(rows.index))
    assert repaired[rows["model"] == "blind"]["level"].mean() == approx(0.26, abs=0.06)
    assert repaired[rows["model"] == "honest"]["level"].tolist() == approx([0.26] * 300)


@pytest.mark.slow
def test_the_command_writes_the_same_repair_and_the_audit_takes_it(path, tmp_path):
    fix = tmp_path / "fix.json"
    command = [sys.executable, "-m", "scorer", "calibrate", path, "--model", "blind", "-o", fix]

    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout

    assert said.startswith("blind: apply. On 250 later fixtures")
    assert json.loads(fix.read_text()) == scorer.calibrate(path, model="blind").to_dict()
    assert audit_json(path, "--calibration", fix)["models"]["blind"]["draw_floor"]["state"] == "ok"


@pytest.mark.slow
def test_neither_pandas_nor_the_servers_libraries_are_loaded(path):
    program = "import sys; from scorer import audit; audit(sys.argv[1]); print(*sys.modules)"

    loaded = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True, check=True)

    assert not {"pandas", "faust", "aiokafka", "aiohttp"} & set(loaded.stdout.split())
