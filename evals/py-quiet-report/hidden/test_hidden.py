import io
import unittest

from logs.report import report

LOG = "/api 503 1\n/api/b 404 9\n/apiary 500 99\n"


class PrefixTest(unittest.TestCase):
    def test_a_stream(self):
        self.assertEqual(report(io.StringIO(LOG), "/api"), "requests: 2, errors: 1, slowest: /api/b")

    def test_no_match(self):
        self.assertEqual(report(io.StringIO(LOG), "/shop"), "requests: 0, errors: 0, slowest: -")
