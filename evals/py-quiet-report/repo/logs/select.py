from collections.abc import Iterable

from logs.parse import Hit


def under(hits: Iterable[Hit], prefix: str | None) -> Iterable[Hit]:
    if prefix is None:
        return hits
    folder = prefix.rstrip("/") + "/"
    return (hit for hit in hits if (hit.path + "/").startswith(folder))
