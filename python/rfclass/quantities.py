"""Rates, frequencies and counts as people write them."""

import math
import re
from decimal import Decimal

from .errors import RfclassError

MULTIPLIERS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_QUANTITY = re.compile(
    r"([+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,3})?)\s*([kmg]?)(?:hz|sps|sa?/s|samples/s)?", re.I
)


def scaled(number: str, prefix: str) -> float:
    return float(Decimal(number) * MULTIPLIERS[prefix.lower()])


def quantity(value: object, what: str) -> float:
    """A number, or text such as "1e6", "1 MS/s" or "915 MHz"."""
    match = _QUANTITY.fullmatch(str(value).strip())
    if not match or not math.isfinite(number := scaled(*match.groups())):
        raise RfclassError(f"{what} is {value!r:.40}, not a number; write it like 1000000 or 1e6")
    return number


def whole_number(value: object, what: str) -> int:
    number = value if type(value) is int else quantity(value, what)
    if not 0 <= number < 2**64 or number != int(number):
        raise RfclassError(f"{what} is {value!r:.40}; make it a whole number, 0 or more")
    return int(number)
