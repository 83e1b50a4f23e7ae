def book(supplier: str, number: str, total: float, currency: str, due: str | None = None) -> str:
    """Enter an invoice in the accounts."""
    # A real app calls its accounting system here.
    return f"Booked {number} of {supplier}: {total:.2f} {currency}" + (f", due {due}" if due else "")
