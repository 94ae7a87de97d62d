"""Reading sources and scoring them, as an audit does."""

from scorer.scoring.book import Book
from scorer.scoring.documents.report import part, report
from scorer.service.sources import SourceRequest, read_history

NOW_MS = 1_798_761_600_000  # 2027-01-01


def read(*sources, results=(), **options):
    request = SourceRequest(tuple(map(str, sources)), tuple(map(str, results)), **options)
    return read_history(request, NOW_MS)


def scored(history, window="all"):
    book = Book()
    book.add("prediction", history.predictions)
    book.add("result", history.results)
    return report([part(book, window)], book.rules, rejected=history.rejects.height)


def states(history):
    return {state: count for state, count in scored(history)["accounting"].items() if count}


def content(history):
    """The events, wherever in the source they stood."""
    return [frame.drop("partition", "offset").rows() for frame in (history.predictions, history.results)]


def only_note(history, words):
    (note,) = (note for note in history.notes if words in note.text)
    return note
