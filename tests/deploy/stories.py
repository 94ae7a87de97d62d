"""Writing promtool tests of the alert rules.

A story is some hours of two replicas' gauges, healthy but for its changes. Each test states every
alert that fires in it, from which minute to which, so any other alert or any gap fails the test.
"""

import json
import tempfile
from dataclasses import dataclass, field

import yaml

from tests.deploy.programs import CHART, run

RULE_FILES = sorted((CHART / "rules").iterdir())
ALERTS = {
    rule["alert"]: rule
    for file in RULE_FILES
    for group in yaml.safe_load(file.read_text())["groups"]
    for rule in group["rules"]
    if "alert" in rule
}
PAGES = {"ScorerDrawFloorBreached", "ScorerCalibrationDrift"}
DEPLOYMENT = {"job": "settlement-scorer", "namespace": "prod"}
END = 430
PAGE = "http://127.0.0.1:6066/"

# A value is a constant, a function of the minute, or {minute: value from then on}. None is absent.
HEALTHY = {
    "up": 1,
    "shards": 2,
    "caught_up": 1,
    "broker_reachable": 1,
    "last_refresh_timestamp_seconds": lambda minute: 60 * minute,
    "events_total": lambda minute: minute,
    'consumer_lag_records{topic="predictions"}': 3,
    "journal_lag_batches": 0,
    'rejected_events_total{kind="result",reason="bad_time"}': 0,
    'source_records_lost_total{topic="predictions"}': 0,
    "ledger_behind_seconds": 0,
    "overdue_fixtures": 0,
    "due_fixtures": 20,
    "due_predictions": 100,
    "due_predictions_joined": 98,
    "last_forecast_timestamp_seconds": 1000,
    "silence_start_timestamp_seconds": 0,
}
BREACHED, BELOW, DRIFT = (
    f'{name}{{model="elo"}}'
    for name in ("draw_floor_breached", "draw_floor_below", "calibration_drift_firing")
)
SILENT = 'model_silent{model="elo",family="elo"}'
GAP = 'market_log_loss_gap_lower_bound{model="elo",window="last500"}'
LAG, REJECTS, LOST = (
    next(name for name in HEALTHY if word in name) for word in ("consumer", "rejected", "lost")
)
OWNS = {
    "a": {'shard_serving{shard="0"}': 1, BREACHED: 0, BELOW: 0, DRIFT: 0, SILENT: 0, GAP: 0.01},
    "b": {'shard_serving{shard="1"}': 1},
}
FAULT = {0: 0, 60: 1, 180: 0}


def value_at(value, minute):
    if isinstance(value, dict):
        return value[max(start for start in value if start <= minute)]
    return value(minute) if callable(value) else value


def pod(name, changes=(), alive=range(END + 1)):
    """The series of a pod, which owns the shard of the first letter of its name."""
    for series, value in (HEALTHY | OWNS[name[0]] | dict(changes)).items():
        metric, _, own = series.removesuffix("}").partition("{")
        labels = [f'{key}="{text}"' for key, text in (DEPLOYMENT | {"instance": name}).items()]
        values = (value_at(value, minute) if minute in alive else None for minute in range(END + 1))
        yield {
            "series": f"{'' if metric == 'up' else 'scorer_'}{metric}{{{','.join([*labels, own])}}}",
            "values": " ".join("stale" if sample is None else str(sample) for sample in values),
        }


@dataclass
class Fires:
    alert: str
    first: int
    last: int
    description: str
    labels: dict = field(default_factory=dict)
    link: str | None = None

    def all_labels(self):
        severity = "critical" if self.alert in PAGES else "warning"
        return {key: text for key, text in (DEPLOYMENT | self.labels).items() if text} | {
            "severity": severity
        }

    def annotations(self):
        return {
            "summary": ALERTS[self.alert]["annotations"]["summary"],
            "description": self.description,
            "runbook_url": f"docs/runbook.md#{self.alert.lower()}",
        } | ({"model_url": self.link} if self.link else {})


def elo(alert, first, last, description, **labels):
    return Fires(alert, first, last, f"elo {description}", {"model": "elo"} | labels, f"{PAGE}model?name=elo")


def pool(alert, first, last, description):
    return Fires(alert, first, last, f"The pool of all models {description}", link=PAGE)


def expect(pods, *expected):
    samples = []
    for fires in expected:
        labels = fires.all_labels() | {"alertname": fires.alert, "alertstate": "firing"}
        text = ",".join(f"{key}={value!r}" for key, value in labels.items())
        samples.append({"labels": f"{{{text}}}", "value": fires.last - fires.first + 1})
    end = max([230, *(fires.last + 10 for fires in expected)])
    minutes_firing = 'count_over_time(ALERTS{alertstate="firing"}[1d])'
    test = {
        # Just short of a minute, so no sample is on the edge of a range, where Prometheus 2 and 3 differ.
        "interval": "59s999ms",
        "input_series": [series for one in pods for series in one],
        "promql_expr_test": [{"expr": minutes_firing, "eval_time": f"{end}m", "exp_samples": samples}],
        "alert_rule_test": [
            {"alertname": fires.alert, "eval_time": f"{minute}m", "exp_alerts": alerts}
            for fires in expected
            for minute, alerts in (
                (fires.first - 1, []),
                (fires.first, [{"exp_labels": fires.all_labels(), "exp_annotations": fires.annotations()}]),
                (fires.last + 1, []),
            )
        ],
    }
    with tempfile.NamedTemporaryFile("w", suffix=".yaml") as file:
        json.dump({"rule_files": list(map(str, RULE_FILES)), "tests": [test]}, file)
        file.flush()
        run("promtool", "test", "rules", file.name)


def cause(name, prefix="", model='model="elo",'):
    return f'{prefix}calibration_drift_cause{{{model}cause="{name}"}}'


def place(competition, onset, market_missed):
    labels = f'competition="{competition}",onset="{onset}",market_missed="{market_missed}"'
    return f'calibration_drift_info{{model="elo",{labels}}}'


IGNORES_DRAWS, FEW_DRAWS = "emits draws far under its floor.", "emits fewer draws than its floor."
WHILE_FAULTY = {0: None, 60: 1, 180: None}
