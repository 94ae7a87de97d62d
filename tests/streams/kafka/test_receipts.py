import numpy as np
import pytest

from scorer.streams.kafka.receipts import receipt_times

NOW, FUTURE = 1000, 10**18


@pytest.mark.parametrize(
    ("times", "before", "at_end", "received", "after"),
    [
        pytest.param([10, 8, 12, 11], 0, True, [10, 10, 12, 12], 12, id="a-slow-clock"),
        pytest.param([10, 30], 20, True, [20, 30], 30, id="carried-from-a-commit"),
        pytest.param([10, FUTURE, -1], 0, True, [10, NOW, NOW], NOW, id="future-or-untimed-is-now"),
        pytest.param([10, FUTURE, 12], 0, True, [10, 12, 12], 12, id="future-amid-a-history"),
        pytest.param([10, FUTURE], 0, False, [10, NOW], 10, id="future-with-a-backlog-behind-it"),
        pytest.param([], 20, True, [], 20, id="only-markers"),
    ],
)
def test_receipt_times(times, before, at_end, received, after):
    found, latest = receipt_times(np.array(times, np.int64), before, NOW, at_end)

    assert (found.tolist(), latest) == (received, after)
