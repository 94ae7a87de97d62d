"""Findings on the draw floor. As in the alerts, only the latest predictions of active models are critical."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scorer.scoring.alarms.activity import ACTIVE_DAYS
from scorer.scoring.alarms.floor import MIN_ROWS
from scorer.scoring.documents.types import Card, FloorVerdict
from scorer.service.findings.codes import Finding, ReviewedReport, Severity, finding
from scorer.service.findings.phrases import (
    AFTER_A_LEAK,
    CALIBRATE,
    about,
    active_cards,
    grouped,
    leaking,
    of_first,
    placed,
)
from scorer.service.wording import FORMS, counted, percent

FAILED = ("below", "breached")

_ADVICE = {
    "label": "Send p_home, p_draw and p_away, and derive the label from them. The draw is almost never the "
    "favourite, so a label alone hides it.",
    "probability": "Look for a release that drops or shrinks p_draw, or maps it to the wrong column. "
    f"Roll it back, or {CALIBRATE}.",
    "emitted": "The floor is --label-floor, which even a bookmaker's favourite fails. Name the draw more often, "
    "or drop the option and let the probabilities be judged.",
    "mended": "The latest predictions are sound, so nothing pages. To leave the earlier ones out, choose a "
    "shorter window.",
    "leak": AFTER_A_LEAK,
}


class _Fault(NamedTuple):
    severity: Severity
    code: str
    singular: str
    plural: str
    case: str  # A key of _ADVICE.


def draw_floors(report: ReviewedReport) -> Iterator[Finding]:
    cards, pool, leaks = active_cards(report), report["overall"], leaking(report)
    faults = grouped(cards, lambda name, card: _fault(card, name in leaks))
    pooled = _fault(pool, bool(leaks) and leaks >= cards.keys())
    if pooled and len(cards) > 1 and not _is_one_models(pool, list(faults.get(pooled, {}).values())):
        subject, where = FORMS.get(_deciding(pool)["kind"], "Picks"), _competitions([pool])
        place, also = placed(report, where, local=bool(_deciding(pool)["competition"]))
        text = f"{subject} of all models together {pooled.plural} the draw floor{place}: {_evidence(pool)}.{also}"
        yield finding(pooled.severity, pooled.code, text, _ADVICE[pooled.case], (), where)
    for fault, failing in faults.items():
        if fault:
            names = sorted(failing, key=lambda name: _deciding(cards[name])["emission"] or 0)
            where = _competitions([cards[name] for name in names])
            place, also = placed(
                report, where, local=all(_deciding(card)["competition"] for card in failing.values())
            )
            claim = about(names, fault.singular, fault.plural, f" the draw floor{place}")
            text = claim + of_first(names, _evidence(cards[names[0]])) + also
            yield finding(fault.severity, fault.code, text, _ADVICE[fault.case], names, where)
    yield from _blind_spots(report, in_fault=bool(pooled) or any(faults))


def _is_one_models(pool: Card, failing: Sequence[Card]) -> bool:
    """The pool of one form of forecast may hold nothing but that model's rows."""
    return len(failing) == 1 and failing[0]["draw_floor"]["emission"] == pool["draw_floor"]["emission"]


def _deciding(card: Card) -> FloorVerdict:
    floor = card["draw_floor"]
    return floor["latest"] if floor["latest"]["state"] in FAILED else floor


def _fault(card: Card, leaks: bool) -> _Fault | None:
    window, latest, verdict = (
        card["draw_floor"]["state"],
        card["draw_floor"]["latest"]["state"],
        _deciding(card),
    )
    case = "leak" if leaks else verdict["kind"]
    if verdict["state"] not in FAILED:
        return None
    if latest == "ok":
        verbs = ("breached", "breached") if window == "breached" else ("was below", "were below")
        return _Fault("warning", f"draw_floor_{window}", *verbs, "mended")
    if verdict["state"] == "below":
        return _Fault("warning", "draw_floor_below", "is below", "are below", case)
    code = "draw_floor_breached" if window == "breached" else "latest_draw_floor"
    return _Fault("critical", code, "breaches", "breach", case)


def _competitions(cards: Sequence[Card]) -> list[str]:
    return [name for card in cards for name in _deciding(card)["competitions"]]


def _evidence(card: Card) -> str:
    """Give each sample that fails, with the figure that fails."""
    window, latest = card["draw_floor"], card["draw_floor"]["latest"]
    clauses = []
    if window["state"] in FAILED:
        whole = card["n"] and not window["competition"]
        results = f"{percent(card['classes']['draw']['actual'] / card['n'])} of results and " if whole else ""
        clauses.append(f"draws are {results}{_given(window, '')}")
    same = (window["n"], window["emission"]) == (latest["n"], latest["emission"])
    if latest["state"] in FAILED and not (clauses and same):
        clauses.append(f"draws are {_given(latest, f'the latest {latest["n"]:,} ')}")
    return "; ".join(clauses)


def _given(verdict: FloorVerdict, sample: str) -> str:
    of = f"the probability in {sample}forecasts" if verdict["kind"] == "probability" else f"{sample}picks"
    where = f" in {verdict['competition']}" if verdict["competition"] else ""
    return f"{percent(verdict['emission'])} of {of}{where}, against a floor of {percent(verdict['floor'])}"


def _unjudged(card: Card) -> bool:
    return card["draw_floor"]["state"] == card["draw_floor"]["latest"]["state"] == "too_few"


def _why_too_few(report: ReviewedReport) -> tuple[str, str]:
    """Return the end of the claim, and the advice. More predictions help only if the others were heeded."""
    cards = report["models"]
    if cards and not active_cards(report):
        return (
            ", as every model has retired",
            f"Results have gone on for over {ACTIVE_DAYS} days without them. Check that predictions still arrive.",
        )
    unscored = report["review"]["coverage"]["unscored"]
    set_aside = sum(
        each["n"] for cause in ("late", "mismatched") for each in unscored.get(cause, {}).values()
    )
    if set_aside + report["accounting"]["rejected"] >= MIN_ROWS:
        return " without the rows that were set aside", "Mend the late, mismatched or rejected rows first."
    return (
        ", even with all models together" if len(cards) > 1 else "",
        f"Add predictions, to reach {MIN_ROWS} fixtures. They need no results.",
    )


def _blind_spots(report: ReviewedReport, in_fault: bool) -> Iterator[Finding]:
    pool, cards = report["overall"], report["models"]
    if _unjudged(pool) and not in_fault:
        why, advice = _why_too_few(report)
        yield finding(
            "warning", "too_few", f"There are too few fixtures to judge the draw floor{why}.", advice
        )
        return
    if pool["draw_floor"]["state"] == "too_few" and not in_fault:
        yield finding(
            "info",
            "too_few",
            "This window has too few fixtures to be judged by itself, so the draw floor rests on the latest "
            "predictions.",
            f"Widen the window, to reach {MIN_ROWS} fixtures.",
        )
    if unjudged := sum(map(_unjudged, cards.values())):
        yield finding(
            "info",
            "unseen_by_draw_floor",
            f"The draw floor cannot judge {unjudged:,} of {counted(len(cards), 'model')} alone, "
            f"for want of {MIN_ROWS} rows each.",
            "They count in the floor of all models together, so watch that.",
        )
