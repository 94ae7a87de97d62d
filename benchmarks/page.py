"""Turning stored figures into the generated parts of the performance page."""

import re
from typing import Any

from benchmarks.figures import Table

Results = dict[str, dict[str, Any]]  # By benchmark.
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def rewrite(page: str, results: Results) -> str:
    summaries = {"targets": targets, "provenance": provenance}

    def block(found: re.Match[str]) -> str:
        name = found[2]
        tables = [summaries[name](results)] if name in summaries else results.get(name, {}).get("tables", [])
        return found[1] + ("\n".join(map(markdown, filter(None, tables))) or "Not measured.\n") + found[3]

    return GENERATED.sub(block, page)


def targets(results: Results) -> Table:
    rows = []
    for name, result in results.items():
        if "error" in result:
            rows.append(
                {"Work": f"`{name}`", "Target": None, "Measured": "failed", "Verdict": "**not measured**"}
            )
        for target in result.get("targets", []):
            rows.append(
                {
                    "Work": target["work"],
                    "Target": f"{target['bound']} {cell(target['limit'])}",
                    "Measured": f"{cell(target['measured'])} {target['unit']}",
                    "Verdict": "met" if target["met"] else "**missed**",
                }
            )
    return rows


def provenance(results: Results) -> Table:
    """A row for each set of benchmarks that ran on one day, commit and machine."""
    groups: dict[tuple, list[str]] = {}
    for name, result in results.items():
        groups.setdefault(tuple(result["setting"].items()), []).append(name)
    return [
        {
            **dict(setting),
            "Most other load, cores": max(results[name]["other_load"] for name in names),
            "Minutes": sum(results[name]["seconds"] for name in names) / 60,
            "Benchmarks": ", ".join(names),
        }
        for setting, names in groups.items()
    ]


def markdown(table: Table) -> str:
    rule = [
        "---:" if any(isinstance(row[name], int | float) for row in table) else "---" for name in table[0]
    ]
    lines = [table[0], rule, *(map(cell, row.values()) for row in table)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def cell(value: str | float | None) -> str:
    """Measurements get three significant figures, and counts all of theirs."""
    if isinstance(value, float):
        return f"{float(f'{value:.3g}'):,.12g}"
    return f"{value:,}" if isinstance(value, int) else value or ""
