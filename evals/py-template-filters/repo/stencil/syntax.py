import re
from dataclasses import dataclass

from stencil.errors import TemplateError


@dataclass
class Slot:
    path: list[str]


def parse(source: str) -> list[str | Slot]:
    pieces = re.split(r"\{\{(.*?)\}\}", source)
    return [slot(piece.strip()) if index % 2 else piece for index, piece in enumerate(pieces)]


def slot(text: str) -> Slot:
    if not re.fullmatch(r"\w+(\.\w+)*", text):
        raise TemplateError(f"not a name: {text}")
    return Slot(text.split("."))
