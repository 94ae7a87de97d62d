"""Stories in which an alert could easily fire, or resolve, when it should not."""

from tests.deploy.stories import (
    BREACHED,
    DRIFT,
    END,
    FAULT,
    GAP,
    IGNORES_DRAWS,
    LAG,
    LOST,
    PAGE,
    SILENT,
    WHILE_FAULTY,
    Fires,
    cause,
    elo,
    expect,
    pod,
)


def test_a_summer_break_fires_nothing():
    idle = {"events_total": 5, LAG: 0, "due_predictions": 0, "due_predictions_joined": 0, "due_fixtures": 0}
    expect([pod("a", idle), pod("b", idle)])


def test_faults_that_last_a_minute_fire_nothing():
    blip = {0: 0, 60: 1, 61: 0}
    changes = {BREACHED: blip, DRIFT: blip, LAG: {0: 0, 60: 10**6, 61: 0}, "up": {0: 1, 60: 0, 61: 1}}
    expect([pod("a", changes), pod("b")])


def test_a_page_stays_open_while_every_worker_is_gone():
    before, after = range(100), range(140, END + 1)
    expect(
        [
            pod("a1", {BREACHED: FAULT}, before),
            pod("b1", alive=before),
            pod("a2", {BREACHED: FAULT}, after),
            pod("b2", alive=after),
        ],
        elo("ScorerDrawFloorBreached", 62, 179, IGNORES_DRAWS),
        Fires("ScorerWorkerDown", 110, 139, "No worker was discovered.", {"namespace": None}),
    )


def test_a_retracted_models_page_ends_in_minutes():
    expect(
        [pod("a", {BREACHED: {0: 0, 60: 1, 100: None}}), pod("b")],
        elo("ScorerDrawFloorBreached", 62, 103, IGNORES_DRAWS),
    )


def test_a_page_stays_open_while_a_new_deployment_catches_up():
    rereading = {BREACHED: {0: 0, 60: 1, 100: None, 130: 1, 180: 0}, "caught_up": {0: 1, 100: 0, 130: 1}}
    expect([pod("a", rereading), pod("b")], elo("ScorerDrawFloorBreached", 62, 179, IGNORES_DRAWS))


def test_a_model_replaced_by_a_version_on_another_replica_is_not_silent():
    expect([pod("a", {SILENT: FAULT}), pod("b", {'model_silent{model="elo@2",family="elo"}': 0})])


def test_a_retired_model_is_not_compared_with_the_market():
    expect([pod("a", {GAP: 0.5, SILENT: None}), pod("b")])


def test_one_replica_with_only_silent_models_is_not_a_dead_feed():
    silent, heard = {"silence_start_timestamp_seconds": 1500}, {"last_forecast_timestamp_seconds": 2000}
    expect([pod("a", silent), pod("b", heard)])


def test_a_few_stray_fixtures_are_not_low_coverage():
    strays = {"due_fixtures": 9, "due_predictions": 1350, "due_predictions_joined": 0}
    expect([pod("a", strays), pod("b", strays)])


def test_a_small_lag_that_does_not_move_fires():
    stuck = {"events_total": lambda minute: 60 if 60 <= minute < 180 else minute}
    expect(
        [pod("a", stuck), pod("b", stuck)],
        Fires(
            "ScorerLagging",
            99,
            179,
            "3 records of predictions are waiting for one replica.",
            {"topic": "predictions"},
        ),
    )


def test_records_lost_before_the_first_scrape_fire_and_outlive_the_pod():
    expect(
        [
            pod("a1", alive=range(60)),
            pod("a2", {LOST: 7}, range(60, 90)),
            pod("a3", alive=range(90, END + 1)),
            pod("b"),
        ],
        Fires(
            "ScorerSourceRecordsLost",
            60,
            419,
            "About 7 records of predictions were never scored.",
            {"topic": "predictions"},
        ),
    )


def test_an_odd_model_name_stays_text_in_the_link_and_the_cause_lookup():
    name, label = 'a"b\\ <Ü>/v2&x', r'model="a\"b\\ <Ü>/v2&x",'
    changes = {
        f"calibration_drift_firing{{{label[:-1]}}}": FAULT,
        cause("home_too_high", model=label): WHILE_FAULTY,
    }
    link = f"{PAGE}model?name=a%22b%5C+%3C%C3%9C%3E%2Fv2%26x"
    expect(
        [pod("a", changes), pod("b")],
        Fires(
            "ScorerCalibrationDrift", 62, 179, f"{name} has drifted: home_too_high.", {"model": name}, link
        ),
    )
