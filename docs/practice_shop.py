"""Write the made-up files of tutorial-shop.md, orders.csv and live.csv, to the current folder.

With a number, as in `python practice_shop.py 1`, it writes the export of so many weeks later.
"""

import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl

CUSTOMERS, GROUPS, PRODUCTS_PER_GROUP = 200, 8, 15
#: The first export starts on a Monday, and holds ten whole weeks and two days.
START, DAYS = datetime(2025, 1, 6), 72
#: The last whole week starts here. driftcal takes that week as its test period.
TEST_START = START + timedelta(weeks=9)
GUEST, POSTAGE = "0", "POST"


def simulate_orders(random: np.random.Generator, days: int) -> pl.DataFrame:
    """Return the order lines of a shop whose products come into fashion and go out again."""
    group = np.repeat(np.arange(GROUPS), PRODUCTS_PER_GROUP)
    codes = [f"{201 + group[product]}{product % 100:02d}" for product in range(len(group))]
    peak_day = random.uniform(0, DAYS, len(group))
    taste = random.dirichlet(np.full(GROUPS, 0.4), CUSTOMERS)[:, group]

    lines = []
    for day in range(days):
        fashion = 0.1 + np.exp(-(((day - peak_day) / 10) ** 2))
        for customer in np.flatnonzero(random.random(CUSTOMERS) < 0.12):
            interest = taste[customer] * fashion
            products = random.choice(len(group), 3, replace=False, p=interest / interest.sum())
            taste[customer, products] *= 1.5  # Customers come back to what they have bought.
            basket = [(codes[product], f"Gift {codes[product]}") for product in products]
            if random.random() < 0.3:
                basket.append((POSTAGE, "Postage"))
            customer_id = GUEST if random.random() < 0.1 else str(10001 + customer)
            time = START + timedelta(days=day, minutes=int(random.integers(8 * 60, 20 * 60)))
            for code, description in basket:
                quantity = -1 if random.random() < 0.02 else int(random.integers(1, 7))
                lines.append((code, description, quantity, time, customer_id))
    columns = ["StockCode", "Description", "Quantity", "InvoiceDate", "CustomerID"]
    return pl.DataFrame(lines, columns, orient="row")


def buy_again_lists(orders: pl.DataFrame) -> pl.DataFrame:
    """Return the shop's present lists: the ten products that each customer has bought most."""
    known = orders.filter(
        pl.col("InvoiceDate") < TEST_START,
        pl.col("Quantity") > 0,
        pl.col("CustomerID") != GUEST,
        pl.col("StockCode") != POSTAGE,
    )
    counts = known.group_by("CustomerID", "StockCode").len()
    ordered = counts.sort("CustomerID", "len", "StockCode", descending=[False, True, False])
    place = pl.int_range(1, pl.len() + 1).over("CustomerID")
    return ordered.select("CustomerID", "StockCode", place=place).filter(pl.col("place") <= 10)


if __name__ == "__main__":
    weeks_later = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    orders = simulate_orders(np.random.default_rng(0), DAYS + 7 * weeks_later)
    orders.write_csv("orders.csv", datetime_format="%Y-%m-%d %H:%M")
    buy_again_lists(orders).write_csv("live.csv")
