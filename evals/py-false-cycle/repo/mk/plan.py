from mk.rules import BuildError


def plan(rules: dict[str, list[str]], goal: str) -> list[str]:
    order: list[str] = []
    seen: list[str] = []

    def visit(target: str) -> None:
        if target in seen:
            raise BuildError("cycle: " + " -> ".join([*seen, target]))
        if target not in rules:
            raise BuildError(f"no rule for {target}")
        seen.append(target)
        for need in rules[target]:
            visit(need)
        order.append(target)

    visit(goal)
    return order
