import unittest
from unittest.mock import Mock

from pay.bank import Bank
from pay.checkout import Checkout


class CheckoutTest(unittest.TestCase):
    def test_short_outage(self):
        checkout = Checkout(Bank(Mock(side_effect=[TimeoutError, "r1"])))
        checkout.buy("visa", [100, 250])
        self.assertEqual(checkout.receipts, ["r1"])

    def test_long_outage(self):
        checkout = Checkout(Bank(Mock(side_effect=TimeoutError)))
        self.assertRaises(TimeoutError, checkout.buy, "visa", [100])
