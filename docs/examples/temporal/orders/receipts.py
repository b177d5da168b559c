from datetime import datetime


def receipt_number(order: str, placed: datetime) -> str:
    return f"{placed.year}-{order}"
