import unittest

from timesheet.formats import render
from timesheet.tables import hours_table


class TablesTest(unittest.TestCase):
    def test_an_unknown_format_lists_the_known_ones(self) -> None:
        with self.assertRaisesRegex(ValueError, "choose from .*text"):
            render(hours_table([]), "pdf")
