"""Findings on what a model is worth: no skill, too good to be true, and its standing with the market."""

from collections.abc import Iterator

from scorer.scoring.analyses.evidence import LIKELY_DRAW, NEAR_CERTAIN
from scorer.scoring.analyses.types import Leak, MarketWorth, Skill
from scorer.scoring.documents.types import Card
from scorer.service.findings.codes import Finding, ReviewedReport, finding
from scorer.service.findings.drift import alarms_of
from scorer.service.findings.phrases import AFTER_AN_EPISODE, about, grouped, leaking, of_first
from scorer.service.wording import counted, percent, score, signed, signed_range

_SEASON = 300
_BAD_LUCK = "That could still be bad luck."
_BASELINES = {"probability": "the base rates", "label": "random labels"}
_SKILL_ADVICE = {
    "probability": "Check that each forecast is joined to its own match, that p_home, p_draw and p_away are in the "
    "right columns, and that the model's inputs still arrive.",
    "label": "Check that each label is joined to its own match, and that the labels mean what they are read as.",
    "in_alarm": "Its alarm may be the whole cause, so deal with that first.",
    "drifted": AFTER_AN_EPISODE,
}


def leaks(report: ReviewedReport) -> Iterator[Finding]:
    found = {name: merit["leak"] for name, merit in report["review"]["models"].items() if merit["leak"]}
    if names := list(found):
        yield finding(
            "warning",
            "likely_leak",
            about(names, "is", "are", " too good to be true, so the result has likely leaked")
            + of_first(names, _leak_evidence(found[names[0]])),
            "Trust none of its scores. Look for an input that is known only after kickoff, for test matches in the "
            "training data, and for rows rewritten after the match.",
            names,
        )


def _leak_evidence(leak: Leak) -> str:
    n, came_true = f"{leak['n']:,}", f"{percent(leak['figure'], 0)} came true"
    return {
        "certainties": f"{n} forecasts gave one outcome {NEAR_CERTAIN:.0%} or more, and {came_true}",
        "draws": f"{n} forecasts gave the draw {LIKELY_DRAW:.0%} or more, and {came_true}",
        "foresight": f"its p_draw has a correlation of {leak['figure']:.2f} with draws, where bookmakers get about 0.1",
        "market": f"its log loss is {score(-leak['figure'])} under the market's, over {n} matches",
        "log_loss": f"its log loss is {score(leak['figure'])} over {n} matches, where bookmakers get 0.9 to 1.05",
        "draw_picks": f"{n} labels picked the draw, and {came_true}",
        "accuracy": f"{n} labels picked one outcome, and {came_true}",
    }[leak["sign"]]


def skill(report: ReviewedReport) -> Iterator[Finding]:
    review, cards = report["review"], report["models"]
    lacking = {
        name: each for name, merit in review["models"].items() if (each := merit["skill"]) and each["lacking"]
    }

    def case(name: str, each: Skill) -> tuple[str, str]:
        if _explained(each, cards[name]):
            return each["kind"], "in_alarm"
        return each["kind"], "drifted" if cards[name]["drift"]["episodes"] else each["kind"]

    for (kind, advice), alike in grouped(lacking, case).items():
        names = sorted(alike, key=lambda name: lacking[name]["gain"])
        text = about(names, "is", "are", f" no better than {_BASELINES[kind]}") + of_first(
            names, _skill_evidence(alike[names[0]])
        )
        yield finding("warning", "no_skill", text, _SKILL_ADVICE[advice], names)
    unproven = list(_unproven(report))
    yield from unproven
    pool = review["skill"]
    if lacking or not pool:
        return
    if pool["lacking"]:
        text = f"All models together are no better than {_BASELINES[pool['kind']]}: {_skill_evidence(pool)}."
        yield finding("warning", "no_skill", text, _SKILL_ADVICE[pool["kind"]])
    elif (
        pool["kind"] == "probability"
        and pool["doubtful"]
        and not (unproven or _explained(pool, report["overall"]))
    ):
        text = f"The probability forecasts score worse than the base rates so far: {_skill_evidence(pool)}."
        yield finding("warning", "behind_base_rates", text, f"{_BAD_LUCK} {_SKILL_ADVICE['probability']}")


def _explained(each: Skill, card: Card) -> bool:
    """Tell whether an alarm may account for poor scores. Labels fail the draw floor whatever their skill."""
    return each["kind"] == "probability" and bool(alarms_of(card))


def _unproven(report: ReviewedReport) -> Iterator[Finding]:
    """A season with no sign of skill proves nothing, but is no all-clear."""
    doubted = {
        name: each
        for name, merit in report["review"]["models"].items()
        if (each := merit["skill"]) and each["n"] >= _SEASON and each["doubtful"] and not each["lacking"]
        if not _explained(each, report["models"][name])
    }
    for kind, alike in grouped(doubted, lambda _, each: each["kind"]).items():
        names = sorted(alike, key=lambda name: doubted[name]["gain"])
        claim = about(names, "is", "are", f" not yet clearly better than {_BASELINES[kind]}")
        text = claim + of_first(names, _skill_evidence(alike[names[0]]))
        yield finding("warning", "behind_base_rates", text, f"{_BAD_LUCK} {_SKILL_ADVICE[kind]}", names)


def _skill_evidence(each: Skill) -> str:
    if each["kind"] == "label":
        return (
            f"{percent(each['score'])} of {counted(each['n'], 'pick')} were right, where the same labels "
            f"shuffled would get {percent(each['baseline'])}"
        )
    return (
        f"the log loss is {score(each['score'])} over {counted(each['n'], 'row')}, where always forecasting "
        f"their base rates gives {score(each['baseline'])}"
    )


def market(report: ReviewedReport) -> Iterator[Finding]:
    leaked = leaking(report)
    worth = {
        name: merit["market_worth"]
        for name, merit in report["review"]["models"].items()
        if merit["market_worth"] and name not in leaked
    }
    # Any label loses to the market by ten nats or so, which the finding on labels explains once.
    behind = {
        name: gap
        for name, card in report["models"].items()
        if not card["kinds"]["label"]["n"]
        and (ends := (gap := card["market"])["interval"])
        and round(ends[0], 4) > 0
    }
    if names := sorted(behind, key=lambda name: -(behind[name]["gap"] or 0)):
        worst = behind[names[0]]
        evidence = (
            f"the log loss gap is {signed(worst['gap'])} (95% interval {signed_range(worst['interval'])})"
        )
        text = about(names, "is", "are", " clearly behind the market") + of_first(names, evidence)
        yield finding(
            "info", "behind_market", text, "Most models are. Watch that the gap does not grow.", names
        )
    for adds, alike in grouped(worth, lambda _, each: each["adds"]).items():
        names = sorted(alike, key=lambda name: -worth[name]["weight"])
        evidence = of_first(names, _blend(alike[names[0]]))
        if adds:
            advice = (
                "Blend the forecast with the odds known at the time, and check the gain on later matches."
            )
            text = about(names, "adds", "add", " something to the market") + evidence
            yield finding("info", "adds_to_market", text, advice, names)
        else:
            advice = "Where there are odds, use the odds: a blend has not been shown to beat them."
            text = about(names, "adds", "add", " nothing to the market that can be shown") + evidence
            yield finding("info", "adds_nothing_to_market", text, advice, names)


def _blend(worth: MarketWorth) -> str:
    low, high = worth["interval"]
    return (
        f"its best weight in a blend with the odds is {worth['weight']:z.2f} (99.7% interval {low:z.2f} to "
        f"{high:z.2f}), over {counted(worth['n'], 'match', 'matches')}"
    )
