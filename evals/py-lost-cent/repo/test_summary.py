import unittest

from tabs.group import Group
from tabs.summary import summary


class SummaryTest(unittest.TestCase):
    def test_settling(self):
        group = Group()
        group.spend("ana", 3000, {"ana": 1, "bo": 2})
        self.assertEqual(summary(group), ["ana is owed 20.00", "bo owes 20.00"])
        group.pay("bo", "ana", 2000)
        self.assertEqual(summary(group), [])
