"""Cursors are opaque to clients."""

from base64 import urlsafe_b64decode, urlsafe_b64encode

from orders.store import Order


def after(order: Order) -> str:
    return urlsafe_b64encode(str(order.created).encode()).decode()


def admits(cursor: str, order: Order) -> bool:
    return order.created > int(urlsafe_b64decode(cursor))
