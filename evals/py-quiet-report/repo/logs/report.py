from collections.abc import Iterable

from logs import stats
from logs.parse import parse
from logs.select import under


def report(lines: Iterable[str], prefix: str | None = None) -> str:
    hits = under(parse(lines), prefix)
    return f"requests: {stats.requests(hits)}, errors: {stats.errors(hits)}, slowest: {stats.slowest(hits)}"
