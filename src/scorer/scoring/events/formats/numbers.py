"""Numbers whose meaning a binary format's schema gives."""

from datetime import timedelta

from scorer.scoring.events.values import EPOCH, FIRST_EPOCH_IN_MS, LATEST_MS


def instant(count: int, per_second: int) -> int | str:
    """Spell an epoch time in milliseconds, which are quickest to read, unless they would pass for seconds.

    >>> instant(1_786_786_200_000_000, 10**6), instant(86_400_000, 1000)
    (1786786200000, '1970-01-02T00:00:00+00:00')
    """
    milliseconds = count * 1000 // per_second
    if abs(milliseconds) < FIRST_EPOCH_IN_MS:
        return (EPOCH + timedelta(milliseconds=milliseconds)).isoformat()
    return milliseconds if abs(milliseconds) <= LATEST_MS else f"{milliseconds} ms from 1970"


def as_written(number: float) -> float:
    """Drop the digits that widening to 64 bits made up, so that a forecast is the same in every format.

    >>> as_written(0.30000001192092896)
    0.3
    """
    return float(f"{number:.7g}") if abs(number) < 1e7 else number
