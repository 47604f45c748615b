from dataclasses import dataclass, field
from uuid import uuid4


@dataclass(frozen=True)
class Request:
    """The bank carries out each key once, and answers a repeat with the first receipt."""

    kind: str
    card: str
    cents: int
    key: str = field(default_factory=lambda: uuid4().hex)
