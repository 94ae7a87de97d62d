"""An audit's JSON document, laid out for people."""

from scorer.service.audit.findings import comparison_sentence, draw_namers
from scorer.service.audit.provenance import columns_taken, what_was_scored
from scorer.service.reports import card_blocks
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
)
from scorer.service.reports.names import short_names
from scorer.service.reports.plots import epoch_day
from scorer.service.wording import KINDS, Json, listed, percent, scope, score, signed

_PERIODS = Axis("Match day", "day")


def audit_document(document: Json, links: dict[str, str]) -> Document:
    """`links` lead to the models' own views."""
    title = f"Audit of {listed([*short_names(document['audit']['columns']).values()], 2)}"
    return Document(title, scope(document), document["findings"], _sections(document, links))


def _sections(document: Json, links: dict[str, str]) -> list[Section]:
    audit, pool = document["audit"], document["overall"]
    named = [draw_namers(audit["draw_namers"])] if document["models"] else []
    sections = [
        Section("summary", "Summary", [card_blocks.headline(pool), columns_taken(audit["columns"])]),
        Section("comparison", "Comparison", _comparison(audit["comparison"], document["models"])),
        Section("picks", "Picks and outcomes", [*card_blocks.label_blocks(pool, audit["labels"]), *named]),
        Section("leaderboard", "Leaderboard", _leaderboards(audit["leaderboard"], document["models"], links)),
        Section("scores", "Scores and yardsticks", _scores(audit)),
        Section("calibration", "Calibration", card_blocks.reliability_blocks(pool, audit["reliability"])),
        Section(
            "draws",
            "What predicts a draw",
            [*_market_draws(audit["market_draws"]), *_confidence(audit["confidence"])],
        ),
        Section("time", "Over time", _over_time(audit["over_time"])),
        Section("competitions", "Competitions", _competitions(audit)),
        Section("scored", "What was scored", what_was_scored(document)),
    ]
    return [section for section in sections if section.blocks]


def _comparison(comparison: Json | None, cards: Json) -> list[Block]:
    if not comparison:
        return []
    rows = [
        [
            name,
            f"{cards[name]['n']:,}",
            *(score(cards[name][key]) for key in ("log_loss", "brier", "rps")),
            signed(cards[name]["market"]["gap"]),
        ]
        for name in comparison["models"]
    ]
    header = columns("Model", "Rows", "Log loss", "Brier", "RPS", "Gap to the market")
    return [comparison_sentence(comparison), Table("Each on all its own rows", header, rows)]


def _leaderboards(boards: Json, cards: Json, links: dict[str, str]) -> list[Block]:
    blocks: list[Block] = []
    for kind in filter(boards.__contains__, KINDS):
        header, entries = leaderboard_columns(boards[kind]["yardstick"]), boards[kind]["models"]
        cells = {each["model"]: leaderboard_row(each, cards[each["model"]], links.get) for each in entries}
        for key in header if links else ():
            for place, entry in enumerate(in_order(entries, cards, key), 1):
                row = cells[entry["model"]]
                row[key] = row[key]._replace(place=place)
        if "rank" in header:
            header["rank"] = header["rank"]._replace(order="ascending")
        rows = [[row[key] for key in header] for row in cells.values()]
        blocks.append(Table(KINDS[kind], [*header.values()], rows, leaderboard_note(boards[kind]), wide=True))
    if 0 < len(links) < len(cards):
        blocks.append(f"{len(links):,} models have a view of their own here. --model NAME audits any other.")
    return blocks


