"""The small commands, where imports are most of the time."""

import csv
import json
import subprocess
import sys
from functools import partial
from math import log
from pathlib import Path
from statistics import fmean

from benchmarks.audit import AUDIT
from benchmarks.bookmakers import files
from benchmarks.figures import Figures, Target, process_table, ratio
from benchmarks.lab import PEER_FOLDER, SCORER, Lab, Run, alternate, script
from benchmarks.workload import Scores, check_scores

HEAVY = {"aiohttp", "aiokafka", "asyncpg", "faust", "jinja2", "numpy", "polars", "prometheus_client", "rich"}
HELP, SEASON, PEER = "scorer --help", "scorer audit, one season", "Importing pandas and sklearn.metrics"


def measure(lab: Lab) -> Figures:
    python, _ = script(PEER_FOLDER / "with_pandas.py")
    runs = alternate(
        {
            HELP: lambda: lab.run_to_end([*SCORER, "--help"])[0],
            SEASON: partial(audit_season, lab, files("premier-league/*.csv")[0]),
            PEER: lambda: lab.run_to_end([python, "-c", "import pandas, sklearn.metrics"])[0],
        }
    )
    targets = [
        Target(
            "Heavy imports for `scorer --help`", len(imported_by_help() & HEAVY), "at most", 0, "packages"
        ),
        Target(
            "Audit of one season: speed against importing pandas and scikit-learn",
            ratio(runs[PEER], runs[SEASON]),
            "over",
            1,
        ),
    ]
    return Figures(targets, [process_table(runs)], runs)


def imported_by_help() -> set[str]:
    command = [sys.executable, "-X", "importtime", *SCORER[1:], "--help"]
    timings = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in timings.splitlines()}


def audit_season(lab: Lab, season: Path) -> Run:
    run, printed = lab.run_to_end([*AUDIT, season])
    check_scores({"B365": json.loads(printed)["models"]["B365"]}, recount_bet365(season))
    return run


def recount_bet365(season: Path) -> Scores:
    losses = [
        log(float(row[f"B365{row['FTR']}"]) * sum(1 / float(row[f"B365{side}"]) for side in "HDA"))
        for row in csv.DictReader(season.read_text().splitlines())
    ]
    return {"B365": {"n": len(losses), "log_loss": fmean(losses)}}
