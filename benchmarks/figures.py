"""What a benchmark hands back: its targets, its tables and the runs behind them."""

import operator
from dataclasses import dataclass, field
from statistics import median
from typing import Any, Literal

from benchmarks.lab import Run

BOUNDS = {"at least": operator.ge, "at most": operator.le, "under": operator.lt, "over": operator.gt}
Table = list[dict[str, Any]]


@dataclass
class Target:
    work: str
    measured: float
    bound: Literal["at least", "at most", "under", "over"]
    limit: float
    unit: str = "times"
    met: bool = field(init=False)

    def __post_init__(self) -> None:
        self.met = bool(BOUNDS[self.bound](self.measured, self.limit))


@dataclass
class Figures:
    targets: list[Target]
    tables: list[Table]
    runs: dict[str, list[Run]] = field(default_factory=dict)


def middle(runs: list[Run], figure: str = "seconds") -> float:
    return median(run[figure] for run in runs)


def ratio(above: list[Run], below: list[Run], figure: str = "seconds") -> float:
    """The median of the rounds' ratios."""
    return median(one[figure] / other[figure] for one, other in zip(above, below, strict=True))


def process_table(runs: dict[str, list[Run]]) -> Table:
    return [
        {
            "Process": name,
            "Wall, s": middle(own),
            "CPU, s": middle(own, "cpu_seconds"),
            "Peak memory, MB": middle(own, "peak_bytes") / 1e6,
        }
        for name, own in runs.items()
    ]


def stopwatch_table(runs: dict[str, list[Run]], rows: int) -> Table:
    return [
        {"Work": name, "Rows": rows, "Wall, s": middle(own), "CPU, s": middle(own, "cpu_seconds")}
        for name, own in runs.items()
    ]