def _scores(audit: Json) -> list[Block]:
    names = {
        "model": "Models",
        "base_rates": "Base rates",
        "model_with_odds": "Models, rows with odds",
        "market": "Market",
    }
    rates = ", ".join(f"{name} {percent(rate)}" for name, rate in audit["scores"]["base_rates"].items())
    blocks: list[Block] = []
    for kind in filter(audit["scores"]["kinds"].__contains__, KINDS):
        scores = audit["scores"]["kinds"][kind]
        rows = [
            [
                names[who],
                f"{each['n']:,}",
                *(score(each[name]) for name in ("log_loss", "brier", "rps", "brier_draw")),
            ]
            for who, each in scores.items()
            if who != "model_with_odds" or each["n"] < scores["model"]["n"]
        ]
        header = columns("Forecaster", "Rows", "Log loss", "Brier", "RPS", "Draw Brier")
        blocks.append(
            Table(
                KINDS[kind],
                header,
                rows,
                f"Lower is better. The base rates, of all finished matches, are {rates}.",
            )
        )
    if parts := audit["brier_decomposition"]:
        meanings = {
            "uncertainty": "Uncertainty: how hard the matches were",
            "resolution": "Less resolution: telling them apart",
            "reliability": "Plus reliability: miscalibration",
            "brier": "Brier score",
        }
        rows = [[meaning, score(parts[name])] for name, meaning in meanings.items()]
        blocks.append(
            Table(
                "Brier decomposition",
                columns("Term", "Value"),
                rows,
                "Of the probability forecasts, over ten bins a class.",
            )
        )
    return blocks


def _market_draws(bins: list[Json]) -> list[Block]:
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


def _confidence(confidence: Json) -> list[Block]:
    levels = confidence["levels"]
    if not levels:
        return []
    overall = sum(level["draws"]["count"] for level in levels) / sum(level["n"] for level in levels)
    rows: list[list[Cell | str]] = [
        [
            " to ".join(dict.fromkeys(f"{level[end]:g}" for end in ("from", "to"))),
            f"{level['n']:,}",
            *rate_cells(level["draws"], ("Draws at every level", overall)),
            *rate_cells(level["hits"]),
        ]
        for level in levels
    ]
    basis = "Confidence" if confidence["basis"] == "confidence" else "Chance of the pick"
    header = [*columns(basis, "Rows", "Draws", "95% interval", "Hits"), Column("95% interval", minor=True)]
    return [Table("Picks of home or away alone, by confidence", header, rows, wide=True)]


def _over_time(over_time: Json) -> list[Block]:
    if not any(row["start"] for row in over_time["rows"]):
        return []
    blocks: list[Block] = []
    for kind, name in KINDS.items():
        rows = [row for row in over_time["rows"] if row["kind"] == kind and row["start"]]
        if len(rows) > 1:
            blocks.append(Charts([_emission_chart(name, rows), _loss_chart(name, rows)]))
    title = f"By {over_time['unit']}"
    return [
        *blocks,
        card_blocks.breakdown_table(title, "From", "start", over_time["rows"], folded=bool(blocks)),
    ]


def _emission_chart(kind: str, rows: list[Json]) -> Chart:
    emitted, observed = (
        [
            Point(epoch_day(row["start"]), row[key], f"{row['start']}: {percent(row[key])} of {row['n']:,}")
            for row in rows
        ]
        for key in ("emission", "draw_rate")
    )
    return Chart(
        "Draw emission",
        [Series(kind, emitted), Series("Results", observed, "second")],
        _PERIODS,
        Axis("Share of draws", "percent"),
    )


def _loss_chart(kind: str, rows: list[Json]) -> Chart:
    def points(losses: list[float | None]) -> list[Point]:
        pairs = zip((row["start"] for row in rows), losses, strict=True)
        return [
            Point(epoch_day(day), loss, f"{day}: {score(loss)}") for day, loss in pairs if loss is not None
        ]

    # The market's line can stand beside the models' only where nearly all their rows have odds.
    comparable = [row["market"]["log_loss"] if row["market"]["n"] >= 0.9 * row["n"] else None for row in rows]
    model = Series(kind, points([row["log_loss"] for row in rows]))
    market = Series("Market", points(comparable), "second")
    return Chart(
        "Log loss", [model, market] if market.points else [model], _PERIODS, Axis("Log loss", "number")
    )


def _competitions(audit: Json) -> list[Block]:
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
