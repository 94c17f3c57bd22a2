"""The guide's commands and config lines, in order, on a synthetic export."""

import re
import shlex
import sys

import polars as pl
import yaml
from snakemake.utils import update_config
from support.logs import synthetic
from support.project import ROOT


def export():
    rows = synthetic(users=150, interactions=5000, days=49).with_columns(Quantity=2)
    number = pl.col("item").str.tail(2)
    code = pl.when(number == "00").then(pl.lit("85123A")).otherwise("20" + number)
    rows = rows.with_columns(item=code, user="1" + pl.col("user").str.tail(3))
    extras = [
        rows.sample(400, seed=0).with_columns(item=pl.lit("POST")),
        rows.sample(600, seed=1).with_columns(user=pl.lit("0")),
        rows.sample(50, seed=2).with_columns(Quantity=-1),
    ]
    return pl.concat([rows, *extras]).select(
        "Quantity",
        StockCode="item",
        Description="Gift " + pl.col("item"),
        InvoiceDate="time",
        CustomerID="user",
    )


def test_the_guide_leads_from_an_export_to_shipped_lists(project):
    orders = export()
    orders.write_csv("orders.csv")
    items = pl.DataFrame({"StockCode": ["2001", "2002"], "place": [1, 2]})
    orders.select("CustomerID").unique().join(items, how="cross").write_csv("live.csv")
    guide, file = (ROOT / "docs/tutorial-shop.md").read_text(), project.folder / "config.yaml"
    printed = ""
    for language, text in re.findall(r"```(sh|yaml)\n(.*?)```", guide, re.DOTALL):
        if language == "sh":
            printed += project.call([sys.executable, "-m", *shlex.split(text)])
        else:
            given = yaml.safe_load(file.read_text()) | {"figures": {"dpi": 50}}
            update_config(given, yaml.safe_load(text))
            file.write_text(yaml.safe_dump(given, sort_keys=False))
    for answer in ("Against live", "Retrain at least every", "your choice under ship"):
        assert answer in printed
    lists = pl.read_csv("results/decide/recommendations.csv", infer_schema=False)
    assert lists["user"].n_unique() == 150
    # Repeats are masked, so a user who has had nearly every item gets the few that are left.
    assert yaml.safe_load(file.read_text())["studies"]["decide"]["repeats"] == "mask"
    on_offer = set(orders["StockCode"]) - {"POST", "85123A"}
    for (user,), listed in lists.group_by("user"):
        left = on_offer - set(orders.filter(CustomerID=user)["StockCode"])
        assert len(set(listed["item"]) & left) == len(listed) == min(10, len(left))
