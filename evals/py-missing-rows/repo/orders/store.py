from dataclasses import dataclass


@dataclass(frozen=True)
class Order:
    id: int
    created: int
    customer: str


class Store:
    def __init__(self) -> None:
        self._orders: list[Order] = []

    def add(self, created: int, customer: str) -> None:
        self._orders.append(Order(len(self._orders) + 1, created, customer))

    def oldest_first(self) -> list[Order]:
        return sorted(self._orders, key=lambda order: (order.created, order.id))
