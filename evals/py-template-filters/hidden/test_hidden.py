import unittest

from stencil.errors import TemplateError
from stencil.template import Template


class FilterTest(unittest.TestCase):
    def test_rendering(self):
        for text, value, expected in [
            ("v|upper", "a&b", "A&amp;B"),
            ("v | upper", None, ""),
            ("v | truncate:3", "<<<", "&lt;&lt;&lt;"),
            ("v | truncate:2", 12345, "12..."),
            ('v.w | default:"a | b: <" | upper', {}, "A | B: &lt;"),
            ('v | upper | default:"x"', "", "x"),
            ('v | default:"x"', None, "x"),
            ('v | default:"x"', 0, "0"),
            ('v | default:"x"', False, "False"),
        ]:
            with self.subTest(text):
                self.assertEqual(Template("{{ " + text + " }}").render({"v": value}), expected)

    def test_malformed(self):
        for text in ["shout", "truncate", "truncate:x", "upper:1", "default", 'default:"x', ""]:
            with self.subTest(text):
                self.assertRaises(TemplateError, Template, "{{ v | " + text + " }}")

    def test_missing_value(self):
        for source in ["{{ v }}", "{{ v | upper }}", '{{ v | upper | default:"x" }}']:
            self.assertRaises(TemplateError, Template(source).render, {})
