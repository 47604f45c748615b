import unittest

from depot import errors
from depot.reports import reorder, units_sold, valuation
from depot.warehouse import Warehouse


class HoldTest(unittest.TestCase):
    def setUp(self):
        self.now = 0
        self.depot = Warehouse(lambda: self.now)
        self.depot.receive("pen", 3)

    def test_held_stock_in_sales_and_reports(self):
        self.depot.hold({"pen": 2}, 10)
        self.assertRaises(errors.OutOfStock, self.depot.sell, {"pen": 2})
        self.assertEqual((reorder(self.depot, 2), valuation(self.depot, {"pen": 7})), (["pen"], 21))

    def test_all_or_nothing(self):
        self.assertRaises(errors.OutOfStock, self.depot.hold, {"pen": 1, "ink": 1}, 10)
        self.assertRaises(ValueError, self.depot.hold, {"pen": -1}, 10)
        self.assertEqual(self.depot.available("pen"), 3)

    def test_confirming_the_last_items_once(self):
        basket = {"pen": 3}
        hold = self.depot.hold(basket, 10)
        basket.clear()
        self.now = 9
        self.depot.confirm(hold)
        self.assertRaises(errors.NoSuchHold, self.depot.confirm, hold)
        self.depot.release(hold)
        self.assertEqual((self.depot.available("pen"), units_sold(self.depot, 9)), (0, 3))

    def test_lapsing(self):
        hold = self.depot.hold({"pen": 3}, 10)
        self.now = 10
        self.assertEqual(reorder(self.depot, 2), [])
        self.assertRaises(errors.NoSuchHold, self.depot.confirm, hold)
        self.assertTrue(issubclass(errors.NoSuchHold, errors.StockError))

    def test_ids_are_not_reused(self):
        first = self.depot.hold({"pen": 3}, 10)
        self.depot.release(first)
        self.assertNotEqual(self.depot.hold({"pen": 3}, 10), first)
