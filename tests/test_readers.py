"""Other tools read flatmill's Parquet and Arrow files and find the values that went in."""

import random
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import fastparquet
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Flatmill
from seeds import seeded

Row = tuple[object, ...]

# Each field's width, further keys and Arrow type. Parquet stores decimals in three ways, by their precision.
FIELDS = {
    "string": (12, "", pa.string()),
    "integer": (20, 'type = "integer"', pa.int64()),
    "small": (8, 'type = "decimal", scale = 1', None),
    "medium": (15, 'type = "decimal", scale = 2', None),
    "large": (36, 'type = "decimal", scale = 4', None),
    "float": (25, 'type = "float"', pa.float64()),
    "boolean": (5, 'type = "boolean"', pa.bool_()),
    "date": (10, 'type = "date"', pa.date32()),
    "time": (15, 'type = "time"', pa.time64("us")),
    "datetime": (26, 'type = "datetime"', pa.timestamp("us")),
}


def random_row(rng: random.Random) -> Row:
    def decimal(digits: int, scale: int) -> Decimal:
        return Decimal(f"{rng.randrange(1 - 10**digits, 10**digits)}e-{scale}")

    moment = datetime(1900, 1, 1) + timedelta(microseconds=rng.randrange(200 * 365 * 86_400 * 10**6))
    values = (
        rng.choice(["007", "Zoë", "žluťoučký", "東京", 'a,"b"', "\U0001f600"]),
        rng.randrange(-(2**63), 2**63),
        decimal(5, 1),
        decimal(12, 2),
        decimal(33, 4),
        rng.uniform(-1, 1) * 10.0 ** rng.randrange(-30, 30),
        rng.random() < 0.5,
        moment.date(),
        moment.time(),
        moment,
    )
    return tuple(None if rng.random() < 0.1 else value for value in values)


ROWS = [
    ("a", -(2**63), *[Decimal(0)] * 3, 5e-324, False, date(1, 1, 1), time.min, datetime(1, 1, 1)),
    ("z", 2**63 - 1, *[Decimal(-1)] * 3, 1.7976931348623157e308, True, date.max, time.max, datetime.max),
    (None,) * len(FIELDS),
    *(random_row(seeded(seed)) for seed in range(6000)),
]


def convert(flatmill: Flatmill, output: str, compression: str | None = None, rows: list[Row] = ROWS) -> str:
    fields = ", ".join(
        f'{{ name = "{name}", width = {width}{keys and ", " + keys} }}' for name, (width, keys, _) in FIELDS.items()
    )
    settings = f'[output]\ncompression = "{compression}"\n' if compression else ""
    flatmill.job(f'[input]\nblank_lines = "keep"\n[[record]]\nfields = [{fields}]\n{settings}')
    with Path("in.txt").open("w", encoding="utf-8") as file:
        for row in rows:
            cells = zip(row, FIELDS.values(), strict=True)
            print(*(("" if value is None else str(value)).rjust(field[0]) for value, field in cells), sep="", file=file)
    flatmill.run("in.txt", "-o", output)
    return output


def rows_of(table: pa.Table) -> list[Row]:
    table.validate(full=True)
    assert table.column_names == list(FIELDS)
    for found, (_, _, wanted) in zip(table.schema.types, FIELDS.values(), strict=True):
        assert found == wanted if wanted else pa.types.is_decimal128(found)
    return [tuple(row.values()) for row in table.to_pylist()]


def rows_by_dictionary(path: str) -> list[Row]:
    """pyarrow decodes the pages in another way for columns that it is asked to give as dictionaries."""
    table = pq.read_table(path, read_dictionary=pq.read_schema(path).names)
    assert pa.types.is_dictionary(table.schema.field("string").type)
    return [tuple(row.values()) for row in table.to_pylist()]


def check_fastparquet(path: str, rows: list[Row]) -> None:
    """It gives decimals as floats, dates as timestamps and times as durations."""

    def expected(value: object) -> object:
        match value:
            case Decimal():
                return pytest.approx(float(value), rel=1e-15, abs=0)
            case datetime():
                return value
            case date():
                return datetime.combine(value, time.min)
            case time():
                return datetime.combine(date.min, value) - datetime.min
        return value

    frame = fastparquet.ParquetFile(path).to_pandas()
    assert list(frame.columns) == list(FIELDS)
    for index, name in enumerate(FIELDS):
        found = [None if pd.isna(value) else value for value in frame[name].tolist()]
        assert found == [expected(row[index]) for row in rows], name


