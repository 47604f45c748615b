import unittest

from pay.bank import Bank
from pay.checkout import Checkout


class SlowBankTest(unittest.TestCase):
    def setUp(self):
        self.done, self.calls = {}, 0
        self.checkout = Checkout(Bank(self.send))

    def send(self, request):
        self.done.setdefault(request.key, (request.kind, request.cents))
        self.calls += 1
        if self.calls % 3:
            raise TimeoutError
        return "receipt"

    def test_lost_answers(self):
        self.checkout.buy("visa", [100])
        self.checkout.give_back("visa", 40)
        self.assertEqual(list(self.done.values()), [("charge", 100), ("refund", 40)])

    def test_buying_again(self):
        self.checkout.buy("visa", [100])
        self.checkout.buy("visa", [100])
        Checkout(Bank(self.send)).buy("visa", [100])
        self.assertEqual(list(self.done.values()), [("charge", 100)] * 3)
