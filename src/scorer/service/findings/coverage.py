"""Findings on rows that should have been scored and were not. Without them an all-clear would mean little."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scorer.scoring.analyses.coverage import EXAMPLES
from scorer.scoring.analyses.types import RejectExample, Unscored
from scorer.service.findings.codes import Finding, ReviewedReport, finding
from scorer.service.wording import counted, listed, percent

LEAST_JOINED = 0.5
_NEARLY_ALL = 0.98  # Real feeds lose the odd match.


class _Cause(NamedTuple):
    singular: str
    plural: str
    rest: str
    advice: str


_CAUSES = {
    "late": _Cause(
        "was",
        "were",
        "made after kickoff or after the result, and went unscored",
        "Check the time zones of predicted_at and kickoff, as a time with no offset is read as UTC, and look for a "
        "job that rewrites old predictions.",
    ),
    "mismatched": _Cause(
        "has",
        "have",
        "home and away the other way round from the result, or the id of another match, and went unscored",
        "Make both feeds agree on each match's id, and on which team is at home.",
    ),
    "unjoined": _Cause(
        "is",
        "are",
        "due but joined no result",
        "Check that the results cover these matches, and spell the ids and teams alike. An alias joins two ids. "
        "A prediction with a kickoff is not due until two days after it.",
    ),
    "unfinished": _Cause(
        "is",
        "are",
        "due but still without a final result",
        "Send the final result of these matches, or a status such as postponed or cancelled.",
    ),
    "undated": _Cause(
        "has",
        "have",
        "no result, and no kickoff to tell whether one is due",
        "If these matches have been played, supply their results under the same match_id. Otherwise send kickoff.",
    ),
}


def unscored(report: ReviewedReport) -> Iterator[Finding]:
    coverage, join = report["review"]["coverage"], report["join"]
    for cause, models in coverage["unscored"].items():
        n = sum(each["n"] for each in models.values())
        words = _CAUSES[cause]
        claim = f"{counted(n, 'prediction')} {words.singular if n == 1 else words.plural} {words.rest}"
        code, joined = cause, coverage["due"] - n
        if cause == "unjoined" and coverage["results"] and joined < LEAST_JOINED * coverage["due"]:
            share = f"Only {percent(joined / coverage['due'], 0)} of predictions joined a result"
            code, claim = "low_join", f"{share} ({joined:,} of {coverage['due']:,} that are due). {claim}"
        slight = cause not in ("late", "mismatched") and all(map(_nearly_all_scored, models.values()))
        names = sorted(models, key=lambda name: -models[name]["n"] / max(models[name]["due"], 1))
        text = f"{claim}: {_by_model(names, models, cause)}.{_examples(names, models)}"
        yield finding("info" if slight else "warning", code, text, words.advice, names)
    if join["predictions"] and not report["accounting"]["scored"] and not coverage["unscored"]:
        yield finding(
            "info" if report["accounting"]["pending"] else "warning",
            "nothing_scored",
            "No prediction has been scored, so only the alarms that need no results can be judged.",
            "The scores start with the first finished match.",
        )


def _nearly_all_scored(model: Unscored) -> bool:
    return model["n"] <= (1 - _NEARLY_ALL) * model["due"]


def _by_model(names: Sequence[str], models: dict[str, Unscored], cause: str) -> str:
    def count(model: Unscored) -> str:
        return f"{model['n']:,}" if cause == "undated" else f"{model['n']:,} of {model['due']:,}"

    counts = [f"{count(models[name])} from {name}" for name in names[:EXAMPLES]]
    others = len(names) - len(counts)
    return listed([*counts, f"some from {counted(others, 'more model')}"] if others else counts, EXAMPLES + 1)


def _examples(names: Sequence[str], models: dict[str, Unscored]) -> str:
    match_ids = dict.fromkeys(each for name in names[:EXAMPLES] for each in models[name]["examples"])
    return _for_example(list(match_ids)[:EXAMPLES])


def _for_example(match_ids: Sequence[str]) -> str:
    return f" For example: {', '.join(match_ids)}." if match_ids else ""


def rejected(report: ReviewedReport, examples: Sequence[RejectExample]) -> Iterator[Finding]:
    n, counts = report["accounting"]["rejected"], report["review"]["rejected"]
    reasons, models = counts["reasons"], counts["models"]
    if not n:
        return
    text = f"{counted(n, 'record was', 'records were')} rejected"
    if len(reasons) == 1:
        text += f" for {next(iter(reasons))}"
    elif reasons:
        text += f": {listed([f'{count:,} for {reason}' for reason, count in reasons.items()])}"
    if list(models.values()) == [n]:
        text += f", from {next(iter(models))}"
    elif models:
        text += f". They include {listed([f'{count:,} from {name}' for name, count in models.items()])}"
    commonest = next(iter(reasons), None)
    example = next((each for each in examples if each["reason"] == commonest), None)
    yield finding(
        "warning",
        "rejected",
        f"{text}. The commonest reason is {commonest}, as at {example['place']}: {example['detail']}"
        if example
        else f"{text}.",
        "Each reject is listed with its reason and place. Mend those records. If a field is taken from the wrong "
        "place, name the right one with --map FIELD=COLUMN, or none with --map FIELD=.",
        models,
    )
    if not report["models"]:
        yield no_predictions()


def no_predictions() -> Finding:
    return finding(
        "critical",
        "no_predictions",
        "There is no valid prediction to score.",
        "Check the sources, and the fields that were taken from them.",
    )


def returned(report: ReviewedReport) -> Iterator[Finding]:
    matches = report["review"]["coverage"]["returned"]
    if matches["n"]:
        yield finding(
            "warning",
            "result_returned",
            f"In {counted(matches['n'], 'match', 'matches')}, a replaced result came back. It was taken for a "
            f"repeat, so the correction stands.{_for_example(matches['examples'])}",
            "If the result really changed back, send it with a higher revision, which settles it.",
        )


def accounting_notes(report: ReviewedReport) -> Iterator[Finding]:
    if n := report["accounting"]["retracted"]:
        yield finding(
            "info",
            "retracted",
            f"{counted(n, 'event was', 'events were')} retracted, and so left out of every score and alarm.",
            "If that was a mistake, undo the retraction.",
        )
    if n := report["accounting"]["untimed"]:
        yield finding(
            "info",
            "untimed",
            f"{counted(n, 'scored prediction has', 'scored predictions have')} no predicted_at, so one made "
            "after kickoff would go unnoticed.",
            "Record when each forecast was made.",
        )
