"""Rejected records, kept with their places so that they can be replayed."""

import hashlib
from collections.abc import Iterable

import msgspec

from scorer.errors import ScorerError
from scorer.scoring.events.fields import Kind

FORMAT_VERSION = 2
UNRECORDED = "unrecorded"  # Version 1 counted rejects without their reasons.


class DeadLetter(msgspec.Struct, frozen=True, kw_only=True):
    kind: Kind
    source: str
    received_at: int
    partition: int
    offset: int
    element: int | None = None  # Its index in a record that holds several events.
    reason: str
    detail: str
    match_id: str | None = None
    model: str | None = None
    version: int = FORMAT_VERSION
    record: bytes

    @property
    def key(self) -> bytes:
        parts = (self.source, self.partition, self.offset, self.element)
        return "/".join(str(part) for part in parts if part is not None).encode()

    def digest(self) -> int:
        """Name the letter. Its key is not enough, as a topic that is made again repeats its offsets."""
        hashed = hashlib.blake2b(self.key + b" " + self.record, digest_size=8)
        return int.from_bytes(hashed.digest(), signed=True)

    def headers(self) -> list[tuple[str, bytes]]:
        return [
            (name, str(value).encode())
            for name, value in msgspec.structs.asdict(self).items()
            if name != "record" and value is not None
        ]

    @classmethod
    def from_headers(cls, headers: Iterable[tuple[str, bytes]], record: bytes) -> DeadLetter:
        try:
            about = {"version": 1, **{name: value.decode() for name, value in headers}, "record": record}
            letter = msgspec.convert(about, cls, strict=False)
        except ValueError as error:
            raise ScorerError(
                f"A dead letter was not written by the scorer: {error}. Only it may write to its topics."
            ) from None
        if letter.version > FORMAT_VERSION:
            raise ScorerError(
                f"A dead letter has format {letter.version}, and this release reads up to {FORMAT_VERSION}. "
                "Upgrade the scorer."
            )
        return letter
