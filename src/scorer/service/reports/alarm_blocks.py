"""A card's three alarms: their state, where they fire, since when, and the drifts that are over."""

from collections.abc import Callable, Mapping

from scorer.scoring.alarms import floor
from scorer.scoring.documents.types import Card, Drift, DriftFigures, FloorSample, FloorVerdict
from scorer.service.reports.document import Cell, Column, Table, Tile, Tone, word_columns
from scorer.service.wording import ABSENT, CAUSES, WARNING_CAUSES, counted, listed, percent

type _Named = list[tuple[Cell, Card]]

_FLOOR_TONES: dict[floor.FloorState, Tone] = {
    "too_few": "quiet",
    "ok": "good",
    "below": "warning",
    "breached": "critical",
}
_MARKET_MISSED = {True: "yes", False: "no", None: "too few odds"}
_EVERYWHERE = "All"


def shown_floor(card: Card, live: bool) -> FloorVerdict:
    """A worker pages on the latest predictions. An audit fails on those or on its window, so it shows the worse."""
    window, latest = card["draw_floor"], card["draw_floor"]["latest"]
    return latest if live else max(window, latest, key=lambda each: floor.STATES.index(each["state"]))


def alarm_cells(card: Card, live: bool) -> dict[str, Cell]:
    cells = {
        "draw_floor": _floor_cell(shown_floor(card, live)),
        "drift": _firing_cell(card["drift"]["firing"], "critical"),
        "early_warning": _firing_cell(card["early_warning"]["firing"], "warning"),
    }
    if live and not card["active"]:  # A retired model pages nobody.
        return {key: cell._replace(tone="quiet") for key, cell in cells.items()}
    return cells


def alarm_tiles(card: Card, live: bool) -> list[Tile]:
    cells = alarm_cells(card, live)
    described = {
        "draw_floor": ("Draw floor", _floor_note(card, live)),
        "drift": ("Drift", _drift_note(card)),
        "early_warning": ("Early warning", _warning_note(card)),
    }
    return [Tile(name, cells[key].text, note, cells[key].tone) for key, (name, note) in described.items()]


def pooled_alarm_tiles(pool: Card, cards: Mapping[str, Card], live: bool) -> list[Tile]:
    """A pool dilutes one model's fault, so its "ok" is never green over models that fail alone."""
    judged = [alarm_cells(card, live) for card in cards.values()]

    def failing(key: str) -> int:
        return sum(cells[key].tone in ("warning", "critical") for cells in judged)

    def pooled(tile: Tile, alone: int) -> Tile:
        tile = tile._replace(name=f"{tile.name}, pooled")
        if not alone:
            return tile
        note = f"{counted(alone, 'model fails', 'models fail')} alone. {tile.note}".strip()
        return tile._replace(note=note, tone="quiet" if tile.tone == "good" else tile.tone)

    draw_floor, drift, _ = alarm_tiles(pool, live)
    tiles = [pooled(draw_floor, failing("draw_floor")), pooled(drift, failing("drift"))]
    if warned := failing("early_warning"):
        tiles.append(Tile("Early warning", "firing", f"For {counted(warned, 'model')}.", "warning"))
    return tiles


def alarm_tables(cards: Mapping[str, Card], link: Callable[[str], str | None], live: bool) -> list[Table]:
    """Place these models' alarms. Each row begins with its model."""
    named = [(Cell(name, link=link(name)), card) for name, card in cards.items()]
    tables = [_floors(named, live), _drifts(named), _warnings(named), _episodes(named)]
    return [table for table in tables if table.rows]


def own_alarm_tables(card: Card, live: bool) -> list[Table]:
    return [table.without_first_column() for table in alarm_tables({"": card}, lambda _: None, live)]


def _floor_cell(sample: FloorSample) -> Cell:
    return Cell(sample["state"].replace("_", " "), _FLOOR_TONES[sample["state"]])


def _firing_cell(firing: bool | None, tone: Tone) -> Cell:
    if firing is None:
        return Cell("untested", "quiet")
    return Cell("firing", tone) if firing else Cell("ok", "good")


