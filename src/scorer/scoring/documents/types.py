"""The shapes of cards and of the report. At run time they are plain dicts. Days are ISO dates."""

from typing import TypedDict

from scorer.scoring.alarms.floor import FloorState, FloorTest
from scorer.scoring.alarms.misses import Subject


class Market(TypedDict):
    n: int
    fixtures: int
    log_loss: float | None
    gap: float | None
    interval: list[float] | None


class Scores(TypedDict):
    n: int
    accuracy: float | None
    accuracy_sole: float | None
    accuracy_compound: float | None
    log_loss: float | None
    brier: float | None
    rps: float | None
    floored: int
    market: Market


class Bin(TypedDict):
    n: int
    mean_p: float | None
    hits: int


class ClassScores(TypedDict):
    actual: int
    named: int
    sole: int
    precision: float | None
    recall: float | None
    sole_precision: float | None
    sole_recall: float | None
    brier: float | None
    bins: list[Bin]


class FloorSample(TypedDict):
    """One sample of rows, held against its floor."""

    state: FloorState
    n: int
    emission: float | None
    floor: float | None
    kind: FloorTest
    label_ratio: float | None


class FloorVerdict(FloorSample):
    """The figures are those of the sample that decided the state."""

    competition: str | None  # That sample's, if it is one competition's rows and not the whole model's.
    competitions: dict[str, FloorSample]  # Those that are below or breached by themselves, worst first.


class DrawFloor(FloorVerdict):
    """On the window's rows."""

    latest: FloorVerdict  # On the latest predictions: the one that pages.


class DriftFigures(TypedDict):
    """`forecast` and `observed` are shares of `n` rows that end with `until`. `size` is their distance in points."""

    cause: str
    onset: str | None  # None if its matches have no dates.
    fired: str | None
    until: str | None  # The last day on which the evidence reached the alarm's level.
    size: float | None
    subject: Subject  # The favourite is the likelier side.
    n: int
    forecast: float | None
    observed: float | None
    market_missed: bool | None  # None with too few odds to tell.


class DriftEpisode(DriftFigures):
    """A drift that is over."""

    cleared: str | None  # None if the model left the competition while it was firing.
    competitions: list[str]


class Drift(TypedDict):
    """From `cause` to `market_missed`, the fields are those of DriftFigures while firing, and None otherwise."""

    firing: bool | None  # None with nothing to test.
    evidence: float | None
    cause: str | None
    onset: str | None
    fired: str | None
    until: str | None
    size: float | None
    subject: Subject | None
    n: int | None
    forecast: float | None
    observed: float | None
    market_missed: bool | None
    competition: str | None  # Set if the figures are one competition's and not the whole model's.
    competitions: dict[str, DriftFigures]  # Those that fire by themselves, strongest first.
    episodes: list[DriftEpisode]  # Oldest first.


class EarlyWarning(TypedDict):
    """A change in a model's gap to the market. The pooled card has none."""

    firing: bool | None  # None with too few odds to judge.
    cause: str | None
    size: float | None  # The change, in points.
    since: str | None  # When the first prediction that is under suspicion was made.
    baseline: str | None  # While firing, the earlier version that it is held against, if any.


class Card(Scores):
    fixtures: int
    active: bool
    ece: float | None
    ece_noise: float | None
    confusion: dict[str, dict[str, int]]
    classes: dict[str, ClassScores]
    kinds: dict[str, Scores]
    draw_floor: DrawFloor
    drift: Drift
    early_warning: EarlyWarning


class Period(TypedDict):
    first: str | None
    last: str | None


class Accounting(TypedDict):
    scored: int
    pending: int
    void: int
    late: int
    superseded: int
    mismatched: int
    retracted: int
    untimed: int
    rejected: int


class Join(TypedDict):
    predictions: int
    joined: int
    share: float | None


class Unseen(TypedDict):
    """How many models each alarm cannot judge."""

    draw_floor: int
    drift: int


class Competition(TypedDict):
    matches: int
    draw_rate: float


class Report(TypedDict):
    window: str
    period: Period
    accounting: Accounting
    join: Join
    unseen: Unseen
    overall: Card
    models: dict[str, Card]
    competitions: dict[str, Competition]
