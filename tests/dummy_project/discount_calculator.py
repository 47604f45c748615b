"""Promotions, and what each takes off an order."""

DIWALI_DISCOUNT_RATE = 0.05
WELCOME_DISCOUNT_RATE = 0.15

RATES = {"DIWALI": DIWALI_DISCOUNT_RATE, "WELCOME": WELCOME_DISCOUNT_RATE}


def calculate_discount(subtotal: int, promotion: str) -> int:
    """Return the discount on a subtotal, both in paise."""
    if promotion not in RATES:
        raise ValueError(f"unknown promotion: {promotion}")
    return round(subtotal * RATES[promotion])
