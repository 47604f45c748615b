import unittest

from mk.build import build
from mk.rules import BuildError


class GraphTest(unittest.TestCase):
    def test_several_goals_share_work(self):
        ran = []
        build("app: ui db\nui: core\ndb: core\ncore:", ["ui", "app"], ran.append)
        self.assertEqual(ran, ["core", "ui", "db", "app"])

    def test_only_the_loop_is_named(self):
        for text, loop in [("top: a\na: ok b\nb: a\nok:", "a -> b -> a"), ("top: top", "top -> top")]:
            with self.assertRaises(BuildError) as caught:
                build(text, ["top"], [].append)
            self.assertEqual(str(caught.exception), f"cycle: {loop}")

    def test_nothing_runs_before_a_refusal(self):
        ran = []
        self.assertRaises(BuildError, build, "ok:\na: a", ["ok", "a"], ran.append)
        self.assertEqual(ran, [])
