import unittest

from stencil.errors import TemplateError
from stencil.template import Template


class TemplateTest(unittest.TestCase):
    def test_values_are_escaped(self):
        self.assertEqual(Template("<b>{{ a.b }}{{c}}</b>").render({"a": {"b": "<"}, "c": None}), "<b>&lt;</b>")

    def test_missing_value(self):
        self.assertRaises(TemplateError, Template("{{ a }}").render, {})
