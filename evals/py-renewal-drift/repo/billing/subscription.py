from datetime import date

from billing.dates import add_months


class Subscription:
    def __init__(self, started: date, months: int = 1) -> None:
        self.started = started
        self.months = months
        self.due = add_months(started, months)

    def renew(self) -> None:
        self.due = add_months(self.due, self.months)
