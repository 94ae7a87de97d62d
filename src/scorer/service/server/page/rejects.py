"""Rejected records, as the overview, a model's view and a match's view list them."""

from collections.abc import Sequence

from scorer.service.reports.document import Block, Cell, Column, Table, word_columns
from scorer.service.server.page.view import Address, match_link
from scorer.service.wording import ABSENT, moment
from scorer.streams.rejects import ReasonCount, Reject


def rejects_by_reason(
    reasons: Sequence[ReasonCount], latest: Sequence[Reject], address: Address
) -> list[Block]:
    """Each reason has its own count and examples, so that a flood of one hides no other."""
    if not reasons:
        return ["No record has been rejected."]
    rows = [[each["reason"], f"{each['n']:,}"] for each in reasons]
    counts = Table("By reason", [Column("Reason", numeric=False), Column("Records")], rows)
    if not address.sees_events:
        return [counts, address.log_in("to see the records themselves")]
    examples = [example for each in reasons for example in each["examples"][:2]]
    rest = [each for each in latest if each not in examples]
    return [
        counts,
        rejects_table("The latest of each reason", examples),
        rejects_table(f"{len(rest):,} more of the latest", rest, folded=True),
    ]


def rejects_table(title: str, rejects: Sequence[Reject], folded: bool = False) -> Table:
    rows: list[list[Cell | str]] = [
        [
            Cell(each["match_id"], link=match_link(each["match_id"])) if each["match_id"] else ABSENT,
            each["model"] or ABSENT,
            each["kind"],
            Cell(
                f"{each['source']} {each['partition']}:{each['offset']}",
                aside=f" {moment(each['received_at'])}",
            ),
            Cell(each["detail"], aside=f" {each['reason']}"),
        ]
        for each in rejects
    ]
    header = word_columns("Match", "Model", "Kind", "Place", "Why")
    note = "A place is the source, partition and offset."
    return Table(title, header, rows, note, wide=True, folded=folded)
