import unittest

from notify.mail import headers
from notify.tenants import Tenant


class MailTest(unittest.TestCase):
    def test_own_sender(self):
        acme = Tenant("acme", {"mail": {"sender": "billing@acme.example"}})
        self.assertEqual(headers(acme, "a@b.example")["From"], "billing@acme.example")

    def test_last_layer_wins(self):
        tenant = Tenant("t", {"locale": "de"}, {"locale": "fr"})
        self.assertEqual(headers(tenant, "a@b.example")["Content-Language"], "fr")
