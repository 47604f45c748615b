import csv
import io

from orders.api import page
from orders.store import Store


def to_csv(store: Store, batch: int = 2) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    start = None
    while True:
        orders, start = page(store, batch, start)
        writer.writerows((order.id, order.customer) for order in orders)
        if start is None:
            return out.getvalue()
