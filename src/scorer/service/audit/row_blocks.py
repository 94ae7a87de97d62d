"""What became of every row of an audit's sources."""

from collections import Counter

from scorer.service.audit.types import AuditDocument, RejectedLines
from scorer.service.reports.document import Block, Cell, Column, Table, columns, word_columns
from scorer.service.reports.names import short_names
from scorer.service.wording import ABSENT, STATES, counted

_OTHER_STATES = {
    "repeated": "The same as another row in every field",
    "filtered": "Of another model or competition than was asked for",
    "result only": "A result, with no prediction",
    "left out": "Outside the period, or with nothing to score yet",
    "rejected": "Invalid",
}
_LINES_UNFOLDED = 50


def every_row(document: AuditDocument) -> list[Block]:
    names = short_names(document["audit"]["columns"])
    return [
        *_by_source(document, names),
        _states(document, names),
        *_rejects(document["audit"]["rejects"], names),
    ]


def short_place(place: str, names: dict[str, str]) -> str:
    source, _, line = place.rpartition(":")
    return f"{names.get(source, source)}:{line}"


def _by_source(document: AuditDocument, names: dict[str, str]) -> list[Table]:
    rows = []
    for source, each in document["audit"]["row_counts"].items():
        counts = (
            each["rows"],
            each["with_predictions"],
            each["results_only"],
            each["left_out"],
            each["rejected"],
        )
        rows.append([names[source], *(f"{n:,}" for n in counts)])
    header = columns("Source", "Rows", "With predictions", "Result only", "Left out", "Rejected")
    return [Table("Rows read", header, rows, wide=True)] if len(rows) > 1 else []


def _states(document: AuditDocument, names: dict[str, str]) -> Table:
    audit, sources = document["audit"], document["audit"]["row_counts"].values()
    counts = Counter(
        {state: n for state, n in document["accounting"].items() if state in STATES and isinstance(n, int)}
    )
    counts["repeated"], counts["filtered"] = audit["repeated_rows"], audit["filtered_rows"]
    for each in sources:
        counts["result only"] += each["results_only"]
        counts["left out"] += each["left_out"]
        counts["rejected"] += each["rejected"]
    first = {
        state: short_place(places[0], names) for state, places in audit["unscored_rows"].items() if places
    }
    rows = [
        [state, f"{counts[state]:,}", meaning, first.get(state, ABSENT)]
        for state, meaning in (STATES | _OTHER_STATES).items()
        if counts[state] or state == "scored"
    ]
    rows.append(["total", f"{counts.total():,}", "", ""])
    read = sum(each["rows"] for each in sources)
    note = f"Of the {counted(read, 'row')} read, whatever the window."
    if counts.total() > read:
        note += " A row with several models' forecasts counts once for each."
    if half := sum(each["half_rejected"] for each in sources):
        note += (
            f" {counted(half, 'row')} had a valid prediction beside something that was rejected. "
            "Each is counted here by its prediction's state, and is listed below too."
        )
    header = [
        Column("State", False),
        Column("Rows"),
        Column("Meaning", False, minor=True),
        Column("First at", False),
    ]
    return Table("Every row's state", header, rows, note, wide=True)


def _rejects(rejects: list[RejectedLines], names: dict[str, str]) -> list[Block]:
    totals = [[each["reason"], names[each["source"]], f"{each['n']:,}"] for each in rejects]
    order = {source: number for number, source in enumerate(names)}
    lines = sorted(
        ((each["source"], line) for each in rejects for line in each["examples"]),
        key=lambda placed: (order[placed[0]], placed[1]["line"]),
    )
    rows: list[list[Cell | str]] = [
        [
            f"{names[source]}:{line['line']}",
            line["match_id"] or ABSENT,
            line["model"] or ABSENT,
            line["detail"],
        ]
        for source, line in lines
    ]
    header = [
        Column("Line", False),
        *(Column(title, False, minor=True) for title in ("Match", "Model")),
        Column("Why", False),
    ]
    unlisted = sum(each["n"] for each in rejects) - len(rows)
    note = f"{unlisted:,} more are not listed. Mend these first, and audit again." if unlisted else ""
    return [
        Table("Rejects by reason", [*word_columns("Reason", "Source"), Column("Rejects")], totals, wide=True),
        Table("Rejected lines", header, rows, note, wide=True, folded=len(rows) > _LINES_UNFOLDED),
    ]
