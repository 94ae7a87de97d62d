"""How soon the drift detector and the early warning speak, beside two threshold rules, and how often for nothing."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.bookmakers import Feed, Priced, read_feeds, read_models
from benchmarks.figures import Figures, Table, Target
from benchmarks.lab import Lab
from benchmarks.workload import MODELS, draw_outcomes
from scorer.scoring.alarms import drift, early_warning, gaps
from scorer.scoring.alarms.detector import play_one
from scorer.scoring.arrays import run_starts

Array = NDArray[np.float64]
Season = tuple[Array, NDArray[np.int64]]  # Forecasts (day, fixture, outcome) and outcomes (day, fixture).
FIXTURES_A_DAY, WINDOW_DAYS, HORIZON_DAYS, YEAR_DAYS = 10, 100, 2000, 365
TRIALS, TUNING_TRIALS = 100, 2000
Rule = Callable[[Season], NDArray[np.bool_]]  # Whether it fires after each of the season's last days.
HEALTHY_ROWS = 1300  # Before a fault in real forecasts: enough for every rule's window or baseline.
WARNING_TARGETS = {"Draw x0.6": 30, "Sides swapped": 30, "Temperature 0.7": 100, "Home +5 points": 300}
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
    rules = tuned_rules(simulate, lab)
    on_models = delays_on_models(rules, lab)
    noise, warning_targets = false_alarms_on_models()
    targets += [
        Target(f"Early warning, median: {fault}", on_models[0][fault], "at most", limit, "fixtures")
        for fault, limit in WARNING_TARGETS.items()
    ]
    return Figures(
        [*targets, *warning_targets], [delays(rules, simulate, lab, long_feeds), pages, on_models, noise]
    )


def tuned_rules(simulate: Callable[..., Season], lab: Lab) -> dict[str, Rule]:
    """The threshold rules may page for nothing as often as the detector's bound allows it to."""
    days = WINDOW_DAYS + HORIZON_DAYS
    statistics = {"Class-wise ECE, last 1,000": rolling_ece, "Log loss, last 1,000": rolling_log_loss}
    healthy = (simulate(days) for _ in range(max(lab.size(TUNING_TRIALS), 20)))
    peaks = [[statistic(season).max() for statistic in statistics.values()] for season in healthy]
    thresholds = np.quantile(peaks, 1 - HORIZON_DAYS * FALSE_PAGE_BUDGET, axis=0)
    return {"This detector": detector_fires} | {
        f"{name}, over {threshold:.3f}": lambda season, of=statistic, over=threshold: of(season) > over
        for (name, statistic), threshold in zip(statistics.items(), thresholds, strict=True)
    }


def delays(
    rules: dict[str, Rule], simulate: Callable[..., Season], lab: Lab, real_seasons: list[Season]
) -> Table:
    """The median number of fixtures from the start of a fault to its page."""
    days = WINDOW_DAYS + HORIZON_DAYS
    table = {rule: {"Rule": rule} for rule in rules}
    for fault, distort in FAULTS.items():
        seasons = [simulate(days, distort) for _ in range(max(lab.size(TRIALS), 5))]
        for rule, fires in rules.items():
            table[rule][fault] = median_wait([fixtures_to_page(fires(season)) for season in seasons])
    for rule, fires in rules.items():
        paged = sum(fires(season).any() for season in real_seasons)
        table[rule]["Real feeds paged"] = f"{paged} of {len(real_seasons)}"
    return list(table.values())


