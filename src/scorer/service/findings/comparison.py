"""A comparison of two models in words, with advice, and the sentence on which model leads."""

from collections.abc import Sequence
from itertools import islice

from scorer.errors import ScorerError
from scorer.scoring.analyses.compare import TIE_WITHIN, compare
from scorer.scoring.analyses.filters import require_known
from scorer.scoring.analyses.types import Board, Comparison
from scorer.scoring.bundle import Bundle
from scorer.scoring.measures.intervals import MIN_FIXTURES_FOR_INTERVAL
from scorer.service.findings.codes import Finding, ReviewedReport, Severity, finding
from scorer.service.findings.drift import alarms_of
from scorer.service.wording import FORMS, counted, listed, score, signed, signed_range


class JudgedComparison(Comparison):
    sentence: str
    advice: str
    alarms: dict[str, list[str]]  # For each model, what speaks against using it.
    prefer: str | None  # The better model, unless it is in alarm.


def judged_comparison(
    parts: Sequence[Bundle], report: ReviewedReport, where: str = "compare"
) -> JudgedComparison:
    """`report` is of the same window. `where` is the flag, argument or parameter that named the models."""
    first, second = parts[0].header["models"]
    if first == second:
        raise ScorerError(f"{where} takes two different models.")
    require_known((first, second), report["models"], "model", where)
    comparison = compare(parts)
    alarms = {name: _objections(report, name) for name in (first, second)}
    winner = {"better": first, "worse": second}.get(comparison["verdict"])
    return {
        **comparison,
        "sentence": _sentence(comparison),
        "advice": _advice(comparison, winner, alarms),
        "alarms": alarms,
        "prefer": winner if winner and not alarms[winner] else None,
    }


def comparison_finding(comparison: JudgedComparison) -> Finding:
    """The first model is the candidate, so it is a warning if that is worse."""
    severity: Severity = "warning" if comparison["verdict"] == "worse" else "info"
    return finding(severity, "comparison", comparison["sentence"], comparison["advice"], comparison["models"])


def _objections(report: ReviewedReport, name: str) -> list[str]:
    found = alarms_of(report["models"][name])
    if merit := report["review"]["models"].get(name):
        if merit["leak"]:
            found.append("a likely leak")
        if merit["skill"] and merit["skill"]["lacking"]:
            found.append("lack of skill")
    return found


def _evidence(comparison: Comparison) -> str:
    shared = counted(comparison["shared_fixtures"], "fixture")
    if not comparison["interval"]:
        return f"they share {shared}, and too few of their others have odds"
    name = {"log_loss": "log loss", "brier": "Brier score"}[comparison["score"]]
    difference = f"{signed(comparison['difference'])} (95% interval {signed_range(comparison['interval'])})"
    if comparison["basis"] == "market":
        return f"the difference in {name} is {difference}, by each one's gap to the market, as they share {shared}"
    first, second = (
        score(comparison["scores"][model][comparison["score"]]) for model in comparison["models"]
    )
    over = counted(comparison["fixtures"], "shared fixture")
    return f"{name} {first} against {second}, a difference of {difference}, over {over}"


def _sentence(comparison: Comparison) -> str:
    (first, second), evidence = comparison["models"], _evidence(comparison)
    if comparison["verdict"] == "tie":
        return f"{first} and {second} tie, within {TIE_WITHIN}: {evidence}."
    if (needed := comparison["more_fixtures"]) is None:
        return f"{first} is {comparison['verdict']} than {second}: {evidence}."
    outlook = f"An interval needs at least {counted(needed, 'more fixture')}."
    if comparison["interval"]:
        roughly = int(float(f"{needed:.2g}"))
        outlook = f"If that difference is real, about {counted(roughly, 'more fixture')} should settle it."
    return f"It is not known yet whether {first} is better than {second}: {evidence}. {outlook}"


def _advice(comparison: Comparison, winner: str | None, alarms: dict[str, list[str]]) -> str:
    if winner and not alarms[winner]:
        return f"Prefer {winner}."
    if objections := [f"{name} is in alarm, for {listed(each)}" for name, each in alarms.items() if each]:
        return f"Do not choose on this yet: {'; '.join(objections)}. Mend that, and compare again."
    if comparison["verdict"] == "tie":
        return "Either will do, so choose on cost or coverage."
    return "Keep both running on the same fixtures."


def leaders(boards: dict[str, Board]) -> list[str]:
    """Name up to two models from the top of the leaderboard. Probabilities come before labels."""
    for board in (boards[form] for form in FORMS if form in boards):
        # A board with no yardstick has no ranks, and is in order of log loss.
        eligible = (
            each["model"]
            for each in board["models"]
            if (each["rank"] if board["yardstick"] else each["n"] >= MIN_FIXTURES_FOR_INTERVAL)
        )
        if names := list(islice(eligible, 2)):
            return names
    return []


def leader_sentence(comparison: JudgedComparison) -> str:
    """Put the comparison of the two `leaders` in a sentence."""
    first, second = comparison["models"]
    lead = {
        "better": f"its lead over {second} is real",
        "worse": f"only by covering other matches, as {second} beats it head to head",
        "tie": f"it ties with {second}",
        "not_known": f"its lead over {second} could be chance",
    }[comparison["verdict"]]
    if comparison["alarms"][first]:
        against = f"{first} ranks first, but is in alarm, for {listed(comparison['alarms'][first])}"
        return f"{against}, so its lead over {second} can't be trusted: {_evidence(comparison)}."
    return f"{first} leads, {'and' if comparison['verdict'] == 'better' else 'but'} {lead}: {_evidence(comparison)}."
