"""Findings on the form of the forecasts: labels, ruled-out outcomes, and what they make of the draw."""

from collections.abc import Iterator

from scorer.scoring.alarms.floor import MIN_ROWS
from scorer.scoring.analyses.labels import label_analysis
from scorer.scoring.analyses.types import DrawNamers, DrawRate, Rate
from scorer.scoring.documents.types import Card
from scorer.service.findings.codes import Finding, ReviewedReport, finding
from scorer.service.findings.phrases import leaking
from scorer.service.wording import counted, percent, score

_LARGE_COMPETITION = 500


def ruled_out(report: ReviewedReport) -> Iterator[Finding]:
    cards, leaks = report["models"], leaking(report)
    two_way = {name: n for name, n in report["review"]["two_way"].items() if name not in leaks}
    floored = {name: n for name, card in cards.items() if (n := card["kinds"]["probability"]["floored"])}
    if floored:
        yield finding(
            "warning",
            "zero_probability",
            f"{counted(sum(floored.values()), 'forecast')} gave no chance at all to what happened, "
            "at a log loss of 27.6 each.",
            "Look for two-way forecasts, such as knockout ties with p_draw 0, and forecast the result after "
            "90 minutes instead."
            if two_way
            else "Give every outcome some chance: look for probabilities that were rounded to 0.",
            floored,
        )
    if two_way:
        yield finding(
            "warning",
            "two_way_forecasts",
            f"{counted(sum(two_way.values()), 'forecast is', 'forecasts are')} two-way, with p_draw 0.",
            "Forecast the result after 90 minutes, which can be a draw even in a knockout tie.",
            two_way,
        )


def labels(report: ReviewedReport) -> Iterator[Finding]:
    """A favourite is seldom the draw and may tie with another, so these are faults only of label-only rows."""
    pool = report["overall"]
    only = pool["kinds"]["label"]
    if not only["n"]:
        return
    senders = {name: card for name, card in report["models"].items() if card["kinds"]["label"]["n"]}
    against = f", where the market's is {score(only['market']['log_loss'])}" if only["market"]["n"] else ""
    yield finding(
        "info",
        "labels_only",
        f"{counted(only['n'], 'scored row has', 'scored rows have')} a label and no probabilities. "
        f"Their log loss is {score(only['log_loss'])}{against}, and their calibration cannot be tested.",
        "Store the distribution, not the decision. Until then they are ranked apart from probabilities."
        if any(map(_still_sends_labels, senders.values()))
        else "These rows are from the past, and are ranked apart. To leave them out, choose a shorter window.",
        senders,
    )
    accuracy, sole = only["accuracy"], only["accuracy_sole"]
    if accuracy is not None and sole is not None and round(accuracy - sole, 2) > 0:
        yield finding(
            "info",
            "compound_labels",
            f"Compound labels such as home/draw lift the accuracy of label-only picks from {percent(sole)} to "
            f"{percent(accuracy)}, by naming two outcomes at once.",
            "Quote sole and compound labels apart, and judge models by log loss and per-class recall.",
            (
                name
                for name, card in senders.items()
                if card["kinds"]["label"]["accuracy_compound"] is not None
            ),
        )
    if any(map(_still_sends_labels, senders.values())):
        yield from _draws(report)


def _still_sends_labels(card: Card) -> bool:
    return card["draw_floor"]["latest"]["kind"] != "probability"


def _draws(report: ReviewedReport) -> Iterator[Finding]:
    lost, halves = label_analysis(report["overall"])["lost_to_draws"], report["review"]["confidence"]
    if lost["draws"]:
        namers = report["review"]["draw_namers"]
        among_models = f" {draw_namers_sentence(namers)}" if namers["models"] else ""
        yield finding(
            "info",
            "lost_to_draws",
            f"{percent(lost['share'])} of home-or-away picks were lost to a draw.{among_models}",
            "Report draw recall beside accuracy, where a ceiling like this one is hidden.",
        )
    if not halves:
        return
    low, high = halves["lower_half"], halves["upper_half"]
    if min(low["n"], high["n"]) >= MIN_ROWS and not _clearly_above(low["draws"], high["draws"]):
        yield finding(
            "info",
            "flat_confidence",
            f"Confidence gives no clear warning of a draw: {percent(high['draws']['rate'])} of the more confident "
            f"picks ended level, and {percent(low['draws']['rate'])} of the less confident.",
            "Do not filter on confidence to avoid draws. Forecast p_draw.",
        )


def _clearly_above(higher: Rate, lower: Rate) -> bool:
    return bool(higher["interval"] and lower["interval"] and higher["interval"][0] > lower["interval"][1])


def draw_namers_sentence(namers: DrawNamers) -> str:
    if not namers["named"]:
        return "No model ever picked the draw alone."
    often = counted(namers["most"], "time")
    if namers["models"] == 1:
        return f"The model picked the draw alone {often}."
    return (
        f"{namers['named']:,} of {namers['models']:,} models ever picked the draw alone, the busiest {often}."
    )


def draw_rate_spread(draw_rates: list[DrawRate]) -> Iterator[Finding]:
    large = [each for each in draw_rates if each["matches"] >= _LARGE_COMPETITION]
    if large and _clearly_above(large[0], large[-1]):
        yield finding(
            "info",
            "draw_rate_spread",
            f"Draw rates run from {percent(large[-1]['rate'])} in {large[-1]['competition']} to "
            f"{percent(large[0]['rate'])} in {large[0]['competition']}.",
            "Set any threshold for the draw by competition, as the draw floor does.",
            competitions=(large[-1]["competition"], large[0]["competition"]),
        )
