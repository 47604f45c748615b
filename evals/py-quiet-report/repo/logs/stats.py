from collections.abc import Iterable

from logs.parse import Hit


def requests(hits: Iterable[Hit]) -> int:
    return sum(1 for _ in hits)


def errors(hits: Iterable[Hit]) -> int:
    return sum(hit.status >= 500 for hit in hits)


def slowest(hits: Iterable[Hit]) -> str:
    hit = max(hits, key=lambda hit: hit.millis, default=None)
    return hit.path if hit else "-"
