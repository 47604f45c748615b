from orders import cursor
from orders.store import Order, Store


def page(store: Store, size: int, start: str | None = None) -> tuple[list[Order], str | None]:
    """One page, and the cursor of the next if there is one."""
    rest = [order for order in store.oldest_first() if start is None or cursor.admits(start, order)]
    return rest[:size], cursor.after(rest[size - 1]) if len(rest) > size else None
