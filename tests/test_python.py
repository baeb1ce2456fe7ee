"""The Python package with real pyarrow, pandas, Polars and DuckDB."""

import gzip
import io
import json
import pickle
import re
import subprocess
import sys
import warnings
import zipfile
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

import duckdb
import flatmill as fm
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Flatmill
from frames import BAD, COUNT, ENVIRONMENT, GOOD, ITEM, ROOT, STOCK, STRICT, job
from seeds import seeded

pytestmark = [pytest.mark.usefixtures("flatmill"), pytest.mark.filterwarnings("error::UserWarning")]

TYPES = job(
    {"name": "text", "width": 15},
    {"name": "whole", "width": 17, "type": "integer"},
    {"name": "money", "width": 6, "type": "decimal", "scale": 2, "implied": True},
    {"name": "ratio", "width": 4, "type": "float"},
    {"name": "flag", "width": 1, "type": "boolean"},
    {"name": "day", "width": 8, "type": "date", "format": "yyyyMMdd"},
    {"name": "at", "width": 8, "type": "time"},
    {"name": "when", "width": 19, "type": "datetime"},
)
LINE = "Žluťoučký kůň 1 9007199254740993-12345 1.5Y2024022909:30:002001-02-03 04:05:06"
ROW = ("Žluťoučký kůň 1", 2**53 + 1, Decimal("-123.45"), 1.5, True, date(2024, 2, 29), time(9, 30))
ROWS = [(*ROW, datetime(2001, 2, 3, 4, 5, 6)), ("x", *[None] * 7)]


def tuples(table: pa.Table) -> list[tuple[Any, ...]]:
    return [tuple(row.values()) for row in table.to_pylist()]


def pandas_tuples(frame: pd.DataFrame) -> list[tuple[Any, ...]]:
    """pandas has dates as timestamps."""
    if "day" in frame:
        frame["day"] = frame["day"].dt.date
    return tuples(pa.Table.from_pandas(frame))


CONSUMERS = {
    "to_arrow": lambda reading: tuples(reading.to_arrow()),
    "to_polars": lambda reading: reading.to_polars().rows(),
    "to_pandas": lambda reading: pandas_tuples(reading.to_pandas(exact=True)),
    "pyarrow": lambda reading: tuples(pa.table(reading)),
    "polars": lambda reading: pl.DataFrame(reading).rows(),
    "duckdb": lambda reading: duckdb.connect().from_arrow(reading).fetchall(),
}
each_consumer = pytest.mark.parametrize("consumer", CONSUMERS)


@each_consumer
def test_every_type_arrives_exactly_and_more_than_once(consumer: str) -> None:
    Path("in.txt").write_text(f"{LINE}\nx\n", encoding="utf-8")
    reading = fm.read(TYPES, "in.txt")
    assert CONSUMERS[consumer](reading) == CONSUMERS[consumer](reading) == ROWS
    assert (reading.report["status"], reading.report["read"], reading.problems.num_rows) == ("clean", 2, 0)


@each_consumer
def test_an_empty_input_has_no_rows(consumer: str) -> None:
    assert CONSUMERS[consumer](fm.read(STOCK, b"")) == []


@each_consumer
def test_a_file_object_is_read_once_and_says_so(consumer: str) -> None:
    reading = fm.read(STOCK, io.BytesIO(GOOD * 60_000))
    assert CONSUMERS[consumer](reading) == [("bolts", 12)] * 60_000
    with pytest.raises(Exception, match="can be read only once"):
        CONSUMERS[consumer](reading)
    assert reading.report["read"] == 60_000


@each_consumer
def test_a_late_stop_is_never_a_short_table(consumer: str) -> None:
    reading = fm.read(STRICT, GOOD * 400_000 + BAD + GOOD)
    expected = fm.StoppedError if consumer.startswith("to_") else Exception
    with pytest.raises(expected, match='line 400001, columns 7-9, field "count"'):
        CONSUMERS[consumer](reading)
    assert reading.report["status"] == "stopped"


@each_consumer
def test_discards_are_told_in_full_and_listed(consumer: str) -> None:
    reading = fm.read(STOCK, BAD + GOOD * 30_000 + BAD)
    with pytest.warns(fm.DiscardWarning, match="discarded.*line 1,") as caught:
        assert len(CONSUMERS[consumer](reading)) == 30_000
    assert len(caught) <= 2 and str(caught[-1].message).startswith("2 records were discarded")
    assert reading.report["errors"] == {"unparsable_field": 2}
    assert tuples(reading.problems.drop_columns(["message", "others"])) == [
        ("<bytes>", line, "record", "count", "unparsable_field", "1x5") for line in (1, 30_002)
    ]
    assert not list(Path().iterdir())
    with pytest.raises(Exception, match="discarded"):
        CONSUMERS[consumer](reading)


