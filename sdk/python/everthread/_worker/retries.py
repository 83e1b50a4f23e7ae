"""How often a tool or a step may be tried again, and how long a step waits in between."""

MOST = 100
_FIRST_SECONDS = 0.5
_LONGEST_SECONDS = 30


def is_count(value: object) -> bool:
    return type(value) is int and 0 <= value <= MOST


def pauses(count: int) -> list[float]:
    """The seconds to wait before each retry."""
    return [min(_FIRST_SECONDS * 2**number, _LONGEST_SECONDS) for number in range(count)]
