"""Write the dashboards: `python deploy/grafana/generate.py deploy/helm/dashboards`.

In a handover two replicas can export one model, so a model's series go through `max`, never `sum`.
"""

import sys
from collections.abc import Iterable
from pathlib import Path

from grafana_foundation_sdk.builders import dashboard, table
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import dashboard as model
from panels import DATASOURCE, columns, evidence, field, figure, lines, reliability, words

from scorer.scoring.events.fields import OUTCOMES

Panels = Iterable[Builder[model.Panel]]
WINDOW, MODEL = 'window="$window"', 'model="$model"'
FLOOR_STATES = words(("ok", "green"), ("below", "orange"), ("breached", "red"))
DRIFT_STATES = words(("quiet", "green"), ("firing", "red"))
FLOOR_ABOUT = "Sole draw labels, or mean draw probability, in the sample of latest predictions that decided."
WARNING_ABOUT = "A change in the gap to the market. It needs odds, and no results."


def metric(name: str, *matchers: str) -> str:
    selector = ", ".join(['namespace="$namespace"', 'job="$job"', *matchers])
    return f"scorer_{name}{{{selector}}}"


def highest(name: str, *matchers: str, by: str = "") -> str:
    return f"max by ({by}) ({metric(name, *matchers)})"


def total(name: str, *matchers: str, by: str = "") -> str:
    return f"sum by ({by}) ({metric(name, *matchers)})"


def per_minute(counter: str, by: str) -> str:
    return f"60 * sum by ({by}) (rate({metric(counter)}[$__rate_interval]))"


def models_with(alarm: str) -> str:
    return f"sum({highest(alarm, by='model')})"


def floor_state(*matchers: str, by: str = "") -> str:
    below, breached = (highest(f"draw_floor_{state}", *matchers, by=by) for state in ("below", "breached"))
    return f"2 * ({breached} == 1) or {below}"


def confusion(name: str, *matchers: str) -> table.Panel:
    counts = {
        f"Ended {outcome}": highest(name, *matchers, WINDOW, f'actual="{outcome}"', by="emitted")
        for outcome in OUTCOMES
    }
    return columns("Confusion matrix", "Emitted labels against outcomes.", counts, 12, sort_by="emitted")


def leaderboard(title: str, about: str, comparison: str) -> table.Panel:
    """List the models whose count of probability rows stands in `comparison` to their count of rows."""
    scored = highest("settled_predictions", WINDOW, by="model")
    chosen = f"({highest('probability_predictions', WINDOW, by='model')} {comparison} ({scored} > 0))"
    values = {
        "Scored": scored,
        "Log loss": highest("log_loss", WINDOW, by="model"),
        "Gap to market": highest("market_log_loss_gap", WINDOW, by="model"),
        "Brier": highest("brier_score", WINDOW, by="model"),
        "Draw emission": highest("draw_emission_ratio", by="model"),
        "Draw floor": floor_state(by="model"),
        "Drift": highest("calibration_drift_firing", by="model"),
        "Early warning": highest("early_warning_firing", by="model"),
    }
    queries = {heading: f"({expr}) and {chosen}" for heading, expr in values.items()}
    url = "/d/scorer-model?var-model=${__value.raw:percentencode}&${__url_time_range}"
    url += "".join(f"&${{{name}:queryparam}}" for name in ("datasource", "namespace", "job", "window"))
    coloured = field("custom.cellOptions", {"type": "color-text"})
    return (
        columns(title, about, queries, 24, sort_by="Log loss")
        .override_by_name("model", [field("links", [{"title": "Open this model", "url": url}])])
        .override_by_regexp("/^(Log loss|Gap to market|Brier)$/", [field("decimals", 4)])
        .override_by_name("Draw emission", [field("unit", "percentunit")])
        .override_by_name("Draw floor", [field("mappings", [FLOOR_STATES]), coloured])
        .override_by_regexp("/^(Drift|Early warning)$/", [field("mappings", [DRIFT_STATES]), coloured])
    )


