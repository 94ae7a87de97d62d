"""The columns that hold prices."""

from scorer.scoring.events import fields, values
from scorer.service.sources.cells.numbers import plain_numbers
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import (
    Group,
    shown,
    triples,
)
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.layouts import is_bookmakers
from scorer.service.sources.notes import Note


def find_odds(guess: Guess) -> None:
    if not guess.lacks(*fields.ODDS) or any(map(is_bookmakers, guess.columns)):
        return
    priced = [each for each in guess.unused if not each.named(names.OWN_ODDS, names.OTHER_MATTER)]
    found = [group for group in triples([each for each in priced if each.filled]) if holds_odds(group)]
    named = [group for group in found if group[0].named(names.ODDS)]
    if len(found) == 1 and named:
        guess.take(fields.ODDS, found[0])
    elif found:
        guess.notes.append(
            Note(
                "info",
                f"{guess.name} seems to have odds, which were not read: {'; '.join(map(shown, found))}.",
                f"To take them as the market, add {guess.flags(fields.ODDS, (named or found)[0])}.",
            )
        )


def take_fair_odds(guess: Guess) -> bool:
    """A model's own odds are scored as a bookmaker's are."""
    own = [each for each in guess.unused if each.named(names.OWN_ODDS) and not each.named(names.OTHER_MATTER)]
    found = [group for group in triples(own) if holds_odds(group)]
    if len(found) == 1:
        guess.take([f"{name} of fair odds" for name in fields.ODDS], found[0])
    return len(found) == 1


def holds_odds(group: Group) -> bool:
    home, _, _ = values.as_odds(*(plain_numbers(candidate.text) for candidate in group))
    return group[0].share(home.is_not_null()) >= 0.5
