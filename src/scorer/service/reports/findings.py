"""What a report means, in plain sentences: worst first, each with what to do.

One fault that hits many models is one finding, which lists them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, product

from scorer.service.wording import CAUSES, KINDS, Json, counted, listed, percent, score, signed, signed_range

SEVERITIES = ("critical", "warning", "info")
# The findings that fail `scorer audit --check`.
FAILS_CHECK = frozenset({"draw_floor_breached", "draw_floor_below", "drift", "too_few"})

_FLOOR_FAULTS = {
    "breached": ("critical", "breaches", "breach"),
    "below": ("warning", "is below", "are below"),
}
_FLOOR_ADVICE = {
    "label": "Send p_home, p_draw and p_away, and derive the label from them. The draw is almost never the "
    "favourite, so a label alone hides it.",
    "probability": "Look for a release that drops or shrinks p_draw, or maps it to the wrong column. "
    "Roll it back, or recalibrate by competition.",
    "emitted": "The floor is --label-floor, which even a bookmaker's favourite fails. Name the draw more often, "
    "or drop the option and let the probabilities be judged.",
}
_DRIFT_ADVICE = (
    "See whether the market missed the same matches. If it did, check the results feed; "
    "if not, roll the model back or recalibrate it."
)


def findings(report: Json, active_only: bool = False) -> list[Json]:
    """Read a report. Each finding has `severity`, `code`, `text`, `advice` and the `models` it is about.

    With `active_only`, a retired model raises no alarm, as in the alerts.
    """
    models = {name: card for name, card in report["models"].items() if card["active"] or not active_only}
    alarms = (read(report | {"models": models}) for read in (_draw_floors, _new_breaches, _drift))
    others = (read(report) for read in (_coverage, _market, _labels, _set_aside, _blind_spots))
    return worst_first(chain(*alarms, *others))


def model_findings(name: str, card: Json) -> list[Json]:
    """Read one model's card."""
    alone = {"overall": card, "models": {name: card}}
    return worst_first(found for read in (_draw_floors, _drift, _market, _labels) for found in read(alone))


def finding(severity: str, code: str, text: str, advice: str, models: Sequence[str] = ()) -> Json:
    return {"severity": severity, "code": code, "text": text, "advice": advice, "models": list(models)}


def worst_first(found: Iterable[Json]) -> list[Json]:
    return sorted(found, key=lambda each: SEVERITIES.index(each["severity"]))


def _subject(names: Sequence[str], singular: str, plural: str) -> str:
    if len(names) == 1:
        return f"{names[0]} {singular}"
    return f"{counted(len(names), 'model')} {plural}"


def _among(names: Sequence[str]) -> str:
    return f" ({listed(names)})" if len(names) > 1 else ""


def _some_of(some: int, models: int) -> str:
    return f"{some:,} of {models:,} models" if models > 1 else "the model"


def _floor_evidence(card: Json) -> str:
    floor = card["draw_floor"]
    if floor["emission"] >= floor["floor"]:
        return (
            f"the latest 100 predictions give the draw far less than the floor of {percent(floor['floor'])}"
        )
    results = f"{percent(card['classes']['draw']['actual'] / card['n'])} of results and " if card["n"] else ""
    latest = "the latest " if floor.get("live") else ""
    given = f"the probability in {latest}forecasts" if floor["kind"] == "probability" else f"{latest}picks"
    return (
        f"draws are {results}{percent(floor['emission'])} of {given}, "
        f"against a floor of {percent(floor['floor'])}"
    )


def _draw_floors(report: Json) -> Iterator[Json]:
    models, pool = report["models"], report["overall"]
    for (state, (severity, singular, plural)), kind in product(_FLOOR_FAULTS.items(), _FLOOR_ADVICE):
        floors = {
            name: floor
            for name, card in models.items()
            if (floor := card["draw_floor"])["state"] == state and floor["kind"] == kind
        }
        names = sorted(floors, key=lambda name: floors[name]["emission"])
        found = partial(finding, severity, f"draw_floor_{state}", advice=_FLOOR_ADVICE[kind])
        one_is_the_pool = len(names) == 1 and floors[names[0]]["emission"] == pool["draw_floor"]["emission"]
        if (pool["draw_floor"]["state"], pool["draw_floor"]["kind"]) == (state, kind) and not one_is_the_pool:
            yield found(
                f"{KINDS.get(kind, 'Picks')} of all models together {plural} the draw floor: {_floor_evidence(pool)}."
            )
        if names:
            worst = f". For {names[0]}," if len(names) > 1 else ":"
            subject = f"{_subject(names, singular, plural)} the draw floor{_among(names)}"
            yield found(f"{subject}{worst} {_floor_evidence(models[names[0]])}.", models=names)


def _new_breaches(report: Json) -> Iterator[Json]:
    """A draw-blind release can hide behind the healthy rows before it."""
    floors = {name: card["draw_floor"] for name, card in report["models"].items() if card["active"]}
    if names := [
        name for name, each in floors.items() if each["latest"]["state"] == "breached" != each["state"]
    ]:
        text = (
            f"{_subject(names, 'breaches', 'breach')} the draw floor in the latest predictions{_among(names)}, "
            "though not over this window. A worker would page."
        )
        yield finding(
            "critical", "latest_draw_floor", text, _FLOOR_ADVICE[floors[names[0]]["latest"]["kind"]], names
        )


