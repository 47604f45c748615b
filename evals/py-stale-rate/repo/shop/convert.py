from decimal import Decimal

from shop.rates import RateStore


class Converter:
    def __init__(self, store: RateStore) -> None:
        self._store = store
        self._factors: dict[str, Decimal] = {}
        store.watch(self._changed)

    def _changed(self, code: str) -> None:
        self._factors.pop(code, None)

    def convert(self, amount: Decimal, source: str, target: str) -> Decimal:
        pair = f"{source}/{target}"
        if pair not in self._factors:
            self._factors[pair] = self._store.get(target) / self._store.get(source)
        return amount * self._factors[pair]
