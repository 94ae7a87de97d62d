"""Each model's own view in the HTML audit."""

from scorer.scoring.analyses.calibration import reliability
from scorer.scoring.analyses.labels import label_analysis
from scorer.service.audit.types import AuditDocument
from scorer.service.findings import model_findings, worst_first
from scorer.service.reports import card_blocks
from scorer.service.reports.alarm_blocks import own_alarm_tables
from scorer.service.reports.document import Document, Section, Table
from scorer.service.reports.leaderboard import market_worth
from scorer.service.wording import window_name

MOST_VIEWS = 1_000
_MOST_WITH_EVERY_TABLE = 50  # Past this, the tables would be most of the file.
_MOST_DOUBTS = 3


def view_ids(document: AuditDocument) -> dict[str, str]:
    """Give each model's anchor. If there are too many, those with the worst findings go first."""
    models = document["models"]
    named = (name for each in document["findings"] for name in each["models"] if name in models)
    viewed = [*dict.fromkeys([*named, *models])][:MOST_VIEWS]
    return {name: f"model-{number}" for number, name in enumerate(sorted(viewed), 1)}


def model_view(name: str, document: AuditDocument) -> Document:
    card = document["models"][name]
    calibration = card_blocks.reliability_blocks(card, reliability(card))
    picks = card_blocks.label_blocks(card, label_analysis(card))
    if len(document["models"]) > _MOST_WITH_EVERY_TABLE:
        calibration = [block for block in calibration if not isinstance(block, Table)]
        picks = picks[:1]
    sections = [
        Section(
            "headline", "", [*card_blocks.headline(card, live=False), *own_alarm_tables(card, live=False)]
        ),
        Section("calibration", "Calibration", calibration),
        Section("picks", "Picks and outcomes", picks),
        Section("market", "", market_worth(document, [name])),
    ]
    # A doubt about how a source was read is a doubt about each model in it.
    doubts = [
        each for each in document["findings"] if each["code"] == "source" and each["severity"] != "info"
    ]
    found = worst_first([*doubts[:_MOST_DOUBTS], *model_findings(document, name)])
    return Document(name, f"One model \N{MIDDLE DOT} {window_name(document['window'])}", found, sections)
