"""python -m tests.faults --faults 100 --seed 1"""

import logging
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import click

from tests.faults.arena import open_arena
from tests.faults.suite import describe, plan, play


@click.command()
@click.option("--faults", type=click.IntRange(1, 1000), default=100, show_default=True)
@click.option("--seed", default=1, show_default=True)
def main(faults, seed):
    """Inject faults into three replicas, and compare them with the recount after each round.

    The seed fixes the faults, their order and the feed, but not the timing.
    """
    logging.disable()  # The feed's own client complains of every fault.
    folder, started = Path(tempfile.mkdtemp(prefix="scorer-faults-")), time.monotonic()
    print(f"Logs are in {folder}, which is kept if the run fails.", flush=True)
    rounds = plan(faults, seed)
    with open_arena(folder, seed) as arena:
        for mixture in rounds:
            print(f"{time.monotonic() - started:5.0f} s  {describe(mixture)}: ", end="", flush=True)
            play(arena, mixture)
            print(f"exact on {len(arena.deployment.sent):,} records", flush=True)
    shutil.rmtree(folder)
    for name, count in Counter(fault.__name__ for mixture in rounds for fault in mixture).most_common():
        print(f"{count:5}  {name}")
    print(
        f"{faults} faults in {len(rounds)} rounds and {time.monotonic() - started:.0f} s: exact after every round."
    )


if __name__ == "__main__":
    main()
