"""The shapes of the analyses. At run time they are plain dicts, as they are in the JSON."""

from typing import Literal, TypedDict

type Interval = list[float] | None
type LeakSign = Literal["certainties", "draws", "foresight", "market", "log_loss", "draw_picks", "accuracy"]


class Rate(TypedDict):
    count: int
    rate: float | None
    interval: Interval


class ReliabilityBin(Rate):
    bin: float
    n: int
    mean_p: float | None


class BrierDecomposition(TypedDict):
    brier: float | None
    reliability: float | None
    resolution: float | None
    uncertainty: float | None


class MarketGap(TypedDict):
    n: int
    log_loss: float | None
    gap: float | None


class Group(TypedDict):
    kind: str
    n: int
    draw_rate: float | None
    emission: float | None
    log_loss: float | None
    market: MarketGap


class PeriodGroup(Group):
    start: str | None


class CompetitionGroup(Group):
    competition: str


class OverTime(TypedDict):
    unit: str
    rows: list[PeriodGroup]


class ByCompetition(TypedDict):
    share_joined: float | None
    withheld: bool
    rows: list[CompetitionGroup]


class DrawRate(Rate):
    competition: str
    matches: int


class Half(TypedDict):
    n: int
    draws: Rate


Level = TypedDict("Level", {"from": float, "to": float, "n": int, "draws": Rate, "hits": Rate})


class Halves(TypedDict):
    lower_half: Half
    upper_half: Half


class ByConfidence(Halves):
    basis: Literal["confidence", "probability"]
    levels: list[Level]


class Share(TypedDict):
    n: int
    share: float | None


class Emitted(TypedDict):
    emitted: int
    share: float | None
    scored: int
    outcomes: dict[str, int]
    hits: int
    hit_rate: float | None


class HitRate(TypedDict):
    n: int
    hits: int
    rate: float | None


class Majority(HitRate):
    outcome: str | None


class Accuracies(TypedDict):
    all: HitRate
    sole: HitRate
    compound: HitRate
    majority: Majority


class LostToDraws(TypedDict):
    picks: int
    draws: int
    share: float | None


class LabelAnalysis(TypedDict):
    outcomes: dict[str, Share]
    emitted: dict[str, Emitted]
    accuracy: Accuracies
    lost_to_draws: LostToDraws


class DrawNamers(TypedDict):
    models: int
    named: int
    most: int


class MeanScores(TypedDict):
    n: int
    log_loss: float | None
    brier: float | None
    rps: float | None
    brier_draw: float | None


class AgainstYardsticks(TypedDict):
    base_rates: dict[str, float | None]
    kinds: dict[str, dict[str, MeanScores]]  # By form of forecast, then by forecaster.


class Standing(TypedDict):
    rank: int | None
    model: str
    n: int
    accuracy: float | None
    log_loss: float | None
    brier: float | None
    rps: float | None
    compared: int
    gap: float | None
    interval: Interval


class Board(TypedDict):
    yardstick: str | None
    models: list[Standing]


class Survey(TypedDict):
    labels: LabelAnalysis
    draw_namers: DrawNamers
    scores: AgainstYardsticks
    brier_decomposition: BrierDecomposition | None
    reliability: dict[str, list[ReliabilityBin]]
    market_draws: list[ReliabilityBin]
    confidence: ByConfidence
    draw_rates: list[DrawRate]
    over_time: OverTime
    by_competition: ByCompetition
    leaderboard: dict[str, Board]
    two_way_forecasts: int


class JoinCoverage(TypedDict):
    against: Literal["results", "results_table"]
    predictions: int
    joined: int
    share: float | None
    unmatched_predictions: list[str]
    unmatched_results: list[str]


class Places(TypedDict):
    n: int
    places: list[str]


class StoredHits(TypedDict):
    checked: int
    null: Places
    wrong: Places


class ComparedScores(MeanScores):
    market_gap: float | None


class Comparison(TypedDict):
    models: list[str]
    score: Literal["log_loss", "brier"]
    basis: Literal["shared_fixtures", "market"]
    shared_fixtures: int
    fixtures: int
    scores: dict[str, ComparedScores]  # On the fixtures that were compared.
    difference: float | None
    interval: Interval
    verdict: Literal["better", "worse", "tie", "not_known"]
    more_fixtures: int | None


class Examples(TypedDict):
    n: int
    examples: list[str]  # The first match ids in the order of their text.


class Unscored(Examples):
    due: int  # All the model's predictions that should have been scored by now.


class Coverage(TypedDict):
    results: int  # Finished matches.
    due: int
    unscored: dict[str, dict[str, Unscored]]  # By cause, then by model.
    returned: Examples  # Matches where a replaced result came back.


class Skill(TypedDict):
    """Probabilities are judged by log loss against the base rates, and labels by accuracy against chance."""

    kind: Literal["probability", "label"]
    n: int
    score: float
    baseline: float
    gain: float  # Positive for a model that beats the baseline.
    interval: list[float]
    doubtful: bool  # It looks to have none, but that could be bad luck.
    lacking: bool


class Leak(TypedDict):
    """The sign that gave it away, the `n` rows that show it, and the model's figure on them."""

    sign: LeakSign
    n: int
    figure: float


class Bias(TypedDict):
    competition: str | None  # None for the model as a whole.
    outcome: str
    n: int
    forecast: float
    observed: float


class MarketWorth(TypedDict):
    """The model's best weight in a log-linear blend with the market, give or take three standard errors."""

    n: int
    weight: float
    interval: list[float]
    adds: bool


class Merit(TypedDict):
    skill: Skill | None
    leak: Leak | None
    biases: list[Bias]
    market_worth: MarketWorth | None


class Rejected(TypedDict):
    reasons: dict[str, int]
    models: dict[str, int]


class Review(TypedDict):
    """What the findings need beyond the cards."""

    coverage: Coverage
    rejected: Rejected
    models: dict[str, Merit]  # Those with enough rows to say anything.
    skill: Skill | None  # Of all models together.
    two_way: dict[str, int]  # Forecasts with p_draw 0, by model.
    draw_namers: DrawNamers
    confidence: Halves | None  # Of label-only picks.
    draw_rates: list[DrawRate]


class RejectExample(TypedDict):
    reason: str
    model: str | None
    match_id: str | None
    place: str
    detail: str


class RejectSummary(Rejected):
    examples: list[RejectExample]
