"""How a workspace's time zone, working days, hours and holidays are written."""

import re
from contextlib import suppress
from datetime import date, time
from functools import cache
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema

from core.text import clip, storable, suggest

DAY_NAMES = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
MOST_HOLIDAYS = 1_000
TIME_OF_DAY = "([01][0-9]|2[0-3]):[0-5][0-9]"


@cache
def zone_names() -> list[str]:
    # These two are files of the host, not places.
    return sorted(available_timezones() - {"localtime", "Factory"})


def _check_zone(name: str) -> str:
    if name not in zone_names():
        raise ValueError(f"Name a time zone, such as Europe/Berlin. {suggest(name, zone_names())}")
    return name


def _parse_weekday(name: object) -> int:
    if name not in DAY_NAMES:
        raise ValueError(f"Use {', '.join(DAY_NAMES)}.")
    return DAY_NAMES.index(name) + 1


def _parse_time_of_day(text: object) -> time:
    if not isinstance(text, str) or not re.fullmatch(TIME_OF_DAY, text):
        raise ValueError("Write a time of day, such as 09:00 or 17:30.")
    return time.fromisoformat(text)


def _parse_date(text: object) -> date:
    if isinstance(text, str) and re.fullmatch("[0-9]{4}-[0-9]{2}-[0-9]{2}", text):
        with suppress(ValueError):
            return date.fromisoformat(text)
    raise ValueError(f'"{storable(clip(str(text), 40))}" is not a date. Write one as 2030-12-25.')


_IN_ORDER = AfterValidator(lambda items: sorted(set(items)))

TimeZone = Annotated[str, AfterValidator(_check_zone)]
TimeOfDay = Annotated[
    time, PlainValidator(_parse_time_of_day), WithJsonSchema({"type": "string", "pattern": f"^{TIME_OF_DAY}$"})
]
Weekdays = Annotated[
    list[Annotated[int, PlainValidator(_parse_weekday), WithJsonSchema({"type": "string", "enum": list(DAY_NAMES)})]],
    Field(min_length=1, max_length=7),
    _IN_ORDER,
]
Holidays = Annotated[
    list[Annotated[date, PlainValidator(_parse_date), WithJsonSchema({"type": "string", "format": "date"})]],
    Field(max_length=MOST_HOLIDAYS),
    _IN_ORDER,
]
