import unittest

from depot.errors import OutOfStock
from depot.reports import reorder, valuation
from depot.warehouse import Warehouse


class WarehouseTest(unittest.TestCase):
    def test_selling(self):
        warehouse = Warehouse(lambda: 0)
        warehouse.receive("pen", 3)
        warehouse.sell({"pen": 2})
        self.assertRaises(OutOfStock, warehouse.sell, {"pen": 2})
        self.assertEqual((reorder(warehouse, 2), valuation(warehouse, {"pen": 7})), (["pen"], 7))