def test_the_warning_has_the_count_and_the_callers_line() -> None:
    with pytest.warns(fm.DiscardWarning, match="^30,000 records were discarded;") as caught:
        reading = fm.read(STOCK, BAD * 30_000)
        reading.to_arrow()
    assert caught[0].filename == __file__
    assert reading.problems["line"].to_pylist() == list(range(1, 30_001))


@each_consumer
def test_each_reading_warns_though_the_words_are_the_same(consumer: str) -> None:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for _ in range(3):
            CONSUMERS[consumer](fm.read(STOCK, BAD))
    assert [each.category for each in caught].count(fm.DiscardWarning) == 3


def test_pandas_takes_the_stream_itself() -> None:
    assert pd.DataFrame.from_arrow(fm.read(STOCK, GOOD)).to_dict("records") == [{"item": "bolts", "count": 12}]


def test_pandas_keeps_long_integers_beside_nulls_in_the_stream() -> None:
    reading = fm.read(TYPES, f"{LINE}\nx\n".encode())
    for frame in (pd.DataFrame.from_arrow(reading), reading.to_arrow().to_pandas()):
        assert frame["whole"].tolist() == [2**53 + 1, pd.NA]


def decimals(texts: list[str], scale: int, width: int = 38) -> fm.Reading:
    field = {"name": "x", "start": 2, "width": width, "type": "decimal", "scale": scale}
    return fm.read(job(field), "".join(f"#{text:>{width}}\n" for text in texts).encode())


@pytest.mark.parametrize("width", [4, 38])
def test_arithmetic_in_pandas_is_right(width: int) -> None:
    reading = decimals(["0.0", "0.0", "0.1", "", "0.1", "0.2"], 1, width)
    column = reading.to_pandas()["x"]
    pd.testing.assert_series_equal(column, pd.Series([0, 0, 0.1, None, 0.1, 0.2], name="x"), check_exact=True)
    assert column.mean() == column.describe()["mean"] == pytest.approx(0.08)
    assert column.cumsum().iloc[-1] == pytest.approx(0.4)
    exact = reading.to_pandas(exact=True)["x"]
    assert (exact.sum(), exact.mean()) == (Decimal("0.4"), pytest.approx(0.08))


def test_each_decimal_becomes_its_nearest_float() -> None:
    chance = seeded(3)
    for scale in (1, 2, 7, 15, 23, 30):
        texts = [f"{Decimal(chance.randrange(1 - 10**15, 10**15)).scaleb(-scale):f}" for _ in range(500)]
        assert decimals(texts, scale).to_pandas()["x"].tolist() == [float(text) for text in texts]


@pytest.mark.parametrize(
    ("text", "scale", "kind"),
    [
        ("0.30000000000000004", 17, float),
        ("-1234567.5", 20, float),
        ("0.30000000000000005", 17, Decimal),
        ("-90071992547409.93", 2, Decimal),
        ("12345678901234567000.0", 1, Decimal),
        ("-9223372036854775808", 0, int),
        ("9223372036854775808", 0, Decimal),
    ],
)
def test_pandas_loses_no_digit_however_far_down(text: str, scale: int, kind: type) -> None:
    column = decimals(["1"] * 10_000 + ["", text], scale).to_pandas()["x"]
    last = column.tolist()[-1]
    assert (type(last), Decimal(str(last))) == (kind, Decimal(text))
    assert column.isna().sum() == 1
    assert column.mean() == pytest.approx((10_000 + float(text)) / 10_001)


def test_pandas_gets_its_own_types() -> None:
    frame = fm.read(TYPES, f"{LINE}\n{LINE.replace('20240229', '99991231')}\nx\n".encode()).to_pandas()
    assert (frame["whole"] % 2).tolist() == [1, 1, pd.NA]
    with pytest.raises(TypeError):
        frame["whole"].fillna(1.5)
    assert frame["flag"].cumsum().tolist() == [1, 2, pd.NA]
    assert (frame["day"] == "9999-12-31").tolist() == [False, True, False]
    assert (frame["when"] > "2001-02-03").tolist() == [True, True, False]
    assert frame["at"][0] == time(9, 30)


def test_a_zone_gives_utc() -> None:
    zoned = job({"name": "when", "width": 22, "type": "datetime", "format": "yyyy-MM-dd HH:mmXXX"})
    assert fm.read(zoned, b"2020-01-01 01:00+02:00").to_polars().item() == datetime(2019, 12, 31, 23)


