"""The phrases that findings share."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence

from scorer.scoring.documents.types import Card, Report
from scorer.service.findings.codes import ReviewedReport
from scorer.service.wording import counted, listed

CALIBRATE = "fit a repair with scorer calibrate"
AFTER_A_LEAK = "Deal with the likely leak first: this follows from it."
AFTER_AN_EPISODE = "Its past drift may be the whole cause, so look at a window that starts after it."


def about(names: Sequence[str], singular: str, plural: str, rest: str = "") -> str:
    """Say "elo has drifted", or "2 models have drifted (elo and poisson)"."""
    if len(names) == 1:
        return f"{names[0]} {singular}{rest}"
    return f"{counted(len(names), 'model')} {plural}{rest} ({listed(names)})"


def of_first(names: Sequence[str], evidence: str) -> str:
    """End a sentence with the evidence, which is that of the first of the names."""
    return f". For {names[0]}, {evidence}." if len(names) > 1 else f": {evidence}."


def within(competitions: Sequence[str]) -> str:
    return f" in {listed(list(dict.fromkeys(competitions)))}" if competitions else ""


def placed(report: ReviewedReport, competitions: Sequence[str], local: bool) -> tuple[str, str]:
    """Return the words for a claim, and those for after its evidence. A fault of the whole is not called local."""
    if local or not competitions:
        return within(competitions), ""
    if len(report["review"]["draw_rates"]) <= 1 and len(set(competitions)) == 1:
        return "", ""  # The competition is the whole.
    return "", f" It also shows{within(competitions)}, taken alone."


def grouped[V, K: Hashable](values: Mapping[str, V], key: Callable[[str, V], K]) -> dict[K, dict[str, V]]:
    groups = defaultdict[K, dict[str, V]](dict)
    for name, value in values.items():
        groups[key(name, value)][name] = value
    return groups


def active_cards(report: Report) -> dict[str, Card]:
    return {name: card for name, card in report["models"].items() if card["active"]}


def leaking(report: ReviewedReport) -> set[str]:
    return {name for name, merit in report["review"]["models"].items() if merit["leak"]}
