"""The one command: run benchmarks, store their figures, and redraw the performance page."""

import importlib
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
import traceback
from dataclasses import asdict
from datetime import date
from pathlib import Path
from typing import Any

import click

from benchmarks import page
from benchmarks.lab import CORES, SERVER_CORE, Lab, script, timed
from tests.support.tools import CHECKOUT

NAMES = (
    *("kafka", "audit", "incremental", "alarms", "startup", "restart", "scrape"),
    *("ingest", "send", "postgres", "ledger", "memory", "replicas", "variants", "strain"),
)
RESULTS = CHECKOUT / "benchmarks" / "results.json"
PAGE = CHECKOUT / "docs" / "performance.md"
CHART = CHECKOUT / "benchmarks" / "chart.py"
RESULTS_VERSION = 1


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option(
    "--scale", type=click.FloatRange(0.01, 1), help="A trial at this share of full size, not published."
)
def main(names: tuple[str, ...], scale: float | None) -> None:
    """Run the named benchmarks, or all. Exits with 1 if one could not be measured."""
    os.chdir(CHECKOUT)
    os.sched_setaffinity(0, {SERVER_CORE})
    # Or every process would be timed compiling its imports.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    trial = Path(tempfile.mkdtemp(prefix="scorer-trial-")) if scale else None
    results_file, page_file = (trial / file.name if trial else file for file in (RESULTS, PAGE))
    results = json.loads(results_file.read_text())["benchmarks"] if results_file.exists() else {}
    names = names or NAMES
    for name in names:
        print(f"== {name}", flush=True)
        results[name] = run(name, scale or 1)
        results = {each: results[each] for each in NAMES if each in results}
        stored = {"version": RESULTS_VERSION, "benchmarks": results}
        results_file.write_text(json.dumps(stored, indent=1) + "\n")
        page_file.write_text(page.rewrite(PAGE.read_text(), results))
        subprocess.run([*script(CHART), results_file, page_file.with_suffix(".png")], check=False)
        print(*map(page.markdown, results[name].get("tables", [])), sep="\n")
        print(f"{name} took {results[name]['seconds']:.0f} s", flush=True)
    print(
        page.markdown(page.targets({name: results[name] for name in names})), f"Wrote {page_file}", sep="\n"
    )
    sys.exit(any("error" in results[name] for name in names))


def run(name: str, scale: float) -> dict[str, Any]:
    """A failure takes the place of the figures, so that no stale ones pass for new."""

    def measure() -> dict[str, Any]:
        try:
            with tempfile.TemporaryDirectory(prefix="scorer-bench-") as folder:
                return asdict(importlib.import_module(f"benchmarks.{name}").measure(Lab(scale, Path(folder))))
        except KeyboardInterrupt, SystemExit:
            raise
        except BaseException as error:  # A missing server raises pytest's skip, which is no Exception.
            traceback.print_exc()
            return {"error": type(error).__name__}

    context = {"setting": setting(), "other_load": busy_cores()}
    seconds, figures = timed(measure)
    return context | {"seconds": seconds} | figures


def setting() -> dict[str, str]:
    processor = Path("/proc/cpuinfo").read_text().partition("model name")[2].splitlines()[0].strip("\t :")
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return {
        "Date": date.today().isoformat(),
        "Commit": subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], text=True).strip(),
        "Machine": f"{processor}, {len(CORES)} cores, {memory:.0f} GiB, Python {platform.python_version()}",
    }


def busy_cores(seconds: float = 0.5) -> float:
    """How much else the machine is doing while the harness rests."""

    def busy_seconds() -> float:
        user, nice, system = Path("/proc/stat").read_text().split()[1:4]
        return (int(user) + int(nice) + int(system)) / os.sysconf("SC_CLK_TCK")

    before = busy_seconds()
    time.sleep(seconds)
    return (busy_seconds() - before) / seconds


if __name__ == "__main__":
    main()
