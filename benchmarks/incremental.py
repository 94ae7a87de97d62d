"""From one new or corrected result to every model's scorecard, against a full recount."""

import json
import sys
import time
from dataclasses import replace
from statistics import median

import numpy as np
import polars as pl

from benchmarks.figures import Figures, Target, middle, ratio
from benchmarks.lab import ROUNDS, Lab, timed
from benchmarks.workload import Workload, check_scores
from scorer.scoring.book import Book
from scorer.scoring.documents.cards import cards
from scorer.scoring.events.fields import Kind
from scorer.scoring.events.validate import validate
from scorer.scoring.scorecards import Scorecards

CHANGES = {
    "new": "New result",
    "recent": "Correction of a recent match",
    "oldest": "Correction of the oldest match",
}
UPDATES_A_ROUND, RECENT_MATCHES = 50, 50
SIZES = {"small": 1_000_000, "large": 10_000_000}


def measure(lab: Lab) -> Figures:
    _, printed = lab.run_to_end([sys.executable, "-m", __name__, *map(lab.size, SIZES.values())])
    timings = json.loads(printed)
    runs = {
        name: [{"seconds": median(seconds), "cpu_seconds": median(cpu)} for seconds, cpu in rounds]
        for name, rounds in timings.items()
    }
    targets = []
    for change, title in CHANGES.items():
        small, large = runs[f"small {change}"], runs[f"large {change}"]
        targets += [
            Target(
                f"{title}: speed against a full recount", ratio(runs["small recount"], small), "at least", 10
            ),
            Target(f"{title}: time with ten times the rows", ratio(large, small), "at most", 2),
        ]
    table = []
    for size, rows in SIZES.items():
        for change, title in {"recount": "Full recount", **CHANGES}.items():
            name = f"{size} {change}"
            samples = np.concatenate([seconds for seconds, _ in timings[name]])
            table.append(
                {
                    "Work": title,
                    "Rows held": lab.size(rows),
                    "Samples": len(samples),
                    "Median, ms": 1e3 * middle(runs[name]),
                    "99th percentile, ms": 1e3 * np.percentile(samples, 99) if len(samples) >= 100 else None,
                    "CPU, ms": 1e3 * middle(runs[name], "cpu_seconds"),
                }
            )
    return Figures(targets, [table], runs)


def valid_events(kind: Kind, raw: pl.DataFrame) -> pl.DataFrame:
    now_ms = time.time_ns() // 1_000_000
    place = {"received_at": pl.lit(now_ms, pl.Int64), "partition": 0, "offset": pl.int_range(pl.len())}
    return validate(kind, raw.with_columns(**place), now_ms).events


class Season:
    """A book that holds every prediction, and all results but the last few, which then arrive one by one."""

    def __init__(self, events: int) -> None:
        self.workload = Workload.generate(events)
        self.results = self.workload.results()
        self.updates = min(UPDATES_A_ROUND, self.results.height // (2 * ROUNDS))
        self.settled = self.results.height - ROUNDS * self.updates
        self.events = {
            "prediction": valid_events("prediction", self.workload.predictions()),
            "result": valid_events("result", self.results.head(self.settled)),
        }
        self.outcomes = self.workload.outcomes.copy()
        self.revision = 0
        self.rng = np.random.default_rng(4)
        self.book = Book()
        self.first_count = self.count(self.book)

    def count(self, book: Book) -> tuple[float, float]:
        """A full recount of the events that the season began with."""
        timing, scorecards = _absorb(book, self.events)
        _check(scorecards, self.workload, self.events["result"].height)
        return timing

    def play(self, change: str) -> list[tuple[float, float]]:
        timings = []
        for _ in range(1 if change == "oldest" else self.updates):
            if change == "new":
                match, self.settled = self.settled, self.settled + 1
            else:
                recent = self.rng.integers(max(0, self.settled - RECENT_MATCHES), self.settled)
                match = 0 if change == "oldest" else int(recent)
                self.outcomes[match] = (self.outcomes[match] + self.rng.integers(1, 3)) % 3
            self.revision += 1
            result = self.results[match].with_columns(
                home_goals=2 - int(self.outcomes[match]), revision=self.revision
            )
            timing, scorecards = _absorb(self.book, {"result": valid_events("result", result)})
            timings.append(timing)
        _check(scorecards, replace(self.workload, outcomes=self.outcomes), self.settled)
        return timings


def _absorb(book: Book, events: dict[Kind, pl.DataFrame]) -> tuple[tuple[float, float], Scorecards]:
    def add_and_refresh() -> Scorecards:
        for kind, frame in events.items():
            book.add(kind, frame)
        return book.refresh()

    cpu_before = time.process_time()
    seconds, scorecards = timed(add_and_refresh)
    return (seconds, time.process_time() - cpu_before), scorecards


def _check(scorecards: Scorecards, workload: Workload, settled: int) -> None:
    for window, first in {"all": 0, "last500": max(0, settled - 500)}.items():
        found = dict(zip(scorecards.names, cards(scorecards, window), strict=True))
        check_scores(found, workload.recount(slice(first, settled)))


def time_changes(small_events: int, large_events: int) -> dict[str, list]:
    """For each kind of work and each round, the wall and the CPU seconds of every sample."""
    seasons = {"small": Season(small_events), "large": Season(large_events)}
    timings = {"large recount": [[seasons["large"].first_count]]}
    for _ in range(ROUNDS):
        timings.setdefault("small recount", []).append([seasons["small"].count(Book())])
        for change in CHANGES:
            for size, season in seasons.items():
                timings.setdefault(f"{size} {change}", []).append(season.play(change))
    return {
        name: [list(zip(*samples, strict=True)) for samples in rounds] for name, rounds in timings.items()
    }


if __name__ == "__main__":
    # A process of its own, since Polars sizes its thread pool from the cores that it starts on.
    print(json.dumps(time_changes(*map(int, sys.argv[1:]))))
