"""The present, in the epoch milliseconds that events use. Scoring is given it, and never reads it."""

import time


def now_ms() -> int:
    return time.time_ns() // 1_000_000
