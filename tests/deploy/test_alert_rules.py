"""Every alert stays silent, fires and resolves, under promtool."""

import re

import pytest

from tests.deploy.stories import (
    ALERTS,
    BELOW,
    BREACHED,
    DRIFT,
    END,
    FAULT,
    FEW_DRAWS,
    GAP,
    IGNORES_DRAWS,
    LAG,
    LOST,
    REJECTS,
    SILENT,
    WHILE_FAULTY,
    Fires,
    cause,
    elo,
    expect,
    place,
    pod,
    pool,
)
from tests.support.tools import CHECKOUT

# What goes wrong on replica a from minute 60 to minute 179, and what then fires.
FAULTS = {
    "breached": ({BREACHED: FAULT}, elo("ScorerDrawFloorBreached", 62, 179, IGNORES_DRAWS)),
    "below": ({BELOW: FAULT}, elo("ScorerDrawFloorBelow", 90, 179, FEW_DRAWS)),
    "drift-changes-cause": (
        {
            DRIFT: FAULT,
            cause("draw_too_low"): {0: None, 60: 1, 99: None},
            cause("overconfident"): {0: None, 99: 1, 180: None},
        },
        elo("ScorerCalibrationDrift", 62, 179, "has drifted: draw_too_low."),
    ),
    "breached-in-one-league": (
        {BREACHED: FAULT, 'draw_floor_info{model="elo",competition="E0"}': WHILE_FAULTY},
        elo("ScorerDrawFloorBreached", 62, 179, "emits draws far under its floor in E0."),
    ),
    "drift-in-two-leagues": (
        {
            DRIFT: FAULT,
            cause("draw_too_low"): WHILE_FAULTY,
            'calibration_drift_size_points{model="elo"}': {0: None, 60: 17.04, 180: None},
            place("I1", "2026-08-01", "true"): {0: None, 60: 1, 61: None},
            place("I1, E0", "2026-08-15", "false"): {0: None, 61: 1, 180: None},
        },
        elo(
            "ScorerCalibrationDrift",
            62,
            179,
            "has drifted: draw_too_low, by 17.0 points in I1, E0 since 2026-08-15. The market did not miss.",
        ),
    ),
    "early-warning": (
        {
            'early_warning_firing{model="elo"}': FAULT,
            'early_warning_cause{model="elo",cause="sides_swapped"}': WHILE_FAULTY,
        },
        elo("ScorerEarlyWarning", 62, 179, "has moved away from the market: sides_swapped."),
    ),
    "not-caught-up": (
        {"caught_up": {0: 1, 60: 0, 180: 1}},
        Fires(
            "ScorerNotCaughtUp", 105, 183, "No model of settlement-scorer can page until it has caught up."
        ),
    ),
    "pool-breached": (
        {"pooled_draw_floor_breached": FAULT},
        pool("ScorerDrawFloorBreached", 62, 179, IGNORES_DRAWS),
    ),
    "pool-below": ({"pooled_draw_floor_below": FAULT}, pool("ScorerDrawFloorBelow", 90, 179, FEW_DRAWS)),
    "pool-drift": (
        {"pooled_calibration_drift_firing": FAULT, cause("sides_swapped", "pooled_", ""): WHILE_FAULTY},
        pool("ScorerCalibrationDrift", 62, 179, "has drifted: sides_swapped."),
    ),
    "silent": (
        {SILENT: FAULT},
        elo(
            "ScorerModelSilent",
            90,
            179,
            "has sent nothing, although its competitions have played.",
            family="elo",
        ),
    ),
    "market": (
        {GAP: {0: 0.02, 60: 0.031, 180: 0.02}},
        elo("ScorerWorseThanMarket", 90, 179, "loses at least 0.031 nats a match to the market."),
    ),
    "overdue": (
        {"overdue_fixtures": {0: 2, 60: 9, 180: 2}},
        Fires(
            "ScorerResultsOverdue",
            90,
            179,
            "At least 9 fixtures since the newest result should have ended and have none.",
        ),
    ),
    "no-predictions": (
        {"silence_start_timestamp_seconds": {0: 999, 60: 1001, 180: 0}},
        Fires(
            "ScorerNoPredictions",
            90,
            179,
            "A round of matches has been played since any model was last heard from.",
        ),
    ),
    "coverage": (  # (12 + 98) / (900 + 100), where the mean of the two shares would be 49.7%.
        {"due_predictions": 900, "due_predictions_joined": {0: 402, 60: 12, 180: 402}},
        Fires(
            "ScorerJoinCoverageLow", 90, 179, "Only 11% of the last week's due predictions joined a result."
        ),
    ),
    "lag": (
        {LAG: {0: 9000, 60: 50_000, 180: 0}},
        Fires(
            "ScorerLagging",
            85,
            188,
            "50000 records of predictions are waiting for one replica.",
            {"topic": "predictions"},
        ),
    ),
    "journal-lag": (
        {"journal_lag_batches": {0: 100, 60: 400, 180: 0}},
        Fires("ScorerLagging", 85, 188, "400 journal batches are waiting for one replica."),
    ),
    "ledger": (
        {"ledger_behind_seconds": lambda minute: 60 * (minute - 60) if 60 <= minute < 180 else 0},
        Fires("ScorerLedgerBehind", 76, 208, "The ledger fell 16m 0s behind the scores."),
    ),
    "broker": (
        {"broker_reachable": {0: 1, 60: 0, 180: 1}},
        Fires(
            "ScorerBrokerUnreachable",
            75,
            183,
            "A replica of settlement-scorer has had no answer from the broker for ten minutes.",
        ),
    ),
}
# These are about one pod, or one pod's counter, so they take no part in the story of a deploy.
POD_FAULTS = {
    "unserved": (
        {'shard_serving{shard="0"}': {0: 1, 60: None, 180: 1}},
        Fires("ScorerShardsUnserved", 75, 179, "No replica serves 1 of the shards."),
    ),
    "stalled": (
        {"last_refresh_timestamp_seconds": lambda minute: 3600 if 60 <= minute < 180 else 60 * minute},
        Fires("ScorerWorkerStalled", 76, 179, "a last refreshed its scores 16m 0s ago.", {"instance": "a"}),
    ),
    "down": (
        {"up": {0: 1, 60: 0, 180: 1}},
        Fires("ScorerWorkerDown", 70, 179, "a does not answer.", {"instance": "a"}),
    ),
    "disk": (
        {"disk_writable": {0: 1, 60: 0, 180: 1}, "write_failures_total": {0: 0, 60: 3}},
        Fires(
            "ScorerDiskFull",
            62,
            179,
            "a is refusing events. Its disk is full, or failing.",
            {"instance": "a"},
        ),
    ),
    "rejects": (
        {REJECTS: {0: 0, 20: 9, 60: 40}},
        Fires(
            "ScorerEventsRejected",
            65,
            418,
            "About 40 result records were rejected as bad_time in six hours.",
            {"kind": "result", "reason": "bad_time"},
        ),
    ),
    "lost": (
        {LOST: {0: 0, 60: 7}},
        Fires(
            "ScorerSourceRecordsLost",
            60,
            418,
            "About 7 records of predictions were never scored.",
            {"topic": "predictions"},
        ),
    ),
}


def each(faults):
    return pytest.mark.parametrize(("changes", "fires"), faults.values(), ids=faults)


def test_every_alert_has_a_story_and_a_runbook_entry():
    runbook = (CHECKOUT / "docs" / "runbook.md").read_text()
    assert {fires.alert for _, fires in (FAULTS | POD_FAULTS).values()} == set(ALERTS)
    assert set(re.findall(r"^## (Scorer\w+)$", runbook, re.MULTILINE)) == set(ALERTS)


@each(FAULTS | POD_FAULTS)
def test_a_fault_fires_its_alert_until_it_is_mended(changes, fires):
    expect([pod("a", changes), pod("b")], fires)


@each(FAULTS)
def test_a_deploy_neither_resolves_an_alert_nor_fires_another(changes, fires):
    """Nobody serves shard 0 for four minutes, and two pods serve shard 1 for two."""
    a, b = (
        [pod("a1", changes, range(120)), pod("a2", changes, range(124, END + 1))],
        [pod("b1", alive=range(132)), pod("b2", alive=range(130, END + 1))],
    )
    expect([*a, *b], fires)
