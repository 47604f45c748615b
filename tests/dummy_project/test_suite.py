import unittest

from order_service import Item, order_total

CART = [Item("Brass lamp", 60_000), Item("Box of sweets", 20_000, quantity=2)]


class OrderTotalTest(unittest.TestCase):
    def test_total_without_promotion(self) -> None:
        self.assertEqual(order_total(CART), 100_000)

    def test_diwali_total(self) -> None:
        self.assertEqual(order_total(CART, "DIWALI"), 90_000)

    def test_welcome_total(self) -> None:
        self.assertEqual(order_total(CART, "WELCOME"), 85_000)

    def test_unknown_promotion_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "unknown promotion"):
            order_total(CART, "HOLI")
