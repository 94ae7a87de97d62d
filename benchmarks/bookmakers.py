"""Real bookmakers' odds, from football-data.co.uk's files, and real models' forecasts beside such odds."""

import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scorer.scoring.book import Book
from scorer.scoring.events.fields import DAY_MS, ODDS, PROBABILITIES
from scorer.scoring.measures.scores import implied_probabilities
from scorer.service.sources import SourceRequest, read_history
from tests.support.tools import PUBLIC_DATA, lacking

Feed = tuple[
    NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]
]  # Day, forecast and outcome of each row.
FORECAST = ["f_home", "f_draw", "f_away"]


class Priced(NamedTuple):
    """A model's rows in order of time. Vectors have the shape (rows, 3)."""

    days: NDArray[np.int64]
    forecasts: NDArray[np.float64]
    outcomes: NDArray[np.int64]
    market: NDArray[np.float64]

    def rows(self, start: int, stop: int) -> Priced:
        return Priced(*(values[start:stop] for values in self))


def files(pattern: str, folder: str = "football-data") -> list[Path]:
    found = sorted((PUBLIC_DATA / folder).glob(pattern))
    return found or lacking(f"{folder}/{pattern} (set SCORER_TEST_DATA to the folder that holds it)")


def read_models(*keys: str) -> list[Priced]:
    """Healthy forecasts with a market, apart for each value of the keys: `model`, and perhaps `competition`."""
    rows = pl.read_csv(files("forecasts.csv.gz", "real-models")[0], try_parse_dates=True)
    return [
        Priced(
            own["kickoff"].cast(pl.Int64).to_numpy(),
            own.select(PROBABILITIES).to_numpy(),
            own["outcome"].replace_strict({"H": 0, "D": 1, "A": 2}).to_numpy(),
            implied_probabilities(own.select(ODDS).to_numpy().T).T,
        )
        for own in rows.drop_nulls(ODDS).sort("kickoff", maintain_order=True).partition_by(keys)
    ]


def read_feeds() -> dict[tuple[str, str], Feed]:
    """Each league's and bookmaker's scored rows, in order of time."""
    others = [*files("extra/*.csv"), *files("awkward/*.csv")]
    leagues = {"premier-league": files("premier-league/*.csv")} | {
        file.stem: [file] for file in others if file.stem != "html-error-page"
    }
    feeds = {}
    for league, own in leagues.items():
        history = read_history(SourceRequest(tuple(map(str, own))), time.time_ns() // 1_000_000)
        book = Book()
        book.add("prediction", history.predictions)
        book.add("result", history.results)
        scored = book.rows(window="all", columns=["model", "match_time", "outcome", *FORECAST])
        for (bookmaker,), rows in scored.sort("match_time", maintain_order=True).group_by(
            "model", maintain_order=True
        ):
            days = rows["match_time"].to_numpy() // DAY_MS
            feeds[league, bookmaker] = days, rows.select(FORECAST).to_numpy(), rows["outcome"].to_numpy()
    return feeds
