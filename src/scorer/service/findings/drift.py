"""Findings on drift: firing now, over and done, too small to page, or seen before any result."""

from collections.abc import Iterator

from scorer.scoring.analyses.types import Bias
from scorer.scoring.documents.types import Card, Drift, DriftEpisode
from scorer.service.findings.codes import Finding, ReviewedReport, finding
from scorer.service.findings.floor import FAILED
from scorer.service.findings.phrases import (
    AFTER_A_LEAK,
    AFTER_AN_EPISODE,
    CALIBRATE,
    about,
    active_cards,
    grouped,
    leaking,
    of_first,
    placed,
    within,
)
from scorer.service.wording import CAUSES, WARNING_CAUSES, counted, listed, percent

_EVENTS = {"home": "home wins", "draw": "draws", "away": "away wins", "favourite": "favourites' wins"}
# By whether the market missed the same matches.
_MARKET = {
    True: " The market missed the same matches in the same way, which points to the results feed.",
    False: " The market did not miss the same matches, which points to the model.",
    None: " Too few of these matches have odds to tell whether the market missed them too.",
}
_MARKET_THEN = {True: "; the market missed too", False: "; the market did not miss", None: ""}
_EPISODE_ADVICE = (
    "It is over, but those matches still count in the scores. Find out what changed then. If the results were "
    "wrong, send corrections; if the model has been mended, reset it."
)
_MOST_EPISODES = 3
_LARGE_BIAS = 0.04


def drifts(report: ReviewedReport) -> Iterator[Finding]:
    cards, pool, leaks = active_cards(report), report["overall"]["drift"], leaking(report)
    firing = {name: card["drift"] for name, card in cards.items() if card["drift"]["firing"]}
    if pool["firing"] and len(cards) > 1:
        where = list(pool["competitions"])
        place, also = placed(report, where, local=bool(pool["competition"]))
        claim = f"All models together have drifted out of calibration{place}"
        text = f"{claim}: {CAUSES[str(pool['cause'])]}.{_since(pool, 'It')}{also}"
        advice = _advice(pool, bool(leaks & cards.keys()))
        if firing and not (leaks or pool["market_missed"]):
            advice = f"Start with the drift of {listed(list(firing))}, which may be the whole cause."
        yield finding("critical", "drift", text, advice, (), where)
    for (cause, _, leak), alike in grouped(
        firing, lambda name, drift: (str(drift["cause"]), drift["market_missed"], name in leaks)
    ).items():
        names = sorted(alike, key=lambda name: -(firing[name]["size"] or 0))
        where, worst = [each for name in names for each in alike[name]["competitions"]], alike[names[0]]
        place, also = placed(report, where, local=all(drift["competition"] for drift in alike.values()))
        claim = about(names, "has", "have", f" drifted out of calibration{place}")
        since = _since(worst, "It" if len(names) == 1 else f"For {names[0]}, it")
        yield finding(
            "critical", "drift", f"{claim}: {CAUSES[cause]}.{since}{also}", _advice(worst, leak), names, where
        )
    unseen, models = report["unseen"]["drift"], len(report["models"])
    if unseen and report["overall"]["n"]:
        some = f"{unseen:,} of {models:,} models" if models > 1 else "the model"
        blind = [card for card in report["models"].values() if card["drift"]["firing"] is None]
        advice = "The alarm starts with the first results of probability forecasts."
        if any(card["draw_floor"]["latest"]["kind"] == "label" for card in blind):
            advice = f"Send probabilities. {advice}"
        yield finding("info", "unseen_by_drift", f"The drift alarm cannot see {some}.", advice)


def _since(drift: Drift, subject: str) -> str:
    if drift["size"] is None:
        return ""
    began = f"began about {drift['onset']}" if drift["onset"] else "began at an unknown date"
    fired = f", and the alarm fired on {drift['fired']}" if drift["fired"] else ""
    where = f" in {drift['competition']}" if drift["competition"] else ""
    until = f" up to {drift['until']}" if drift["until"] else ""
    rows = f"In {counted(drift['n'] or 0, 'row')}{where}{until}"
    return f" {subject} {began}{fired}. {rows}, {_miss(drift)}.{_MARKET[drift['market_missed']]}"


def _miss(drift: Drift | DriftEpisode) -> str:
    return (
        f"{_EVENTS[str(drift['subject'])]} were forecast at {percent(drift['forecast'])} and seen at "
        f"{percent(drift['observed'])}, {drift['size']:.1f} points apart"
    )


def _advice(drift: Drift, leak: bool) -> str:
    if leak:
        return AFTER_A_LEAK
    if drift["market_missed"]:
        return "Hold the worst fixtures against another source of results, and send corrections. Leave the model alone."
    repair = f"Roll it back, or {CALIBRATE}."
    if drift["cause"] == "sides_swapped":
        repair = "Make the forecasts and the results agree on which team is at home."
    if drift["market_missed"] is None:
        return f"Check the results against another source. If they are right, look for a release about then. {repair}"
    return f"Look for a release or a change of inputs about then. {repair}"


def episodes(report: ReviewedReport) -> Iterator[Finding]:
    leaks, pooled = leaking(report), report["overall"]["drift"]["episodes"]
    past = {
        name: card["drift"]["episodes"]
        for name, card in report["models"].items()
        if card["drift"]["episodes"] and name not in leaks
    }
    # The pool has something to add only if no one model accounts for it.
    cards = report["models"].values()
    if pooled and len(cards) > 1 and not (past or leaks or any(card["drift"]["firing"] for card in cards)):
        text = f"All models together drifted in the past: {_told(pooled)}."
        yield finding("warning", "drift_episode", text, _EPISODE_ADVICE, (), _competitions(pooled))
    for alike in grouped(past, lambda _, each: _largest(each)[0]["cause"]).values():
        names = sorted(alike, key=lambda name: -(_largest(past[name])[0]["size"] or 0))
        where = _competitions([episode for name in names for episode in past[name]])
        text = about(names, "drifted", "drifted", " in the past") + of_first(names, _told(past[names[0]]))
        yield finding("warning", "drift_episode", text, _EPISODE_ADVICE, names, where)


