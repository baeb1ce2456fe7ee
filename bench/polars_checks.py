"""The `csv` contest's checks in Polars, keeping the rows that pass. Usage: polars_checks.py IN.csv OUT.parquet"""

import sys
from datetime import date

import polars as pl
from workloads import PAYMENTS

types = {
    "text": pl.String(),
    "integer": pl.Int64(),
    "decimal": pl.Decimal(13, 2),
    "date": pl.Date(),
    "boolean": pl.Boolean(),
}
frame = pl.scan_csv(sys.argv[1], schema={column.name: types[column.type] for column in PAYMENTS})
frame.filter(
    pl.col("payment_id").str.contains("^[0-9]{12}$"),
    pl.col("account").str.len_chars() >= 10,
    pl.col("branch").str.len_chars() == 4,
    pl.col("surname").str.len_chars() <= 20,
    pl.col("given_name").str.len_chars() <= 15,
    pl.col("quantity").is_between(1, 99_999),
    pl.col("amount").is_between(-1_000_000, 1_000_000),
    pl.col("paid_on") >= date(2015, 1, 1),
    pl.col("cleared").is_not_null(),
    (pl.col("reference").str.len_chars() <= 24).fill_null(True),
    (pl.col("due_on") <= date(2030, 12, 31)).fill_null(True),
).sink_parquet(sys.argv[2], compression="snappy")