def delays_on_models(rules: dict[str, Rule], lab: Lab) -> Table:
    """The same for faults put into real models' forecasts, which have a gap to the market of their own."""
    rng, horizon = np.random.default_rng(6), HORIZON_DAYS * FIXTURES_A_DAY
    models = [model for model in read_models("model") if len(model.days) > HEALTHY_ROWS + horizon]
    table = {rule: {"Rule": rule} for rule in ("Early warning", *rules)}
    for fault, distort in FAULTS.items():
        waits: dict[str, list[int]] = {rule: [] for rule in table}
        for trial in range(max(lab.size(TRIALS), 5)):
            model = models[trial % len(models)]
            start = rng.integers(HEALTHY_ROWS, len(model.days) - horizon)
            # The fault begins anywhere within one of the early warning's blocks.
            healthy = HEALTHY_ROWS - rng.integers(gaps.BLOCK_ROWS)
            rows = model.rows(start - healthy, start + horizon)
            rows = rows._replace(forecasts=with_fault(rows.forecasts, healthy, distort))
            raised = (count - healthy for count in warnings_after(rows) if count > healthy)
            waits["Early warning"].append(next(raised, horizon + 1))
            season = in_even_days(rows.rows(healthy - WINDOW_DAYS * FIXTURES_A_DAY, healthy + horizon)[:3])
            for rule, fires in rules.items():
                waits[rule].append(fixtures_to_page(fires(season)))
        for rule, own in waits.items():
            table[rule][fault] = median_wait(own)
    return list(table.values())


def false_alarms_on_models() -> tuple[Table, list[Target]]:
    table, targets = [], []
    for covered, keys, years_apart in (
        ("all leagues", ["model"], 5),
        ("one league", ["model", "competition"], 40),
    ):
        models = read_models(*keys)
        years = sum(int(model.days[-1] - model.days[0]) for model in models) / YEAR_DAYS
        warnings = sum(len(warnings_after(model)) for model in models)
        pages = sum(count_pages(fires_on(*model[:3])) for model in models)
        table.append(
            {"Healthy models on": covered, "Years": years, "Early warnings": warnings, "Drift pages": pages}
        )
        work = f"False early warnings in {years_apart} years: a model on {covered}"
        targets.append(Target(work, warnings / years * years_apart, "under", 1, "warnings"))
    return table, targets


def warnings_after(model: Priced) -> list[int]:
    """How many fixtures had been forecast at each of the product's early warnings."""
    whole = model.rows(0, len(model.days) - len(model.days) % gaps.BLOCK_ROWS)
    blocks = gaps.blocks(whole.forecasts.T, whole.market.T, whole.days[:: gaps.BLOCK_ROWS])
    return [count * gaps.BLOCK_ROWS for count in early_warning.follow(blocks, blocks[:0]).raised]


def fixtures_to_page(firing: NDArray[np.bool_]) -> int:
    """The day after the horizon stands for "never"."""
    return int(np.append(firing[-HORIZON_DAYS:], True).argmax() + 1) * FIXTURES_A_DAY


def median_wait(waits: list[int]) -> int | str:
    wait, horizon = int(np.median(waits)), HORIZON_DAYS * FIXTURES_A_DAY
    return wait if wait <= horizon else f"over {horizon:,}"


def with_fault(forecasts: Array, start: int, distort: Callable[[Array], Array]) -> Array:
    distorted = distort(forecasts[start:])
    return np.concatenate([forecasts[:start], distorted / distorted.sum(axis=-1, keepdims=True)])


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
    return with_fault(forecasts, WINDOW_DAYS, distort) if distort else forecasts, outcomes


def detector_fires(season: Season) -> NDArray[np.bool_]:
    forecasts, outcomes = season
    days = np.arange(outcomes.size) // FIXTURES_A_DAY
    return fires_on(days, forecasts.reshape(-1, 3), outcomes.ravel())


def fires_on(days: NDArray[np.int64], forecasts: Array, outcomes: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether the product's detector fires after each match day, for rows in day order."""
    starts = run_starts(days)
    paid = drift.payoffs(np.ascontiguousarray(forecasts.T), outcomes)
    played = play_one(np.arange(len(starts)), drift.log_payoffs(paid, starts))
    firing = np.zeros(len(starts), bool)
    for episode in (*played.firing.values(), *(episode for _, episode in played.cleared)):
        firing[episode.fired : episode.cleared] = True
    return firing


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
