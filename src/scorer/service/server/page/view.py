"""What a view holds, and the links between views. All that the reader has chosen is in the address."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from scorer.service.reports.document import Block, Cell, Document, Offer
from scorer.service.wording import window_name

ROWS_AT_FIRST = 25


class View(NamedTuple):
    document: Document
    has_windows: bool = False
    status: int = 200


def notice(status: int, title: str, text: str) -> View:
    return View(Document(title, text), status=status)


class Address(NamedTuple):
    query: dict[str, str]
    windows: Sequence[str]
    sees_events: bool  # The reader may see single events and rejects.
    can_log_in: bool

    @property
    def window(self) -> str:
        return self.query.get("window", "all")

    @property
    def rows(self) -> int:
        """How many rows of a long table to show."""
        asked = self.query.get("rows", "")
        return int(asked) if asked.isdecimal() and len(asked) < 9 else ROWS_AT_FIRST

    def changed(self, **changes: object) -> str:
        """Links are relative, so the page works behind a proxy that adds a prefix."""
        return "?" + urlencode(self.query | changes)

    def log_in(self, purpose: str) -> Block:
        if not self.can_log_in:
            return f"Start the worker with SCORER_READ_TOKEN, and log in, {purpose}."
        back = "?" + urlencode({"name": self.query["name"]}) if "name" in self.query else ""
        return Offer(f"It takes a token {purpose}.", "Log in", f"login{back}")

    def window_choices(self) -> list[tuple[str, str, bool]]:
        names = dict.fromkeys([*self.windows, "all", self.window])
        return [(window_name(name), self.changed(window=name), name == self.window) for name in names]

    def more_rows(self, total: int) -> list[Cell]:
        if total <= self.rows:
            return []
        more = self.rows + 4 * ROWS_AT_FIRST
        return [
            Cell(f"{self.rows:,} of {total:,}"),
            *([Cell("Show more", link=self.changed(rows=more))] if more < total else []),
            Cell("Show all", link=self.changed(rows=total)),
        ]


def model_link(name: str, window: str = "all") -> str:
    return "model?" + urlencode({"name": name} | ({} if window == "all" else {"window": window}))


def repair_link(name: str) -> str:
    return f"v1/models/{quote(name, safe='')}/calibration"


def match_link(match_id: str) -> str:
    return "match?" + urlencode({"id": match_id})
