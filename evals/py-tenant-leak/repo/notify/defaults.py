from typing import Any

DEFAULTS: dict[str, Any] = {
    "locale": "en",
    "mail": {"sender": "noreply@notify.example", "copies": [], "retry": {"times": 3, "pause": 60}},
}
