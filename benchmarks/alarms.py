"""How soon the drift detector pages, beside two threshold rules, and how often it pages for nothing."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.bookmakers import Feed, read_feeds
from benchmarks.figures import Figures, Table, Target
from benchmarks.lab import Lab
from benchmarks.workload import MODELS, draw_outcomes
from scorer.scoring.alarms import drift

Array = NDArray[np.float64]
Season = tuple[Array, NDArray[np.int64]]  # Forecasts (day, fixture, outcome) and outcomes (day, fixture).
FIXTURES_A_DAY, WINDOW_DAYS, HORIZON_DAYS, YEAR_DAYS = 10, 100, 2000, 365
TRIALS, TUNING_TRIALS = 100, 2000
# The detector's guarantee: expected false pages for each model and day.
FALSE_PAGE_BUDGET = 1 / (drift.FIRE_AT - drift.CLEAR_UNDER)
FAULTS: dict[str, Callable[[Array], Array]] = {
    "Draw x0.6": lambda p: p * (1, 0.6, 1),
    "Draw x0.3": lambda p: p * (1, 0.3, 1),
    "Temperature 0.7": lambda p: p ** (1 / 0.7),
    "Temperature 1.4": lambda p: p ** (1 / 1.4),
    "Home +5 points": lambda p: p + 0.05 * ((1, 0, 0) - p) / (1 - p[..., :1]),
    "Sides swapped": lambda p: p[..., ::-1],
}


def measure(lab: Lab) -> Figures:
    feeds = read_feeds()
    bet365 = np.concatenate([forecasts for (_, name), (_, forecasts, _) in feeds.items() if name == "B365"])
    simulate = partial(simulate_season, bet365[bet365[:, 0] < 0.94], np.random.default_rng(5))
    healthy = sum(count_pages(detector_fires(simulate(YEAR_DAYS))) for _ in range(MODELS))
    real = sum(count_pages(fires_on(*feed)) for feed in feeds.values())
    allowed = MODELS * YEAR_DAYS * FALSE_PAGE_BUDGET
    targets = [
        Target(
            f"False drift pages: {MODELS} healthy models for a year", healthy, "at most", allowed, "pages"
        ),
        Target("Drift pages on real bookmakers' odds", real, "at most", 0, "pages"),
    ]
    real_forecasts = sum(len(days) for days, _, _ in feeds.values())
    pages = [
        {
            "Forecasts": "Simulated, healthy",
            "Models": MODELS,
            "Rows": MODELS * YEAR_DAYS * FIXTURES_A_DAY,
            "Pages": healthy,
        },
        {"Forecasts": "Real bookmakers", "Models": len(feeds), "Rows": real_forecasts, "Pages": real},
    ]
    long_feeds = [season for season in map(in_even_days, feeds.values()) if len(season[1]) > WINDOW_DAYS]
    return Figures(targets, [delays(simulate, lab, long_feeds), pages])


def delays(simulate: Callable[..., Season], lab: Lab, real_seasons: list[Season]) -> Table:
    """The median number of fixtures from the start of a fault to its page."""
    days = WINDOW_DAYS + HORIZON_DAYS
    statistics = {"Class-wise ECE, last 1,000": rolling_ece, "Log loss, last 1,000": rolling_log_loss}
    healthy = (simulate(days) for _ in range(max(lab.size(TUNING_TRIALS), 20)))
    peaks = [[statistic(season).max() for statistic in statistics.values()] for season in healthy]
    thresholds = np.quantile(peaks, 1 - HORIZON_DAYS * FALSE_PAGE_BUDGET, axis=0)
    rules = {"This detector": detector_fires} | {
        f"{name}, over {threshold:.3f}": lambda season, of=statistic, over=threshold: of(season) > over
        for (name, statistic), threshold in zip(statistics.items(), thresholds, strict=True)
    }
    table = {rule: {"Rule": rule} for rule in rules}
    for fault, distort in FAULTS.items():
        seasons = [simulate(days, distort) for _ in range(max(lab.size(TRIALS), 5))]
        for rule, fires in rules.items():
            # The day after the horizon stands for "never".
            waits = [np.append(fires(season)[-HORIZON_DAYS:], True).argmax() + 1 for season in seasons]
            wait, horizon = int(np.median(waits) * FIXTURES_A_DAY), HORIZON_DAYS * FIXTURES_A_DAY
            table[rule][fault] = wait if wait <= horizon else f"over {horizon:,}"
    for rule, fires in rules.items():
        paged = sum(fires(season).any() for season in real_seasons)
        table[rule]["Real feeds paged"] = f"{paged} of {len(real_seasons)}"
    return list(table.values())


def in_even_days(feed: Feed) -> Season:
    _, forecasts, outcomes = feed
    rows = len(outcomes) - len(outcomes) % FIXTURES_A_DAY
    return forecasts[:rows].reshape(-1, FIXTURES_A_DAY, 3), outcomes[:rows].reshape(-1, FIXTURES_A_DAY)


def simulate_season(
    truths: Array, rng: np.random.Generator, days: int, distort: Callable[[Array], Array] | None = None
) -> Season:
    """Outcomes follow real odds. So do the forecasts, until a fault sets in after the first window."""
    forecasts = rng.choice(truths, (days, FIXTURES_A_DAY))
    outcomes = draw_outcomes(forecasts, rng)
    if distort:
        distorted = distort(forecasts[WINDOW_DAYS:])
        forecasts[WINDOW_DAYS:] = distorted / distorted.sum(axis=-1, keepdims=True)
    return forecasts, outcomes


def detector_fires(season: Season) -> NDArray[np.bool_]:
    forecasts, outcomes = season
    days = np.arange(outcomes.size) // FIXTURES_A_DAY
    return fires_on(days, forecasts.reshape(-1, 3), outcomes.ravel())


def fires_on(days: NDArray[np.int64], forecasts: Array, outcomes: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether the product's detector fires after each match day, for rows in day order."""
    log_payoffs = np.log(drift.payoffs(np.ascontiguousarray(forecasts.T), outcomes))
    daily = np.add.reduceat(log_payoffs, np.unique(days, return_index=True)[1], axis=1)
    return drift.run_days(daily.T).firing


def count_pages(firing: NDArray[np.bool_]) -> int:
    return int((np.diff(firing.astype(int), prepend=0) == 1).sum())


def rolling_ece(season: Season) -> Array:
    forecasts, outcomes = season
    days = len(outcomes)
    bins = (
        np.minimum(10 * forecasts + 1e-6, 9).astype(int) + (0, 10, 20) + 30 * np.arange(days)[:, None, None]
    )
    surplus = np.bincount(bins.ravel(), (np.eye(3)[outcomes] - forecasts).ravel(), 30 * days)
    return np.abs(_window_means(surplus.reshape(days, 30))).sum(axis=1) / 3


def rolling_log_loss(season: Season) -> Array:
    forecasts, outcomes = season
    return _window_means(-np.log(np.take_along_axis(forecasts, outcomes[..., None], axis=2)).sum(axis=(1, 2)))


def _window_means(daily_sums: Array) -> Array:
    totals = daily_sums.cumsum(axis=0)
    return (totals[WINDOW_DAYS:] - totals[:-WINDOW_DAYS]) / (WINDOW_DAYS * FIXTURES_A_DAY)
