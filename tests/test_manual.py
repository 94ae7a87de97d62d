"""The manual's commands run, its links lead somewhere, and its lists match the code."""

import os
import random
import re
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from scorer.scoring.alarms import drift
from scorer.scoring.events import fields
from scorer.scoring.recalibration import Calibration
from scorer.service.cli.worker import worker as worker_command
from tests.service.sources.tables import execute
from tests.support.deployment import Deployment
from tests.support.histories import write_csv
from tests.support.postgres import fetch
from tests.support.tools import CHECKOUT, Process, free_port, require, wait_until
from tests.support.workers import Fleet, request

PAGES = {
    str(path.relative_to(CHECKOUT)): path.read_text()
    for path in [CHECKOUT / "README.md", *CHECKOUT.glob("docs/*.md")]
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.MULTILINE | re.DOTALL)


def section(page, title):
    return PAGES[page].partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def first_column(text):
    return {
        name
        for cell in re.findall(r"^\| (`.*?) \|", text, re.MULTILINE)
        for name in re.findall("`(.*?)`", cell)
    }


# The rest of the manual's commands need Docker or a cluster, or are the checks themselves.
COMMANDS = [
    pytest.param(command, id=command[:60])
    for page in sorted(PAGES)
    for block in blocks(page, "sh")
    for command in ([block] if block.startswith("grep") else block.splitlines())
    if re.match(r"(uv run )?scorer |grep ", command)
]


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with the files that the manual names, and a worker that has seen them."""
    folder, chance = tmp_path_factory.mktemp("desk"), random.Random(1)
    outcomes = chance.choices("HDA", (5, 3, 2), k=150)
    forecast = {"model": "elo", "p_home": 0.5, "p_draw": 0.3, "p_away": 0.2}
    results = [{"match_id": n, "outcome": each, "kickoff": "2025-08-16"} for n, each in enumerate(outcomes)]
    for name in ("predictions", "picks", "candidate"):
        write_csv(folder / f"{name}.csv", [{"match_id": n, **forecast} for n in range(150)])
    write_csv(folder / "results.csv", results)
    pl.DataFrame(results).write_excel(folder / "results.xlsx")
    prices = {
        book + side: odds
        for book in ("PSC", "B365", "WH")
        for side, odds in zip("HDA", (2, 3.2, 4.5), strict=True)
    }
    season = [
        {"Div": "E0", "Date": "16/08/2025", "HomeTeam": f"A{n}", "AwayTeam": f"B{n}", "FTR": each, **prices}
        for n, each in enumerate(outcomes)
    ]
    for name in ("E0", "season-1"):
        write_csv(folder / f"{name}.csv", season)
    with Fleet(folder / "workers") as start:
        worker = start()
        worker.post("/v1/results", results)
        (folder / "events.jsonl").write_bytes(worker.get("/v1/export").body)
        yield folder, worker


@pytest.mark.parametrize("command", COMMANDS)
def test_each_scorer_command(command, desk, tmp_path, request):
    folder, worker = desk
    port = str(free_port())
    env = os.environ | {
        "SCORER_PORT": port,
        "SCORER_STATE": str(tmp_path / "state"),
        "SCORER_DATA_DIR": str(tmp_path),
    }
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    if "--follow" not in command:
        del env["SCORER_STATE"]
    command = command.removeprefix("uv run ").replace("http://127.0.0.1:6066", worker.url)
    if "postgresql://" in command:
        table = """CREATE TABLE ai_predictions AS SELECT 1 AS match_id, 'elo' AS model, 'home' AS prediction_direction,
            'draw' AS actual_result, true AS settled"""
        command = re.sub(
            r"postgresql://\S+", execute(request.getfixturevalue("postgres").new_database(), table), command
        )
    if "kafka:9092" in command:
        deployment = Deployment(request.getfixturevalue("kafka")).create_topics()
        env |= {name: value for name, value in deployment.env.items() if name != "SCORER_BROKER"}
        command = command.replace("kafka:9092", deployment.kafka.address)
    serves = re.match("scorer (worker|demo)", command)
    script = f"exec {command}" if serves or "--follow" in command else command
    process = Process(["bash", "-ec", script], tmp_path / "log", cwd=folder, env=env).start()
    try:
        if serves:
            process.wait_for(lambda: is_ready(port))
            process.process.send_signal(signal.SIGINT)
        if "--follow" in command:
            process.wait_for(lambda: deployment.kafka.consume(deployment.topics["result"]))
        else:
            assert process.wait_exit() == 0, process.log
    finally:
        process.kill()


def is_ready(port):
    return request(f"http://127.0.0.1:{port}/readyz").status == 200


def test_the_readme_shows_what_the_demo_prints():
    command = [sys.executable, "-m", "scorer", "demo", "--once", "--port", str(free_port())]

    assert blocks("README.md", "text")[0] in subprocess.run(command, capture_output=True, text=True).stdout


def test_the_walkthrough(start_worker, tmp_path):
    require("curl")
    worker = start_worker()
    script = "".join(blocks("docs/walkthrough.md", "bash")).replace("http://127.0.0.1:6066", worker.url)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    done = subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=True
    )

    assert blocks("docs/walkthrough.md", "text")[0] in done.stdout
    assert {name: card["n"] for name, card in worker.report()["models"].items()} == {"elo": 3}


def test_the_python_example(desk, monkeypatch):
    monkeypatch.chdir(desk[0])
    names = {}

    exec(blocks("docs/python.md", "python")[0], names)

    assert names["report"].overall["n"] == names["repaired"].height == 150


def test_the_example_repair_can_be_read():
    assert Calibration.from_json(blocks("docs/repairing.md", "json")[0].encode()).models["elo"].a == 0.95


def test_the_example_events_score_and_reach_the_ledger(start_worker, postgres):
    require("curl")
    url = postgres.new_database()
    worker = start_worker("--ledger", url)

    script = blocks("docs/events.md", "sh")[0].replace("http://127.0.0.1:6066", worker.url)
    shown = subprocess.run(["bash", "-ec", script], capture_output=True, text=True, check=True).stdout

    assert '"state":"scored"' in shown
    wait_until(lambda: worker.metrics().value("scorer_ledger_behind_seconds") == 0 and ledger_rows(url))
    assert ("elo", None, 0) in map(tuple, fetch(url, blocks("docs/ledger.md", "sql")[0]))


def ledger_rows(url):
    return fetch(url, "SELECT to_regclass('scorer_ledger')")[0][0] and fetch(
        url, "SELECT 1 FROM scorer_ledger WHERE state = 'scored'"
    )


def test_settings_and_their_defaults():
    rows = re.findall(
        r"^\| `(--.*?)` \| (?:`(.*?)` )?\|", section("docs/reference.md", "Settings"), re.MULTILINE
    )
    defaults = {option.opts[0]: option.to_info_dict()["default"] for option in worker_command.params}

    assert dict(rows) == {flag: "" if default is None else str(default) for flag, default in defaults.items()}


def test_metrics(start_worker, deployment, postgres):
    subprocess.run(
        [sys.executable, "-m", "scorer", "demo", "--to", deployment.kafka.address],
        env=os.environ | deployment.env,
        check=True,
    )
    worker = start_worker("--ledger", postgres.new_database(), env=deployment.env)
    scores, _, others = section("docs/reference.md", "Metrics").partition("| Other scores")
    feeds = first_column(section("docs/deploying.md", "When a feed counts as dead"))
    listed = first_column(scores) | first_column(others) | {name.partition("{")[0] for name in feeds}
    listed |= {f"pooled_{name}" for name in first_column(scores)}

    def the_same():
        assert set(re.findall(r"^# TYPE scorer_(\w+)", worker.get("/metrics").text, re.MULTILINE)) == listed
        return True

    wait_until(the_same, 60, pause=1)


def test_routes(desk):
    paths = desk[1].get("/openapi.json").json()["paths"]
    served = {f"{method.upper()} {path}" for path, methods in paths.items() for method in methods}

    assert first_column(section("docs/reference.md", "HTTP")) == served | {"GET /"}


def test_fields_states_reasons_and_causes():
    spelled = {*fields.FIELDS["prediction"], *fields.FIELDS["result"], *fields.ALIASES}

    assert first_column(PAGES["docs/fields.md"].partition("\n## ")[0]) == spelled
    assert first_column(section("docs/fields.md", "Statuses")) == {"status", *fields.STATUSES}
    assert first_column(section("docs/events.md", "Settlement")) == set(fields.STATES)
    assert first_column(section("docs/fields.md", "Rejects")) == set(fields.REASONS)
    assert [cause for cause in drift.CAUSES if f"`{cause}`" not in PAGES["docs/scores.md"]] == []


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (CHECKOUT / page).parent / target if target else CHECKOUT / page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}
