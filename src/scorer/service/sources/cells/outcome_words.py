"""Picks and outcomes as tables write them: a team's name, "Alder to win", "Empate" or "Pending"."""

import re
from collections.abc import Sequence

import polars as pl

from scorer.scoring.events import fields
from scorer.service.sources.cells.numbers import without_decimal_point

_TRANSLATED = {
    **dict.fromkeys(
        ("local", "casa", "mandante", "heim", "heimsieg", "domicile", "host", "主胜", "胜"), "home"
    ),
    **dict.fromkeys(
        ("empate", "nul", "unentschieden", "remis", "pareggio", "drawn", "n", "平局", "平"), "draw"
    ),
    **dict.fromkeys(
        ("visitante", "visita", "visitor", "fora", "auswärtssieg", "extérieur", "客胜", "负"), "away"
    ),
}
_WINNING = re.compile("to|wins?|won|victory|victoire|victoria|vitória|vittoria|sieg|gana|de|match|team")
_FROM_HOME = {"win": "home", "won": "home", "loss": "away", "lose": "away", "lost": "away"}
# The initials of home, draw and away in other languages, or of win, draw and loss. Sides may be A and B.
# A dash is an outcome that the column lacks. Other pairs, such as S and N, may say how a bet did.
_ALPHABETS = (
    "LEV",
    "L-V",
    "LE-",
    "CEF",
    "MEV",
    "VED",
    "GEP",
    "VND",
    "HUA",
    "HUB",
    "SUN",
    "ANB",
    "ADB",
    "AXB",
    "A-B",
)
_STATUSES = {
    **dict.fromkeys(("pendiente", "pendente", "programado", "agendado", "à venir", "geplant"), "scheduled"),
    **dict.fromkeys(("finalizado", "terminado", "jugado", "encerrado", "terminé", "beendet"), "finished"),
}
_PLACEHOLDER = re.compile(r"\W*|unknown|.* yet|not yet .*|vs?\.?")
_SCORE = re.compile(r"(?:home )?(\d+ ?[-:\u2013x] ?\d+)(?: away)?")
_FIRST_TEAM, _SECOND_TEAM = (re.compile(rf"team[ _]?[{marks}](?![^\W_])") for marks in ("a1", "b2"))
_SAMPLED = 2000


def plain_outcomes(text: pl.Series, teams: Sequence[pl.Series], as_result: bool) -> pl.Series:
    """Respell what the validator could not read. What is not understood stays as it is."""
    text = without_decimal_point(text)
    filled = text.drop_nulls() if text.has_nulls() else text
    some = pl.concat([filled.head(_SAMPLED), filled.tail(_SAMPLED)]).unique()
    if all(fields.read_label(value.strip()) or value.isdecimal() for value in some):
        return text
    if initials := _initials(
        {value for value in some if len(value) == 1 and value.isascii() and value.isalpha()}
    ):
        text = text.replace(initials)
        some = some.replace(initials)
    # Wins and losses with never a draw are a bet's, and so are those among home and away.
    named = {fields.read_outcome(_plain(value, None, None, False) or "") for value in some}
    from_home = not as_result or named - {None} == {fields.DRAW}
    homes, aways = [team.cast(pl.String) for team in teams] or [text.clear(text.len())] * 2
    rows = pl.DataFrame({"text": text, "home": homes, "away": aways})
    distinct = rows.unique().drop_nulls("text")
    plain = pl.Series(
        [_plain(cell, home, away, from_home) for cell, home, away in distinct.iter_rows()], dtype=pl.String
    )
    known = distinct.with_columns(plain=plain)
    joined = rows.join(known, on=rows.columns, how="left", nulls_equal=True, maintain_order="left")
    return joined["plain"].alias(text.name)


def plain_statuses(text: pl.Series) -> pl.Series:
    distinct = text.drop_nulls().unique()
    return text.replace({cell: word for cell in distinct if (word := _STATUSES.get(cell.strip().casefold()))})


def _initials(letters: set[str]) -> dict[str, str]:
    """Read a column's letters together: L is a loss beside W, and `local` beside V."""
    for alphabet in _ALPHABETS:
        if {letter.upper() for letter in letters} == set(alphabet) - {"-"}:
            return {letter: fields.OUTCOMES[alphabet.index(letter.upper())] for letter in letters}
    return {}


def _plain(cell: str, home: str | None, away: str | None, from_home: bool) -> str | None:
    text = cell.strip().casefold()
    if len(text) > 2 * fields.MAX_NAME_LENGTH or fields.read_label(text):
        return text
    sides = [(team.strip().casefold(), side) for team, side in ((home, "home"), (away, "away")) if team]
    # Paris FC before Paris.
    for team, side in sorted(sides, key=lambda each: -len(each[0])):
        if team and team in text:
            text = re.sub(rf"(?<!\w){re.escape(team)}(?!\w)", side, text)
    text = _SECOND_TEAM.sub("away", _FIRST_TEAM.sub("home", text))
    status = fields.read_status(_STATUSES.get(text, text))
    if _PLACEHOLDER.fullmatch(text) or (status is not None and status < fields.FIRST_VOID):
        return None
    text = re.sub(r"\(.*\)", "", text).strip() or text
    if score := _SCORE.fullmatch(text):
        return score[1].replace("x", "-")
    if from_home and text in _FROM_HOME:
        return _FROM_HOME[text]
    words = [
        _TRANSLATED.get(word, word) for word in re.findall(r"[^\W_]+", text) if not _WINNING.fullmatch(word)
    ]
    plain = " ".join(words)
    return plain if set(words) <= {*fields.OUTCOMES, "or"} and fields.read_label(plain) else cell
