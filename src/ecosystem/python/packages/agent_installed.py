"""What an environment says of the packages in it."""

import os


def names_in(folder: str) -> "list[str]":
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


def lines_of(path: str) -> "list[str]":
    try:
        with open(path, "rb") as file:
            return [os.fsdecode(line) for line in file.read().splitlines()]
    except OSError:
        return []


def normalised(name: str) -> str:
    return name.strip().lower().replace("-", "_").replace(".", "_")


class Installed:
    """A distribution, by the folder that describes it."""

    def __init__(self, site: str, entry: str) -> None:
        self.site = site
        self.path = os.path.join(site, entry)
        self.name = normalised(entry.split("-")[0].replace(".egg", ""))

    def read(self, name: str) -> "list[str]":
        return lines_of(os.path.join(self.path, name))

    def is_from_an_index(self) -> bool:
        return self.path.endswith(".dist-info") and not self.read("direct_url.json")

    def source(self) -> "tuple[str, bool]":
        """The folder that it was installed from, if any, and whether it is editable."""
        text = "".join(self.read("direct_url.json"))
        if '"dir_info"' not in text:
            return "", False
        import json
        from urllib.parse import unquote, urlparse

        origin = json.loads(text)
        return os.path.realpath(unquote(urlparse(origin["url"]).path)), origin["dir_info"].get("editable", False)
