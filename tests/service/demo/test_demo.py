import re

import pytest

from scorer.service.demo.simulation import RELEASE_WEEK
from tests.support.tools import free_port
from tests.support.workers import run_scorer


@pytest.mark.slow
def test_the_bad_release_is_caught_before_its_first_match_and_the_good_model_never():
    told = re.findall(
        r"week +(\d+)  (\w+)  (\S+): (\w+ \w+)", run_scorer("demo", "--once", "--port", free_port())
    )

    assert [each[1:] for each in told] == [
        ("PAGE", "draw-blind", "draw floor"),
        ("WARN", "drifting", "early warning"),
        ("PAGE", "drifting", "calibration drift"),
    ]
    assert int(told[1][0]) == RELEASE_WEEK < int(told[2][0])
