"""When a service says that it will answer again, read from the words of its refusal."""

import re
from contextlib import suppress
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo

LONGEST = 365 * 86400.0
_UNITS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = r"(\d+(?:\.\d+)?) ?(ms|d|h|m|s)(?:ays?|(?:ou)?rs?|in(?:ute)?s?|ec(?:ond)?s?)?(?![a-z])"
_LEAD = r"(?:again|retry|resets?)"
_AFTER = re.compile(rf"(?i){_LEAD} (?:in|after) ((?:{_AMOUNT}(?:,| and)? ?)+)")
_EPOCH = re.compile(r"\|(\d{10})\b")
_AT = re.compile(
    rf"(?i){_LEAD}(?: at| on)? "
    r"(?:(?P<month>[a-z]{3})[a-z]* (?P<day>\d+)[a-z]*,?(?: \d{4})?(?: at)? )?"
    r"(?P<hour>\d\d?)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)\b(?: \((?P<zone>[\w/+-]+)\))?"
)
# A time of day that is this little in the past has just come, and is not tomorrow's.
_JUST_NOW = timedelta(minutes=15)


def reset_in(words: str, now: datetime) -> float | None:
    """Seconds from `now`, which has the local time zone. None if no later time is stated."""
    seconds = None
    if found := _AFTER.search(words):
        amounts = re.findall(_AMOUNT, found[1].lower())
        seconds = sum(float(number) * _UNITS.get(unit, 0.001) for number, unit in amounts)
    elif found := _EPOCH.search(words):
        seconds = int(found[1]) - now.timestamp()
    elif found := _AT.search(words):
        with suppress(ValueError, LookupError, OSError):
            seconds = _next(found, now).timestamp() - now.timestamp()
    return min(seconds, LONGEST) if seconds and seconds > 0 else None


def _next(found: re.Match[str], now: datetime) -> datetime:
    zone: tzinfo | None = ZoneInfo(found["zone"]) if found["zone"] else now.tzinfo
    hour = int(found["hour"]) % 12
    if found["half"].lower() == "pm":
        hour += 12
    then = now.astimezone(zone).replace(hour=hour, minute=int(found["minute"] or 0), second=0)
    if not found["month"]:
        return then + timedelta(days=1) if then < now - _JUST_NOW else then
    month = "janfebmaraprmayjunjulaugsepoctnovdec".index(found["month"].lower()) // 3 + 1
    year = then.year + 1 if month < then.month - 6 else then.year
    return then.replace(year=year, month=month, day=int(found["day"]))
