from depot.warehouse import Warehouse


def reorder(warehouse: Warehouse, minimum: int) -> list[str]:
    return sorted(sku for sku, count in warehouse.shelf.items() if count < minimum)


def valuation(warehouse: Warehouse, costs: dict[str, int]) -> int:
    return sum(warehouse.available(sku) * cost for sku, cost in costs.items())


def units_sold(warehouse: Warehouse, since: float) -> int:
    return sum(sum(items.values()) for when, items in warehouse.sales if when >= since)
