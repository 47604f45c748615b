import unittest
from datetime import date

from billing.account_page import upcoming
from billing.nightly import charge
from billing.subscription import Subscription


class AnchorTest(unittest.TestCase):
    def test_each_day_keeps_its_place(self):
        for day, expected in [(28, [28, 28, 28]), (30, [28, 30, 30]), (31, [28, 31, 30])]:
            billed = charge(Subscription(date(2023, 1, day)), date(2023, 5, 1))
            self.assertEqual([when.day for when in billed], expected)

    def test_yearly_from_a_leap_day(self):
        self.assertEqual(charge(Subscription(date(2020, 2, 29), 12), date(2024, 3, 1))[-1], date(2024, 2, 29))

    def test_the_account_page_agrees(self):
        subscription = Subscription(date(2022, 8, 31), 3)
        charge(subscription, date(2022, 12, 1))
        self.assertEqual(upcoming(subscription, 2), ["2023-02-28", "2023-05-31"])
        self.assertEqual(subscription.due, date(2023, 2, 28))
