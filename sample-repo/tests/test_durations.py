import unittest

from timesheet.durations import parse_duration


class DurationsTest(unittest.TestCase):
    def test_reads_a_duration(self) -> None:
        self.assertEqual(parse_duration("1.5"), 90)

    def test_rejects_anything_else(self) -> None:
        for text in ("", "h", "-1"):
            with self.subTest(text), self.assertRaisesRegex(ValueError, r"write 1\.5"):
                parse_duration(text)
