import re
from datetime import timedelta

from core import limits

UNIT_SECONDS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
PATTERN = re.compile(r"([0-9]{1,12})([wdhms])")
EXAMPLES = "90s, 5m, 2h, 3d or 1w"


def parse(text: object) -> timedelta:
    if not isinstance(text, str) or not (match := PATTERN.fullmatch(text)):
        raise ValueError(f"Write a duration with its unit, such as {EXAMPLES}.")
    seconds = int(match[1]) * UNIT_SECONDS[match[2]]
    if seconds > limits.DURATION.total_seconds():
        raise ValueError(f"Use a duration of at most {spell(limits.DURATION)}.")
    return timedelta(seconds=seconds)


def spell(duration: timedelta) -> str:
    """The duration in the largest unit that holds it exactly."""
    seconds = int(duration.total_seconds())
    unit = next(unit for unit, size in UNIT_SECONDS.items() if seconds % size == 0) if seconds else "s"
    return f"{seconds // UNIT_SECONDS[unit]}{unit}"


def roughly(seconds: float) -> str:
    """For people to read: 40 ms, 2.5 s, 12 min, 3.2 h, 4 d."""
    sizes = (("d", 86_400), ("h", 3_600), ("min", 60), ("s", 1), ("ms", 0.001))
    unit, size = next((each for each in sizes if seconds >= each[1]), sizes[-1])
    amount = seconds / size
    return f"{round(amount, 1 if amount < 10 and unit != 'ms' else None):,g} {unit}"
