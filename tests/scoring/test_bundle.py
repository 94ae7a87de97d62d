import subprocess
import sys

import pytest

# A replica sends a cached answer from one thread while its event loop weighs the same answer.
SHARING = """
import threading
import polars as pl
from scorer.scoring.bundle import Bundle

frame = pl.select(n=pl.int_range(10_000))
writer = threading.Thread(target=lambda: [Bundle({}, {"frame": frame}).to_bytes() for _ in range(50)])
writer.start()
while writer.is_alive():
    frame.estimated_size()
"""


@pytest.mark.slow
def test_a_bundle_can_be_written_while_another_thread_reads_its_frame():
    """It has a process of its own, since a deadlock that holds the interpreter's lock cannot be timed out."""
    assert subprocess.run([sys.executable, "-c", SHARING], timeout=60).returncode == 0