def all_models() -> Panels:
    active = total("models", 'state="active"')
    yield figure("Active models", "Heard from within 30 days of the newest result.", active).span(5)
    scored = highest("pooled_settled_predictions", WINDOW)
    yield figure("Scored", "Predictions scored in the window, over all models.", scored)
    for title, about, alarm in (
        ("Draw floor breached", "Models that page for ignoring the draw.", "draw_floor_breached"),
        ("Drifting", "Models that page for calibration drift.", "calibration_drift_firing"),
    ):
        yield figure(title, about, models_with(alarm), bad_from=1).span(3)
    yield figure("Early warnings", WARNING_ABOUT, models_with("early_warning_firing"), bad_from=1).span(3)
    for alarm in ("draw_floor", "drift"):
        about = "Models with too little for this alarm to test. Only the pooled alarm covers them."
        unseen = total("alarm_unseen_models", f'alarm="{alarm}"')
        yield figure(f"Unseen by {alarm.replace('_', ' ')}", about, unseen).span(3)

    yield leaderboard("Probability models", "Lower is better. Models may cover different matches.", "==")
    about = "A wrong label costs 27.6 nats, so these losses do not compare with those above."
    yield leaderboard("Models that send bare labels", about, "<")

    draws = {name: highest(f"pooled_draw_{name.lower()}_ratio") for name in ("Emission", "Floor")}
    yield lines("Pooled draw emission", FLOOR_ABOUT, draws, "percentunit")
    # Chosen once, at the end of the range: topk at each step could draw every model.
    top = f"topk(5, max by (model) ({metric('calibration_drift_evidence')} @ end()))"
    yield evidence(
        "Drift evidence, pooled and top five",
        {
            "All models": highest("pooled_calibration_drift_evidence"),
            "{{model}}": f"{highest('calibration_drift_evidence', by='model')} and {top}",
        },
    )
    losses = {"{{kind}}": highest("pooled_kind_log_loss", WINDOW, by="kind")}
    yield lines(
        "Pooled log loss", "In nats, labels apart from probabilities.", losses, "none"
    ).override_by_name("label", [field("custom.axisPlacement", "right")])
    yield confusion("pooled_confusion")
    yield class_table("pooled_")
    yield from where_it_fails()


def where_it_fails() -> Panels:
    place = "model, competition, onset, market_missed"
    sizes = highest("calibration_drift_size_points", by="model")
    drifts = {"Points": f"{highest('calibration_drift_info', by=place)} * on (model) group_left {sizes}"}
    about = "Each drifting model. With no competition, only the model as a whole fires."
    yield columns("Where and since when", about, drifts, 12, sort_by="model")
    failing = highest("draw_floor_info", by="model, competition")
    ratios = {
        name: f"{failing} * on (model) group_left {highest(f'draw_{name.lower()}_ratio', by='model')}"
        for name in ("Emission", "Floor")
    }
    yield columns("Under the draw floor", FLOOR_ABOUT, ratios, 12, sort_by="model").unit("percentunit")


def class_table(prefix: str, *matchers: str) -> table.Panel:
    ratios = {
        name: highest(f"{prefix}class_{name.lower()}", *matchers, WINDOW, by="class")
        for name in ("Precision", "Recall")
    }
    about = "A compound label names each of its classes."
    return columns("Precision and recall", about, ratios, 12, sort_by="class").unit("percentunit")


def one_model() -> Panels:
    def score(name: str) -> str:
        return highest(name, MODEL, WINDOW)

    yield figure("Scored", "Predictions scored in the window.", score("settled_predictions")).span(3)
    yield figure("Log loss", "In nats. Guessing costs 1.099.", score("log_loss"), "none").decimals(4).span(3)
    yield (
        figure("Brier", "Summed over the classes, from 0 to 2.", score("brier_score"), "none")
        .decimals(4)
        .span(3)
    )
    gap_about = "Log loss minus the market's, on the same rows. Above zero is worse than the odds."
    yield figure("Gap to market", gap_about, score("market_log_loss_gap"), "none").decimals(4).span(3)
    yield figure("Draw floor", FLOOR_ABOUT, floor_state(MODEL)).mappings([FLOOR_STATES])
    firing = highest("calibration_drift_firing", MODEL)
    yield figure("Drift", "Needs probabilities.", firing).mappings([DRIFT_STATES])
    warned = highest("early_warning_firing", MODEL)
    yield figure("Early warning", WARNING_ABOUT, warned).mappings([DRIFT_STATES])

    draws = {
        "Emission": highest("draw_emission_ratio", MODEL),
        "Floor": highest("draw_floor_ratio", MODEL),
        "Sole draw labels": highest("draw_label_ratio", MODEL),
    }
    yield lines("Draw emission against its floor", FLOOR_ABOUT, draws, "percentunit").min(0)
    gaps = {"Gap": score("market_log_loss_gap"), "95% lower bound": score("market_log_loss_gap_lower_bound")}
    yield lines("Log loss against the market", gap_about, gaps, "none").axis_centered_zero(True)
    yield evidence("Drift evidence", {"Evidence": highest("calibration_drift_evidence", MODEL)})

    counts: dict[str, str] = {}
    for outcome in OUTCOMES:
        count, hits, forecast = (
            highest(f"calibration_bin_{name}", MODEL, 'window="last500"', f'class="{outcome}"', by="bin")
            for name in ("predictions", "hits", "mean_probability")
        )
        yield reliability(f"Reliability: {outcome}", forecast, f"{hits} / ({count} > 0)", f"{count} > 0")
        counts |= {f"Forecast {outcome}": count, f"Ended {outcome}": hits}
    yield confusion("confusion", MODEL)
    yield columns("Reliability counts", "Rows and hits in each probability bin.", counts, 12, sort_by="bin")
    yield class_table("", MODEL)
    errors = {"Error": score("calibration_error"), "Noise floor": score("calibration_error_noise")}
    about = "Expected calibration error, beside what a perfect model would show by chance."
    yield lines("Calibration error", about, errors, "none", width=12).height(10)
    moved = {"Points": f"{highest('early_warning_size_points', MODEL)} or 0 * {warned}"}
    about = "How far the gap to the market has moved while the early warning fires."
    yield lines("Early warning over time", about, moved, "none", width=24)


