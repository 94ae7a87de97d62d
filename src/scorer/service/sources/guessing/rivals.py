"""Choosing among forecasts. One that is not taken is never passed over in silence."""

from collections.abc import Mapping, Sequence

from scorer.scoring.events import fields
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import (
    Group,
    shown,
)
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.layouts import TIP
from scorer.service.sources.notes import Note

_MOST_LISTED = 8


def take_the_only(
    guess: Guess, of: Sequence[str], rivals: Sequence[Group], also: Mapping[str, str] = {}
) -> None:
    if len(rivals) > 1:
        cause = f"has several forecasts: {_listing(rivals)}. Say which to score."
        guess.doubt(cause, of, max(rivals, key=merit), also)
    guess.take(of, rivals[0])


def merit(group: Group) -> tuple[bool, bool, int]:
    home = group[0]
    return home.named(names.FINAL), home.named(names.PROBABILITY, names.FORECAST), home.filled


def pass_over(
    guess: Guess, of: Sequence[str], others: Sequence[Group], what: str, matters: bool = True
) -> None:
    if others:
        was_chosen = guess.mapped.intersection(("label", *fields.PROBABILITIES, *TIP))
        guess.notes.append(
            Note(
                "warning" if matters and not was_chosen else "info",
                f"{guess.name} also has {what}, which was not scored: {_listing(others)}.",
                f"To score it, add {guess.flags(of, others[0])}.",
            )
        )


def _listing(rivals: Sequence[Group]) -> str:
    more = f"; and {len(rivals) - _MOST_LISTED:,} more" if len(rivals) > _MOST_LISTED else ""
    return "; ".join(map(shown, rivals[:_MOST_LISTED])) + more
