"""What a deployment may choose about scoring."""

import re
from dataclasses import dataclass

from scorer.errors import ScorerError

DEFAULT_WINDOWS = ("7d", "30d", "last500", "all")


@dataclass(frozen=True)
class Window:
    """Whole days, a model's latest rows, or with neither, everything."""

    days: int | None = None
    rows: int | None = None

    @classmethod
    def parse(cls, name: str) -> Window:
        found = re.fullmatch(r"all|([1-9][0-9]{0,4})d|last([1-9][0-9]{0,8})", name)
        if not found:
            raise ScorerError(f"{name!r} is not a window. Use 'all', days ('30d') or rows ('last500').")
        return cls(*(int(number) if number else None for number in found.groups()))


@dataclass(frozen=True)
class Rules:
    """The windows to keep, and the draw floor.

    A row's floor is `label_ratio` or `probability_ratio` times its competition's draw rate, unless
    `draw_floor` fixes it. `label_floor` also holds every model's share of `draw` labels to a minimum.
    """

    windows: tuple[str, ...] = DEFAULT_WINDOWS
    draw_floor: float | None = None
    label_floor: float | None = None
    label_ratio: float = 0.4
    probability_ratio: float = 0.6

    def __post_init__(self) -> None:
        for name in self.windows:
            Window.parse(name)
