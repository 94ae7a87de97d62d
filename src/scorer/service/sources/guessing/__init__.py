"""All guessing at what a column means. A column is taken when its name and its values agree, and none competes."""

from scorer.service.sources.guessing import (
    echoes,
    labels,
    matches,
    odds,
    probabilities,
    results,
    selections,
    statuses,
    times,
)
from scorer.service.sources.guessing.guess import Guess

__all__ = ["Guess", "complete"]


def complete(guess: Guess) -> None:
    """Find columns for the fields that have none, or raise a DoubtError. Later steps build on earlier ones."""
    matches.find_teams(guess)
    times.find_kickoff(guess)
    matches.find_id(guess)
    matches.find_competition(guess)
    if not guess.source.results_only:
        times.find_predicted_at(guess)
        probabilities.find_probabilities(guess)
        selections.find_selections(guess)
    results.find_result(guess)
    if not guess.source.results_only:
        labels.find_label(guess)
        matches.find_model(guess)
        echoes.check_for_echo(guess)
    statuses.find_status(guess)
    odds.find_odds(guess)