PARQUET_READERS: dict[str, Callable[[str], list[Row]]] = {
    "pyarrow": lambda path: rows_of(pq.read_table(path)),
    "pyarrow with dictionaries": rows_by_dictionary,
    "polars": lambda path: pl.read_parquet(path).rows(),
    "duckdb": lambda path: duckdb.connect().read_parquet(path).fetchall(),
}


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", None])
def test_parquet_values(flatmill: Flatmill, compression: str | None) -> None:
    path = convert(flatmill, "out.parquet", compression)
    codec = {"none": "uncompressed", None: "snappy"}.get(compression, compression)
    assert pq.read_metadata(path).row_group(0).column(0).compression.lower() == codec
    for name, read in PARQUET_READERS.items():
        assert read(path) == ROWS, name


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd"])
@pytest.mark.parametrize("encoding", ["PLAIN", "RLE_DICTIONARY"])
def test_every_type_in_each_kind_of_page(flatmill: Flatmill, compression: str, encoding: str) -> None:
    # fastparquet counts dates in nanoseconds, so it cannot read the first two rows, whoever wrote them.
    rows = [(f"é{number}" if row[0] else None, *row[1:]) for number, row in enumerate(ROWS[2:1000])]
    if encoding == "RLE_DICTIONARY":
        rows = rows[:300] * 3
    path = convert(flatmill, "out.parquet", compression, rows)
    group = pq.read_metadata(path).row_group(0)
    for index, name in enumerate(FIELDS):
        has_dictionary = encoding == "RLE_DICTIONARY" and name not in ("large", "boolean")
        assert set(group.column(index).encodings) == {"RLE", "PLAIN", encoding if has_dictionary else "PLAIN"}, name
    for name, read in PARQUET_READERS.items():
        assert read(path) == rows, name
    check_fastparquet(path, rows)


@pytest.mark.filterwarnings("ignore:The 'fastparquet' engine")
@pytest.mark.parametrize("engine", ["pyarrow", "fastparquet"])
def test_pandas_keeps_long_integers_beside_nulls(flatmill: Flatmill, engine: str) -> None:
    rows = ROWS[2:50]
    column = pd.read_parquet(convert(flatmill, "out.parquet", rows=rows), engine=engine)["integer"]
    assert [None if value is pd.NA else value for value in column.tolist()] == [row[1] for row in rows]


def test_the_older_annotations_stand_beside_the_logical_types(flatmill: Flatmill) -> None:
    """DuckDB shows them as they were written, where pyarrow works them out from the logical types."""
    query = "SELECT name, converted_type, scale, precision FROM parquet_schema(?) WHERE logical_type IS NOT NULL"
    assert duckdb.execute(query, [convert(flatmill, "out.parquet", rows=[])]).fetchall() == [
        ("string", "UTF8", None, None),
        ("small", "DECIMAL", 1, 9),
        ("medium", "DECIMAL", 2, 17),
        ("large", "DECIMAL", 4, 38),
        ("date", "DATE", None, None),
        ("time", "TIME_MICROS", None, None),
        ("datetime", "TIMESTAMP_MICROS", None, None),
    ]


@pytest.mark.parametrize("rows", [[], [(None,) * len(FIELDS)] * 3], ids=["no rows", "only nulls"])
def test_outputs_without_values(flatmill: Flatmill, rows: list[Row]) -> None:
    path = convert(flatmill, "out.parquet", rows=rows)
    for name, read in PARQUET_READERS.items():
        assert read(path) == rows, name
    check_fastparquet(path, rows)
    assert rows_of(pa.ipc.open_file(convert(flatmill, "out.arrow", rows=rows)).read_all()) == rows


def test_parquet_statistics(flatmill: Flatmill) -> None:
    metadata = pq.read_metadata(convert(flatmill, "out.parquet", rows=ROWS[2:]))
    rest = ROWS[2:]
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        rows, rest = rest[: group.num_rows], rest[group.num_rows :]
        for index, name in enumerate(FIELDS):
            values = [row[index] for row in rows if row[index] is not None]
            found = group.column(index).statistics
            assert (found.min, found.max, found.null_count) == (min(values), max(values), len(rows) - len(values)), name
    assert not rest


@pytest.mark.parametrize(("compression", "magic"), [("none", None), ("lz4", "04224d18"), ("zstd", "28b52ffd")])
def test_arrow_values(flatmill: Flatmill, compression: str, magic: str | None) -> None:
    path = convert(flatmill, "out.arrow", compression)
    assert rows_of(pa.ipc.open_file(path).read_all()) == ROWS
    if magic:
        assert bytes.fromhex(magic) in Path(path).read_bytes()


def test_columns_whose_values_stop_or_start_repeating(flatmill: Flatmill) -> None:
    """The values change their habit after the first page, so that the dictionary of numbers is given up."""
    count, turn = 160_000, 50_000
    numbers = pl.int_range(count, eager=True)
    rising = pl.select(pl.when(numbers < turn).then(numbers % 3).otherwise(numbers)).to_series()
    rising = rising.scatter(range(0, count, 9), None)
    expected = pl.DataFrame(
        {
            "repeats_first": rising.cast(str),
            "repeats_last": rising.reverse().cast(str),
            "starts_late": numbers.cast(str).scatter(range(turn), None),
            "number": rising * 5_000_000_000,
        }
    )
    expected.write_csv("in.csv")
    fields = '{ name = "repeats_first" }, { name = "repeats_last" }, { name = "starts_late" }'
    fields += ', { name = "number", type = "integer" }'
    flatmill.job(f'[input]\nformat = "delimited"\n[[record]]\nfields = [{fields}]\n')
    flatmill.run("in.csv", "-o", "out.parquet")

    tables = {
        "pyarrow": pq.read_table("out.parquet"),
        "pyarrow with dictionaries": pq.read_table("out.parquet", read_dictionary=expected.columns),
        "polars": pl.read_parquet("out.parquet"),
        "duckdb": duckdb.connect().read_parquet("out.parquet").pl(),
        "fastparquet": fastparquet.ParquetFile("out.parquet").to_pandas(),
    }
    for name, table in tables.items():
        assert pl.DataFrame(table).cast(expected.schema).equals(expected), name
