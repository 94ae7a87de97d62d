"""A simulated season of five leagues, with three models: a good one, a draw-blind one and one that drifts."""

import math
import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from scorer.scoring.events.fields import ODDS, OUTCOMES, PROBABILITIES, Kind

WEEKS = 38
_FIXTURES_PER_WEEK = 10
_DRAW_RATES = {
    "North League": 0.24,
    "South League": 0.29,
    "East League": 0.26,
    "West League": 0.22,
    "Island League": 0.27,
}
RELEASE_WEEK = 20
_MARGIN = 1.05

Week = dict[Kind, list[dict[str, Any]]]


def season(now: datetime) -> Iterator[Week]:
    """Yield each week's events. The last week ended yesterday."""
    chance = random.Random(46189)
    last_day = datetime.combine(now.date() - timedelta(days=1), datetime.min.time(), UTC)
    for number in range(1, WEEKS + 1):
        week: Week = {"prediction": [], "result": []}
        for league, (competition, draw_rate) in enumerate(_DRAW_RATES.items()):
            kickoff = last_day - timedelta(weeks=WEEKS - number, days=league % 2, hours=-15)
            clubs = chance.sample(range(1, 2 * _FIXTURES_PER_WEEK + 1), 2 * _FIXTURES_PER_WEEK)
            region = competition.split()[0]
            for home, away in zip(clubs[::2], clubs[1::2], strict=True):
                match_id = f"{region.lower()}-{number:02}-{home:02}-{away:02}"
                truth = _true_chances(0.35 + (away - home) * 0.11, draw_rate)
                sent = {"match_id": match_id, "predicted_at": (kickoff - timedelta(hours=6)).isoformat()}
                forecasts = [*_forecasts(truth, number, chance)]
                result = {
                    "match_id": match_id,
                    "outcome": chance.choices(OUTCOMES, truth)[0],
                    "kickoff": kickoff.isoformat(),
                    "competition": competition,
                    "home_team": f"{region} {home}",
                    "away_team": f"{region} {away}",
                }
                odds = [round(1 / (_MARGIN * p), 2) for p in _blurred(truth, 0.04, chance)]
                prices = dict(zip(ODDS, odds, strict=True))
                week["prediction"] += [sent | prices | forecast for forecast in forecasts]
                week["result"].append(result)
        yield week


def _true_chances(home_edge: float, draw_rate: float) -> list[float]:
    draw = 1.15 * draw_rate * math.exp(-0.14 * home_edge**2)
    home = (1 - draw) / (1 + math.exp(-home_edge))
    return [home, draw, 1 - home - draw]


def _forecasts(truth: list[float], week: int, chance: random.Random) -> Iterator[dict[str, Any]]:
    yield {"model": "good", **dict(zip(PROBABILITIES, _blurred(truth, 0.07, chance), strict=True))}
    home, _, away = _blurred(truth, 0.03, chance)
    yield {
        "model": "draw-blind",
        "label": "draw" if chance.random() < 0.008 else "home" if home > away else "away",
    }
    # After a release, its forecasts become far too sure of themselves.
    sharpened = [p ** (2.0 if week >= RELEASE_WEEK else 1.0) for p in truth]
    yield {"model": "drifting", **dict(zip(PROBABILITIES, _blurred(sharpened, 0.07, chance), strict=True))}


def _blurred(weights: list[float], noise: float, chance: random.Random) -> list[float]:
    blurred = [weight * chance.lognormvariate(0, noise) for weight in weights]
    return [round(weight / sum(blurred), 4) for weight in blurred]
