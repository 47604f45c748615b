from collections.abc import Callable

from mk.plan import plan
from mk.rules import read


def build(text: str, goals: list[str], run: Callable[[str], None]) -> None:
    rules = read(text)
    for goal in goals:
        for target in plan(rules, goal):
            run(target)
