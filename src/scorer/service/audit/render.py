"""An audit's document as JSON, text or HTML. Each form's library loads only when it is used."""

from html import escape

import orjson

from scorer.service.audit.types import AuditDocument
lazy from scorer.service.audit.model_views import model_view, view_ids
lazy from scorer.service.audit.sections import audit_document
lazy from scorer.service.reports.html import render_html
lazy from scorer.service.reports.text import render_text


def render(document: AuditDocument, form: str, to_stdout: bool = False) -> bytes:
    """`form` is json, html or text. Text has colour only on its way to a terminal."""
    if form == "json":
        return orjson.dumps(document, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    if form == "html":
        return _html(document).encode()
    return render_text(audit_document(document, {}), to_stdout).encode()


def notebook_html(document: AuditDocument) -> str:
    """The HTML audit in a frame, which keeps its styles and the notebook's apart."""
    page = escape(_html(document))
    return (
        '<iframe title="Audit" sandbox="allow-scripts" '
        f'style="width: 100%; height: 80vh; border: 0; resize: vertical" srcdoc="{page}"></iframe>'
    )


def _html(document: AuditDocument) -> str:
    ids = view_ids(document)
    links = {name: f"#{anchor}" for name, anchor in ids.items()}
    views = {anchor: model_view(name, document) for name, anchor in ids.items()}
    return render_html("audit.html", audit_document(document, links), model_links=links, views=views)
