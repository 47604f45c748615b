from collections import Counter
from collections.abc import Callable

from depot.errors import OutOfStock


class Warehouse:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self.shelf: Counter[str] = Counter()
        self.sales: list[tuple[float, dict[str, int]]] = []

    def receive(self, sku: str, quantity: int) -> None:
        self.shelf[sku] += quantity

    def available(self, sku: str) -> int:
        return self.shelf[sku]

    def sell(self, items: dict[str, int]) -> None:
        self._check(items)
        self.shelf.subtract(items)
        self.sales.append((self._clock(), dict(items)))

    def _check(self, items: dict[str, int]) -> None:
        for sku, quantity in items.items():
            if quantity <= 0:
                raise ValueError(f"the quantity of {sku} must be positive")
            if quantity > self.available(sku):
                raise OutOfStock(sku)
