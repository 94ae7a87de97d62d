"""Giving one id to a match that several sources list under ids that they do not share."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TypedDict

import polars as pl

from scorer.scoring.events.fields import DAY_MS, TEAMS
from scorer.service.sources.matching.meetings import Fixture, Meetings, plain
from scorer.service.sources.notes import Note
from scorer.service.wording import counted, listed

_LISTED_BY = ("partition", "match_id", *TEAMS, "kickoff")


class JoinedFixture(TypedDict):
    match_id: str
    teams: list[str]
    joined_id: str
    joined_teams: list[str]


@dataclass
class Joins:
    ids: dict[str, str] = field(default_factory=dict)  # From each id that gave way to the one that was kept.
    pairs: list[tuple[Fixture, Fixture]] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)
    ambiguous: list[Fixture] = field(default_factory=list)

    def renamed(self, frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(pl.col("match_id").replace(self.ids)) if self.ids else frame

    def retimed(self, results: pl.DataFrame, predictions: pl.DataFrame) -> pl.DataFrame:
        """A local date can end before a UTC kickoff, and must not make a timely forecast late. Both are renamed."""
        if not self.ids:
            return results
        timed = predictions.filter(
            ~pl.col("kickoff_is_day"), pl.col("match_id").is_in(list(self.ids.values()))
        )
        stated = timed.group_by("match_id").agg(stated=pl.col("kickoff").min())
        next_day = pl.col("kickoff_is_day") & (pl.col("stated") // DAY_MS - pl.col("kickoff") // DAY_MS == 1)
        return (
            results.join(stated, on="match_id", how="left", maintain_order="left")
            .with_columns(
                kickoff=pl.when(next_day).then("stated").otherwise("kickoff"),
                kickoff_is_day=pl.when(next_day).then(False).otherwise("kickoff_is_day"),
            )
            .drop("stated")
        )

    def listing(self) -> list[JoinedFixture]:
        return [
            {
                "match_id": own.match_id,
                "teams": list(own.teams),
                "joined_id": other.match_id,
                "joined_teams": list(other.teams),
            }
            for own, other in self.pairs
        ]

    def notes(self) -> Iterator[Note]:
        if self.pairs:
            spellings = [f"{theirs} as {ours}" for theirs, ours in self.spellings.items()]
            taken = f", taking {listed(spellings, 20)}" if spellings else ""
            yield Note(
                "info",
                f"{counted(len(self.pairs), 'fixture was', 'fixtures were')} joined by teams and day{taken}: "
                f"{listed([_named(own) for own, _ in self.pairs], 3)}.",
                "Check that these are the same matches. A match_id that both sources share leaves no doubt.",
            )
        if self.ambiguous:
            yield Note(
                "warning",
                f"{counted(len(self.ambiguous), 'fixture fits', 'fixtures fit')} more than one meeting of the same "
                f"teams, and went unjoined: {listed([*map(_named, self.ambiguous)], 5)}.",
                "Give each its date with --map kickoff=COLUMN, or a match_id that the results share.",
            )


def join_fixtures(
    predictions: pl.DataFrame, results: pl.DataFrame, made_up: Collection[int], aliased: Collection[str] = ()
) -> Joins:
    """Join each source's fixtures to those of the sources before it, taking sources of results first.

    `made_up` holds the sources that have no ids of their own. Between two that both have, a single id in
    common shows that they share a system, and then nothing is guessed. Nor is it for an export's events.
    """
    joins = Joins()
    with_results, with_predictions = (set(events["partition"].unique()) for events in (results, predictions))
    sources = sorted(
        with_results | with_predictions, key=lambda n: (n not in with_results, n in with_predictions, n)
    )
    if len(sources) < 2 or predictions[TEAMS[0]].null_count() == predictions.height:
        return joins
    every = _fixtures(predictions, results).filter(~pl.col("match_id").is_in(list(aliased)))
    repeated = _repeated_pairings(predictions)
    known = every.filter(partition=sources[0])
    for source in sources[1:]:
        own = every.filter(partition=source)
        unknown = own.join(known, on="match_id", how="anti", maintain_order="left")
        shares_ids = source not in made_up and unknown.height < own.height
        others = known.filter(pl.col("partition").is_in(list(made_up))) if shares_ids else known
        if unknown.height and others.height:
            _join_source(joins, own, unknown, others, repeated, made_up)
        known = pl.concat(
            [known, unknown.filter(~pl.col("match_id").is_in([own.match_id for own, _ in joins.pairs]))]
        )
    joins.ids = _surviving_ids(joins.pairs, made_up)
    return joins


def _fixtures(predictions: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    events = pl.concat(
        [
            predictions.select(*_LISTED_BY, "received_at", "predicted_at"),
            results.select(*_LISTED_BY, "received_at"),
        ],
        how="diagonal",
    )
    return (
        events.filter(pl.col("received_at").is_null())
        .group_by("partition", "match_id", maintain_order=True)
        .agg(
            pl.col(TEAMS).first(ignore_nulls=True),
            day=pl.col("kickoff").max() // DAY_MS,
            predicted_on=pl.col("predicted_at").max() // DAY_MS,
        )
    )


def _repeated_pairings(predictions: pl.DataFrame) -> set[str]:
    """One model's two forecasts for the same teams, with no time at all, may be for two meetings."""
    timeless = predictions.filter(pl.col("kickoff").is_null(), pl.col("predicted_at").is_null())
    forecasts = pl.struct("p_home", "p_draw", "label").n_unique().over("partition", "model", *TEAMS)
    return set(timeless.drop_nulls(TEAMS).filter(forecasts > 1)["match_id"])


