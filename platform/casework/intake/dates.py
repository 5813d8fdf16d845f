"""Dates and times, as people write them. dateutil would fill in missing parts and swap day and month unasked."""

import re
from datetime import UTC, date, datetime, time
from functools import lru_cache
from zoneinfo import ZoneInfo

from casework.intake.rows import BadRow, narrow

# Two-digit years below it are in this century, as in Excel.
PIVOT_YEAR = 50

_MONTH_NAMES = (
    "january januar jänner janvier enero januari",
    "february februar février febrero februari",
    "march märz mrz mars marzo maart",
    "april avril abril",
    "may mai mayo mei",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto augustus",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_TIME = (
    r"(?:(?:T|,? +)(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
_WORD = r"(?P<month>[^\W\d]{3,10})\.?"
_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<first>\d\d?)(?P<mark>[-/.]) ?(?P<second>\d\d?)(?P=mark) ?(?P<year>\d{4}|(?<!-)\d\d)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ]?{_WORD},?[- ]?(?P<year>\d{{4}}|\d\d)",
        rf"{_WORD} (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{{4}})",
    )
]
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[-+]\d\d:\d\d)")


def _month(written: str) -> int:
    if written.isdigit():
        return int(written)
    start = f" {written.lower()}"
    [month] = [month for month, names in enumerate(_MONTH_NAMES, 1) if start in f" {names}"]
    return month


def _clock(written: str, half: str | None, zone: str | None) -> time:
    hour, _, rest = written.partition(":")
    if half and not 1 <= int(hour) <= 12:
        raise ValueError(written)
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    return time.fromisoformat(f"{hours:02}:{rest}{(zone or '').upper().replace('UTC', 'Z')}")


def read_moment(text: str, date_order: str) -> datetime | None:
    """With no zone unless the text has one."""
    return _read_moment(text, date_order) if len(text) <= 200 else None


# A file's dates repeat.
@lru_cache(maxsize=4096)
def _read_moment(text: str, date_order: str) -> datetime | None:
    text = " ".join(narrow(text).split())
    if not (match := next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)):
        return None
    parts = match.groupdict()
    if "first" in parts:
        order = ("day", "month") if date_order == "day_first" else ("month", "day")
        parts |= dict(zip(order, (parts["first"], parts["second"]), strict=True))
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 2000 if year < PIVOT_YEAR else 1900
    try:
        clock = _clock(parts["time"], parts["half"], parts["zone"]) if parts["time"] else time()
        return datetime.combine(date(year, _month(parts["month"]), int(parts["day"])), clock)
    except ValueError:
        return None


def spell_date(moment: datetime) -> str:
    if moment.time() != time():
        raise BadRow("has a time of day, but the field holds only a date.")
    return moment.date().isoformat()


def spell_time(moment: datetime, written: str, zone: str) -> str:
    if _RFC_3339.fullmatch(written):
        return written
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=ZoneInfo(zone))
        if moment.utcoffset() != moment.replace(fold=1).utcoffset():
            raise BadRow(f"falls in the hour when clocks change in {zone}. Add its offset, such as +01:00.")
        # Before time zones, offsets had seconds, which RFC 3339 cannot write.
        if moment.year > 1 and (offset := moment.utcoffset()) and offset.seconds % 60:
            moment = moment.astimezone(UTC)
    return moment.isoformat().replace("+00:00", "Z")
