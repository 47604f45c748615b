from typing import Any

from notify.defaults import DEFAULTS
from notify.layers import merge


class Tenant:
    def __init__(self, name: str, *layers: dict[str, Any]) -> None:
        """The layers are usually a plan, which many tenants share, then the tenant's own settings."""
        self.name = name
        self.settings = DEFAULTS
        for layer in layers:
            self.settings = merge(self.settings, layer)

    def add_auditor(self, address: str) -> None:
        self.settings["mail"]["copies"].append(address)
