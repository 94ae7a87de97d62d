"""Protobuf does not send a plain number that is 0, so a field that was never set looks the same."""

from typing import Any

from scorer.scoring.events.fields import GOALS, PROBABILITIES


class Zero(int):
    """A number that is 0, or was not set."""


ZERO = Zero()


def settle_zeros(cells: dict[str, list[Any]]) -> None:
    """Decide each ZERO among the cells of our fields.

    A probability is 0 if another is not. Goals are 0, unless both are unset beside an outcome. The rest are absent.
    """
    outcomes = cells.get("outcome")
    for group in (PROBABILITIES, GOALS):
        columns = [cells[name] for name in group if name in cells]
        for row, numbers in enumerate(zip(*columns, strict=True)):
            if ZERO not in numbers:
                continue
            is_goalless = group is GOALS and not (outcomes and outcomes[row])
            for column in columns:
                if column[row] is ZERO:
                    column[row] = 0 if is_goalless or any(numbers) else None
    for name, column in cells.items():
        if ZERO in column:
            cells[name] = [None if cell is ZERO else cell for cell in column]
