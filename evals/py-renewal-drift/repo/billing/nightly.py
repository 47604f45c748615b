from datetime import date

from billing.subscription import Subscription


def charge(subscription: Subscription, today: date) -> list[date]:
    """The dates billed, including any that an outage made us miss."""
    billed = []
    while subscription.due <= today:
        billed.append(subscription.due)
        subscription.renew()
    return billed
