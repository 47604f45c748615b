from billing.dates import add_months
from billing.subscription import Subscription


def upcoming(subscription: Subscription, count: int) -> list[str]:
    return [add_months(subscription.due, n * subscription.months).isoformat() for n in range(count)]