def _listed(frame: pl.DataFrame) -> list[Fixture]:
    rows = frame.drop_nulls(TEAMS).iter_rows()
    return [Fixture(match_id, source, (home, away), *days) for source, match_id, home, away, *days in rows]


def _join_source(
    joins: Joins,
    own: pl.DataFrame,
    unknown: pl.DataFrame,
    others: pl.DataFrame,
    repeated: set[str],
    made_up: Collection[int],
) -> None:
    fixtures, meetings = _listed(unknown), Meetings(_listed(others))
    meetings.learn_spellings(_listed(own))
    claims: dict[Fixture, list[Fixture]] = defaultdict(list)
    for fixture in fixtures:
        found = meetings.candidates(fixture)
        if fixture.source not in made_up and fixture.day is None and fixture.predicted_on is None:
            # With ids on both sides, an unknown one and no time at all is likelier to be next season's meeting.
            found = [meeting for meeting in found if meeting.source in made_up]
        if len(found) > 1 or (found and fixture.match_id in repeated):
            joins.ambiguous.append(fixture)
        elif found:
            claims[found[0]].append(fixture)
    for meeting, claimants in claims.items():
        days = [each.day for each in claimants if each.day is not None]
        if days and max(days) - min(days) > 2:  # Two meetings, of which the other source lists one, undated.
            joins.ambiguous += claimants
            continue
        for fixture in claimants:
            joins.pairs.append((fixture, meeting))
            names = zip(fixture.teams, meeting.teams, strict=True)
            joins.spellings |= {theirs: ours for theirs, ours in names if plain(theirs) in meetings.spellings}


def _surviving_ids(pairs: list[tuple[Fixture, Fixture]], made_up: Collection[int]) -> dict[str, str]:
    """Keep a real id, else the first dated source's: a forecast sent before its result keeps the id it had."""
    groups: dict[str, list[Fixture]] = {}
    for fixture, meeting in pairs:
        groups.setdefault(meeting.match_id, [meeting]).append(fixture)
    ids: dict[str, str] = {}
    for group in groups.values():
        kept = min(group, key=lambda each: (each.source in made_up, each.day is None, each.source))
        ids |= {each.match_id: kept.match_id for each in group if each.match_id != kept.match_id}
    return ids


def _named(fixture: Fixture) -> str:
    return " v ".join(fixture.teams)
