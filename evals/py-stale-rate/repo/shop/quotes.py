from decimal import ROUND_HALF_UP, Decimal

from shop.convert import Converter
from shop.rates import RateStore


class Quotes:
    def __init__(self, store: RateStore) -> None:
        self._converter = Converter(store)

    def quote(self, basket: list[tuple[str, str]], currency: str) -> str:
        """The total of (price, currency) lines, rounded once."""
        total = sum((self._converter.convert(Decimal(price), code, currency) for price, code in basket), Decimal(0))
        return f"{total.quantize(Decimal('0.01'), ROUND_HALF_UP)} {currency}"
