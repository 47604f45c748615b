import unittest

from mk.build import build
from mk.rules import BuildError


class BuildTest(unittest.TestCase):
    def test_unknown_target(self):
        self.assertRaisesRegex(BuildError, "no rule for b", build, "a: b", ["a"], print)

    def test_app(self):
        ran = []
        build("app: ui db\nui: core\ndb: core\ncore:", ["app"], ran.append)
        self.assertEqual(ran, ["core", "ui", "db", "app"])
