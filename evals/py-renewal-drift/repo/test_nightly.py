import unittest
from datetime import date

from billing.nightly import charge
from billing.subscription import Subscription


class NightlyTest(unittest.TestCase):
    def test_over_new_year(self):
        self.assertEqual(charge(Subscription(date(2022, 12, 5)), date(2023, 1, 9)), [date(2023, 1, 5)])

    def test_end_of_month(self):
        billed = charge(Subscription(date(2023, 1, 31)), date(2023, 4, 1))
        self.assertEqual(billed, [date(2023, 2, 28), date(2023, 3, 31)])
