"""When a source record counts as received: never in the future, and never before an earlier one of its partition."""

import polars as pl


def receipt_times(times: pl.Series, latest_ms: int, now_ms: int, at_end: bool) -> tuple[pl.Series, int]:
    """Return the receipt times of consecutive records, and the time that no later record may precede.

    `latest_ms` is that time for the records before these, and `at_end` says that none follows them yet.

    A record with a time in the future, or with none, counts as now. In a backlog, now may be years after the
    records that follow it, and must not drag them along. So there it takes the time of the next one that has any.
    """
    time = pl.first()
    stated = pl.when(time.is_between(0, now_ms)).then(time).backward_fill()
    received = times.to_frame().select(stated.fill_null(now_ms).clip(latest_ms).cum_max()).to_series()
    binding = received if at_end else times.to_frame().select(stated).to_series().drop_nulls()
    return received, max([latest_ms, *binding.top_k(1)])
