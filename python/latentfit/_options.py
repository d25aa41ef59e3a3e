"""Checks on the options of public functions."""

import math
from numbers import Real

import numpy as np


def check_count(name: str, value: object, *, minimum: int = 1) -> int:
    """Return `value` as an int, if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}")
    return int(value)


def check_number(name: str, value: object, *, allow_zero: bool = False) -> float:
    """Return `value` as a float, if it is finite and positive (or zero, where that is allowed)."""
    number = float(value) if isinstance(value, float | int | Real) else math.nan
    if not math.isfinite(number) or number < 0 or (number == 0 and not allow_zero):
        kind = "zero or a positive number" if allow_zero else "a positive number"
        raise ValueError(f"{name} must be {kind}, not {value!r}")
    return number


def check_switch(name: str, value: object) -> bool:
    """Return `value` as a bool. Text is refused, since "false" and "none" would count as true."""
    if not isinstance(value, int | np.bool_):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)
