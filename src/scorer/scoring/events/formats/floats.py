"""The 32-bit floats of Avro and Protobuf."""


def as_written(number: float) -> float:
    """Drop the digits that widening to 64 bits made up, so that a forecast is the same in every format.

    >>> as_written(0.30000001192092896)
    0.3
    """
    return float(f"{number:.7g}") if abs(number) < 1e7 else number
