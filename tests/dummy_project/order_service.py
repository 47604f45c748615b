"""Orders and their prices."""

from __future__ import annotations

from dataclasses import dataclass

from discount_calculator import calculate_discount


@dataclass(frozen=True)
class Item:
    name: str
    unit_price: int  # paise
    quantity: int = 1


def order_total(items: list[Item], promotion: str | None = None) -> int:
    """Return what the customer pays, in paise."""
    subtotal = sum(item.unit_price * item.quantity for item in items)
    if promotion is None:
        return subtotal
    return subtotal - calculate_discount(subtotal, promotion)
