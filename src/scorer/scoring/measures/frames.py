"""Settled predictions and matches as Polars frames, for analyses, the ledger and people."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl

from scorer.scoring.arrays import Array
from scorer.scoring.events import fields
from scorer.scoring.events.schema import SCHEMAS
from scorer.scoring.measures import scores
from scorer.scoring.measures.rows import Rows
from scorer.scoring.settlement.settle import Settlement
from scorer.scoring.settlement.store import nullable

_STATES = pl.Series(fields.STATES, dtype=pl.Enum(fields.STATES))
_MATCH_STATES = pl.Series(["finished", "pending", "void"])  # By SCORED, PENDING and VOID.


def predictions(rows: Rows, columns: Sequence[str] | None = None) -> pl.DataFrame:
    """Build the named columns, or all of them. Scores are null unless the row is scored."""
    settlement = rows.settlement

    def if_scored(values: Array) -> pl.Series:
        return nullable(values) if rows.scored.all() else nullable(values).set(pl.Series(~rows.scored), None)

    def team(name: str) -> pl.Series:
        return settlement.teams.decode(
            np.where(rows.of_match(name) == 0, rows.sent(name), rows.of_match(name))
        )

    def of_class(vector: str, index: int) -> pl.Series:
        return nullable(getattr(rows, vector)[index])

    builders: dict[str, Callable[[], pl.Series]] = {
        **{name: partial(settlement.predictions.series, name, rows.index) for name in SCHEMAS["prediction"]},
        **{name: partial(team, name) for name in fields.TEAMS},
        "competition": lambda: settlement.competitions.decode(rows.competition),
        "fixture": lambda: pl.Series(rows.sent("match_id")),
        "model_id": lambda: pl.Series(rows.sent("model")),
        "competition_id": lambda: pl.Series(rows.competition),
        "state": lambda: _STATES.gather(rows.state),
        "current": lambda: pl.Series(rows.current),
        "has_probabilities": lambda: pl.Series(rows.has_probabilities),
        **{f"f_{name}": partial(of_class, "forecast", index) for index, name in enumerate(fields.OUTCOMES)},
        "emitted": lambda: pl.Series(rows.emitted),
        "emission": lambda: pl.Series(rows.emission),
        "outcome": lambda: nullable(rows.outcome),
        "match_time": lambda: nullable(rows.of_match("time")),
        **{f"m_{name}": partial(of_class, "market", index) for index, name in enumerate(fields.OUTCOMES)},
        "hit": lambda: if_scored(rows.hit),
        **{name: partial(lambda name: if_scored(rows.score(name)), name) for name in scores.SCORES},
        "market_log_loss": lambda: if_scored(rows.market_log_loss),
    }
    return pl.DataFrame([builders[name]().alias(name) for name in columns or builders])


def matches(settlement: Settlement, among: Array) -> pl.DataFrame:
    known = among[settlement.matches["decider"].take(among) >= 0]

    def of(name: str) -> Array:
        return settlement.matches.take(name, known)

    market = scores.implied_probabilities(np.stack([of(name) for name in fields.ODDS]))
    return pl.DataFrame(
        {
            "match_id": settlement.match_ids.decode(known),
            "fixture": known.astype(np.int32),
            "state": _MATCH_STATES.gather(of("state")),
            "outcome": nullable(of("outcome")),
            "match_time": nullable(of("time")),
            "competition": settlement.competitions.decode(of("competition")).fill_null(
                fields.UNKNOWN_COMPETITION
            ),
            **{name: settlement.teams.decode(of(name)) for name in fields.TEAMS},
            **{f"m_{name}": nullable(market[index]) for index, name in enumerate(fields.OUTCOMES)},
        }
    )
