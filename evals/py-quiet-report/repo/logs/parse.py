from collections.abc import Iterable
from typing import NamedTuple


class Hit(NamedTuple):
    path: str
    status: int
    millis: int


def parse(lines: Iterable[str]) -> list[Hit]:
    """Lines that are cut off or garbled are skipped."""
    hits = []
    for line in lines:
        match line.split():
            case [path, status, millis] if status.isdecimal() and millis.isdecimal():
                hits.append(Hit(path, int(status), int(millis)))
    return hits