def test_views_hold_texts_of_every_length() -> None:
    chance = seeded(1)
    for longest in (1, 12, 13, 40):
        texts = [
            "".join(chance.choices("abé€"[: longest // 3 or 1], k=chance.randint(0, longest))) for _ in range(20_000)
        ]
        data = "".join(f"x{text}\n" for text in texts).encode()
        frame = fm.read(job({"name": "text", "start": 2, "width": "rest"}), data).to_polars()
        # Polars compares views bit for bit.
        assert frame["text"].eq_missing(pl.Series([text or None for text in texts])).all()


def test_sources_are_those_of_the_command() -> None:
    Path("a.txt").write_bytes(GOOD)
    Path("b.txt.gz").write_bytes(gzip.compress(GOOD * 2))
    with zipfile.ZipFile("c.txt.zip", "w") as archive:
        archive.writestr("inner", GOOD * 4)
    reading = fm.read(STOCK, ["*.txt*", Path("a.txt"), bytearray(GOOD), memoryview(GOOD), io.BytesIO(GOOD)])
    assert reading.to_arrow().num_rows == 10
    paths = [file["path"] for file in reading.report["files"]]
    assert paths == ["a.txt", "b.txt.gz", "c.txt.zip/inner", "<bytes>", "<bytes>", "<file>"]


def test_reading_leaves_the_jobs_own_deliveries_alone() -> None:
    Path("a.txt").write_bytes(GOOD + BAD)
    tables = {
        "input": {"path": Path("a.txt"), "move_to": "done"},
        "output": {"to": "o.csv"},
        "rejects": {"to": "r.txt"},
    }
    with pytest.warns(fm.DiscardWarning):
        assert fm.read({**STOCK, **tables}).to_arrow().num_rows == 1
    assert [path.name for path in Path().iterdir()] == ["a.txt"]


def test_rejects_are_the_commands_whatever_the_columns(flatmill: Flatmill) -> None:
    Path("in.txt").write_bytes(GOOD + BAD + GOOD)
    reading = fm.read(STOCK, "in.txt", columns=["item"], rejects="ours.txt")
    with pytest.warns(fm.DiscardWarning):
        assert reading.to_polars().rows() == [("bolts",)] * 2
    flatmill.job(reading.job)
    flatmill.run("in.txt", exit_code=1)
    assert Path("ours.txt").read_bytes() == Path("rejected.txt").read_bytes() == BAD
    assert Path("ours.txt.jsonl").read_text() == Path("rejected.txt.jsonl").read_text()
    assert reading.problems.to_pylist() == [{**json.loads(Path("ours.txt.jsonl").read_text()), "others": []}]
    with pytest.raises(fm.JobError, match="different files"):
        fm.read(STOCK, "in.txt", rejects="in.txt").to_arrow()


def test_a_built_in_layout_needs_its_record() -> None:
    source = ROOT / "examples/banks/payroll.ach"
    with pytest.raises(fm.JobError, match="several record types.*entry.*`record`"):
        fm.read("nacha", source)
    entries = sum(line.startswith("6") for line in source.read_text().splitlines())
    assert fm.read("nacha", source, record="entry").to_polars().height == entries > 0


def test_a_job_of_headers_gives_a_row_for_each_file() -> None:
    headers = {"header": [{"name": "run", "fields": [{**ITEM, "line": 1}]}]}
    assert fm.read(headers, [GOOD, BAD], columns=["run_item"]).to_polars().rows() == [("bolts",), ("nuts",)]


def test_a_dict_carries_any_text_and_bound() -> None:
    name = 'a"b\\c\x7f\t😀'
    money = {"name": name, "width": 4, "type": "decimal", "scale": 1, "max": Decimal("1.5"), "null": None}
    day = {"name": "day", "width": 10, "type": "date", "min": date(2020, 1, 1)}
    with pytest.warns(fm.DiscardWarning, match="2 records"):
        table = fm.read(job(money, day), b" 1.52020-01-01\n 1.62020-01-01\n 1.52019-12-31\n").to_arrow()
    assert table.to_pylist() == [{name: Decimal("1.5"), "day": date(2020, 1, 1)}]


class Broken(io.RawIOBase):
    def read(self, size: int) -> bytes:
        raise OSError("the tape snapped")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: fm.read(job({"name": "a", "widht": 1}), b""), fm.JobError, "did you mean `width`"),
        (lambda: fm.read(job({"name": "a", "width": {1}}), b""), fm.JobError, "not set"),
        (lambda: fm.read(job({"name": "a\0", "width": 1}), b""), fm.JobError, "NUL"),
        (lambda: fm.read("absent.toml", b""), fm.JobError, "cannot read the job absent.toml"),
        (lambda: fm.read("[[record]]\n", b""), fm.JobError, "tomllib"),
        (lambda: fm.read(STOCK, b"", columns=["cont"]), fm.JobError, "did you mean `count`"),
        (lambda: fm.read(STOCK, b"", columns=["item", "item"]), fm.JobError, "twice"),
        (lambda: fm.read(STOCK, io.StringIO()), fm.JobError, '"rb"'),
        (lambda: fm.read(STOCK, []), fm.JobError, "empty"),
        (lambda: fm.read(STOCK, 3), TypeError, "not int"),
        (lambda: fm.read(STOCK, b"").report, RuntimeError, "not been read"),
        (lambda: fm.read(STOCK, "absent.txt").to_arrow(), fm.StoppedError, "absent.txt"),
        (lambda: fm.read(STOCK, Broken()).to_polars(), fm.StoppedError, "the tape snapped"),
        (lambda: fm.read({**STOCK, "cleanse": {"max_rejects": "5%"}}, BAD).to_arrow(), fm.StoppedError, "max_rejects"),
        (lambda: fm.run(STOCK, GOOD, output="out.what"), fm.JobError, "format"),
    ],
)
def test_errors_are_typed_and_name_their_cause(call: Callable[[], object], error: type[Exception], words: str) -> None:
    with pytest.raises(error, match=re.escape(words)):
        call()


