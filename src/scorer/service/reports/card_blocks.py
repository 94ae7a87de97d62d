"""Figures, tables and charts of one scorecard. The audit and the page both show them."""

from scorer.scoring.events.fields import OUTCOMES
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
    Tone,
    columns,
)
from scorer.service.wording import (
    ABSENT,
    CAUSES,
    KINDS,
    Json,
    counted,
    percent,
    percent_range,
    score,
    signed,
    signed_range,
)

_FLOOR_TONES: dict[str, Tone] = {"too_few": "quiet", "ok": "good", "below": "warning", "breached": "critical"}


def floor_cell(card: Json) -> Cell:
    state = card["draw_floor"]["state"]
    return Cell(state.replace("_", " "), _FLOOR_TONES[state])


def drift_cell(card: Json) -> Cell:
    firing = card["drift"]["firing"]
    return (
        Cell("firing", "critical")
        if firing
        else Cell("untested", "quiet")
        if firing is None
        else Cell("ok", "good")
    )


def rate_cells(rate: Json, reference: tuple[str, float] | None = None) -> list[Cell]:
    """A rate, then its interval in words and drawn."""
    mark = Mark(rate["rate"], rate["interval"], reference)
    return [Cell(percent(rate["rate"])), Cell(percent_range(rate["interval"]), "quiet", mark=mark)]


def headline(card: Json) -> Tiles:
    """Log loss is that of one kind of row: probabilities, if there are any."""
    kind = "probability" if card["kinds"]["probability"]["n"] else "label"
    scores, floor, drift = card["kinds"][kind], floor_cell(card), drift_cell(card)
    market, draws = scores["market"], card["draw_floor"]
    given = f"{percent(draws['emission'])} given, floor {percent(draws['floor'])}" if draws["n"] else ""
    tiles = [
        Tile("Scored", f"{card['n']:,}", f"on {counted(card['fixtures'], 'fixture')}"),
        Tile(
            "Accuracy", percent(card["accuracy"]), f"draw recall {percent(card['classes']['draw']['recall'])}"
        ),
        Tile("Log loss", score(scores["log_loss"]), KINDS[kind].lower() if card["n"] else ""),
        Tile(
            "Gap to the market",
            signed(market["gap"]),
            signed_range(market["interval"]) if market["interval"] else "",
        ),
        Tile("Draw floor", floor.text, given, floor.tone),
        Tile("Drift", drift.text, CAUSES.get(card["drift"]["cause"], ""), drift.tone),
    ]
    return Tiles([tile for tile in tiles if tile.value != ABSENT])


def label_blocks(card: Json, labels: Json) -> list[Block]:
    """`labels` is the card's `label_analysis`."""
    if not card["n"]:
        return [_outcomes_and_labels(labels)] if labels["emitted"] else []
    return [_outcomes_and_labels(labels), _confusion(labels), _classes(card), _accuracy(labels)]


def _outcomes_and_labels(labels: Json) -> Table:
    def cells(n: int, share: float | None) -> list[Cell]:
        return [Cell(f"{n:,}"), Cell(percent(share), bar=share)]

    rows: list[list[Cell | str]] = []
    for label in dict.fromkeys([*OUTCOMES, *labels["emitted"]]):
        happened, picked = (
            labels["outcomes"].get(label),
            labels["emitted"].get(label, {"emitted": 0, "share": 0}),
        )
        outcome = cells(happened["n"], happened["share"]) if happened else [Cell(""), Cell("")]
        rows.append([label, *outcome, *cells(picked["emitted"], picked["share"])])
    pending = sum(each["emitted"] - each["scored"] for each in labels["emitted"].values())
    note = f"Picks include {pending:,} with no outcome yet." if pending else ""
    return Table(
        "Outcomes against picks", columns("Label", "Happened", "Share", "Picked", "Share"), rows, note
    )


def _confusion(labels: Json) -> Table:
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


def _classes(card: Json) -> Table:
    ratios = ("precision", "recall", "sole_precision", "sole_recall")
    rows = [
        [name, f"{each['named']:,}", *(percent(each[key], 2) for key in ratios)]
        for name, each in card["classes"].items()
    ]
    header = columns("Class", "Named", "Precision", "Recall", "Sole precision", "Sole recall")
    return Table(
        "Precision and recall",
        header,
        rows,
        "A compound label names both its classes. Sole counts single labels only.",
    )


def _accuracy(labels: Json) -> Table:
    accuracy = labels["accuracy"]
    names = {"all": "All labels", "sole": "Sole labels", "compound": "Compound labels"}
    names["majority"] = f"Always {accuracy['majority']['outcome']}"
    rows: list[list[Cell | str]] = [
        [name, f"{each['n']:,}", f"{each['hits']:,}", Cell(percent(each["rate"]), bar=each["rate"])]
        for key, name in names.items()
        if (each := accuracy[key])["n"]
    ]
    return Table(
        "Accuracy",
        columns("Picks", "Rows", "Hits", "Accuracy"),
        rows,
        "The last row is the majority-class baseline.",
    )


def bin_name(each: Json) -> str:
    return f"{each['bin']:.1f} to {each['bin'] + 0.1:.1f}"


def reliability_blocks(card: Json, reliability: Json) -> list[Block]:
    if not any(reliability.values()):
        return []

    def point(each: Json) -> Point:
        hint = f"Forecast {percent(each['mean_p'])}, observed {percent(each['rate'])} of {each['n']:,}"
        return Point(each["mean_p"], each["rate"], hint, each["interval"], each["n"])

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


def competition_block(by_competition: Json) -> Block:
    joined = percent(by_competition["share_joined"])
    if by_competition["withheld"]:
        return (
            f"Scores by competition are withheld: {joined} of the rows joined a competition, "
            "and a table of under half of them would be confident and wrong."
        )
    note = f"{joined} of the rows joined a competition."
    return breakdown_table(
        "Scores by competition", "Competition", "competition", by_competition["rows"], note
    )


def breakdown_table(
    title: str, heading: str, key: str, rows: list[Json], note: str = "", folded: bool = False
) -> Table:
    both_kinds = len({row["kind"] for row in rows}) > 1
    priced = any(row["market"]["n"] for row in rows)
    header = columns(heading, "Rows", "Draws", "Draw emission", "Log loss")
    header += [Column("Market", minor=True), Column("Gap to market")] if priced else []
    cells = [
        [
            (row[key] or "undated") + (" (labels)" if both_kinds and row["kind"] == "label" else ""),
            *(f"{row['n']:,}", percent(row["draw_rate"]), percent(row["emission"]), score(row["log_loss"])),
            *((score(row["market"]["log_loss"]), signed(row["market"]["gap"])) if priced else ()),
        ]
        for row in rows
    ]
    if priced and any(row["market"]["n"] < row["n"] for row in rows):
        note = f"{note} The market and the gap cover only the rows with odds.".lstrip()
    return Table(title, header, cells, note, wide=True, folded=folded)