def _floor_note(card: Card, live: bool) -> str:
    shown, window = shown_floor(card, live), card["draw_floor"]
    if not shown["n"]:
        return ""
    where = f" in {shown['competition']}" if shown["competition"] else ""
    sample = counted(shown["n"], "row") + where
    sample = f"this window's {sample}" if shown is window else f"the latest {sample}, whatever the window"
    note = f"{percent(shown['emission'])} given, floor {percent(shown['floor'])}, in {sample}."
    if window["state"] in ("below", "breached") and shown["state"] == "ok":
        note += f" Over this window: {window['state']}."
    return note


def _drift_note(card: Card) -> str:
    drift = card["drift"]
    if not drift["cause"]:
        return f"{counted(len(drift['episodes']), 'past episode')}." if drift["episodes"] else ""
    where = f" in {listed([*drift['competitions']])}" if drift["competitions"] else ""
    since = f", since about {drift['onset']}" if drift["onset"] else ""
    return f"{CAUSES[drift['cause']].capitalize()}{where}{since}."


def _warning_note(card: Card) -> str:
    warning = card["early_warning"]
    if warning["cause"]:
        return f"Against the market: {WARNING_CAUSES[warning['cause']]}."
    return "It needs probabilities and odds." if warning["firing"] is None else ""


def _floors(named: _Named, live: bool) -> Table:
    rows: list[list[Cell | str]] = [
        [name, where, _floor_cell(each), f"{each['n']:,}", percent(each["emission"]), percent(each["floor"])]
        for name, card in named
        for where, each in shown_floor(card, live)["competitions"].items()
    ]
    header = [*word_columns("Model", "Competition"), *map(Column, ("State", "Rows", "Given", "Floor"))]
    return Table("Competitions under the draw floor", header, rows, wide=True)


def _drifts(named: _Named) -> Table:
    rows: list[list[Cell | str]] = []
    for name, card in named:
        drift = card["drift"]
        if drift["cause"] and not drift["competition"]:
            rows.append([name, _EVERYWHERE, drift["onset"] or ABSENT, *_drift_cells(drift)])
        rows += [
            [name, where, each["onset"] or ABSENT, *_drift_cells(each)]
            for where, each in drift["competitions"].items()
        ]
    note = (
        "The figures are of the rows up to the last day on which the evidence reached the alarm's level. "
        "If the market missed them too, suspect the results feed. If not, suspect the model."
    )
    return Table("Drift now", _drift_columns("Onset"), rows, note, wide=True)


def _episodes(named: _Named) -> Table:
    rows: list[list[Cell | str]] = [
        [
            name,
            listed(each["competitions"]) or _EVERYWHERE,
            *(each["onset"] or ABSENT, each["until"] or ABSENT),
            *_drift_cells(each),
        ]
        for name, card in named
        for each in card["drift"]["episodes"]
    ]
    return Table("Past drift", _drift_columns("Onset", "Until"), rows, wide=True)


def _drift_columns(*days: str) -> list[Column]:
    return [
        *word_columns("Model", "Competition"),
        *map(Column, days),
        Column("What", numeric=False),
        *(Column(title, minor=True) for title in ("Rows", "Forecast", "Seen")),
        *map(Column, ("Points", "Market missed too")),
    ]


def _drift_cells(figures: DriftFigures | Drift) -> list[str]:
    return [
        CAUSES[figures["cause"] or ""],
        f"{figures['n']:,}",
        *(percent(figures["forecast"]), percent(figures["observed"]), _points(figures["size"])),
        _MARKET_MISSED[figures["market_missed"]],
    ]


def _warnings(named: _Named) -> Table:
    rows: list[list[Cell | str]] = [
        [
            name,
            WARNING_CAUSES[cause],
            (warning["since"] or ABSENT)[:10],
            _points(warning["size"]),
            warning["baseline"] or "its earlier forecasts",
        ]
        for name, card in named
        if (cause := (warning := card["early_warning"])["cause"])
    ]
    header = [
        *word_columns("Model", "Against the market"),
        Column("Since"),
        Column("Points"),
        Column("Held against", False),
    ]
    note = "A change in the gap to the market's prices, which shows before any result does."
    return Table("Early warnings", header, rows, note, wide=True)


def _points(size: float | None) -> str:
    return ABSENT if size is None else f"{size:.1f}"
