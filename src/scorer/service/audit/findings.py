"""The findings that only an audit's further analyses can give."""

from collections.abc import Iterator

from scorer.scoring.alarms.floor import MIN_ROWS
from scorer.scoring.analyses.breakdown import LEAST_KNOWN_SHARE
from scorer.service.audit.provenance import source_name
from scorer.service.reports.findings import finding
from scorer.service.wording import Json, counted, listed, percent, signed, signed_range

_LARGE_COMPETITION = 500


def audit_findings(report: Json, audit: Json) -> Iterator[Json]:
    if not report["models"]:
        yield finding(
            "critical",
            "no_predictions",
            "There is no valid prediction to score.",
            "Check the sources, and the columns that were taken from them.",
        )
    yield from _integrity(report, audit)
    yield from _picks(report, audit)
    yield from _competitions(audit["draw_rates"])
    for kind, scores in audit["scores"]["kinds"].items():
        gap = scores["model"]["log_loss"] - scores["base_rates"]["log_loss"]
        if kind == "probability" and report["overall"]["fixtures"] >= MIN_ROWS and round(gap, 4) > 0:
            yield finding(
                "warning",
                "behind_base_rates",
                f"The probability forecasts score worse than the base rates alone, by {gap:.4f} in log loss.",
                "Check that p_home, p_draw and p_away are in the right columns, then look at the reliability diagrams.",
            )


def with_cause_of_rejects(found: Json, rejects: list[Json]) -> Json:
    """An audit knows why its rows were rejected, and the reader should not have to look for it."""
    if found["code"] != "rejected":
        return found
    commonest, example = rejects[0], rejects[0]["examples"][0]
    return found | {
        "text": f"{found['text']} The commonest reason is {commonest['reason']}, as at "
        f"{source_name(commonest['source'])}:{example['line']}: {example['detail']}",
        "advice": "Mend the rows, which are listed under What was scored. If a column means something else, "
        "take the field from another with --map FIELD=COLUMN, or from none with --map FIELD=.",
    }


def draw_namers(namers: Json) -> str:
    if not namers["named"]:
        return "No model ever picked the draw alone."
    often = counted(namers["most"], "time")
    if namers["models"] == 1:
        return f"The model picked the draw alone {often}."
    return (
        f"{namers['named']:,} of {namers['models']:,} models ever picked the draw alone, the busiest {often}."
    )


def comparison_sentence(comparison: Json) -> str:
    first, second = comparison["models"]
    score = {"log_loss": "log loss", "brier": "Brier score"}[comparison["score"]]
    basis = f"over {counted(comparison['fixtures'], 'shared fixture')}"
    if comparison["basis"] == "market":
        basis = f"by each one's gap to the market, as they share {counted(comparison['shared_fixtures'], 'fixture')}"
    evidence = f"they share {counted(comparison['shared_fixtures'], 'fixture')}, and too few of their others have odds"
    if comparison["interval"]:
        interval = signed_range(comparison["interval"])
        difference = signed(comparison["difference"])
        evidence = f"the difference in {score} is {difference} (95% interval {interval}), {basis}"
    if comparison["verdict"] != "not_known":
        return f"{first} is {comparison['verdict']} than {second}: {evidence}."
    needed = comparison["more_fixtures"]
    if needed is None:
        outlook = "They score alike, so more fixtures are unlikely to tell them apart."
    elif comparison["interval"]:
        roughly = int(float(f"{needed:.2g}"))
        outlook = f"If that difference is real, about {counted(roughly, 'more fixture')} should show it."
    else:
        outlook = f"An interval needs at least {counted(needed, 'more fixture')}."
    return f"It is not known yet whether {first} is better than {second}: {evidence}. {outlook}"


def comparison_finding(comparison: Json) -> Json:
    first, second = comparison["models"]
    advice = {
        "better": f"Prefer {first}.",
        "worse": f"Prefer {second}.",
        "not_known": "Keep both running on the same fixtures.",
    }
    return finding(
        "info", "comparison", comparison_sentence(comparison), advice[comparison["verdict"]], [first, second]
    )


def _integrity(report: Json, audit: Json) -> Iterator[Json]:
    join, hits = audit["join"], audit["stored_hits"]
    # If few rows have any result at all, the report's own finding says so.
    if join["predictions"] and join["share"] < LEAST_KNOWN_SHARE <= report["join"]["share"]:
        yield finding(
            "warning",
            "low_join",
            f"Only {percent(join['share'], 0)} of predictions joined the results table ({join['joined']:,} of "
            f"{join['predictions']:,}). Rows that carry their own outcome were scored all the same.",
            f"Look for an older set of ids. Unmatched ones include {listed(join['unmatched_predictions'], 5)}.",
        )
    if hits and (hits["null"]["n"] or hits["wrong"]["n"]):
        yield finding(
            "warning",
            "stored_hits",
            f"The stored hit is null in {counted(hits['null']['n'], 'row')} and wrong in {hits['wrong']['n']:,}.",
            "Derive it from the label and the outcome when reading. This report does not use it.",
        )
    if audit["two_way_forecasts"]:
        yield finding(
            "warning",
            "two_way_forecasts",
            f"{counted(audit['two_way_forecasts'], 'forecast is', 'forecasts are')} two-way, with p_draw 0.",
            "Forecast the result after 90 minutes, which can be a draw even in a knockout tie.",
        )


def _picks(report: Json, audit: Json) -> Iterator[Json]:
    # A favourite is seldom the draw, so these are faults only where labels are all there is.
    if not report["overall"]["kinds"]["label"]["n"]:
        return
    lost, namers = audit["labels"]["lost_to_draws"], audit["draw_namers"]
    if lost["draws"]:
        yield finding(
            "info",
            "lost_to_draws",
            f"{percent(lost['share'])} of home-or-away picks were lost to a draw. {draw_namers(namers)}",
            "Report draw recall beside accuracy, where a ceiling like this one is hidden.",
        )
    low, high = (audit["confidence"][half] for half in ("lower_half", "upper_half"))
    if min(low["n"], high["n"]) >= MIN_ROWS and high["draws"]["interval"][1] >= low["draws"]["interval"][0]:
        yield finding(
            "info",
            "flat_confidence",
            f"Confidence gives no clear warning of a draw: {percent(high['draws']['rate'])} of the more confident "
            f"picks ended level, and {percent(low['draws']['rate'])} of the less confident.",
            "Do not filter on confidence to avoid draws. Forecast p_draw.",
        )


def _competitions(draw_rates: list[Json]) -> Iterator[Json]:
    large = [each for each in draw_rates if each["matches"] >= _LARGE_COMPETITION]
    if large and large[0]["interval"][0] > large[-1]["interval"][1]:
        yield finding(
            "info",
            "draw_rate_spread",
            f"Draw rates run from {percent(large[-1]['rate'])} in {large[-1]['competition']} to "
            f"{percent(large[0]['rate'])} in {large[0]['competition']}.",
            "Set any threshold for the draw by competition, as the draw floor does.",
        )
