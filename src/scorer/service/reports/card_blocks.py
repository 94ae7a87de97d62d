"""Figures, tables and charts of one scorecard. The audit and the page both show them."""

from collections.abc import Mapping, Sequence

from scorer.scoring.analyses.types import ByCompetition, Group, LabelAnalysis, Rate, ReliabilityBin
from scorer.scoring.documents.types import Card, Report
from scorer.scoring.events.fields import OUTCOMES
from scorer.service.reports.alarm_blocks import alarm_tiles, pooled_alarm_tiles
from scorer.service.reports.document import (
    Axis,
    Block,
    Cell,
    Chart,
    Charts,
    Column,
    Mark,
    Point,
    Series,
    Table,
    Tile,
    Tiles,
    columns,
)
from scorer.service.wording import ABSENT, FORMS, counted, percent, percent_range, score, signed, signed_range


def rate_cells(rate: Rate, reference: tuple[str, float | None] | None = None) -> list[Cell]:
    """A rate, then its interval in words and drawn."""
    line = (reference[0], reference[1]) if reference and reference[1] is not None else None
    mark = None if rate["rate"] is None else Mark(rate["rate"], rate["interval"], line)
    return [Cell(percent(rate["rate"])), Cell(percent_range(rate["interval"]), "quiet", mark=mark)]


def headline(card: Card, live: bool) -> list[Block]:
    return [Tiles(_score_tiles(card)), Tiles(alarm_tiles(card, live))]


def pooled_headline(report: Report, live: bool) -> list[Block]:
    pool, cards = report["overall"], report["models"]
    if len(cards) <= 1:
        return headline(next(iter(cards.values()), pool), live)
    active = sum(card["active"] for card in cards.values())
    watched = "them all" if active == len(cards) else f"the {active:,} that are active"
    return [
        f"These scores pool the rows of all {len(cards):,} models, and the alarms pool {watched}. "
        "A pool can hide one model's fault: the leaderboard judges each alone.",
        Tiles(_score_tiles(pool)),
        Tiles(pooled_alarm_tiles(pool, cards, live)),
    ]


def _score_tiles(card: Card) -> list[Tile]:
    """Log loss is that of one kind of row: probabilities, if there are any."""
    kind = "probability" if card["kinds"]["probability"]["n"] else "label"
    scores = card["kinds"][kind]
    market = scores["market"]
    tiles = [
        Tile("Scored", f"{card['n']:,}", f"on {counted(card['fixtures'], 'fixture')}"),
        Tile(
            "Accuracy", percent(card["accuracy"]), f"draw recall {percent(card['classes']['draw']['recall'])}"
        ),
        Tile("Log loss", score(scores["log_loss"]), FORMS[kind].lower()),
        Tile(
            "Gap to the market",
            signed(market["gap"]),
            signed_range(market["interval"]) if market["interval"] else "",
        ),
    ]
    return [tile for tile in tiles if tile.value != ABSENT]


def label_blocks(card: Card, labels: LabelAnalysis) -> list[Block]:
    """`labels` is the card's `label_analysis`."""
    if not card["n"]:
        return [_outcomes_and_labels(labels)] if labels["emitted"] else []
    return [_outcomes_and_labels(labels), _confusion(labels), _classes(card), _accuracy(labels)]


def _outcomes_and_labels(labels: LabelAnalysis) -> Table:
    def cells(n: int, share: float | None) -> list[Cell]:
        return [Cell(f"{n:,}"), Cell(percent(share), bar=share)]

    rows: list[list[Cell | str]] = []
    for label in dict.fromkeys([*OUTCOMES, *labels["emitted"]]):
        happened, picked = labels["outcomes"].get(label), labels["emitted"].get(label)
        outcome = cells(happened["n"], happened["share"]) if happened else [Cell(ABSENT), Cell(ABSENT)]
        picks = cells(picked["emitted"], picked["share"]) if picked else cells(0, 0)
        rows.append([label, *outcome, *picks])
    pending = sum(each["emitted"] - each["scored"] for each in labels["emitted"].values())
    note = f"Picks include {pending:,} with no outcome yet." if pending else ""
    return Table(
        "Outcomes against picks", columns("Label", "Happened", "Share", "Picked", "Share"), rows, note
    )


def _confusion(labels: LabelAnalysis) -> Table:
    rows = [
        [label, *(f"{each['outcomes'][name]:,}" for name in OUTCOMES), percent(each["hit_rate"])]
        for label, each in labels["emitted"].items()
        if each["scored"]
    ]
    lost = labels["lost_to_draws"]
    level = f"{lost['draws']:,} ({percent(lost['share'])})"
    note = f"Of {counted(lost['picks'], 'pick')} of home or away alone, {level} ended level."
    header = columns("Picked", "Home win", "Draw", "Away win", "Hit rate")
    return Table("Confusion matrix", header, rows, note if lost["picks"] else "")


