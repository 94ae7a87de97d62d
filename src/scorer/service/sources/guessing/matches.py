"""The columns that say which match a row is about, and whose forecast it is."""

from scorer.scoring.events import fields
from scorer.service.sources.cells.teams import BETWEEN_TEAMS
from scorer.service.sources.guessing import names
from scorer.service.sources.guessing.candidates import MOST, Candidate, agreement, frame_of, pairs, shown
from scorer.service.sources.guessing.guess import Guess
from scorer.service.sources.notes import Note

_LETTERS = r"\p{L}"


def find_teams(guess: Guess) -> None:
    if not guess.lacks(*fields.TEAMS, "fixture"):
        return
    named = [candidate for candidate in guess.unused if not candidate.is_numeric]
    found = [
        (len(stem), home, away)
        for stem, (home, away) in pairs(named)
        if names.TEAM_STEM.fullmatch(stem)
        and home.matches(_LETTERS)
        and agreement(home.text, away.text) < 0.5
    ]
    if found:
        guess.take(fields.TEAMS, min(found, key=lambda each: each[0])[1:])
        return
    for candidate in named:
        if candidate.named(names.FIXTURE) and candidate.matches(_LETTERS + ".*" + BETWEEN_TEAMS):
            guess.take(["fixture"], [candidate])
            return
    for venue in (
        each for each in named if each.named(names.VENUE) and each.matches(r"(?i)^(home|away|h|a)$")
    ):
        text = f"{shown([venue])} of {guess.name} suggests a row for each team, but every win was read as a home win."
        guess.notes.append(Note("warning", text, "Give one row for each match, as the home side sees it."))


def find_id(guess: Guess) -> None:
    """A bare `id` may number the rows, so it is only ever a hint."""
    if not guess.lacks("match_id"):
        return
    fitting = [
        candidate
        for candidate in guess.unused
        if candidate.named(names.MATCH_ID, names.ANY_ID) and _tells_matches_apart(guess, candidate)
    ]
    sure = [candidate for candidate in fitting if candidate.named(names.MATCH_ID)]
    if len(sure) == 1:
        guess.take(["match_id"], sure)
    elif fitting:
        guess.hint(["match_id"], [min(sure or fitting, key=lambda candidate: len(candidate.words))])


def _tells_matches_apart(guess: Guess, candidate: Candidate) -> bool:
    if not candidate.filled or candidate.filled < 0.95 * candidate.text.len():
        return False
    rows = frame_of([candidate.text, *guess.teams()]).drop_nulls()
    return rows.is_empty() or rows.to_series().n_unique() >= MOST * rows.n_unique()


def find_competition(guess: Guess) -> None:
    found = [each for each in guess.unused if each.named(names.COMPETITION) and each.matches(_LETTERS)]
    if found and guess.lacks("competition"):
        guess.take(["competition"], [max(found, key=lambda candidate: candidate.words.endswith("name"))])


def find_model(guess: Guess) -> None:
    """A column names the model if its name says so, or half says so and it explains why matches repeat."""
    if not guess.lacks("model"):
        return
    unused = [candidate for candidate in guess.unused if candidate.filled == candidate.text.len() > 0]
    sure = [
        each for each in unused if each.named(names.MODEL) and (each.matches(_LETTERS) or "id" in each.words)
    ]
    if len(sure) == 1:
        guess.take(["model"], sure)
        return
    match = guess.match_columns()
    if not match:
        return
    match += [each.text for each in (*guess.group("model_version"), *guess.group("selection"))]
    fixtures = frame_of(match).n_unique()
    repeats = match[0].len() - fixtures
    explaining = [
        candidate
        for candidate in (sure or unused)
        if repeats
        and not candidate.named(names.TIME, names.PROBABILITY, names.RESULT, names.BET)
        and (candidate.named(names.ANY_AUTHOR, names.ANY_ID) or candidate.matches(_LETTERS))
        and (fixtures == 1 or candidate.text.n_unique() < candidate.filled)
        and frame_of([*match, candidate.text]).n_unique() - fixtures >= repeats / 2
    ]
    authors = [candidate for candidate in explaining if candidate.named(names.ANY_AUTHOR, names.MODEL)]
    splits = {candidate.text.n_unique() for candidate in authors}
    if len(splits) == 1:  # A user's id and name say the same.
        guess.take(["model"], [max(authors, key=lambda candidate: candidate.matches(_LETTERS))])
    elif authors:
        finest = max(authors, key=lambda candidate: frame_of([*match, candidate.text]).n_unique())
        guess.doubt(
            f"has several rows for a match, and any of {shown(authors)} may name the model.",
            ["model"],
            [finest],
        )
    elif explaining and "predicted_at" not in guess.columns:
        cause = f"has several rows for a match, and {shown(explaining[:1])} may name the model."
        guess.doubt(f"{cause} If it does not, add --map model=.", ["model"], explaining[:1])
    elif hints := explaining or [candidate for candidate in unused if candidate.named(names.ANY_AUTHOR)]:
        guess.hint(["model"], hints[:1])
