from tabs.group import Group
from tabs.money import show


def summary(group: Group) -> list[str]:
    return [
        f"{name} {'is owed' if cents > 0 else 'owes'} {show(abs(cents))}"
        for name, cents in sorted(group.balances.items())
        if cents
    ]
