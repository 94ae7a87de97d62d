"""Holding the product's reports and gauges against the recount."""

import math
from collections import Counter

from tests.support.verdicts import OUTCOMES
from tests.support.workers import Metrics

WINDOWS = ("7d", "30d", "last500", "all")
# Their keys are data, so none may be extra. Elsewhere the product may say more than the recount.
KEYED_BY_DATA = ("models", "competitions", "confusion", "gauges")
CARD_GAUGES = {"settled_predictions": "n", "log_loss": "log_loss", "brier_score": "brier"}


def differences(actual, expected, path=()):
    if isinstance(expected, list) and isinstance(actual, list) and len(actual) == len(expected):
        actual, expected = dict(enumerate(actual)), dict(enumerate(expected))
    if isinstance(expected, dict) and isinstance(actual, dict):
        extra = actual.keys() - expected.keys() if path and path[-1] in KEYED_BY_DATA else ()
        for key in [*expected, *extra]:
            yield from differences(actual.get(key, "absent"), expected.get(key, "absent"), (*path, key))
    elif isinstance(expected, float) and isinstance(actual, int | float):
        if not math.isclose(actual, expected, rel_tol=1e-8, abs_tol=1e-10):
            yield f"{path}: {actual} is not {expected}"
    elif actual != expected:
        yield f"{path}: {actual!r:.100} is not {expected!r:.100}"


def assert_same(actual, expected, *where):
    found = list(differences(actual, expected, where))
    assert not found, f"{len(found)} figures differ:\n" + "\n".join(found[:12])
    return True


def alarm_gauges(alarms, model):
    floor, drift = alarms.latest_floor(model), alarms.drift(model)
    return {
        "draw_emission_ratio": floor["emission"],
        "draw_label_ratio": floor["label_ratio"],
        "draw_floor_ratio": floor["floor"],
        "draw_floor_below": floor["state"] in ("below", "breached"),
        "draw_floor_breached": floor["state"] == "breached",
        "calibration_drift_evidence": drift["evidence"],
        "calibration_drift_firing": drift["firing"],
    }


def card_gauges(card, window):
    """Each series of a card, as its name, its labels and its value."""
    for name, field in CARD_GAUGES.items():
        yield name, {}, card[field]
    yield "market_log_loss_gap", {}, card["market"]["gap"]
    for label, counts in card["confusion"].items():
        for outcome in OUTCOMES:
            yield "confusion", {"emitted": label, "actual": outcome}, counts[outcome]
    for outcome, scores in card["classes"].items():
        yield "class_precision", {"class": outcome}, scores["precision"]
        yield "class_recall", {"class": outcome}, scores["recall"]
        for number, bin in enumerate(scores["bins"] if window == "last500" else ()):
            for name, field in (("predictions", "n"), ("hits", "hits"), ("mean_probability", "mean_p")):
                yield f"calibration_bin_{name}", {"class": outcome, "bin": f"0.{number}"}, bin[field]


def assert_exact(workers, recount):
    """Check every replica's report in every window, then their scrapes together."""
    for worker in workers:
        if not worker.running:
            raise RuntimeError(f"A worker exited with {worker.process.returncode}:\n{worker.log[-4000:]}")
        for window in reversed(WINDOWS):
            assert_same(worker.report(window), recount.report(window), worker.url, window)
    return assert_metrics(Metrics(sample for worker in workers for sample in worker.metrics()), recount)


def assert_metrics(samples, recount):
    expected = {}

    def expect(name, model, labels, value):
        labels = labels if model is None else labels | {"model": model}
        expected[f"scorer_{'pooled_' if model is None else ''}{name}", *sorted(labels.items())] = value

    for window in WINDOWS:
        report = recount.report(window)
        for model, card in [(None, report["overall"]), *report["models"].items()]:
            for name, labels, value in card_gauges(card, window):
                expect(name, model, labels | {"window": window}, value)
    active = recount.active()
    for model in [None, *recount.models]:
        gauges = alarm_gauges(recount.alarms, model)
        if model is not None and model not in active:
            gauges = dict.fromkeys(("draw_floor_below", "draw_floor_breached", "calibration_drift_firing"), 0)
        for name, value in gauges.items():
            expect(name, model, {}, value)
        if model in active:
            expect("early_warning_firing", model, {}, recount.alarms.warnings.get(model, {}).get("firing"))

    series = [((s.name, *sorted(s.labels.items())), s.value) for s in samples]
    twice = [key for key, count in Counter(key for key, _ in series).items() if count > 1 and key in expected]
    assert not twice, f"exported by more than one replica: {twice[:5]}"
    exported = dict(series)
    # A zero count or an alarm with nothing to test may be left out. A ratio with nothing under it must be.
    may_be_absent = ("confusion", "bin_predictions", "bin_hits", "drift_firing", "warning_firing")
    for key in expected:
        if key[0].endswith(may_be_absent):
            exported[key], expected[key] = exported.get(key, 0), expected[key] or 0
    assert_same({key: exported.get(key) for key in expected}, expected)
    stale = [key for key, value in series if key[0].endswith("_confusion") and value and key not in expected]
    assert not stale, f"the recount has no such counts: {stale[:5]}"
    states = Counter(row.state for row in recount.rows)
    assert_same({state: samples.total("scorer_predictions", state=state) for state in states}, dict(states))
    return True
