from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def persist(action: Callable[[], T], attempts: int = 3) -> T:
    for _ in range(attempts - 1):
        try:
            return action()
        except TimeoutError:
            continue
    return action()
