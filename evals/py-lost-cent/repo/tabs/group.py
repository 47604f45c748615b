from collections import defaultdict

from tabs.money import portions


class Group:
    def __init__(self) -> None:
        self.balances: dict[str, int] = defaultdict(int)

    def spend(self, payer: str, cents: int, weights: dict[str, int]) -> None:
        self.balances[payer] += cents
        for name, share in portions(cents, weights).items():
            self.balances[name] -= share

    def refund(self, payer: str, cents: int, weights: dict[str, int]) -> None:
        self.spend(payer, -cents, weights)

    def pay(self, sender: str, receiver: str, cents: int) -> None:
        self.spend(sender, cents, {receiver: 1})
