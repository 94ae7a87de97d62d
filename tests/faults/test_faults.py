"""Every fault once, in a few mixtures. `python -m tests.faults` runs as many as you like."""

import pytest

from tests.faults import faults
from tests.faults.arena import open_arena
from tests.faults.suite import describe, plan, play

ROUNDS = [
    [faults.postgres_down, faults.kill_between_ack_and_commit, faults.kill_during_a_snapshot],
    [faults.operator_at_work, faults.kill_in_mid_action, faults.kill_in_mid_replay],
    [faults.slow_link, faults.pause_past_the_session, faults.kill_during_recovery],
    [faults.leader_loss, faults.rolling_restart, faults.join_during_recovery],
    [faults.kill, faults.broker_crash],
    [faults.leave_just_after_a_join, faults.broker_crash_during_a_join],
    [faults.scale_1_3_1, faults.recover_from_a_compacted_changelog],
]


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with open_arena(tmp_path_factory.mktemp("faults"), seed=1) as arena:
        yield arena


@pytest.mark.parametrize("mixture", ROUNDS, ids=describe)
def test_the_scores_end_equal_to_the_recount(arena, mixture):
    assert play(arena, mixture).scored


def test_the_suite_fails_when_repair_is_switched_off(arena):
    """It runs last, as it leaves the replicas wrong."""
    (arena.traps / "no-repair").touch()

    with pytest.raises(AssertionError, match="figures differ"):
        for _ in range(5):  # A handover needs no repair if a snapshot was written just before it.
            play(arena, [faults.rolling_restart], seconds=15)


def test_a_run_has_as_many_faults_as_asked_and_each_kind_both_alone_and_mixed():
    rounds, every_kind = plan(100, seed=1), {*faults.BLOWS, *faults.CONDITIONS}

    assert sum(map(len, rounds)) == 100
    assert {mixture[0] for mixture in rounds if len(mixture) == 1} == every_kind
    assert {fault for mixture in rounds if len(mixture) > 1 for fault in mixture} == every_kind
    assert {fault for mixture in ROUNDS for fault in mixture} == every_kind
