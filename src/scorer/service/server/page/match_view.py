"""The view of one match: each of its events, and why it has its state."""

from scorer.scoring.events.fields import GOALS, PROBABILITIES, TEAMS
from scorer.service.reports.document import Cell, Column, Document, Facts, Section, Table, Tone
from scorer.service.server.page.view import Address, View, model_link
from scorer.service.wording import ABSENT, Json, moment, percent, score

_TONES: dict[str, Tone] = {"scored": "good", "decides": "good", "late": "warning", "mismatched": "warning"}


def match_view(match: Json, address: Address) -> View:
    facts = {
        "Match id": match["match_id"],
        "State": match["state"],
        "Outcome": match["outcome"],
        "Time": moment(match["match_time"]) if match["match_time"] else None,
        "Competition": match["competition"],
    }
    sections = [
        Section("match", "", [Facts({name: value for name, value in facts.items() if value})]),
        Section(
            "results",
            "Results",
            [_results(match["results"], address) if match["results"] else "No result has arrived."],
        ),
        Section(
            "predictions",
            "Predictions",
            [
                _predictions(match["predictions"], address)
                if match["predictions"]
                else "No prediction has arrived."
            ],
        ),
    ]
    teams = [match[side] for side in TEAMS]
    return View(
        Document(
            " v ".join(teams) if all(teams) else match["match_id"],
            "Every event that names this match",
            sections=sections,
        )
    )


def _fate(event: Json) -> list[Cell]:
    return [Cell(event["state"], _TONES.get(event["state"], "")), Cell(event["why"], "quiet")]


def _results(results: list[Json], address: Address) -> Table:
    rows: list[list[Cell | str]] = [
        [
            each["status"],
            "-".join(str(each[side]) for side in GOALS) if each.keys() >= set(GOALS) else ABSENT,
            each.get("outcome", ABSENT),
            f"{each['revision']:g}" if "revision" in each else ABSENT,
            moment(each.get("reported_at")),
            *_fate(each),
        ]
        for each in results[: address.rows]
    ]
    titles = ("Status", "Score", "Outcome", "Revision", "Reported", "State", "Why")
    header = [
        Column(title, numeric=False, minor=title in ("Revision", "Reported", "Score")) for title in titles
    ]
    return Table("Highest ranked first", header, rows, wide=True, links=address.more_rows(len(results)))


def _predictions(predictions: list[Json], address: Address) -> Table:
    # Those that went unscored are what a look-up is usually for.
    shown = sorted(predictions, key=lambda each: each["state"] == "scored")[: address.rows]
    rows: list[list[Cell | str]] = [
        [
            Cell(each["model"], link=model_link(each["model"])),
            each["emitted"],
            *(percent(each.get(name), 0) for name in PROBABILITIES),
            score(each["log_loss"]),
            moment(each.get("predicted_at")),
            *_fate(each),
        ]
        for each in shown
    ]
    header = [
        Column("Model", False),
        Column("Pick", False),
        *(Column(title, minor=True) for title in ("Home", "Draw", "Away", "Log loss")),
    ]
    header += [Column("Made", False, minor=True), Column("State", False), Column("Why", False)]
    return Table(
        "Unscored first, then by model", header, rows, wide=True, links=address.more_rows(len(predictions))
    )
