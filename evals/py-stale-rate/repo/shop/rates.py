from collections.abc import Callable
from decimal import Decimal


class RateStore:
    """Units of each currency for one US dollar."""

    def __init__(self, rates: dict[str, str]) -> None:
        self._rates = {code: Decimal(rate) for code, rate in rates.items()}
        self._watchers: list[Callable[[str], None]] = []
        self.reads = 0

    def watch(self, watcher: Callable[[str], None]) -> None:
        self._watchers.append(watcher)

    def get(self, code: str) -> Decimal:
        self.reads += 1
        return self._rates[code]

    def publish(self, code: str, rate: str) -> None:
        self._rates[code] = Decimal(rate)
        for watcher in self._watchers:
            watcher(code)
