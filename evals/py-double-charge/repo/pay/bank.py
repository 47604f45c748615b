from collections.abc import Callable

from pay.retry import persist
from pay.wire import Request


class Bank:
    def __init__(self, send: Callable[[Request], str]) -> None:
        self._send = send

    def submit(self, kind: str, card: str, cents: int) -> str:
        return persist(lambda: self._send(Request(kind, card, cents)))
