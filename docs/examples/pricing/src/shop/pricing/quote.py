from dataclasses import dataclass
from datetime import datetime

from shop.util.dates import expired


@dataclass(frozen=True)
class Offer:
    percent: int
    until: datetime


def quote(cents: int, offer: Offer, now: datetime) -> int:
    if expired(offer.until, now):
        return cents
    return cents * (100 - offer.percent) // 100
