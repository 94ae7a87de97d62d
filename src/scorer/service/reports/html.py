"""A report as one HTML document that loads nothing: the audit's file, and each view of the page."""

import base64
import hashlib
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from scorer.service.reports.document import Cell, Table, as_cell
from scorer.service.reports.plots import chart_svg, marks_svg
from scorer.service.reports.wording import ALL_CLEAR


def render_html(template: str, **values: object) -> str:
    return _environment().get_template(template).render(**values)


@cache
def content_security_policy(live: bool) -> str:
    """Allow our own style sheet, and on a live page our own script and requests to its worker."""
    policy = f"default-src 'none'; base-uri 'none'; img-src data:; style-src {_digest('style.css')}"
    if live:
        return f"{policy}; script-src {_digest('live.js')}; connect-src 'self'; form-action 'self'"
    return f"{policy}; form-action 'none'"


@cache
def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _digest(name: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()}'"


def _drawn_rows(table: Table) -> tuple[list[list[tuple[Cell, Markup]]], list[bool]]:
    """Give each cell beside its mark, if it has one, and tell which columns have marks."""
    by_column = [[as_cell(value) for value in column] for column in zip(*table.rows, strict=True)]
    drawn = [zip(cells, marks_svg([cell.mark for cell in cells]), strict=True) for cells in by_column]
    return [list(row) for row in zip(*drawn, strict=True)], [
        any(cell.mark for cell in cells) for cells in by_column
    ]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(
        ALL_CLEAR=ALL_CLEAR,
        asset=_asset,
        chart_svg=chart_svg,
        drawn_rows=_drawn_rows,
        kind_of=lambda block: type(block).__name__,
        policy=content_security_policy,
    )
    return environment
