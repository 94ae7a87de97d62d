"""The rules and the arithmetic. No I/O and no clock."""
