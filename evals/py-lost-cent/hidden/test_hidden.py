import unittest

from tabs.group import Group


def shares(cents, weights):
    group = Group()
    group.spend("payer", cents, weights)
    return [-group.balances.get(name, 0) for name in weights]


class ShareTest(unittest.TestCase):
    def test_ties_follow_the_list(self):
        self.assertEqual(shares(10000, {"zoe": 1, "bo": 1, "ana": 1}), [3334, 3333, 3333])
        self.assertEqual(shares(2, {"zoe": 1, "bo": 1, "ana": 1}), [1, 1, 0])

    def test_largest_loss_first(self):
        self.assertEqual(shares(10, {"a": 0, "b": 3, "c": 3, "d": 1}), [0, 4, 4, 2])

    def test_refund_undoes(self):
        for cents in range(1, 60):
            group, weights = Group(), {"a": 1, "b": 1, "c": 4}
            group.spend("a", cents, weights)
            self.assertEqual(sum(group.balances.values()), 0)
            group.refund("a", cents, weights)
            self.assertFalse(any(group.balances.values()))
