import unittest

from orders.api import page
from orders.export import to_csv
from orders.store import Store


def store_of(times):
    store = Store()
    for created in times:
        store.add(created, "x")
    return store


class PagingTest(unittest.TestCase):
    def rest(self, store, size, start):
        ids = []
        for _ in range(30):
            orders, start = page(store, size, start)
            self.assertLessEqual(len(orders), size)
            ids += [order.id for order in orders]
            if start is None:
                return ids
        self.fail("paging does not end")

    def test_many_orders_in_one_second(self):
        for size in range(1, 6):
            self.assertEqual(self.rest(store_of([100] * 12 + [9]), size, None), [13, *range(1, 13)])

    def test_late_arrival(self):
        store = store_of([10, 20, 20, 30])
        _, start = page(store, 2)
        store.add(5, "late")
        self.assertEqual([n for n in self.rest(store, 2, start) if n != 5], [3, 4])

    def test_export(self):
        self.assertEqual(to_csv(store_of([7, 7, 7])), "1,x\n2,x\n3,x\n")
