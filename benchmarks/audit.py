"""`scorer audit` on a large CSV, beside pandas with scikit-learn."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from benchmarks.figures import Figures, Target, process_table, ratio
from benchmarks.lab import PEER_FOLDER, SCORER, Lab, Run, alternate, script
from benchmarks.workload import Scores, Workload, check_scores

OURS, PEER, LARGE = "scorer audit", "pandas with scikit-learn", "scorer audit, ten times the rows"
AUDIT = [*SCORER, "audit", "--format", "json"]


def measure(lab: Lab) -> Figures:
    def history(rows: int) -> tuple[Any, Scores]:
        workload, file = Workload.generate(lab.size(rows)), lab.folder / f"{rows}.csv"
        workload.table().write_csv(file)
        return file, workload.expected

    small, large = history(1_000_000), history(10_000_000)
    runs = alternate(
        {
            OURS: partial(run_report, lab, AUDIT, *small),
            PEER: partial(run_report, lab, script(PEER_FOLDER / "with_pandas.py"), *small),
            LARGE: partial(run_report, lab, AUDIT, *large),
        }
    )
    peak = max(run["peak_bytes"] for run in runs[OURS]) / 1e6
    targets = [
        Target(
            f"Audit of a million rows: speed against {PEER}", ratio(runs[PEER], runs[OURS]), "at least", 4
        ),
        Target("Audit of a million rows: peak memory", peak, "under", 1000, "MB"),
        Target("Audit: time for ten times the rows", ratio(runs[LARGE], runs[OURS]), "at most", 12),
    ]
    table = process_table(runs)
    return Figures(targets, [table[:2], table[2:]], runs)


def run_report(lab: Lab, command: Sequence[Any], source: Any, expected: Scores) -> Run:
    run, printed = lab.run_to_end([*command, source])
    check_scores(json.loads(printed)["models"], expected)
    return run
