"""pandas frames as Polars ones. pandas is never imported, and neither is the pyarrow that Polars would ask for."""

from typing import Any, Protocol, runtime_checkable

import polars as pl


@runtime_checkable
class PandasFrame(Protocol):
    index: Any

    def reset_index(self) -> Any: ...

    def assign(self, **columns: Any) -> Any: ...


def as_polars(frame: pl.DataFrame | pl.LazyFrame | PandasFrame) -> pl.DataFrame:
    """An index that has a name is a column."""
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    named = [name for name in frame.index.names if name is not None]
    flat: Any = frame
    if named and not any(name in flat.columns for name in named):
        flat = frame.reset_index()
    return pl.DataFrame([_series(column).alias(str(name)) for name, column in flat.items()])


def _series(column: Any) -> pl.Series:
    if getattr(column.dtype, "tz", None):
        return pl.Series(column.dt.tz_convert(None).to_numpy("datetime64[us]")).dt.replace_time_zone("UTC")
    if column.dtype.kind == "M":
        return pl.Series(column.to_numpy("datetime64[us]"))
    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(na_value=float("nan")), nan_to_null=True)
    cells = column.astype(object).where(column.notna(), None).tolist()
    try:
        return pl.Series(cells)
    except TypeError, OverflowError:  # A column of objects can mix types, as a spreadsheet's can.
        return pl.Series([None if cell is None else str(cell) for cell in cells])
