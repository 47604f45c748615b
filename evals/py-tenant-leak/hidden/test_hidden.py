import unittest

from notify.mail import headers
from notify.tenants import Tenant


class IsolationTest(unittest.TestCase):
    def test_nested_settings(self):
        acme = Tenant("acme", {"mail": {"sender": "x@acme.example", "retry": {"times": 9}}})
        mail = Tenant("globex", {}).settings["mail"]
        self.assertEqual((mail["sender"], mail["retry"]["times"]), ("noreply@notify.example", 3))
        self.assertEqual(acme.settings["mail"]["retry"], {"times": 9, "pause": 60})

    def test_auditor_of_a_tenant_without_settings(self):
        acme = Tenant("acme")
        acme.add_auditor("audit@acme.example")
        self.assertEqual(headers(acme, "to")["Cc"], "audit@acme.example")
        self.assertNotIn("Cc", headers(Tenant("globex"), "to"))

    def test_auditor_on_a_shared_plan(self):
        plan = {"mail": {"copies": ["archive@notify.example"]}}
        acme, globex = Tenant("acme", plan), Tenant("globex", plan)
        acme.add_auditor("audit@acme.example")
        self.assertEqual(headers(globex, "to")["Cc"], "archive@notify.example")
