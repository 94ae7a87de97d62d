"""Both teams in one cell."""

import polars as pl

from scorer.scoring.events import fields

BETWEEN_TEAMS = r"(?i:[\s_](?:vs?\.?|x|[-\u2013])[\s_])"


def teams_of(fixture: pl.Series) -> list[pl.Series]:
    """Split "Alder v Birch" into home and away. A dash parts them only if no word does."""
    text = fixture.cast(pl.String)
    by_word, by_any = (
        text.str.extract_groups(rf"^(.+?){between}(.+)$").struct.unnest()
        for between in (r"(?i:[\s_]vs?\.?[\s_])", BETWEEN_TEAMS)
    )
    return [
        first.fill_null(second).str.strip_chars().alias(name)
        for name, first, second in zip(fields.TEAMS, by_word, by_any, strict=True)
    ]
