"""A report as one HTML document that loads nothing: the audit's file, and each view of the page."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from scorer.service.reports.document import Table, as_cell
from scorer.service.reports.plots import chart_svg, column_svg
from scorer.service.wording import ALL_CLEAR, counted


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


def _unbroken(text: str) -> Markup:
    """Keep a line from breaking at the hyphens of a date."""
    return Markup(re.sub(r"\d{4}-\d\d-\d\d", r"<time>\g<0></time>", str(escape(text))))


def _drawings(table: Table) -> dict[int, list[Markup]]:
    """Give the marks or bars, row by row, of each column that has any."""
    by_column = ([*map(as_cell, column)] for column in zip(*table.rows, strict=True))
    drawn = {index: column_svg(cells) for index, cells in enumerate(by_column)}
    return {index: drawings for index, drawings in drawn.items() if any(drawings)}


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
        counted=counted,
        as_cell=as_cell,
        drawings=_drawings,
        kind_of=lambda block: type(block).__name__,
        unbroken=_unbroken,
        policy=content_security_policy,
    )
    return environment
