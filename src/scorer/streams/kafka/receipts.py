"""When a source record counts as received: never in the future, and never before an earlier one of its partition."""

import numpy as np

from scorer.scoring.arrays import Array


def receipt_times(times: Array, latest_ms: int, now_ms: int, at_end: bool) -> tuple[Array, int]:
    """Return the receipt times of consecutive records, and the time that no later record may precede.

    `latest_ms` is that time for the records before these, and `at_end` says that none follows them yet.

    A record with a time in the future, or a negative one for none, counts as now. In a backlog, now may be years
    after the records that follow it, and must not drag them along. So there it takes the next true time.
    """
    timed = np.flatnonzero((times >= 0) & (times <= now_ms))
    next_timed = np.searchsorted(timed, np.arange(len(times)))
    stated = np.append(times[timed], now_ms)[next_timed]
    received = np.maximum.accumulate(np.maximum(stated, latest_ms))
    return received, int((received if at_end else times[timed]).max(initial=latest_ms))