def _classes(card: Card) -> Table:
    rows = []
    for name, each in card["classes"].items():
        ratios = each["precision"], each["recall"], each["sole_precision"], each["sole_recall"]
        rows.append([name, f"{each['named']:,}", *(percent(ratio, 2) for ratio in ratios)])
    header = columns("Class", "Named", "Precision", "Recall", "Sole precision", "Sole recall")
    return Table(
        "Precision and recall",
        header,
        rows,
        "A compound label names both its classes. Sole counts single labels only.",
    )


def _accuracy(labels: LabelAnalysis) -> Table:
    accuracy = labels["accuracy"]
    named = {
        "All labels": accuracy["all"],
        "Sole labels": accuracy["sole"],
        "Compound labels": accuracy["compound"],
        f"Always {accuracy['majority']['outcome']}": accuracy["majority"],
    }
    rows: list[list[Cell | str]] = [
        [name, f"{each['n']:,}", f"{each['hits']:,}", Cell(percent(each["rate"]), bar=each["rate"])]
        for name, each in named.items()
        if each["n"]
    ]
    return Table(
        "Accuracy",
        columns("Picks", "Rows", "Hits", "Accuracy"),
        rows,
        "The last row is the majority-class baseline.",
    )


def bin_name(each: ReliabilityBin) -> str:
    return f"{each['bin']:.1f} to {each['bin'] + 0.1:.1f}"


def reliability_blocks(card: Card, reliability: Mapping[str, list[ReliabilityBin]]) -> list[Block]:
    if not any(reliability.values()):
        return []

    def point(each: ReliabilityBin) -> Point:
        hint = f"Forecast {percent(each['mean_p'])}, observed {percent(each['rate'])} of {each['n']:,}"
        return Point(each["mean_p"] or 0, each["rate"] or 0, hint, each["interval"], each["n"])

    titles = {"home": "Home wins", "draw": "Draws", "away": "Away wins"}
    axes = Axis("Chance given", "probability"), Axis("How often it happened", "percent")
    charts = [
        Chart(titles[name], [Series(name, [*map(point, bins)])], *axes) for name, bins in reliability.items()
    ]
    rows: list[list[Cell | str]] = [
        [
            name,
            bin_name(each),
            f"{each['n']:,}",
            percent(each["mean_p"]),
            *rate_cells(each, ("Forecast", each["mean_p"])),
        ]
        for name, bins in reliability.items()
        for each in bins
    ]
    header = [Column("Class", numeric=False), *columns("Bin", "Rows", "Forecast", "Observed", "95% interval")]
    return [
        "How often each outcome happened against the chance it was given, with 95% intervals. "
        f"In calibrated forecasts the two agree. The mean error is {score(card['ece'])}, "
        f"where chance alone gives about {score(card['ece_noise'])}.",
        Charts(charts),
        Table("Reliability by bin", header, rows, folded=True),
    ]


def competition_block(by_competition: ByCompetition) -> Block:
    joined = percent(by_competition["share_joined"])
    if by_competition["withheld"]:
        return (
            f"Scores by competition are withheld: {joined} of the rows joined a competition, "
            "and a table of under half of them would be confident and wrong."
        )
    note = f"{joined} of the rows joined a competition."
    rows = [(row["competition"], row) for row in by_competition["rows"]]
    return breakdown_table("Scores by competition", "Competition", rows, note)


def breakdown_table(
    title: str, heading: str, named: Sequence[tuple[str, Group]], note: str = "", folded: bool = False
) -> Table:
    rows = [row for _, row in named]
    both_kinds = len({row["kind"] for row in rows}) > 1
    priced = any(row["market"]["n"] for row in rows)
    header = columns(heading, "Rows", "Draws", "Draw emission", "Log loss")
    header += [Column("Market", minor=True), Column("Gap to market")] if priced else []
    cells = [
        [
            name + (" (labels)" if both_kinds and row["kind"] == "label" else ""),
            *(f"{row['n']:,}", percent(row["draw_rate"]), percent(row["emission"]), score(row["log_loss"])),
            *((score(row["market"]["log_loss"]), signed(row["market"]["gap"])) if priced else ()),
        ]
        for name, row in named
    ]
    if priced and any(row["market"]["n"] < row["n"] for row in rows):
        note = f"{note} The market and the gap cover only the rows with odds.".lstrip()
    return Table(title, header, cells, note, wide=True, folded=folded)
