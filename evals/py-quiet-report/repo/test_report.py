import unittest

from logs.report import report

LOG = ["/api/a 500 30", "/api/b 200 90", "/home 200 5", "/api/c 5"]


class ReportTest(unittest.TestCase):
    def test_whole_log(self):
        self.assertEqual(report(LOG), "requests: 3, errors: 1, slowest: /api/b")

    def test_errors_under_a_prefix(self):
        self.assertIn("errors: 1", report(LOG, "/api"))
