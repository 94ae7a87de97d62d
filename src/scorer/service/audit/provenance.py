"""What an audit scored, and from which columns."""

from collections import defaultdict
from collections.abc import Sequence

from scorer.scoring.documents.types import Card
from scorer.service.audit.row_blocks import short_place
from scorer.service.audit.types import AuditDocument
from scorer.service.reports.document import Column, Facts, Table
from scorer.service.reports.names import short_names
from scorer.service.sources.layouts import is_bookmakers
from scorer.service.sources.matching.joining import JoinedFixture
from scorer.service.wording import counted, listed, percent, period, window_name

DEFINITIONS = {
    "event": "Home win, draw or away win after 90 minutes.",
    "decision_rule": "The pick is the label, else the most probable outcome; a tie picks all those tied. "
    "A label alone is scored as an even split of its outcomes.",
}


def what_was_scored(document: AuditDocument) -> Facts:
    audit, pool = document["audit"], document["overall"]
    join, hits = audit["join"], audit["stored_hits"]
    facts = {
        "Event": audit["event"],
        "Decision rule": audit["decision_rule"],
        "Period": f"{window_name(document['window'])}: {period(document)}.",
        "Fixtures": f"{pool['fixtures']:,} distinct, in {counted(pool['n'], 'scored row')}.",
        "Market": f"The forecasts of {audit['market_model']}." if audit["market_model"] else _odds(pool),
        "Joined": f"{join['joined']:,} of {counted(join['predictions'], 'prediction')} ({percent(join['share'])}), "
        f"to {'the results table' if join['against'] == 'results_table' else 'a result'}.",
    }
    if audit["aliases"]:
        facts["Aliases"] = f"{counted(audit['aliases'], 'id was', 'ids were')} given another id's match."
    if join["unmatched_predictions"]:
        facts["Unmatched predictions"] = f"For example {', '.join(join['unmatched_predictions'])}"
        if join["unmatched_results"]:
            facts["Unmatched results"] = f"For example {', '.join(join['unmatched_results'])}"
    if hits:
        names = short_names(audit["columns"])
        faults = (
            f"{found['n']:,} {fault}"
            + (f", from {short_place(found['places'][0], names)}" if found["n"] else "")
            for fault, found in (("null", hits["null"]), ("wrong", hits["wrong"]))
        )
        facts["Stored hit"] = f"{hits['checked']:,} checked; {'; '.join(faults)}"
    return Facts(facts)


def matched_by_teams(fixtures: Sequence[JoinedFixture]) -> Table:
    rows = [
        [" v ".join(each["teams"]), each["match_id"], " v ".join(each["joined_teams"]), each["joined_id"]]
        for each in fixtures
    ]
    header = [Column("Fixture", False), Column("Its id", False, minor=True)]
    header += [Column("Joined to", False), Column("That one's id", False, minor=True)]
    return Table(f"{counted(len(rows), 'fixture')} matched by teams", header, rows, wide=True, folded=True)


def _odds(pool: Card) -> str:
    if not pool["market"]["n"]:
        return "No scored row has odds. --market MODEL makes one model the market."
    return f"Normalised inverse odds, on {counted(pool['market']['n'], 'row')}."


def columns_taken(columns: dict[str, dict[str, str]]) -> Facts:
    """Sources that were read alike are listed together, and so are their bookmakers."""
    readings, names = defaultdict(list), short_names(columns)
    bookmakers: dict[str, None] = {}
    for source, taken in columns.items():
        plain = {name: column for name, column in taken.items() if not is_bookmakers(name)}
        reading = ", ".join(
            name if name == column else f"{name} from {column}" for name, column in plain.items()
        )
        readings[reading].append(names[source])
        bookmakers |= dict.fromkeys(name.partition(" of ")[2] for name in taken if name not in plain)
    facts = {
        "Columns" if len(readings) == 1 else f"Columns ({number})": f"{listed(sources)}: {reading}."
        for number, (reading, sources) in enumerate(readings.items(), 1)
    }
    if bookmakers:
        facts["Models"] = f"One from the H, D and A odds of each of {', '.join(bookmakers)}."
    return Facts(facts)
