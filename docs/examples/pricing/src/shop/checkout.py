import os
import sqlite3
from datetime import datetime

from shop.pricing.quote import Offer, quote
from shop.util.dates import utc_now


def checkout(cents: int, code: str) -> None:
    database = sqlite3.connect(os.environ["SHOP_DATABASE"])
    percent, until = database.execute("SELECT percent, until FROM offer WHERE code = ?", [code]).fetchone()
    print(quote(cents, Offer(percent, datetime.fromisoformat(until)), utc_now()))
