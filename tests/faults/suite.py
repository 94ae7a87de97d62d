"""Planning a seeded run of faults, and playing its rounds."""

import random
from contextlib import ExitStack

from tests.faults.faults import BLOWS, CONDITIONS, linger


def plan(faults, seed):
    """Rounds that add up to `faults`: first each fault alone, then mixtures of two to four."""
    rng = random.Random(seed)
    rounds = [[fault] for fault in rng.sample(BLOWS + CONDITIONS, len(BLOWS + CONDITIONS))][:faults]
    blows = []
    while (left := faults - sum(map(len, rounds))) > 0:
        blows = blows or rng.sample(BLOWS, len(BLOWS))
        struck, blows = blows[:2], blows[2:]
        rounds.append([*rng.sample(CONDITIONS, rng.choice([0, 1, 1, 2])), *struck][-left:])
    return rounds


def play(arena, faults, **check_options):
    """Inject one round's faults under the feed, let the cluster mend, and return the recount that it equals."""
    with arena.feeding():
        linger(arena)
        with ExitStack() as conditions:
            for fault in faults:
                if fault in CONDITIONS:
                    conditions.enter_context(fault(arena))
                else:
                    fault(arena)
        arena.wait_serving()
    return arena.check(**check_options)


def describe(faults):
    return "+".join(fault.__name__ for fault in faults)
