from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tracker.agents.resets import reset_in

NOW = datetime(2030, 12, 30, 21, 0, tzinfo=ZoneInfo("Europe/Paris"))
HOUR = 3600


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("Please retry in 41.5s.", 41.5),
        ("Try again in 200ms", 0.2),
        ("Your quota will reset after 1h2m3s.", HOUR + 123),
        ("try again in 2 days 3 hours and 1 minute.", 51 * HOUR + 60),
        (f"Limit reached|{NOW.timestamp() + 90:.0f}", 90),
        ("or try again at 10:16 PM.", HOUR + 16 * 60),
        ("or try again at 12:00 AM.", 3 * HOUR),
        ("or try again at 8:59 PM.", None),
        ("Your limit resets 9am", 12 * HOUR),
        ("Your limit resets 9pm (Europe/London)", HOUR),
        ("try again at Jan 1st, 2031 9:00 PM.", 48 * HOUR),
        ("It resets Dec 31 at 9pm", 24 * HOUR),
        ("It resets 9pm (No/Where)", None),
        ("It resets Dec 45, 9pm", None),
        ("Try again in 3 steps", None),
        ("Try again later", None),
    ],
)
def test_a_stated_reset(words, seconds):
    assert reset_in(words, NOW) == seconds
