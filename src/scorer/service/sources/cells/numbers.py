"""Numbers, flags and gaps as people and spreadsheets write them."""

import polars as pl

NO_NUMBER = ["NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", r"\N", "-"]
NO_WORD = [*NO_NUMBER, "NaN", "nan", "NaT"]  # A NaN among numbers is a model's fault, and is rejected.
FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}


def given(text: pl.Series, no_value: list[str]) -> pl.Series:
    text = text.str.strip_chars()
    return text.set(text.is_in(no_value).fill_null(False), None)


def plain_numbers(text: pl.Series) -> pl.Series:
    """Respell decimal commas and percentages. What is not understood stays as it is."""
    with_point = given(text, NO_NUMBER).str.replace(
        r"^([+-]?[0-9]*),([0-9]+([eE][+-]?[0-9]+)?\s*%?)$", "${1}.${2}"
    )
    return with_point.str.replace(r"^([0-9.]+)\s*%$", "${1}e-2")


def without_decimal_point(text: pl.Series) -> pl.Series:
    """pandas writes 17 as 17.0 throughout a column that has a gap."""
    if text.dtype == pl.String and text.drop_nulls().head(100).str.ends_with(".0").any():
        return text.str.replace(r"^(-?[0-9]+)\.0$", "${1}")
    return text
