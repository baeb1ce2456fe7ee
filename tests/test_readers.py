"""Other tools read flatmill's Parquet and Arrow files and find the values that went in."""

import random
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Flatmill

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
    *(random_row(random.Random(seed)) for seed in range(6000)),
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


PARQUET_READERS: dict[str, Callable[[str], list[Row]]] = {
    "pyarrow": lambda path: rows_of(pq.read_table(path)),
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


@pytest.mark.parametrize("rows", [[], [(None,) * len(FIELDS)] * 3], ids=["no rows", "only nulls"])
def test_outputs_without_values(flatmill: Flatmill, rows: list[Row]) -> None:
    path = convert(flatmill, "out.parquet", rows=rows)
    for name, read in PARQUET_READERS.items():
        assert read(path) == rows, name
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


def test_every_delta_encoding_is_read_back(flatmill: Flatmill) -> None:
    chance, rows = random.Random(2), 70_001
    columns = {
        "sorted": [f"customer-number-{n // 2:09}{'é' * (n % 2)}" if n % 9 else None for n in range(rows)],
        "short": [str(n * 7) for n in range(rows)],
        "random": [f"{chance.getrandbits(chance.randrange(40, 100)):x}" for _ in range(rows)],
        "extremes": [chance.randrange(-(2**63), 2**63) >> (n // 999 % 40) for n in range(rows)],
        "days": [date.fromordinal(chance.randrange(1, 3_652_000)) for _ in range(rows)],
    }
    kinds = ["string", "string", "string", "integer", "date"]
    fields = (f'{{ name = "{name}", width = 30, type = "{kind}" }}' for name, kind in zip(columns, kinds, strict=True))
    flatmill.job(f"[[record]]\nfields = [{', '.join(fields)}]\n")
    expected = list(zip(*columns.values(), strict=True))
    lines = ("".join(f"{'' if value is None else value!s:30}" for value in row) + "\n" for row in expected)
    Path("in.txt").write_text("".join(lines), encoding="utf-8")
    flatmill.run("in.txt", "-o", "out.parquet")

    chunks = [pq.read_metadata("out.parquet").row_group(0).column(index) for index in range(len(columns))]
    used = {encoding for chunk in chunks for encoding in chunk.encodings}
    assert used == {"RLE", "DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BINARY_PACKED"}
    for chunk, values in zip(chunks, columns.values(), strict=True):
        present = [value for value in values if value is not None]
        assert (chunk.statistics.min, chunk.statistics.max) == (min(present), max(present))
    assert pq.read_table("out.parquet").to_pydict() == columns
    assert PARQUET_READERS["polars"]("out.parquet") == PARQUET_READERS["duckdb"]("out.parquet") == expected
