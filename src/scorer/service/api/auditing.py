"""`scorer.audit`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import orjson

from scorer.errors import ScorerError
from scorer.scoring.documents.types import Card
from scorer.scoring.rules import Rules, Window
from scorer.service.api.arguments import SourceOptions, Sources, history_of, naming_arguments
from scorer.service.api.calibrating import Repair
from scorer.service.audit.history import audit_history
from scorer.service.audit.render import notebook_html, render
from scorer.service.audit.types import AuditDocument
from scorer.service.findings import Finding


@dataclass(frozen=True, repr=False)
class AuditReport:
    """It prints as the command's text, and shows as its HTML in a notebook."""

    _document: AuditDocument

    @property
    def findings(self) -> list[Finding]:
        return self._document["findings"]

    @property
    def overall(self) -> Card:
        return self._document["overall"]

    @property
    def models(self) -> dict[str, Card]:
        return self._document["models"]

    @property
    def passed(self) -> bool:
        """What `--check` would say."""
        return self._document["audit"]["check"]["passed"]

    def to_dict(self) -> AuditDocument:
        """Return the document that `scorer audit --format json` prints."""
        document: AuditDocument = orjson.loads(render(self._document, "json"))
        return document

    def to_html(self) -> str:
        return render(self._document, "html").decode()

    def __str__(self) -> str:
        return render(self._document, "text").decode()

    def __repr__(self) -> str:
        counts = f"{len(self.models)} models, {self.overall['n']} scored, {len(self.findings)} findings"
        return f"<AuditReport: {counts}; the check {'passes' if self.passed else 'fails'}>"

    def _repr_html_(self) -> str:
        return notebook_html(self._document)


def audit(
    predictions: Sources,
    results: Sources | None = None,
    *,
    window: str = "all",
    model: str | Sequence[str] = (),
    competition: str | Sequence[str] = (),
    market: str | None = None,
    compare: tuple[str, str] | None = None,
    calibration: Repair | str | os.PathLike[str] | None = None,
    draw_floor: float | None = None,
    label_floor: float | None = None,
    label_floor_ratio: float = Rules.label_ratio,
    probability_floor_ratio: float = Rules.probability_ratio,
    **options: Unpack[SourceOptions],
) -> AuditReport:
    """Score a history, as `scorer audit` does. Each keyword is the flag of the same name.

    `predictions` and `results` are each a path, a Postgres URL, a pandas or Polars frame, or a list of those.
    Input that cannot be read raises ScorerError.
    """
    rules = Rules(
        draw_floor=_share("draw_floor", draw_floor),
        label_floor=_share("label_floor", label_floor),
        label_ratio=_share("label_floor_ratio", label_floor_ratio),
        probability_ratio=_share("probability_floor_ratio", probability_floor_ratio),
    )
    if compare is not None and (isinstance(compare, str) or len(set(compare)) != 2):
        raise ScorerError(f"compare is {compare!r}; expected two different models.")
    if calibration is not None and not isinstance(calibration, Repair):
        calibration = Repair.load(calibration)
    with naming_arguments():
        Window.parse(window)
        document = audit_history(
            history_of(predictions, results, options),
            rules,
            window,
            market,
            compare,
            models=[model] if isinstance(model, str) else model or (),
            competitions=[competition] if isinstance(competition, str) else competition or (),
            calibration=calibration.calibration if calibration else None,
        )
    return AuditReport(document)


def _share[T: (float, float | None)](name: str, value: T) -> T:
    if value is not None and not 0 <= value <= 1:
        raise ScorerError(f"{name} is {value!r}; expected a number from 0 to 1.")
    return value
