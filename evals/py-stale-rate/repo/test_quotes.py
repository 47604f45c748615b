import unittest

from shop.quotes import Quotes
from shop.rates import RateStore


class QuoteTest(unittest.TestCase):
    def setUp(self):
        self.store = RateStore({"USD": "1", "EUR": "0.9", "GBP": "0.8"})
        self.quotes = Quotes(self.store)

    def test_mixed_basket(self):
        self.assertEqual(self.quotes.quote([("10", "USD"), ("8", "GBP")], "EUR"), "18.00 EUR")

    def test_new_rate(self):
        self.assertEqual(self.quotes.quote([("100", "USD")], "EUR"), "90.00 EUR")
        self.store.publish("EUR", "0.95")
        self.assertEqual(self.quotes.quote([("100", "USD")], "EUR"), "95.00 EUR")
