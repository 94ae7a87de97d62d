import re
import subprocess
import sys

import pytest

from scorer.service.demo.simulation import RELEASE_WEEK
from tests.support.tools import free_port
from tests.support.workers import environment, run_scorer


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


@pytest.mark.slow
def test_a_reader_that_leaves_early_ends_the_demo_quietly():
    command = [sys.executable, "-m", "scorer", "demo", "--once", "--port", str(free_port())]
    with subprocess.Popen(
        command, env=environment({}), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as demo:
        demo.stdout.close()

        assert (demo.stderr.read(), demo.wait()) == (b"", 0)
