from html import escape

from stencil.context import look_up
from stencil.syntax import Slot, parse


class Template:
    def __init__(self, source: str) -> None:
        self._parts = parse(source)

    def render(self, data: dict[str, object]) -> str:
        return "".join(fill(part, data) if isinstance(part, Slot) else part for part in self._parts)


def fill(slot: Slot, data: dict[str, object]) -> str:
    value = look_up(data, slot.path)
    return "" if value is None else escape(str(value))