def pipeline() -> Panels:
    yield figure("Replicas", "Workers that Prometheus scrapes.", f"count({metric('build_info')})")
    unserved = f"{highest('shards')} - (count({highest('shard_serving', by='shard')} == 1) or vector(0))"
    yield figure("Shards unserved", "Above zero for seconds in a handover.", unserved, bad_from=1)
    cut_off = f"sum(1 - {metric('broker_reachable')})"
    yield figure("Cut off from Kafka", "Replicas that get no answer from the broker.", cut_off, bad_from=1)
    lost = total("source_records_lost_total")
    yield figure("Records lost", "Left a source topic unread, since the workers started.", lost, bad_from=1)
    about = "Fixtures since the newest result that should have ended."
    yield figure("Results overdue", about, highest("overdue_fixtures"), bad_from=3)
    silent = f"sum(min by (family) ({metric('model_silent')}))"
    yield figure("Silent models", "They sent nothing while their competitions played.", silent, bad_from=1)
    reading = f"sum(1 - {metric('caught_up')})"
    about = "Replicas of a new deployment that are still reading its history. Their models cannot page."
    yield figure("Catching up", about, reading, bad_from=1).span(12)
    full = f"sum(1 - {metric('disk_writable')}) or 0 * count({metric('build_info')})"
    yield figure("Disk full", "Embedded workers that cannot write to their folder.", full, bad_from=1).span(
        12
    )

    events = {
        "{{kind}}": per_minute("events_total", "kind"),
        "{{kind}} deletes, ignored": per_minute("ignored_deletes_total", "kind"),
    }
    yield lines("Events a minute", "Read from the feeds.", events)
    rejects = {"{{reason}}": per_minute("rejected_events_total", "reason")}
    yield lines("Rejects a minute", "The scorer's page lists the latest, with their places.", rejects)
    lag = {
        "{{topic}} (records)": total("consumer_lag_records", by="topic"),
        "Journal (batches)": total("journal_lag_batches"),
    }
    yield lines("Lag", "Sent but not yet scored.", lag)

    states = {"{{state}}": total("predictions", by="state")}
    yield lines("Predictions by state", "Every valid prediction is in one state.", states)
    joined = {"Joined": f"{total('due_predictions_joined')} / ({total('due_predictions')} > 0)"}
    about = "Of the last week's due predictions, the share that has a result."
    yield lines("Join coverage", about, joined, "percentunit").min(0).max(1)
    ages = {"{{kind}}": f"time() - ({highest('last_event_timestamp_seconds', by='kind')} > 0)"}
    yield lines("Time since the last event", "It grows through a break in the season.", ages, "s")

    for title, about, expr, unit in (
        ("Shards served", "By replica.", total("shard_serving", by="instance"), "short"),
        ("Refresh time", "One pass of the scoring loop.", metric("refresh_duration_seconds"), "s"),
        ("Ledger behind", "Empty without a ledger.", metric("ledger_behind_seconds"), "s"),
        (
            "Models past the export cap",
            "They export only alarms that fire.",
            metric("unexported_models"),
            "short",
        ),
    ):
        yield lines(title, about, {"{{instance}}": expr}, unit, width=6).min(0)


def label_variable(label: str, series: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(label)
        .datasource(DATASOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def to_json(name: str, title: str, panels: Panels, labels: tuple[str, ...]) -> str:
    siblings = dashboard.DashboardLink("Scorer").type(model.DashboardLinkType.DASHBOARDS)
    siblings.build().placement = None  # The SDK would fold the links into a menu.
    board = (
        dashboard.Dashboard(f"Settlement scorer / {title}")
        .uid(f"scorer-{name}")
        .tags(["settlement-scorer"])
        # Prometheus has only what it has scraped. Over days, a new deployment falls between two steps.
        .time("now-1h", "now")
        .refresh("30s")
        .tooltip(model.DashboardCursorSync.CROSSHAIR)
        .link(siblings.tags(["settlement-scorer"]).include_vars(True).keep_time(True))
        .with_variable(dashboard.DatasourceVariable("datasource").type("prometheus"))
        # Outside Kubernetes this one is empty, and namespace="" selects the series that have none.
        .with_variable(label_variable("namespace", "scorer_build_info"))
        .with_variable(label_variable("job", 'scorer_build_info{namespace="$namespace"}'))
    )
    for label in labels:
        board.with_variable(label_variable(label, metric("settled_predictions")))
    for number, panel in enumerate(panels, start=1):
        panel.build().id_val = number
        board.with_panel(panel)
    return JSONEncoder(sort_keys=True, indent=1).encode(board.build()) + "\n"


if __name__ == "__main__":
    for name, title, panels, labels in (
        ("models", "All models", all_models(), ("window",)),
        ("model", "One model", one_model(), ("model", "window")),
        ("pipeline", "Pipeline", pipeline(), ()),
    ):
        Path(sys.argv[1], f"{name}.json").write_text(to_json(name, title, panels, labels))
