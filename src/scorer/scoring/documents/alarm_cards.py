"""The alarms' verdicts, as they stand on a card."""

import math
from typing import cast

import numpy as np

from scorer.scoring.alarms import drift, episodes, floor, misses
from scorer.scoring.alarms.early_warning import Warned
from scorer.scoring.alarms.episodes import UNDATED, Episode
from scorer.scoring.documents.types import (
    DrawFloor,
    Drift,
    DriftEpisode,
    DriftFigures,
    EarlyWarning,
    FloorSample,
    FloorVerdict,
)

UNJUDGED: EarlyWarning = {"firing": None, "cause": None, "size": None, "since": None, "baseline": None}
_NO_DRIFT = dict.fromkeys(DriftFigures.__annotations__)


def day_text(epoch_day: float | None) -> str | None:
    if epoch_day is None or math.isnan(epoch_day) or epoch_day == UNDATED:
        return None
    return str(np.datetime64(int(epoch_day), "D"))


def draw_floors(window: floor.Verdict, latest: floor.Verdict, some: slice) -> list[DrawFloor]:
    pairs = zip(_floor_verdicts(window, some), _floor_verdicts(latest, some), strict=True)
    return [{**on_window, "latest": on_latest} for on_window, on_latest in pairs]


def _floor_verdicts(verdict: floor.Verdict, some: slice) -> list[FloorVerdict]:
    return [
        {
            **_sample(floor.Sample(*figures)),
            "competition": competition,
            "competitions": {name: _sample(sample) for name, sample in failing.items()},
        }
        for *figures, competition, failing in zip(*(values[some].tolist() for values in verdict), strict=True)
    ]


def _sample(sample: floor.Sample) -> FloorSample:
    return {
        "emission": _rounded(sample.emission),
        "floor": _rounded(sample.floor),
        "state": floor.STATES[sample.state],
        "n": int(sample.n),
        "kind": floor.TESTS[sample.test],
        "label_ratio": _rounded(sample.label_ratio),
    }


def drifts(verdict: episodes.Verdict, some: slice) -> list[Drift]:
    columns = verdict.evidence, verdict.episode, verdict.competitions, verdict.past
    return list(map(_drift, *(values[some].tolist() for values in columns), strict=True))


def _drift(
    evidence: float, now: Episode | None, competitions: dict[str, Episode], past: list[Episode]
) -> Drift:
    tested = not math.isnan(evidence)
    return {
        "firing": now is not None if tested else None,
        "evidence": float(f"{evidence:.10g}") if tested else None,
        **(_figures(now) if now else cast(DriftFigures, _NO_DRIFT)),
        "competition": now.competition if now else None,
        "competitions": {name: _figures(episode) for name, episode in competitions.items()},
        "episodes": list(map(_past, past)),
    }


def _figures(episode: Episode) -> DriftFigures:
    miss = episode.miss
    return {
        "cause": drift.CAUSES[episode.bet],
        "onset": day_text(episode.onset),
        "fired": day_text(episode.fired),
        "until": day_text(episode.until),
        "size": _rounded(miss.size, 9),
        "subject": misses.subject_of(episode.bet),
        "n": miss.n,
        "forecast": _rounded(miss.forecast),
        "observed": _rounded(miss.observed),
        "market_missed": miss.market_missed,
    }


def _past(episode: Episode) -> DriftEpisode:
    return {
        **_figures(episode),
        "cleared": day_text(episode.cleared),
        "competitions": list(episode.competitions),
    }


def early_warning(warned: Warned | None) -> EarlyWarning:
    """For a model that can be judged."""
    if warned is None:
        return {**UNJUDGED, "firing": False}
    return {
        "firing": True,
        "cause": warned.cause,
        "size": round(warned.size, 2),
        "since": day_text(warned.since),
        "baseline": warned.baseline,
    }


def _rounded(value: float, digits: int = 12) -> float | None:
    return None if math.isnan(value) else round(value, digits) + 0.0
