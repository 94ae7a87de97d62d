"""The shape of one model's diagnosis."""

from typing import TypedDict

from scorer.scoring.analyses.types import ByCompetition, Rate


class DayOfEvidence(TypedDict):
    day: str | None
    evidence: float


class DriftHistory(TypedDict):
    firing: bool
    cause: str | None
    competition: (
        str | None
    )  # Set if the drift is one competition's. So are `recent`, `earlier` and `worst` then.
    began: str | None
    fired: str | None
    market_missed: bool | None
    fires_at: float
    clears_under: float
    days: list[DayOfEvidence]


class PeriodOfEmission(TypedDict):
    start: str | None
    n: int
    emission: float | None


class Emission(TypedDict):
    unit: str
    rows: list[PeriodOfEmission]


class MarketOfStretch(TypedDict):
    n: int
    log_loss: float | None
    gap: float | None


class ClassOfStretch(TypedDict):
    forecast: float
    market: float | None
    observed: Rate


class Stretch(TypedDict):
    n: int
    first: str | None
    log_loss: float
    market: MarketOfStretch
    classes: dict[str, ClassOfStretch]


class Costly(TypedDict):
    match_id: str
    competition: str
    home_team: str | None
    away_team: str | None
    day: str | None
    outcome: str
    chance: float
    market_chance: float | None


class Diagnosis(TypedDict):
    model: str
    drift: DriftHistory | None
    emission: Emission
    recent: Stretch | None
    earlier: Stretch | None
    by_competition: ByCompetition
    worst: list[Costly]
