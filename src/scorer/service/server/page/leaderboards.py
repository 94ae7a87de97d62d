"""The page's leaderboards, filtered, sorted and cut as the address asks."""

from functools import partial
from typing import NamedTuple

from scorer.scoring.analyses.types import Board, Standing
from scorer.scoring.documents.types import Card
from scorer.service.findings import JudgedComparison, JudgedReport, leader_sentence
from scorer.service.reports.document import Block, Column, Order, Table
from scorer.service.reports.leaderboard import (
    in_order,
    leaderboard_columns,
    leaderboard_note,
    leaderboard_row,
    market_worth,
)
from scorer.service.server.page.view import Address, model_link
from scorer.service.wording import FORMS

_TURNED: dict[Order, Order] = {"ascending": "descending", "descending": "ascending"}


class Ranking(NamedTuple):
    boards: dict[str, Board]
    lead: JudgedComparison | None  # Of the first two.


def leaderboards(report: JudgedReport, ranking: Ranking, address: Address) -> list[Block]:
    (boards, lead), cards = ranking, report["models"]
    wanted = address.query.get("q", "").strip().casefold()
    link = partial(model_link, window=address.window)
    tables: list[Table] = []
    for kind in filter(boards.__contains__, FORMS):
        entries = [entry for entry in boards[kind]["models"] if wanted in entry["model"].casefold()]
        if not entries:
            continue
        header = leaderboard_columns(boards[kind]["yardstick"])
        key = address.query.get("sort", "")
        if key not in header:
            key = "rank" if "rank" in header else "log_loss"
        columns = {name: _linked(column, name == key, address) for name, column in header.items()}
        shown = _sorted(entries, cards, key, columns[key].order)[: address.rows]
        rows = (leaderboard_row(entry, cards[entry["model"]], link, live=True) for entry in shown)
        note = leaderboard_note(boards[kind])
        tables.append(
            Table(
                FORMS[kind],
                list(columns.values()),
                [[row[name] for name in header] for row in rows],
                "" if note in (table.note for table in tables) else note,
                wide=True,
                links=address.more_rows(len(entries)),
            )
        )
    if not tables:
        return ["No model has that in its name."]
    worth = market_worth(report, (name for name in cards if wanted in name.casefold()), address.rows)
    return [*([leader_sentence(lead)] if lead else []), *tables, *worth]


def _linked(column: Column, chosen: bool, address: Address) -> Column:
    assert column.sorts
    key, order = column.sorts
    if not chosen:
        return column._replace(link=address.changed(sort=key, order=order))
    if address.query.get("order") == _TURNED[order]:
        order = _TURNED[order]
    return column._replace(link=address.changed(sort=key, order=_TURNED[order]), order=order)


def _sorted(entries: list[Standing], cards: dict[str, Card], key: str, order: Order | None) -> list[Standing]:
    """Models with no value come last, in either direction."""
    known = in_order(entries, cards, key, live=True)
    if order == "descending":
        known.reverse()
    names = {entry["model"] for entry in known}
    return known + [entry for entry in entries if entry["model"] not in names]
