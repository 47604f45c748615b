class StockError(Exception):
    """Something the customer can be told."""


class OutOfStock(StockError):
    """Its argument is the SKU."""
