class BuildError(Exception):
    """The build cannot start."""


def read(text: str) -> dict[str, list[str]]:
    rules: dict[str, list[str]] = {}
    for line in text.splitlines():
        rule = line.partition("#")[0].strip()
        if not rule:
            continue
        target, colon, needs = rule.partition(":")
        if not colon:
            raise BuildError(f"not a rule: {rule}")
        rules.setdefault(target.strip(), []).extend(needs.split())
    return rules