def _drift(report: Json) -> Iterator[Json]:
    pool = report["overall"]["drift"]
    if pool["firing"] and len(report["models"]) > 1:
        text = f"All models together have drifted out of calibration: {CAUSES[pool['cause']]}."
        yield finding("critical", "drift", text, _DRIFT_ADVICE)
    by_cause = defaultdict(list)
    for name, card in report["models"].items():
        if card["drift"]["firing"]:
            by_cause[card["drift"]["cause"]].append(name)
    for cause, names in by_cause.items():
        text = f"{_subject(names, 'has', 'have')} drifted out of calibration{_among(names)}: {CAUSES[cause]}."
        yield finding("critical", "drift", text, _DRIFT_ADVICE, names)


def _coverage(report: Json) -> Iterator[Json]:
    join = report["join"]
    if not join["predictions"]:
        return
    if not join["joined"]:
        yield finding(
            "warning",
            "low_join",
            "No prediction has joined a result, so only the draw floor can be judged.",
            "If these matches have been played, supply their results under the same match_id.",
        )
    elif join["share"] < 0.5:
        yield finding(
            "warning",
            "low_join",
            f"Only {percent(join['share'], 0)} of predictions joined a result "
            f"({join['joined']:,} of {join['predictions']:,}), so the scores may not speak for the rest.",
            "If the other matches have been played, check that predictions and results spell match_id alike.",
        )


def _market(report: Json) -> Iterator[Json]:
    # Any label loses to the market by ten nats or so, which `_labels` explains once.
    gaps = {
        name: market
        for name, card in report["models"].items()
        if not card["kinds"]["label"]["n"] and (market := card["market"])["interval"]
        if round(market["interval"][0], 4) > 0
    }
    if names := sorted(gaps, key=lambda name: -gaps[name]["gap"]):
        worst = gaps[names[0]]
        which = f". For {names[0]}," if len(names) > 1 else ":"
        yield finding(
            "info",
            "behind_market",
            f"{_subject(names, 'is', 'are')} clearly behind the market{_among(names)}{which} the log loss "
            f"gap is {signed(worst['gap'])} (95% interval {signed_range(worst['interval'])}).",
            "Most models are. To close the gap, blend the forecast with the odds known at the time.",
            names,
        )


def _labels(report: Json) -> Iterator[Json]:
    pool = report["overall"]
    labels, probabilities = pool["kinds"]["label"], pool["kinds"]["probability"]
    if probabilities["floored"]:
        yield finding(
            "warning",
            "zero_probability",
            f"{counted(probabilities['floored'], 'forecast')} gave no chance at all to what happened, "
            "at a log loss of 27.6 each.",
            "Look for two-way forecasts, such as knockout ties with p_draw 0, and forecast the result after "
            "90 minutes instead.",
            [name for name, card in report["models"].items() if card["kinds"]["probability"]["floored"]],
        )
    if labels["n"]:
        market = labels["market"]
        against = f", where the market's is {score(market['log_loss'])}" if market["n"] else ""
        yield finding(
            "info",
            "labels_only",
            f"{counted(labels['n'], 'scored row has', 'scored rows have')} a label and no probabilities. "
            f"Their log loss is {score(labels['log_loss'])}{against}, and their calibration cannot be tested.",
            "Store the distribution, not the decision. Until then they are ranked apart from probabilities.",
        )
    sole, compound = pool["accuracy_sole"], pool["accuracy_compound"]
    if sole is not None and compound is not None and round(pool["accuracy"] - sole, 2) > 0:
        yield finding(
            "info",
            "compound_labels",
            f"Compound labels such as home/draw lift accuracy from {percent(sole)} to "
            f"{percent(pool['accuracy'])}, by naming two outcomes at once.",
            "Quote sole and compound labels apart, and judge models by log loss and per-class recall.",
        )


def _set_aside(report: Json) -> Iterator[Json]:
    for state, one, many, rest, advice in (
        (
            "rejected",
            "record was",
            "records were",
            "rejected",
            "Each reject gives its reason and place. Mend those records and send them again.",
        ),
        (
            "mismatched",
            "prediction has",
            "predictions have",
            "home and away the other way round from the result, and went unscored",
            "Make both feeds agree on which team is at home.",
        ),
        (
            "late",
            "prediction was",
            "predictions were",
            "made after kickoff, and went unscored",
            "Check the time zones of predicted_at and kickoff. A time with no offset is read as UTC.",
        ),
    ):
        if n := report["accounting"][state]:
            yield finding("warning", state, f"{counted(n, one, many)} {rest}.", advice)
    if n := report["accounting"]["untimed"]:
        yield finding(
            "info",
            "untimed",
            f"{counted(n, 'scored prediction has', 'scored predictions have')} no predicted_at, so one made "
            "after kickoff would go unnoticed.",
            "Record when each forecast was made.",
        )


def _blind_spots(report: Json) -> Iterator[Json]:
    models, unseen = len(report["models"]), report["unseen"]
    if report["overall"]["draw_floor"]["state"] == "too_few":
        yield finding(
            "warning",
            "too_few",
            "There are too few fixtures to judge the draw floor, even with all models together.",
            "Add predictions, or widen the window, to reach 100 fixtures. They need no results.",
        )
    elif unseen["draw_floor"]:
        yield finding(
            "info",
            "unseen_by_draw_floor",
            f"The draw floor cannot judge {_some_of(unseen['draw_floor'], models)} alone, "
            "for want of 100 rows each.",
            "They count in the floor of all models together, so watch that.",
        )
    if unseen["drift"] and report["overall"]["n"]:
        yield finding(
            "info",
            "unseen_by_drift",
            f"The drift alarm cannot see {_some_of(unseen['drift'], models)}.",
            "Send probabilities. The alarm starts with their first results.",
        )