def _competitions(past: list[DriftEpisode]) -> list[str]:
    return [name for episode in past for name in episode["competitions"]]


def _largest(past: list[DriftEpisode]) -> list[DriftEpisode]:
    return sorted(past, key=lambda each: -(each["size"] or 0))[:_MOST_EPISODES]


def _told(past: list[DriftEpisode]) -> str:
    clauses = []
    for each in sorted(_largest(past), key=past.index):
        when = f"from {each['onset']} to {each['until']}" if each["onset"] else "at an unknown date"
        figures = f"in {each['n']:,} of its rows, {_miss(each)}{_MARKET_THEN[each['market_missed']]}"
        clauses.append(f"{when}{within(each['competitions'])}, {CAUSES[each['cause']]} ({figures})")
    if others := len(past) - len(clauses):
        clauses.append(f"and {counted(others, 'smaller episode')}")
    return "; ".join(clauses)


def steady_biases(report: ReviewedReport) -> Iterator[Finding]:
    """A model whose alarms speak already needs no second finding for the same fault."""
    leaks = leaking(report)
    biased = {
        name: sorted(merit["biases"], key=_weightiest_first)
        for name, merit in report["review"]["models"].items()
        if merit["biases"] and name not in leaks and not alarms_of(report["models"][name])
    }
    for (*_, large), alike in grouped(
        biased,
        lambda _, each: (each[0]["outcome"], _points(each[0]) > 0, abs(_points(each[0])) >= _LARGE_BIAS),
    ).items():
        names = sorted(alike, key=lambda name: -abs(_points(biased[name][0])))
        where = [each["competition"] for name in names for each in alike[name] if each["competition"]]
        bias = alike[names[0]][0]
        evidence = (
            f"{_EVENTS[bias['outcome']]} are forecast at {percent(bias['forecast'])} and seen at "
            f"{percent(bias['observed'])} over {counted(bias['n'], 'match', 'matches')}"
            + (f" in {bias['competition']}" if bias["competition"] else "")
        )
        text = about(names, "has", "have", " a steady bias, which does not page") + of_first(names, evidence)
        advice = f"It is too large to be chance, so {CALIBRATE}."
        if report["models"][names[0]]["drift"]["episodes"]:
            advice = f"{AFTER_AN_EPISODE} If the bias is still there, {CALIBRATE}."
        yield finding("warning" if large else "info", "steady_bias", text, advice, names, where)


def _weightiest_first(bias: Bias) -> tuple[bool, bool]:
    """A large bias leads, and of those the whole model's."""
    return abs(_points(bias)) < _LARGE_BIAS, bias["competition"] is not None


def _points(bias: Bias) -> float:
    return bias["forecast"] - bias["observed"]


def early_warnings(report: ReviewedReport) -> Iterator[Finding]:
    leaks = leaking(report)
    firing = {
        name: card["early_warning"]
        for name, card in active_cards(report).items()
        if card["early_warning"]["firing"]
    }
    for (cause, leak), alike in grouped(
        firing, lambda name, each: (str(each["cause"]), name in leaks)
    ).items():
        names = sorted(alike, key=lambda name: -(firing[name]["size"] or 0))
        worst = alike[names[0]]
        evidence = (
            f"the gap has moved by {worst['size'] or 0:.1f} points"
            + (f" since {worst['since'][:10]}" if worst["since"] else "")
            + (f", against {worst['baseline']}" if worst["baseline"] else "")
        )
        claim = about(names, "has", "have", " moved away from the market")
        advice = "Look for a release or a change of inputs about then, and roll it back before the matches are played."
        yield finding(
            "warning",
            "early_warning",
            f"{claim}, with {WARNING_CAUSES[cause]}{of_first(names, evidence)}",
            AFTER_A_LEAK if leak else f"{advice} If the change was meant, reset the model.",
            names,
        )


def alarms_of(card: Card) -> list[str]:
    """Name the alarms that a model raises, or would if it were active."""
    floor = card["draw_floor"]
    raised = {
        "the draw floor": floor["state"] in FAILED or floor["latest"]["state"] in FAILED,
        "drift": card["drift"]["firing"],
        "the early warning": card["early_warning"]["firing"],
    }
    return [name for name, on in raised.items() if on]


def retired_in_alarm(report: ReviewedReport) -> Iterator[Finding]:
    cards = report["models"]
    if names := [name for name, card in cards.items() if not card["active"] and alarms_of(card)]:
        first = cards[names[0]]
        cause = f" ({CAUSES[first['drift']['cause']]})" if first["drift"]["cause"] else ""
        yield finding(
            "warning",
            "retired_in_alarm",
            about(names, "has", "have", " retired in alarm")
            + of_first(names, f"it was failing on {listed(alarms_of(first))}{cause}"),
            "A retired model pages nobody, but its rows still count in the totals. Reset or retract it, or "
            "choose the other models by name.",
            names,
            (
                competition
                for name in names
                for competition in (
                    *cards[name]["draw_floor"]["competitions"],
                    *cards[name]["drift"]["competitions"],
                )
            ),
        )
