"""Bytes as lines of UTF-8, whatever they were saved in."""

import unicodedata

lazy from charset_normalizer import from_bytes

from scorer.errors import ScorerError

_WINDOWS_ENCODINGS = ["utf_16", "utf_32", "cp1252", "cp1251"]  # With more to choose from, guesses go wrong.
_MOST_EMPTY_LINES = 1_000_000


def as_utf8(name: str, data: bytes, encoding: str | None) -> bytes:
    if data.isascii() and not encoding:
        return data
    try:
        text = data.decode(encoding or "utf-8")
    except (UnicodeError, LookupError) as error:
        guess = None if encoding else from_bytes(data, cp_isolation=_WINDOWS_ENCODINGS, threshold=1).best()
        if guess is None:
            raise ScorerError(f"{name} can't be read as text: {error}. Give its --encoding.") from None
        text = str(guess)
    # Names that look alike must be equal: macOS stores accents apart, and web pages have no-break spaces.
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").encode()


def without_empty_end(name: str, data: bytes) -> bytes:
    """Refuse a text with too many empty lines elsewhere: each takes a row's memory, and a small gzip holds millions."""
    scattered = data[::997].replace(b"\r", b"\n")
    if len(data) < _MOST_EMPTY_LINES or scattered.count(b"\n") < len(scattered) / 16:
        return data
    data = data.rstrip()
    line_end = b"\n" if b"\n" in data else b"\r"
    pairs = data.translate(None, b" \t\r".replace(line_end, b"")).count(line_end * 2)
    if 2 * pairs > _MOST_EMPTY_LINES:
        raise ScorerError(f"{name} has over {_MOST_EMPTY_LINES:,} empty lines. Remove them.")
    return data