def test_scan_applies_projection_predicate_and_limit() -> None:
    lines = "".join(f"i{n % 7}    {n % 1000:3}\n" for n in range(250_000)).encode()
    lazy, eager = fm.scan_polars(STOCK, lines), fm.read(STOCK, lines).to_polars().lazy()
    queries = [
        lambda frame: frame.select("count", "item"),
        lambda frame: frame.filter(pl.col("count") > 990).select("item"),
        lambda frame: frame.head(120_001).filter(pl.col("item") == "i3"),
        lambda frame: frame.filter(pl.col("item") == "i3").head(5),
        lambda frame: frame.filter(pl.col("count") < 0),
        lambda frame: frame.select(pl.len()),
        lambda frame: frame.head(0),
        lambda frame: frame.sort("count", "item").head(5),
        lambda frame: frame.sort("count").tail(3).select("count"),
        lambda frame: frame.top_k(3, by="count").select("count"),
        lambda frame: frame.group_by("item").sum().sort("item").head(2),
        lambda frame: frame.join(frame.head(3), on="count").sort(pl.all()),
    ]
    for query in queries:
        for engine in ("in-memory", "streaming"):
            assert query(lazy).collect(engine=engine).equals(query(eager).collect())
    assert fm.scan_polars(STOCK, b"").collect().schema == eager.collect_schema()


@pytest.mark.parametrize("version", ["1.39.0", "1.41.2", "1.43.2"])
def test_scan_refuses_a_polars_that_would_panic(monkeypatch: pytest.MonkeyPatch, version: str) -> None:
    monkeypatch.setattr(pl, "__version__", version)
    with pytest.raises(ImportError, match=f"Polars {version} panics.*polars>=1.44.1"):
        fm.scan_polars(STOCK, GOOD)


def test_scan_rejects_by_columns_that_it_leaves_out() -> None:
    with pytest.warns(fm.DiscardWarning):
        frame = fm.scan_polars(STOCK, io.BytesIO(GOOD + BAD), rejects="bad.txt").select("item").collect()
    assert (frame.rows(), Path("bad.txt").read_bytes()) == ([("bolts",)], BAD)
    with pytest.raises(Exception, match="line 2"):
        fm.scan_polars(STRICT, GOOD + BAD).select("item").collect()


def test_run_delivers_and_returns_the_report() -> None:
    repaired = job(ITEM, {**COUNT, "if_empty": {"default": "0"}})
    report = fm.run(
        repaired, io.BytesIO(GOOD + BAD + b"pins\n"), output="o.parquet", report="r.json", repairs="m.jsonl"
    )
    assert report == json.loads(Path("r.json").read_text())
    assert (report["status"], report["repaired"], report["reject_files"]) == ("rejected", 1, ["rejected.txt"])
    assert tuples(pq.read_table("o.parquet")) == [("bolts", 12), ("pins", 0)]
    assert json.loads(Path("m.jsonl").read_text())["line"] == 3


def test_a_stopped_run_delivers_nothing_and_has_its_report() -> None:
    with pytest.raises(fm.StoppedError, match="line 2") as caught:
        fm.run(STRICT, GOOD + BAD, output="out.csv")
    assert pickle.loads(pickle.dumps(caught.value)).report["status"] == "stopped"
    assert not Path("out.csv").exists()


@pytest.mark.parametrize(
    ("arguments", "code"), [("run job.toml -", 1), ("--version", 0), ("run", 2), ("layouts aba", 0)]
)
def test_the_packages_command_is_the_command(flatmill: Flatmill, arguments: str, code: int) -> None:
    flatmill.job(fm.read(STOCK, b"").job)
    command = [sys.executable, "-m", "flatmill", *arguments.split()]
    ours = subprocess.run(command, input=GOOD + BAD, env=ENVIRONMENT, capture_output=True)
    assert ours.returncode == code
    assert ours.stdout == flatmill.call(*arguments.split(), input=GOOD + BAD, exit_code=code).stdout
