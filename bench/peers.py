"""Convert a benchmark file with another tool. Usage: peers.py PEER WORKLOAD IN OUT

PEER is polars, duckdb or pandas. OUT ends in .csv or .parquet (snappy).
Each peer imports only its own library, since start-up is part of the timing.
"""

from __future__ import annotations

import sys
from decimal import Decimal
from typing import TYPE_CHECKING

from workloads import WORKLOADS, Column

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl


def polars_frame(columns: list[Column], source: str) -> pl.LazyFrame:
    import polars as pl

    def field(c: Column) -> pl.Expr:
        text = pl.col("line").str.slice(c.start - 1, c.width)
        if c.type == "boolean":
            return text == "Y"
        if c.type == "date":
            return text.str.to_date(c.format, strict=False, cache=False)
        if c.type == "text" and c.width == 1:
            return pl.when(text != " ").then(text)
        text = text.str.strip_chars()
        if c.type == "text":
            return pl.when(text != "").then(text)
        if c.type == "decimal":
            return (
                text.cast(pl.Int64)
                .cast(pl.Decimal(c.width, 0))
                .mul(Decimal(1).scaleb(-c.scale))
                .cast(pl.Decimal(c.width, c.scale))
            )
        number = text.cast(pl.Int32)
        if not c.null:
            return number
        return pl.when(number != int(c.null)).then(number)

    lines = pl.scan_lines(source, name="line")
    return lines.select(field(c).alias(c.name) for c in columns)


def with_polars(columns: list[Column], source: str, target: str) -> None:
    frame = polars_frame(columns, source)
    if target.endswith(".csv"):
        frame.sink_csv(target)
    else:
        frame.sink_parquet(target, compression="snappy")


def with_duckdb(columns: list[Column], source: str, target: str) -> None:
    import duckdb

    def field(c: Column) -> str:
        text = f"substr(line, {c.start}, {c.width})"
        if c.type == "text":
            if c.width == 1:
                return f"nullif({text}, ' ')"
            return f"nullif(trim({text}), '')"
        if c.type == "boolean":
            return f"{text} = 'Y'"
        if c.type == "date":
            return f"try_strptime({text}, '{c.format}')::DATE"
        if c.type == "decimal":
            unit = Decimal(1).scaleb(-c.scale)
            return f"({text}::DECIMAL({c.width}, 0) * {unit})::DECIMAL({c.width}, {c.scale})"
        return f"nullif({text}::INTEGER, {c.null})" if c.null else f"{text}::INTEGER"

    select = ", ".join(f'{field(c)} AS "{c.name}"' for c in columns)
    options = "FORMAT csv" if target.endswith(".csv") else "FORMAT parquet, COMPRESSION snappy"
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute(
        f"""COPY (SELECT {select} FROM read_csv($source, columns = {{'line': 'VARCHAR'}},
        header = false, auto_detect = false, delim = '\x1f', quote = '', escape = ''))
        TO $target ({options})""",
        {"source": source, "target": target},
    )


def pandas_frame(columns: list[Column], source: str) -> pd.DataFrame:
    import pandas as pd
    import pyarrow as pa

    frame = pd.read_fwf(
        source,
        colspecs=[(c.start - 1, c.start - 1 + c.width) for c in columns],
        names=[c.name for c in columns],
        dtype={c.name: str for c in columns if c.type not in ("integer", "decimal")},
        keep_default_na=False,
        na_values={c.name: ["", c.null] for c in columns},
    )
    for c in columns:
        values = frame[c.name]
        if c.type == "integer":
            frame[c.name] = values.astype("Int32")
        elif c.type == "boolean":
            frame[c.name] = values == "Y"
        elif c.type == "date":
            frame[c.name] = pd.to_datetime(values, format=c.format).astype(pd.ArrowDtype(pa.date32()))
        elif c.type == "decimal":
            whole = values.astype("int64[pyarrow]").astype(pd.ArrowDtype(pa.decimal128(19, 0)))
            frame[c.name] = (whole * Decimal(1).scaleb(-c.scale)).astype(pd.ArrowDtype(pa.decimal128(c.width, c.scale)))
    return frame


def with_pandas(columns: list[Column], source: str, target: str) -> None:
    frame = pandas_frame(columns, source)
    if target.endswith(".csv"):
        frame.to_csv(target, index=False)
    else:
        frame.to_parquet(target, index=False, compression="snappy")


PEERS = {"polars": with_polars, "duckdb": with_duckdb, "pandas": with_pandas}

if __name__ == "__main__":
    if len(sys.argv) != 5 or sys.argv[1] not in PEERS or sys.argv[2] not in WORKLOADS:
        sys.exit(__doc__)
    PEERS[sys.argv[1]](WORKLOADS[sys.argv[2]].columns, sys.argv[3], sys.argv[4])
