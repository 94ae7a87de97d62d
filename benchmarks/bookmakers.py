"""Real bookmakers' odds, from football-data.co.uk's files."""

import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from scorer.scoring.book import Book
from scorer.scoring.events.fields import DAY_MS
from scorer.service.sources import SourceRequest, read_history
from tests.support.tools import PUBLIC_DATA, lacking

Feed = tuple[
    NDArray[np.int64], NDArray[np.float64], NDArray[np.int64]
]  # Day, forecast and outcome of each row.
FORECAST = ["f_home", "f_draw", "f_away"]


def files(pattern: str) -> list[Path]:
    found = sorted((PUBLIC_DATA / "football-data").glob(pattern))
    return found or lacking(f"football-data/{pattern} (set SCORER_TEST_DATA to the folder that holds it)")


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
