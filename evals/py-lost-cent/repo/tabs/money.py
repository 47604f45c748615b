def show(cents: int) -> str:
    whole, part = divmod(abs(cents), 100)
    return f"{'-' if cents < 0 else ''}{whole}.{part:02}"


def portions(cents: int, weights: dict[str, int]) -> dict[str, int]:
    total = sum(weights.values())
    return {name: round(cents * weight / total) for name, weight in weights.items()}
