"""An audit's JSON document, laid out for people."""

from collections.abc import Callable, Sequence

from scorer.scoring.analyses.types import ByConfidence, OverTime, PeriodGroup, ReliabilityBin
from scorer.service.audit.provenance import columns_taken, matched_by_teams, what_was_scored
from scorer.service.audit.row_blocks import every_row
from scorer.service.audit.types import Audit, AuditDocument
from scorer.service.findings import JudgedComparison
from scorer.service.findings.picks import draw_namers_sentence
from scorer.service.reports import card_blocks
from scorer.service.reports.alarm_blocks import alarm_tables
from scorer.service.reports.card_blocks import bin_name, rate_cells
from scorer.service.reports.document import (
    Axis,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Document,
    Point,
    Section,
    Series,
    Table,
    columns,
)
from scorer.service.reports.leaderboard import (
    in_order,
    leaderboard_columns,
    leaderboard_note,
    leaderboard_row,
    market_worth,
)
from scorer.service.reports.names import short_names
from scorer.service.reports.plots import epoch_day
from scorer.service.wording import FORMS, listed, percent, scope, score, signed

_PERIODS = Axis("Match day", "day")


def audit_document(document: AuditDocument, links: dict[str, str]) -> Document:
    """`links` lead to the models' own views."""
    audit = document["audit"]
    title = f"Audit of {listed([*short_names(audit['columns']).values()], 2)}"
    filters = audit["filters"]
    narrowed = [f"only {listed(names)}" for names in (filters["models"], filters["competitions"]) if names]
    repaired = ["as if recalibrated"] if filters["calibration"] else []
    subtitle = " \N{MIDDLE DOT} ".join([scope(document), *narrowed, *repaired])
    return Document(title, subtitle, document["findings"], _sections(document, links))


def _sections(document: AuditDocument, links: dict[str, str]) -> list[Section]:
    audit, pool = document["audit"], document["overall"]
    named = [draw_namers_sentence(audit["draw_namers"])] if document["models"] else []
    summary = card_blocks.pooled_headline(document, live=False)
    return [
        Section("summary", "Summary", [*summary, columns_taken(audit["columns"])]),
        Section("comparison", "Comparison", _comparison(audit["comparison"])),
        Section("alarms", "Where and since when", alarm_tables(document["models"], links.get, live=False)),
        Section("picks", "Picks and outcomes", [*card_blocks.label_blocks(pool, audit["labels"]), *named]),
        Section("leaderboard", "Leaderboard", _leaderboards(document, links)),
        Section("scores", "Scores and yardsticks", _scores(audit)),
        Section("calibration", "Calibration", card_blocks.reliability_blocks(pool, audit["reliability"])),
        Section(
            "draws",
            "What predicts a draw",
            [*_market_draws(audit["market_draws"]), *_confidence(audit["confidence"])],
        ),
        Section("time", "Over time", _over_time(audit["over_time"])),
        Section("competitions", "Competitions", _competitions(audit)),
        Section(
            "scored",
            "What was scored",
            [what_was_scored(document), matched_by_teams(audit["matched"]), *every_row(document)],
        ),
    ]


def _comparison(comparison: JudgedComparison | None) -> list[Block]:
    if not comparison:
        return []
    rows = [
        [
            name,
            f"{each['n']:,}",
            *map(score, (each["log_loss"], each["brier"], each["rps"])),
            signed(each["market_gap"]),
        ]
        for name, each in comparison["scores"].items()
    ]
    header = columns("Model", "Fixtures", "Log loss", "Brier", "RPS", "Gap to the market")
    if comparison["basis"] == "shared_fixtures":
        return [comparison["sentence"], Table("On the fixtures that they share", header, rows)]
    note = "These are different fixtures, so only the gaps can be compared."
    return [comparison["sentence"], Table("Each on its own fixtures with odds", header, rows, note)]


def _leaderboards(document: AuditDocument, links: dict[str, str]) -> list[Block]:
    boards, leader, cards = document["audit"]["leaderboard"], document["audit"]["leader"], document["models"]
    blocks: list[Block] = [leader["sentence"]] if leader else []
    for kind in filter(boards.__contains__, FORMS):
        header, entries = leaderboard_columns(boards[kind]["yardstick"]), boards[kind]["models"]
        cells = {
            each["model"]: leaderboard_row(each, cards[each["model"]], links.get, live=False)
            for each in entries
        }
        for key in header if links else ():
            for place, entry in enumerate(in_order(entries, cards, key, live=False), 1):
                row = cells[entry["model"]]
                row[key] = row[key]._replace(place=place)
        if "rank" in header:
            header["rank"] = header["rank"]._replace(order="ascending")
        rows = [[row[key] for key in header] for row in cells.values()]
        blocks.append(Table(FORMS[kind], [*header.values()], rows, leaderboard_note(boards[kind]), wide=True))
    if 0 < len(links) < len(cards):
        blocks.append(f"{len(links):,} models have a view of their own here. --model NAME audits any other.")
    return [*blocks, *market_worth(document, cards)]


