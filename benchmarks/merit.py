"""How often the findings on skill and leaks are raised, for real forecasts as they are and distorted.

Run `python -m benchmarks.merit`. It prints the table in docs/auditing.md.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from scorer.scoring.book import Book
from scorer.scoring.events.fields import ODDS, OUTCOMES, PROBABILITIES
from scorer.scoring.events.schema import places
from scorer.scoring.events.validate import validate
from scorer.service.findings import judged_report, report_part
from tests.support.tools import PUBLIC_DATA

RUN_LENGTHS = (380, 1500)
LEAKED_SHARE = 0.05


def cases(real: pl.DataFrame) -> Iterator[tuple[str, str, pl.DataFrame]]:
    rng, forecast = np.random.default_rng(0), real.select(PROBABILITIES).to_numpy()
    outcome = real["outcome"].replace_strict({"H": 0, "D": 1, "A": 2}).to_numpy()
    leaked, favourite = rng.random(real.height) < LEAKED_SHARE, forecast.argmax(axis=1)

    def stated(probabilities: np.ndarray) -> pl.DataFrame:
        return real.with_columns(**dict(zip(PROBABILITIES, probabilities.T, strict=True)))

    def picked(labels: np.ndarray) -> pl.DataFrame:
        return real.drop(PROBABILITIES).with_columns(label=pl.Series(OUTCOMES).gather(labels))

    def leak(chance: float) -> pl.DataFrame:
        knowing = np.where(np.eye(3)[outcome], chance, (1 - chance) / 2)
        return stated(np.where(leaked[:, None], knowing, forecast))

    for code in ("likely_leak", "no_skill", "behind_base_rates"):
        yield "Healthy", code, real
    yield "Their favourites, as labels", "no_skill", picked(favourite)
    yield "Shuffled among the matches", "no_skill", stated(rng.permutation(forecast))
    yield "Labels drawn at random", "no_skill", picked(rng.integers(0, 3, real.height))
    yield "The result at 98% in 5% of rows, with odds", "likely_leak", leak(0.98)
    yield "The same with no odds", "likely_leak", leak(0.98).drop(ODDS)
    yield "The result at 80% in 5% of rows", "likely_leak", leak(0.8)
    yield "The result as the label in 5% of rows", "likely_leak", picked(np.where(leaked, outcome, favourite))


def flagged(rows: pl.DataFrame, code: str, length: int) -> str:
    """Take each run of a model's matches in one league as a model of its own."""
    run = pl.int_range(pl.len()).over("model", "competition") // length
    runs = rows.with_columns(model=pl.concat_str("model", "competition", run))
    runs = runs.filter(pl.len().over("model") == length)
    records, book = runs.hstack(places(runs.height, None)), Book()
    for kind in ("prediction", "result"):
        book.add(kind, validate(kind, records, 2**42).events)
    report = judged_report([report_part(book, alone=True)], book.rules)
    names = {name for each in report["findings"] if each["code"] == code for name in each["models"]}
    return f"{len(names)} of {len(report['models'])}"


if __name__ == "__main__":
    real = pl.read_csv(PUBLIC_DATA / "real-models" / "forecasts.csv.gz").sort(
        "model", "competition", "kickoff"
    )
    for name, code, rows in cases(real):
        print(f"| {name} | `{code}` |", *(f"{flagged(rows, code, length)} |" for length in RUN_LENGTHS))
