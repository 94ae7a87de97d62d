"""The limits on a request's body."""

from collections.abc import Sequence

from scorer.scoring.events import splitting

MAX_BODY_BYTES = 32 * 2**20
MAX_RECORDS = 250_000


class TooLargeError(Exception):
    pass


def split_records(body: bytes) -> tuple[Sequence[int], list[bytes]]:
    """Return the body's records, and the row or line number of each."""
    try:
        return splitting.split_records(body, MAX_RECORDS)
    except splitting.TooManyRecordsError:
        raise TooLargeError from None
