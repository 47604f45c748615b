from pay.bank import Bank


class Checkout:
    def __init__(self, bank: Bank) -> None:
        self._bank = bank
        self.receipts: list[str] = []

    def buy(self, card: str, prices: list[int]) -> None:
        self.receipts.append(self._bank.submit("charge", card, sum(prices)))

    def give_back(self, card: str, price: int) -> None:
        self.receipts.append(self._bank.submit("refund", card, price))
