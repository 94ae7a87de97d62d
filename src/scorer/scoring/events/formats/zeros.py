"""Protobuf does not send a plain number that is 0, so a field that was never set looks the same."""

from typing import Any

from scorer.scoring.events.fields import GOALS, PROBABILITIES


class Zero(int):
    """A number that is 0, or was not set."""


ZERO = Zero()


def settle_zeros(cells: dict[str, list[Any]]) -> None:
    """Decide each ZERO among the cells of our fields. It is absent, unless it is a goal count or a probability.

    Those are absent too if all of them are unset and the record has a label or an outcome in their place.
    """
    for group, stand_in in ((PROBABILITIES, "label"), (GOALS, "outcome")):
        columns = [cells[name] for name in group if name in cells]
        for row, numbers in enumerate(zip(*columns, strict=True)):
            if 0 not in numbers:
                continue
            replaced = not any(numbers) and stand_in in cells and cells[stand_in][row] not in (None, "", ZERO)
            for column in columns:
                if column[row] is ZERO:
                    column[row] = None if replaced else 0
    for name, column in cells.items():
        cells[name] = [None if cell is ZERO else cell for cell in column]
