"""A report as one HTML document that loads nothing: the audit's file, and each view of the page."""

import base64
import hashlib
import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from scorer.service.reports import plots, tables
from scorer.service.reports.document import Document, as_cell
from scorer.service.wording import ALL_CLEAR, counted


def render_html(template: str, document: Document, **values: object) -> str:
    return _environment().get_template(template).render(document=document, **values)


@cache
def content_security_policy(live: bool) -> str:
    """Allow our own style sheet and script, and on a live page requests to its worker."""
    own = f"style-src {_digest(_asset('style.css'))}; script-src {_digest(_script(live))}"
    requests = "connect-src 'self'; form-action 'self'" if live else "form-action 'none'"
    return f"default-src 'none'; base-uri 'none'; img-src data:; {own}; {requests}"


@cache
def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text(encoding="utf-8"))


def _script(live: bool) -> Markup:
    return _asset("live.js" if live else "audit.js") + _asset("print.js")


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _unbroken(text: str) -> Markup:
    """Keep a line from breaking at the hyphens of a date."""
    return Markup(re.sub(r"\d{4}-\d\d-\d\d", r"<time>\g<0></time>", str(escape(text))))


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
        script=_script,
        chart_svg=plots.chart_svg,
        chart_key=plots.chart_key,
        marks_key=plots.marks_key,
        table_style=tables.table_style,
        cell_style=tables.cell_style,
        counted=counted,
        as_cell=as_cell,
        drawings=plots.drawings,
        kind_of=lambda block: type(block).__name__,
        unbroken=_unbroken,
        policy=content_security_policy,
    )
    return environment
