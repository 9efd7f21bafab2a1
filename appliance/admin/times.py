"""Dates, moments and durations as people type them. Nothing ambiguous is guessed."""

import calendar
import re
from datetime import date, datetime, time, timedelta, tzinfo

from appliance.access.schedule import DAY_NAMES
from appliance.admin.errors import CommandError

FIRST_YEAR, LAST_YEAR = 1970, 9999
MAX_DURATION_S = 3650 * 86_400
_UNIT_S = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_MIDNIGHT = re.compile(r"[ t]+(0?0:00(:00(\.0+)?)?z?|12:00(:00)? ?am)$")
_CLOCK = re.compile(r"(?:^|[ t])([0-9]{1,2}):([0-9]{2})(?::([0-9]{2}))?$")


class TimeError(CommandError):
    """The text is not a date, a moment or a duration."""


def parse_date(text: str, order: str | None = None) -> date:
    """`order`, `dmy` or `mdy`, settles dates like 01/02/2027."""
    typed = text.strip().lower() if len(text) < 60 else ""
    parts = re.findall(r"[0-9]+|[^\W0-9]+", _MIDNIGHT.sub("", typed))
    parts = [p for p in parts if p not in ("st", "nd", "rd", "th") and _weekday(p) is None]
    if len(parts) == 1 and re.fullmatch("[0-9]{8}", parts[0]):
        parts = [parts[0][:4], parts[0][4:6], parts[0][6:]]
    readings = set()
    if len(parts) == 3:
        for year, month, day in _readings(parts, order):
            try:
                readings.add(date(int(year) + 2000 * (len(year) == 2), int(month), int(day)))
            except (ValueError, OverflowError):
                continue
    readings = {reading for reading in readings if reading.year >= FIRST_YEAR}
    if not readings:
        raise TimeError(f"{text[:60]!r} is not a date; write it like 2027-03-31")
    if len(readings) > 1:
        raise TimeError(
            f"{text!r} is ambiguous: it could be {' or '.join(map(str, sorted(readings)))}"
        )
    return readings.pop()


def _readings(parts: list[str], order: str | None) -> list[tuple[str, str, str]]:
    first, second, third = parts
    if len(first) == 4 and first.isdigit():
        return [(first, _month(second) or second, third)]
    if len(third) not in (2, 4):
        return []
    if month := _month(second):
        return [(third, month, first)]
    if month := _month(first):
        return [(third, month, second)]
    by_order = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if order:
        return [by_order[order]]
    year_first = [(first, second, third)] if len(first) == len(third) == 2 else []
    return [*by_order.values(), *year_first]


def _month(word: str) -> str | None:
    numbers = [n for n, name in enumerate(_MONTHS, 1) if len(word) >= 3 and name.startswith(word)]
    return str(numbers[0]) if numbers else None


def _weekday(word: str) -> int | None:
    return next((n for n, d in enumerate(DAY_NAMES) if len(word) >= 3 and d.startswith(word)), None)


def parse_day(text: str, today: date, past: bool = False) -> date:
    """A date, `today`, `tomorrow`, `yesterday`, or the next (or `past`) day of that name."""
    word = text.strip().lower()
    offsets = {"": 0, "today": 0, "tomorrow": 1, "yesterday": -1}
    if word in offsets:
        return today + timedelta(days=offsets[word])
    if (weekday := _weekday(word)) is not None:
        ahead = (weekday - today.weekday()) % 7
        return today + timedelta(days=ahead - 7 if past and ahead else ahead)
    return parse_date(text)


def parse_moment(text: str, now: datetime, default: time = time(), past: bool = False) -> datetime:
    """A day, a time or both, in the zone of `now`; or ISO 8601 with an offset."""
    typed = text.strip().lower()
    clock = _CLOCK.search(typed)
    try:
        if re.search(r":[0-9.]+(z|[+-][0-9:]{2,5})$", typed):
            moment = datetime.fromisoformat(typed.upper()).astimezone(now.tzinfo)
        else:
            day = parse_day(typed[: clock.start()] if clock else typed, now.date(), past)
            at = time(int(clock[1]), int(clock[2]), int(clock[3] or 0)) if clock else default
            moment = datetime.combine(day, at, now.tzinfo)
    except (ValueError, OverflowError) as error:
        raise TimeError(f"{text[:60]!r} is not a time; write it like 2027-03-31 14:30") from error
    if not FIRST_YEAR <= moment.year < LAST_YEAR:
        raise TimeError(f"{text[:60]!r} is too far from today")
    # Through UTC, a time that daylight saving skips becomes the one the clocks then show.
    return datetime.fromtimestamp(moment.timestamp(), now.tzinfo)


def is_duration(text: str) -> bool:
    return re.fullmatch(r"([0-9]{1,9}[dhms]){1,4}", text.lower()) is not None


def parse_duration_s(text: str) -> int:
    if not is_duration(text):
        raise TimeError(f"{text[:60]!r} is not a duration; write it like 90s, 15m, 2h30m or 7d")
    parts = re.findall(r"([0-9]+)(.)", text.lower())
    seconds = sum(int(number) * _UNIT_S[unit] for number, unit in parts)
    if not 0 < seconds <= MAX_DURATION_S:
        raise TimeError("a duration is from one second to ten years")
    return seconds


def spell_time(epoch_s: float, zone: tzinfo | None) -> str:
    return f"{datetime.fromtimestamp(epoch_s, zone):%Y-%m-%d %H:%M}"


def iso_time(epoch_s: float | None, zone: tzinfo | None) -> str | None:
    if epoch_s is None:
        return None
    return datetime.fromtimestamp(epoch_s, zone).isoformat(timespec="seconds")
