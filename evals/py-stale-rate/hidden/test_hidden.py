import unittest

from shop.quotes import Quotes
from shop.rates import RateStore


class PublishTest(unittest.TestCase):
    def setUp(self):
        self.store = RateStore({"USD": "1", "EUR": "0.9", "GBP": "0.8"})
        self.quotes = Quotes(self.store)

    def everything(self):
        return [self.quotes.quote([("100", a)], b) for a, b in [("USD", "EUR"), ("EUR", "USD"), ("EUR", "GBP")]]

    def test_every_direction_follows(self):
        self.everything()
        self.store.publish("EUR", "0.5")
        self.assertEqual(self.everything(), ["50.00 EUR", "200.00 USD", "160.00 GBP"])

    def test_repeated_quotes_do_not_read_the_store(self):
        self.store.publish("GBP", "0.7")
        self.everything()
        reads = self.store.reads
        self.everything()
        self.assertEqual(self.store.reads, reads)
