"""Each model's own view in the HTML audit."""

from scorer.scoring.analyses.calibration import reliability
from scorer.scoring.analyses.labels import label_analysis
from scorer.service.reports import card_blocks
from scorer.service.reports.document import Document, Section, Table
from scorer.service.reports.findings import model_findings
from scorer.service.wording import Json, window_name

MOST_VIEWS = 1_000
_MOST_WITH_EVERY_TABLE = 50  # Past this, the tables would be most of the file.


def view_ids(audit: Json) -> dict[str, str]:
    """Give each model's anchor. If there are too many, those with the worst findings go first."""
    named = (name for each in audit["findings"] for name in each["models"] if name in audit["models"])
    viewed = [*dict.fromkeys([*named, *audit["models"]])][:MOST_VIEWS]
    return {name: f"model-{number}" for number, name in enumerate(sorted(viewed), 1)}


def model_view(name: str, audit: Json) -> Document:
    card = audit["models"][name]
    calibration = card_blocks.reliability_blocks(card, reliability(card))
    picks = card_blocks.label_blocks(card, label_analysis(card))
    if len(audit["models"]) > _MOST_WITH_EVERY_TABLE:
        calibration = [block for block in calibration if not isinstance(block, Table)]
        picks = picks[:1]
    sections = [
        Section("headline", "", [card_blocks.headline(card)]),
        Section("calibration", "Calibration", calibration),
        Section("picks", "Picks and outcomes", picks),
    ]
    subtitle = f"One model \N{MIDDLE DOT} {window_name(audit['window'])}"
    return Document(name, subtitle, model_findings(name, card), [each for each in sections if each.blocks])
