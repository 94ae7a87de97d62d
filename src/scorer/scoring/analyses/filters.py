"""Narrowing a book to some models or competitions."""

import difflib
from collections.abc import Collection, Iterable

import numpy as np

from scorer.errors import ScorerError
from scorer.scoring.book import Book


def require_known(names: Iterable[str], known: Collection[str], noun: str, where: str) -> None:
    """`where` is the flag, argument or parameter that gave the names."""
    for name in names:
        if name not in known:
            nearest = ", ".join(map(repr, difflib.get_close_matches(name, known, n=5, cutoff=0)))
            raise ScorerError(
                f"{where}: no {noun} is named {name!r}. The nearest names are {nearest or 'none'}."
            )


def filtered(book: Book, models: Collection[str] = (), competitions: Collection[str] = ()) -> Book:
    """Return a book of these models' predictions in these competitions. A name that it lacks keeps nothing."""
    if not models and not competitions:
        return book
    settlement, every = book.settlement, book.select()
    predictions, results = np.ones(len(every), bool), np.ones(len(settlement.results), bool)
    if models:
        predictions &= np.isin(every.model, settlement.models.find(list(models)))
    if competitions:
        wanted = settlement.competitions.find(list(competitions))
        predictions &= np.isin(every.competition, wanted)
        # A result that names no competition leaves that to its predictions, which another replica may hold.
        results &= np.isin(
            settlement.matches.take("competition", settlement.results["match_id"]), [0, *wanted]
        )
    narrow = Book(book.rules)
    narrow.act(settlement.actions.values())
    narrow.add("prediction", settlement.deliveries("prediction", every.index[predictions]))
    narrow.add("result", settlement.deliveries("result", np.flatnonzero(results)))
    return narrow
