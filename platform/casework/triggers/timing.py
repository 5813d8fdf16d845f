"""When a schedule ticks."""

import itertools
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Literal, Self, get_args
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema

from core.errors import Invalid
from core.validation import Input
from workspaces.calendar_fields import TimeZone

SHOWN_TIMES = 5
LAST_COMMON_DAY = 28
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
Preset = Literal["minute", "quarter-hour", "hour", "day", "weekday", "week", "month"]
# Each preset's cron expression, and the fields that it needs.
PRESETS: dict[str, tuple[str, tuple[str, ...]]] = {
    "minute": ("* * * * *", ()),
    "quarter-hour": ("*/15 * * * *", ()),
    "hour": ("0 * * * *", ()),
    "day": ("{at} * * *", ("at",)),
    "weekday": ("{at} * * 1-5", ("at",)),
    "week": ("{at} * * {day_of_week}", ("at", "day_of_week")),
    "month": ("{at} {day_of_month} * *", ("at", "day_of_month")),
}


def _check_cron(expression: str) -> str:
    if len(fields := expression.split()) != 5:
        raise ValueError('Write five fields: minute, hour, day of month, month and day of week, as in "0 7 * * 1-5".')
    try:
        next(CronSim(expression, datetime.now(UTC)))
    except CronSimError as error:
        raise ValueError(f"{error}. The fields are minute, hour, day of month, month and day of week.") from None
    except (StopIteration, TypeError, ValueError):
        raise ValueError("No date matches this expression.") from None
    return " ".join(fields)


def _check_time(text: str) -> str:
    if not re.fullmatch("([01]?[0-9]|2[0-3]):[0-5][0-9]", text):
        raise ValueError('Write a time on the 24-hour clock, such as "07:00".')
    return text.zfill(5)


def _check_day(day: object) -> object:
    if day != "last" and not (type(day) is int and 1 <= day <= LAST_COMMON_DAY):
        raise ValueError(f'Use a day from 1 to {LAST_COMMON_DAY}, which every month has, or "last".')
    return day


_DAYS = {"anyOf": [{"type": "integer", "minimum": 1, "maximum": LAST_COMMON_DAY}, {"type": "string", "enum": ["last"]}]}


class Timing(Input):
    every: Preset | None = None
    at: Annotated[str, AfterValidator(_check_time)] | None = None
    day_of_week: Weekday | None = None
    day_of_month: Annotated[object, PlainValidator(_check_day), WithJsonSchema(_DAYS)] | None = None
    cron: Annotated[str, Field(max_length=200), AfterValidator(_check_cron)] | None = None
    time_zone: TimeZone | None = None

    def checked(self, usual_zone: str) -> Self:
        if bool(self.every) == bool(self.cron):
            raise Invalid.field("cron", 'Give either "every", with a preset, or "cron".')
        needed = PRESETS[self.every][1] if self.every else ()
        for field in ("at", "day_of_week", "day_of_month"):
            if (field in needed) == (getattr(self, field) is None):
                raise Invalid.field(field, "This is required." if field in needed else "This has no meaning here.")
        return self.model_copy(update={"time_zone": self.time_zone or usual_zone})

    @property
    def expression(self) -> str:
        if not self.every:
            return self.cron or ""
        hour, minute = map(int, (self.at or "0:0").split(":"))
        return PRESETS[self.every][0].format(
            at=f"{minute} {hour}",
            day_of_week=get_args(Weekday).index(self.day_of_week or "monday") + 1,
            day_of_month="L" if self.day_of_month == "last" else self.day_of_month,
        )

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone or "UTC")

    def in_words(self) -> str:
        return CronSim(self.expression, datetime.now(UTC)).explain()

    def ticks(self, after: datetime) -> Iterator[datetime]:
        """In UTC. A time of day that a clock change skips or repeats ticks once."""
        for local in CronSim(self.expression, after.astimezone(self.zone)):
            # Started in the second pass of a repeated hour, cronsim offers times from the first.
            if (tick := local.astimezone(UTC)) > after:
                yield tick

    def last_tick(self, before: datetime) -> datetime | None:
        earlier = (each.astimezone(UTC) for each in CronSim(self.expression, before.astimezone(self.zone), True))
        return next((tick for tick in earlier if tick <= before), None)

    def next_times(self, after: datetime) -> list[datetime]:
        return [tick.astimezone(self.zone) for tick in itertools.islice(self.ticks(after), SHOWN_TIMES)]
