"""`scorer audit` on a Postgres table, against copying the table out."""

import sys
from functools import partial

import asyncpg

from benchmarks.audit import AUDIT, run_report
from benchmarks.figures import Figures, Target, process_table, ratio
from benchmarks.lab import PEER_FOLDER, Lab, Run, alternate
from benchmarks.workload import Workload, check_count
from tests.support.postgres import Postgres
from tests.support.tools import run_async

OURS, FLOOR = "scorer audit --table", "COPY through asyncpg"
CREATE = """CREATE TABLE history (
    match_id text, model text, predicted_at timestamptz, p_home float8, p_draw float8, p_away float8,
    home_goals int, away_goals int, kickoff timestamptz, competition text,
    odds_home float8, odds_draw float8, odds_away float8)"""


def measure(lab: Lab) -> Figures:
    workload = Workload.generate(lab.size(1_000_000))

    async def load() -> None:
        connection = await asyncpg.connect(url)
        await connection.execute(CREATE)
        rows = memoryview(workload.table().write_csv(include_header=False).encode())
        await connection.copy_to_table("history", source=rows, format="csv")
        await connection.execute("VACUUM ANALYZE history")
        await connection.close()

    def copy_out() -> Run:
        run, printed = lab.run_to_end([sys.executable, PEER_FOLDER / "bare_copy.py", url, "history"])
        check_count("rows copied", int(printed), workload.scored)
        return run

    with Postgres() as server:
        url = server.new_database()
        run_async(load())
        audit = partial(run_report, lab, [*AUDIT, "--table", "history"], url, workload.expected)
        runs = alternate({OURS: audit, FLOOR: copy_out})
    target = Target("Audit from Postgres: time against COPY", ratio(runs[OURS], runs[FLOOR]), "at most", 3)
    return Figures([target], [process_table(runs)], runs)