def _scores(audit: Audit) -> list[Block]:
    names = {
        "model": "Models",
        "base_rates": "Base rates",
        "model_with_odds": "Models, rows with odds",
        "market": "Market",
    }
    rates = ", ".join(f"{name} {percent(rate)}" for name, rate in audit["scores"]["base_rates"].items())
    blocks: list[Block] = []
    for kind in filter(audit["scores"]["kinds"].__contains__, FORMS):
        scores = audit["scores"]["kinds"][kind]
        rows = [
            [
                names[who],
                f"{each['n']:,}",
                *map(score, (each["log_loss"], each["brier"], each["rps"], each["brier_draw"])),
            ]
            for who, each in scores.items()
            if who != "model_with_odds" or each["n"] < scores["model"]["n"]
        ]
        header = columns("Forecaster", "Rows", "Log loss", "Brier", "RPS", "Draw Brier")
        blocks.append(
            Table(
                FORMS[kind],
                header,
                rows,
                f"Lower is better. The base rates, of all finished matches, are {rates}.",
            )
        )
    if parts := audit["brier_decomposition"]:
        rows = [
            ["Uncertainty: how hard the matches were", score(parts["uncertainty"])],
            ["Less resolution: telling them apart", score(parts["resolution"])],
            ["Plus reliability: miscalibration", score(parts["reliability"])],
            ["Brier score", score(parts["brier"])],
        ]
        blocks.append(
            Table(
                "Brier decomposition",
                columns("Term", "Value"),
                rows,
                "Of the probability forecasts, over ten bins a class.",
            )
        )
    return blocks


def _market_draws(bins: list[ReliabilityBin]) -> list[Block]:
    rows: list[list[Cell | str]] = [
        [
            bin_name(each),
            f"{each['n']:,}",
            percent(each["mean_p"]),
            *rate_cells(each, ("Implied", each["mean_p"])),
        ]
        for each in bins
    ]
    header = columns("Implied chance", "Rows", "Mean implied", "Draws", "95% interval")
    return [Table("The market's chance of a draw", header, rows, wide=True)] if rows else []


def _confidence(confidence: ByConfidence) -> list[Block]:
    levels = confidence["levels"]
    if not levels:
        return []
    overall = sum(level["draws"]["count"] for level in levels) / sum(level["n"] for level in levels)
    rows: list[list[Cell | str]] = [
        [
            " to ".join(dict.fromkeys(f"{end:g}" for end in (level["from"], level["to"]))),
            f"{level['n']:,}",
            *rate_cells(level["draws"], ("Draws at every level", overall)),
            *rate_cells(level["hits"]),
        ]
        for level in levels
    ]
    basis = "Confidence" if confidence["basis"] == "confidence" else "Chance of the pick"
    header = [*columns(basis, "Rows", "Draws", "95% interval", "Hits"), Column("95% interval", minor=True)]
    return [Table("Picks of home or away alone, by confidence", header, rows, wide=True)]


def _over_time(over_time: OverTime) -> list[Block]:
    if not any(row["start"] for row in over_time["rows"]):
        return []
    blocks: list[Block] = []
    for kind, name in FORMS.items():
        rows = [row for row in over_time["rows"] if row["kind"] == kind and row["start"]]
        if len(rows) > 1:
            blocks.append(Charts([_emission_chart(name, rows), _loss_chart(name, rows)]))
    named = [(row["start"] or "undated", row) for row in over_time["rows"]]
    title = f"By {over_time['unit']}"
    return [
        *blocks,
        card_blocks.breakdown_table(title, "From", named, folded=bool(blocks)),
    ]


def _emission_chart(kind: str, rows: Sequence[PeriodGroup]) -> Chart:
    emitted = Series(kind, _points(rows, [row["emission"] for row in rows], percent))
    observed = Series("Results", _points(rows, [row["draw_rate"] for row in rows], percent), "second")
    return Chart("Draw emission", [emitted, observed], _PERIODS, Axis("Share of draws", "percent"))


def _loss_chart(kind: str, rows: Sequence[PeriodGroup]) -> Chart:
    # The market's line can stand beside the models' only where nearly all their rows have odds.
    comparable = [row["market"]["log_loss"] if row["market"]["n"] >= 0.9 * row["n"] else None for row in rows]
    model = Series(kind, _points(rows, [row["log_loss"] for row in rows], score))
    market = Series("Market", _points(rows, comparable, score), "second")
    return Chart(
        "Log loss", [model, market] if market.points else [model], _PERIODS, Axis("Log loss", "number")
    )


def _points(
    rows: Sequence[PeriodGroup], values: Sequence[float | None], written: Callable[[float], str]
) -> list[Point]:
    return [
        Point(epoch_day(row["start"]), value, f"{row['start']}: {written(value)} over {row['n']:,} rows")
        for row, value in zip(rows, values, strict=True)
        if row["start"] and value is not None
    ]


def _competitions(audit: Audit) -> list[Block]:
    rates = audit["draw_rates"]
    if not rates:
        return []
    overall = audit["scores"]["base_rates"]["draw"]
    rows: list[list[Cell | str]] = [
        [each["competition"], f"{each['matches']:,}", *rate_cells(each, ("All competitions", overall))]
        for each in rates
    ]
    note = f"From all finished matches, with or without a prediction. Overall, {percent(overall)} were draws."
    return [
        Table(
            "Draw rates", columns("Competition", "Matches", "Draws", "95% interval"), rows, note, wide=True
        ),
        card_blocks.competition_block(audit["by_competition"]),
    ]
