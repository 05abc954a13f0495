import unittest

from timesheet.durations import parse_duration


class DurationsTest(unittest.TestCase):
    def test_reads_a_duration(self) -> None:
        for text, minutes in {"1h30m": 90, "2h": 120, "20m": 20, "1.5": 90}.items():
            with self.subTest(text):
                self.assertEqual(parse_duration(text), minutes)

    def test_rejects_anything_else(self) -> None:
        for text in ("", "h", "30m1h", "-1"):
            with self.subTest(text), self.assertRaisesRegex(ValueError, r"1\.5 or 1h30m"):
                parse_duration(text)
