"""The last section of an audit: what was scored, from which columns, and what became of every row."""

from collections import defaultdict
from pathlib import PurePath

from scorer.service.reports.document import Block, Column, Facts, Table
from scorer.service.sources.layouts import is_bookmakers
from scorer.service.wording import STATES, Json, counted, listed, percent, period, window_name

DEFINITIONS = {
    "event": "Home win, draw or away win after 90 minutes.",
    "decision_rule": "The pick is the label, else the most probable outcome; a tie picks all those tied. "
    "A label alone is scored as an even split of its outcomes.",
}


def what_was_scored(document: Json) -> list[Block]:
    return [_facts(document), _states(document), _rejects(document["audit"]["rejects"])]


def _facts(document: Json) -> Facts:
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
    if join["unmatched_predictions"]:
        facts["Unmatched predictions"] = f"For example {', '.join(join['unmatched_predictions'])}"
        if join["unmatched_results"]:
            facts["Unmatched results"] = f"For example {', '.join(join['unmatched_results'])}"
    if hits:
        facts["Stored hit"] = f"{hits['checked']:,} checked; " + "; ".join(
            f"{hits[fault]['n']:,} {fault}"
            + (f", from {source_name(hits[fault]['places'][0])}" if hits[fault]["n"] else "")
            for fault in ("null", "wrong")
        )
    return Facts(facts)


def _odds(pool: Json) -> str:
    if not pool["market"]["n"]:
        return "No scored row has odds. --market MODEL makes one model the market."
    return f"Normalised inverse odds, on {counted(pool['market']['n'], 'row')}."


def _states(document: Json) -> Table:
    audit = document["audit"]
    counts = document["accounting"] | {"repeated": audit["repeated_rows"]}
    meanings = STATES | {"repeated": "The same as another row in every field", "rejected": "Invalid"}
    rows = [
        [
            state,
            f"{counts[state]:,}",
            meaning,
            "".join(map(source_name, audit["unscored_rows"].get(state, [])[:1])),
        ]
        for state, meaning in meanings.items()
        if counts[state] or state == "scored"
    ]
    header = [
        Column("State", False),
        Column("Rows"),
        Column("Meaning", False, minor=True),
        Column("First at", False),
    ]
    return Table("Every row's state", header, rows, "Over the whole history, whatever the window.", wide=True)


def _rejects(rejects: list[Json]) -> Table:
    rows = [
        [each["reason"], f"{each['n']:,}", _lines(each), each["examples"][0]["detail"]] for each in rejects
    ]
    header = [Column("Reason", False), Column("Rows"), Column("Lines", False), Column("The first", False)]
    return Table("Rejected rows", header, rows, wide=True)


def _lines(rejects: Json) -> str:
    shown = [str(example["line"]) for example in rejects["examples"][:8]]
    more = rejects["n"] - len(shown)
    return f"{source_name(rejects['source'])}:{', '.join(shown)}" + (f" and {more:,} more" if more else "")


def columns_taken(columns: dict[str, dict[str, str]]) -> Facts:
    """Sources that were read alike are listed together, and so are their bookmakers."""
    readings = defaultdict(list)
    bookmakers: dict[str, None] = {}
    for source, taken in columns.items():
        plain = {name: column for name, column in taken.items() if not is_bookmakers(name)}
        reading = ", ".join(
            name if name == column else f"{name} from {column}" for name, column in plain.items()
        )
        readings[reading].append(source_name(source))
        bookmakers |= dict.fromkeys(name.partition(" of ")[2] for name in taken if name not in plain)
    facts = {
        "Columns" if len(readings) == 1 else f"Columns ({number})": f"{listed(sources)}: {reading}."
        for number, (reading, sources) in enumerate(readings.items(), 1)
    }
    if bookmakers:
        facts["Models"] = f"One from the H, D and A odds of each of {', '.join(bookmakers)}."
    return Facts(facts)


def source_name(source: str) -> str:
    return PurePath(source).name
