"""What one replica can be asked about its own holdings. Each answer is made on the scoring thread."""

from collections.abc import Callable

from scorer.scoring.analyses.diagnosis import diagnose
from scorer.scoring.bundle import Bundle
from scorer.scoring.documents import report
from scorer.scoring.documents.cards import cards
from scorer.scoring.documents.explain import explain
from scorer.streams.holdings import Holdings


def _report(holdings: Holdings, window: str) -> Bundle:
    part = report.part(holdings.book, window)
    return Bundle(part.header | {"rejected": holdings.rejects.total}, part.frames)


def _card(holdings: Holdings, window_and_model: str) -> Bundle:
    window, _, name = window_and_model.partition(" ")
    model = holdings.book.settlement.models.ids.get(name)
    card = None if model is None else cards(holdings.book.scorecards(window, model), window)[0]
    return Bundle({"found": card}, {})


QUESTIONS: dict[str, Callable[[Holdings, str], Bundle]] = {
    "report": _report,
    "card": _card,
    "pool": lambda holdings, _: report.live_part(holdings.book),
    "match": lambda holdings, match_id: Bundle({"found": explain(holdings.book, match_id)}, {}),
    "diagnosis": lambda holdings, model: Bundle({"found": diagnose(holdings.book, model)}, {}),
    "rejects": lambda holdings, _: Bundle({"latest": holdings.rejects.latest}, {}),
}
