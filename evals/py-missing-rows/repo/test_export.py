import unittest

from orders.export import to_csv
from orders.store import Store


class ExportTest(unittest.TestCase):
    def test_quoting(self):
        store = Store()
        store.add(1, "Rao, Asha")
        self.assertEqual(to_csv(store), '1,"Rao, Asha"\n')

    def test_busy_day(self):
        store = Store()
        for created in [10, 20, 20, 30, 40]:
            store.add(created, "x")
        self.assertEqual(len(to_csv(store).splitlines()), 5)
