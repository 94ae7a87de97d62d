"""What one replica can be asked about its own holdings. Each answer is made on the scoring thread."""

import unicodedata
from collections.abc import Callable

import msgspec
import numpy as np

from scorer.errors import ScorerError
from scorer.scoring.analyses.compare import compare_part
from scorer.scoring.analyses.diagnosis import diagnose
from scorer.scoring.analyses.filters import filtered
from scorer.scoring.book import Book
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents import report
from scorer.scoring.documents.explain import explain
from scorer.scoring.recalibration import fit
from scorer.service.findings import report_part, with_earlier_versions
from scorer.service.server.actions import questions as action_questions
from scorer.streams.holdings import Holdings


class Subject(msgspec.Struct, frozen=True, omit_defaults=True):
    """What a question is about. `names` are the models asked about, and `models` those that a filter keeps."""

    window: str = "all"
    names: tuple[str, ...] = ()
    match_ids: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    competitions: tuple[str, ...] = ()
    alone: bool = False  # One replica serves every shard.

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()


def _report(holdings: Holdings, subject: Subject) -> Bundle:
    part = report_part(_filtered(holdings, subject), subject.window, subject.alone)
    if not subject.competitions:
        part = with_earlier_versions(part, holdings.book, subject.models)
    return Bundle(part.header | {"rejects": holdings.rejects.summary()}, part.frames)


def _card(holdings: Holdings, subject: Subject) -> Bundle:
    book = _filtered(holdings, subject)
    return report.card_part(book, subject.window, _model(book, subject))


def _pool(holdings: Holdings, subject: Subject) -> Bundle:
    return report.live_part(holdings.book, subject.alone)


def _compare(holdings: Holdings, subject: Subject) -> Bundle:
    return compare_part(_filtered(holdings, subject), subject.window, *subject.names)


def _diagnosis(holdings: Holdings, subject: Subject) -> Bundle:
    return Bundle({"found": diagnose(holdings.book, _model(holdings.book, subject))}, {})


def _calibration(holdings: Holdings, subject: Subject) -> Bundle:
    try:
        return Bundle({"found": fit(holdings.book, _model(holdings.book, subject)).to_json().decode()}, {})
    except ScorerError:  # This replica has scored nothing of that model.
        return Bundle({"found": None}, {})


def _match(holdings: Holdings, subject: Subject) -> Bundle:
    return Bundle({"found": explain(holdings.book, _composed(subject.match_ids[0]))}, {})


def _rejects(holdings: Holdings, subject: Subject) -> Bundle:
    model = _composed(subject.names[0]) if subject.names else None
    match_ids = [_composed(each) for each in subject.match_ids] or None
    return Bundle({"found": holdings.rejects.find(model, match_ids)}, {})


def _reject_reasons(holdings: Holdings, subject: Subject) -> Bundle:
    return Bundle({"found": holdings.rejects.by_reason()}, {})


def _names(holdings: Holdings, subject: Subject) -> Bundle:
    settlement = holdings.book.settlement
    names = {
        "model": settlement.models.decode(np.flatnonzero(settlement.present)),
        "competition": settlement.competitions.texts.drop_nulls(),
    }
    return Bundle({}, {noun: texts.to_frame("name") for noun, texts in names.items()})


def _filtered(holdings: Holdings, subject: Subject) -> Book:
    return filtered(holdings.book, subject.models, subject.competitions)


def _model(book: Book, subject: Subject) -> str:
    """A model that an earlier release stored keeps its name as it was sent."""
    name = subject.names[0]
    return name if name in book.settlement.models.ids else _composed(name)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)


def _reading_subject(answer: Callable[[Holdings, Subject], Bundle]) -> Callable[[Holdings, str], Bundle]:
    return lambda holdings, subject: answer(holdings, msgspec.json.decode(subject or "{}", type=Subject))


_OF_SUBJECTS = {
    "report": _report,
    "card": _card,
    "pool": _pool,
    "compare": _compare,
    "diagnosis": _diagnosis,
    "calibration": _calibration,
    "match": _match,
    "rejects": _rejects,
    "reject_reasons": _reject_reasons,
    "names": _names,
}
QUESTIONS = action_questions.QUESTIONS | {name: _reading_subject(each) for name, each in _OF_SUBJECTS.items()}
