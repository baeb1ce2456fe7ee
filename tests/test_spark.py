"""Spark against the command. Most ways to split a file are tried on the source's own classes, which needs no JVM."""

import gzip
import json
import os
import pickle
import random
import re
import sys
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import flatmill as fm
import pgp_jobs
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Flatmill
from flatmill.spark import _files, register
from flatmill.spark._source import FlatmillSource
from frames import BAD, COUNT, ENVIRONMENT, GOOD, ITEM, PAYMENTS, PAYROLL, ROOT, STOCK, STRICT, job
from pyarrow import fs
from pyspark.sql import SparkSession
from pyspark.sql.types import LongType, StructField, StructType
from seeds import seeded

pytestmark = [pytest.mark.usefixtures("flatmill"), pytest.mark.filterwarnings("ignore::flatmill.DiscardWarning")]

Rows = list[dict[str, Any]]
FILE = {"name": "file", "value": "_file"}


def write_job(given: dict[str, Any]) -> str:
    Path("job.toml").write_text(fm.read(given, b"", record=given["record"][0].get("name")).job, encoding="utf-8")
    return str(Path("job.toml").resolve())


def lines(chance: random.Random, count: int, odd: Sequence[str] = ()) -> list[str]:
    """Clean, bad, short and blank ones."""
    clean = (f"{''.join(chance.choices('abž€😀ਅĀ', k=6))}{n % 1000:3}" for n in range(count))
    return [chance.choice(["nuts  1x5", "pins", "", "   ", *odd]) if chance.random() < 0.3 else line for line in clean]


def by_command(flatmill: Flatmill, source: str | Path) -> tuple[Rows, bytes]:
    """Its rows and reject file."""
    done = flatmill.start(source, "-q", "-o", "out.parquet", "--rejects", "expected.txt")
    assert done.wait() in (0, 1)
    return pq.read_table("out.parquet").to_pylist(), Path("expected.txt").read_bytes() if done.returncode else b""


def joined(folder: str | Path, lead: bytes) -> bytes:
    """The reject files as one. Each begins with the BOM and the header lines."""
    files = [path.read_bytes() for path in sorted(Path(folder).glob("*.txt"))]
    assert all(file.startswith(lead) for file in files)
    return lead * bool(files) + b"".join(file.removeprefix(lead) for file in files)


def reader(path: str | Path, **options: object) -> Any:
    source = FlatmillSource({"job": "job.toml", "path": str(path), **{key: str(v) for key, v in options.items()}})
    return pickle.loads(pickle.dumps(source.reader(source.schema())))


def rows(source: Any) -> Rows:
    return [row for part in source.partitions() for batch in source.read(part) for row in batch.to_pylist()]


# The job's [input], Python's encoding, the BOM, and the line ends.
DIALECTS = {
    "lf": ({}, "utf-8", "", ["\n"]),
    "crlf": ({}, "utf-8", "\ufeff", ["\r\n"]),
    "mixed": ({"blank_lines": "keep"}, "utf-8", "", ["\r\n", "\n"]),
    "cr": ({}, "utf-8", "", ["\r"]),
    "utf-16 by its bom": ({}, "utf-16-le", "\ufeff", ["\r\n"]),
    "utf-16be": ({"encoding": "utf-16be"}, "utf-16-be", "", ["\n"]),
    "utf-16 and cr": ({"encoding": "utf-16"}, "utf-16-le", "\ufeff", ["\r"]),
    "stated": ({"line_separator": "<ž>|"}, "utf-8", "", ["<ž>|"]),
    "ebcdic": ({"encoding": "cp037"}, "cp037", "", ["\x85", "\n"]),
    "shift_jis": ({"encoding": "shift_jis", "line_separator": "\r\n"}, "shift_jis", "", ["\r\n"]),
    "length": ({"encoding": "latin1", "record_length": 9}, "latin1", "", [""]),
    "length in bytes": ({"unit": "bytes", "record_length": 9}, "ascii", "", [""]),
}


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("header_lines", [0, 2])
def test_parts_give_the_commands_rows_and_rejects(flatmill: Flatmill, dialect: str, header_lines: int) -> None:
    keys, encoding, bom, ends = DIALECTS[dialect]
    chance = seeded(f"{dialect}{header_lines}")
    write_job(job(ITEM, COUNT, FILE, input={**keys, "header_lines": header_lines}))
    for trial in range(4):
        texts = lines(chance, 30, ["\ufeffbolts  1", "end\x1a", "\x1a", "a\rb"])
        if ends == [""]:
            texts, last = [text.replace("\r", "").ljust(9) for text in texts], chance.choice(["", "\r\n", "\n\x1a"])
        else:
            last = chance.choice(["", "\x1a", "nuts  1x5", "nuts  1x5\x1a", "a\rb   1x5"])
        lead = (bom + "".join("TITLE    " + chance.choice(ends) for _ in range(header_lines))).encode(encoding)
        text = "first   1" + ends[0] + "".join(text + chance.choice(ends) for text in texts) + last
        path = Path("in.txt").resolve()
        path.write_bytes(lead + text.encode(encoding, "replace"))
        expected = by_command(flatmill, path)
        source = reader(path, split_size=chance.randint(5, 120) if trial else 1, rejects=f"bad{trial}")
        assert len(source.partitions()) > 1
        with warnings.catch_warnings(action="ignore"):
            assert (rows(source), joined(f"bad{trial}", lead)) == expected


@pytest.mark.parametrize(
    "data",
    [
        b"pins    1\r" * 14_000 + b"a\nb     2\r" * 9,
        b"x" * 140_000 + b"\r\n" + GOOD * 9 + b"nuts  1x5",
        GOOD + b"x" * 200_000,
    ],
    ids=["lf after the sniffed start", "no line end in the start", "no line end after the start"],
)
def test_the_files_start_decides_for_every_part(flatmill: Flatmill, data: bytes) -> None:
    write_job(job(ITEM, COUNT, errors={"long_line": {"action": "discard"}}))
    Path("in.txt").write_bytes(data)
    assert (rows(reader("in.txt", split_size=33_000, rejects="bad")), joined("bad", b"")) == by_command(
        flatmill, "in.txt"
    )


@pytest.mark.parametrize(
    "given",
    [
        job(ITEM, COUNT, {"name": "n", "value": "_line"}),
        {"record": [{"fields": [ITEM, COUNT], "filter": "_index > 1"}]},
        job(ITEM, COUNT, cleanse={"max_rejects": 50}),
        job(ITEM, COUNT, cleanse={"document": {"key": ["item"]}}),
        job(ITEM, COUNT, cleanse={"document": "file"}),
        job(ITEM, COUNT, input={"footer_lines": 1}),
        job(ITEM, COUNT, input={"line_separator": "\n\n"}),
        job(ITEM, COUNT, input={"format": "fixed"}, preprocess={"rules": [{"rule": "uppercase"}]}),
        job(ITEM, COUNT, header=[{"name": "h", "fields": [{**ITEM, "line": 1}]}]),
        job({"name": "item"}, input={"format": "delimited", "header": False}),
    ],
)
def test_other_jobs_read_a_file_whole(flatmill: Flatmill, given: dict[str, Any]) -> None:
    write_job(given)
    Path("in.txt").write_bytes(GOOD * 9 + BAD + GOOD + b"\n")
    source = reader("in.txt", split_size=10, rejects="bad")
    assert len(source.partitions()) == 1
    assert (rows(source), joined("bad", b"")) == by_command(flatmill, "in.txt")


def test_a_parts_messages_say_where_its_lines_count_from() -> None:
    data = b"TITLE\n" + GOOD * 7 + BAD + GOOD * 2
    Path("in.txt").write_bytes(data)
    write_job({**STRICT, "input": {"header_lines": 1}})
    with pytest.raises(fm.StoppedError) as caught:
        rows(reader("in.txt", split_size=60, rejects="bad"))
    start, line = map(
        int, re.search(r"its header lines, then from byte (\d+)\), line (\d+)", str(caught.value)).groups()
    )
    assert (b"TITLE\n" + data[start:]).splitlines(keepends=True)[line - 1] == BAD
    (reasons,) = Path("bad").glob("*.jsonl")
    assert json.loads(reasons.read_text())["file"].endswith(f"from byte {start})")


def test_a_retried_task_leaves_the_same_rejects() -> None:
    write_job(STOCK)
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "in.txt").write_bytes((GOOD + BAD) * 2)
    source, attempts = reader("[ab]/in.*", split_size=20, rejects="bad"), []
    for _ in range(2):
        assert len(rows(source)) == 4
        attempts.append({path.name: path.read_bytes() for path in Path("bad").iterdir()})
    assert attempts[0] == attempts[1]
    assert len(attempts[0]) == 8


@pytest.mark.parametrize(("split_size", "more"), [(10, b""), (100, b""), (20, GOOD)])
def test_rejects_of_other_parts_are_not_mixed_in(split_size: int, more: bytes) -> None:
    write_job(STOCK)
    for name in ("in.txt", "other.txt"):
        Path(name).write_bytes((GOOD + BAD) * 2)
    rows(reader("in.txt", split_size=20, rejects="bad"))
    Path("in.txt").write_bytes((GOOD + BAD) * 2 + more)
    with pytest.raises(fm.JobError, match="`rejects` holds in.txt-.*another folder"):
        rows(reader("in.txt", split_size=split_size, rejects="bad"))
    rows(reader("other.txt", split_size=split_size, rejects="bad"))
    assert joined("bad", b"") == BAD * 4


def test_folders_uris_and_packed_files_on_another_file_system() -> None:
    write_job(STOCK)
    Path("in").mkdir()
    Path("in/_SUCCESS").write_bytes(GOOD)
    Path("in/a[1].txt").write_bytes(GOOD * 2)
    Path("in/b.gz").write_bytes(gzip.compress(GOOD * 4))
    assert len(rows(reader("in/a[1].txt"))) == 2
    source = reader(Path("in").resolve().as_uri(), split_size=10)
    parts = source.partitions()
    assert len(parts) == 3
    for part in parts:
        part.files[0].system = fs.SubTreeFileSystem("/", fs.LocalFileSystem())
    assert pa.Table.from_batches([batch for part in parts for batch in source.read(part)]).num_rows == 6
    Path("in/a[1].txt").write_bytes(GOOD)
    with pytest.raises(fm.StoppedError, match="shrunk"):
        list(source.read(parts[0])) + list(source.read(parts[1]))


@pytest.mark.parametrize(
    ("options", "words"),
    [({"splitsize": 1}, "did you mean `split_size`"), ({"split_size": "1m"}, "bytes"), ({"columns": "x"}, "no column")],
)
def test_wrong_options_are_refused(options: dict[str, Any], words: str) -> None:
    write_job(STOCK)
    with pytest.raises(fm.JobError, match=words):
        reader("in.txt", **options)


def session(master: str, folder: str | Path) -> SparkSession:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", ENVIRONMENT["PYTHONPATH"])
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "127.0.0.1")
        patch.chdir(folder)
        builder = SparkSession.builder.master(master).config("spark.ui.enabled", "false")
        spark = builder.config("spark.executor.memory", "512m").getOrCreate()
    register(spark)
    return spark


def check_against_the_command(spark: SparkSession, flatmill: Flatmill, seed: int) -> None:
    chance, path, bad = seeded(seed), Path("in.txt").resolve(), Path(f"bad{seed}").resolve()
    path.write_bytes("".join(f"{line}\r\n" for line in ["TITLE", *lines(chance, 3000)]).encode())
    options = {"job": write_job(job(ITEM, COUNT, FILE, input={"header_lines": 1})), "rejects": str(bad)}
    frame = spark.read.format("flatmill").options(split_size=chance.randint(5000, 20_000), **options).load(str(path))
    assert ([row.asDict() for row in frame.collect()], joined(bad, b"TITLE\r\n")) == by_command(flatmill, path)
    assert len(list(bad.glob("*.txt"))) > 2


def check_a_bank_file(spark: SparkSession) -> None:
    """Its batches span the partitions, whose order a sort has given."""
    rows = pa.table({key: values * 1500 for key, values in PAYMENTS.items()})
    rows = rows.append_column("identification", pa.array(f"{n:04}" for n in range(3000)))
    rows = rows.append_column("batch.company_name", pa.array(f"Branch {n // 700}" for n in range(3000)))
    values = {name: value for name, value in PAYROLL.items() if name != "batch.company_name"}
    fm.write("nacha", rows, "expected.ach", set=values)
    frame = spark.createDataFrame(rows).repartitionByRange(5, "identification").sortWithinPartitions("identification")
    writer = frame.write.format("flatmill").options(**{f"set.{name}": value for name, value in values.items()})
    writer.options(job="nacha", record="entry").mode("overwrite").save(str(Path("out/pay.ach").resolve()))
    assert Path("out/pay.ach").read_bytes() == Path("expected.ach").read_bytes()
    assert os.listdir("out") == ["pay.ach"]


def save(frame: Any, mode: str = "overwrite", **options: object) -> str:
    path = Path("out/stock.txt").resolve()
    frame.write.format("flatmill").options(**{"job": write_job(STOCK), **options}).mode(mode).save(str(path))
    return path.read_text()


class TestInOneProcess:
    @pytest.fixture(scope="class")
    @staticmethod
    def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
        with session("local[2]", tmp_path_factory.mktemp("spark")) as spark:
            yield spark

    @pytest.mark.parametrize("seed", [1, 2])
    def test_rows_and_rejects_are_the_commands(self, spark: SparkSession, flatmill: Flatmill, seed: int) -> None:
        check_against_the_command(spark, flatmill, seed)

    def test_every_type(self, spark: SparkSession) -> None:
        fields = [
            {"name": "money", "width": 5, "type": "decimal", "scale": 2, "implied": True},
            {"name": "ratio", "width": 3, "type": "float"},
            {"name": "flag", "width": 1, "type": "boolean"},
            {"name": "day", "width": 10, "type": "date"},
            {"name": "local", "width": 19, "type": "datetime"},
            {"name": "zoned", "width": 19, "type": "datetime", "format": "yyyy-MM-dd HH:mmX"},
            *({"name": f"time{width}", "width": width, "type": "time"} for width in (8, 10, 15)),
        ]
        path = Path("in.txt").resolve()
        path.write_text(
            "123451.5Y2024-02-292001-02-03 04:05:061970-01-01 02:01+0209:30:0009:30:00.509:30:00.000001\n1\n"
        )
        frame = spark.read.format("flatmill").option("job", write_job(job({**fields[0], "align": "left"}, *fields[1:])))
        frame = frame.load(str(path))
        kinds = ["double", "boolean", "date", "timestamp_ntz", "timestamp_ntz", "string", "string", "string"]
        assert [kind for _, kind in frame.dtypes] == ["decimal(6,2)", *kinds]
        full, empty = frame.collect()
        assert full[:5] == (Decimal("123.45"), 1.5, True, date(2024, 2, 29), datetime(2001, 2, 3, 4, 5, 6))
        assert full.zoned == datetime(1970, 1, 1, 0, 1)
        assert full[6:] == ("09:30:00", "09:30:00.500", "09:30:00.000001")
        assert empty[1:] == (None,) * 8

    def test_it_reads_the_commands_parquet(self, spark: SparkSession, flatmill: Flatmill) -> None:
        kinds = {
            "repeated": ({}, lambda n: "ab"[n % 2]),
            "text": ({}, lambda n: f"ž{n}"),
            "whole": ({"type": "integer"}, lambda n: n**4 * (-1) ** n),
            "small": ({"type": "decimal", "scale": 2, "width": 7}, lambda n: f"-{n % 999}.25"),
            "middle": ({"type": "decimal", "scale": 2, "width": 16}, lambda n: f"{n**3}.01"),
            "large": ({"type": "decimal", "scale": 2}, lambda n: f"-{n**6}.99"),
            "ratio": ({"type": "float"}, lambda n: n / 7),
            "flag": ({"type": "boolean"}, lambda n: n % 2),
            "day": ({"type": "date"}, lambda n: f"{n:04}-02-28"),
            "moment": ({"type": "datetime"}, lambda n: f"{n:04}-02-28 01:02:03.{n:06}"),
            "at": ({"type": "time"}, lambda n: f"09:30:00.{n:06}"),
        }
        fields = [{"name": name, "width": 30, **keys} for name, (keys, _) in kinds.items()]
        cells = [(kinds[field["name"]][1], field["width"]) for field in fields]
        texts = ["".join(str(value(n)).rjust(width) for value, width in cells) for n in range(1, 9000)]
        Path("in.txt").write_text("\n".join([*texts, "a".ljust(len(texts[0]))]), encoding="utf-8")
        write_job(job(*fields))
        expected, _ = by_command(flatmill, "in.txt")
        spark.conf.set("spark.sql.timeType.enabled", "true")
        try:
            assert spark.read.parquet(str(Path("out.parquet").resolve())).toArrow().to_pylist() == expected
        finally:
            spark.conf.unset("spark.sql.timeType.enabled")
        assert len(expected) == 9000

    def test_it_reads_the_commands_lake(self, spark: SparkSession, flatmill: Flatmill) -> None:
        texts = ["a", "A", "a/b", "a=b", "50%", "%41", "..", "a b", "a+b", "Zürich", "東京", "NULL", "*?:[x]#", None]
        rows = [{"k": k, "day": date(2025, 1, 1 + n) if n else None, "n": n} for n, k in enumerate(texts)]
        pq.write_table(pa.Table.from_pylist(rows), "in.parquet")
        flatmill.job("""
            input = { format = "parquet", once = true }
            output = { to = "lake", partition_by = ["k", "day"] }
            record.fields = [{ name = "k" }, { name = "day", type = "date" }, { name = "n", type = "integer" }]""")
        flatmill.run("in.parquet")
        assert spark.read.parquet(str(Path("lake").resolve())).sort("n").toArrow().to_pylist() == rows

    def test_a_built_in_layout_with_a_record_columns_and_several_paths(self, spark: SparkSession) -> None:
        path = str(ROOT / "examples/banks/payroll.ach")
        frame = spark.read.format("flatmill").options(job="nacha", record="entry", columns="amount", split_size=100)
        expected = fm.read("nacha", path, record="entry", columns=["amount"]).to_arrow().to_pylist()
        assert [row.asDict() for row in frame.load([path, path]).collect()] == expected

    def test_a_stop_fails_the_query(self, spark: SparkSession) -> None:
        path = Path("in.txt").resolve()
        path.write_bytes(GOOD + BAD)
        with pytest.raises(Exception, match='in.txt, line 2, columns 7-9, field "count"'):
            spark.read.format("flatmill").option("job", write_job(STRICT)).load(str(path)).count()

    def test_a_frame_is_written_as_one_file_with_its_totals(self, spark: SparkSession) -> None:
        check_a_bank_file(spark)

    def test_only_overwrite_replaces_a_file(self, spark: SparkSession) -> None:
        frame = spark.range(2, numPartitions=3).selectExpr("id AS count")
        assert save(frame, "append") == "        0\n        1\n"
        with pytest.raises(Exception, match="never added to"):
            save(frame, "append")
        with pytest.raises(Exception, match="UNSUPPORTED_DATA_SOURCE_SAVE_MODE"):
            save(frame, "error")
        assert save(frame.where("false")) == ""

    def test_a_failed_task_or_a_bad_row_leaves_the_older_file(self, spark: SparkSession) -> None:
        Path("out").mkdir()
        Path("out/stock.txt").write_text("older")
        failing = spark.range(4, numPartitions=1).selectExpr("if(id = 3, raise_error('broken'), id) AS count")
        with pytest.raises(Exception, match="broken"):
            save(failing)
        frame = spark.range(998, 1001, numPartitions=2).selectExpr("id AS count")
        with pytest.raises(Exception, match="line 3.*1000"):
            save(frame)
        assert (os.listdir("out"), Path("out/stock.txt").read_text()) == (["stock.txt"], "older")
        assert save(frame, max_rejects=1, rejects=str(Path("bad").resolve())) == "      998\n      999\n"
        rejects, reasons = sorted(Path("bad").iterdir())
        assert (pa.ipc.open_file(rejects).read_all().to_pylist(), reasons.suffix) == ([{"count": 1000}], ".jsonl")

    def test_every_type_is_written(self, spark: SparkSession) -> None:
        values = {
            "decimal": ("1.5BD", "1.50"),
            "float": ("0.1F", "0.1"),
            "boolean": ("true", "true"),
            "date": ("DATE'2024-02-29'", "2024-02-29"),
            "datetime": ("TIMESTAMP'2024-02-29 03:00:00+02:00'", "2024-02-29 01:00:00"),
            "time": ("'09:30:00'", "09:30:00"),
            "string": ("NULL", ""),
        }
        fields = [{"name": kind, "width": 20, "type": kind, "align": "left"} for kind in values]
        Path("types.toml").write_text(fm.read(job({**fields[0], "scale": 2}, *fields[1:]), b"").job)
        frame = spark.range(1).selectExpr(*(f"{sql} AS `{kind}`" for kind, (sql, _) in values.items()))
        expected = "".join(text.ljust(20) for _, text in values.values()) + "\n"
        assert save(frame, job=str(Path("types.toml").resolve())) == expected


def test_with_executors_of_their_own(flatmill: Flatmill, tmp_path: Path) -> None:
    with session("local-cluster[2,1,512]", tmp_path) as spark:
        check_against_the_command(spark, flatmill, 3)
        check_a_bank_file(spark)


def test_every_part_judges_its_lines_by_the_start_of_the_file(flatmill: Flatmill) -> None:
    write_job(job(ITEM, COUNT))
    # The later parts have only lines that lost a character.
    Path("in.txt").write_text("bolts 120  \n" * 300 + "nuts 105  \n" * 200)
    wanted, _ = by_command(flatmill, "in.txt")
    assert len(wanted) == 300
    assert rows(reader("in.txt", split_size=500)) == wanted


@pytest.fixture(params=["local", "other"])
def any_file_system(flatmill: Flatmill, request: pytest.FixtureRequest, monkeypatch: pytest.MonkeyPatch) -> None:
    """The working folder, as the engine's own store sees it and as one that only `pyarrow.fs` opens."""
    if request.param == "other":
        system = fs.SubTreeFileSystem(str(Path.cwd().parent), fs.LocalFileSystem())
        monkeypatch.setattr(_files, "locate", lambda written: (system, os.path.relpath(written, Path.cwd().parent)))


@pytest.mark.usefixtures("any_file_system")
@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("in", ["a.txt", "c.dat"]),
        ("in/", ["a.txt", "c.dat"]),
        ("in/*", ["a.txt", "b/x.txt", "c.dat", "d[1]/y.txt"]),
        ("in/**", ["a.txt", "b/x.txt", "c.dat", "d[1]/y.txt"]),
        ("in/*/*.txt", ["b/x.txt", "d[1]/y.txt"]),
        ("in/*/x.txt", ["b/x.txt"]),
        ("in/?/deep", ["b/deep/z.txt"]),
        ("in/d[1]", ["d[1]/y.txt"]),
        ("in/d[1]/*.txt", ["d[1]/y.txt"]),
        ("in/_temporary", ["_temporary/x.txt"]),
        ("in/_S*", ["_SUCCESS"]),
        ("in/.*", [".a.txt.crc"]),
    ],
)
def test_what_a_path_or_glob_names(pattern: str, expected: list[str]) -> None:
    hidden = ["_SUCCESS", ".a.txt.crc", "_temporary/x.txt", "b/_SUCCESS"]
    for name in ["a.txt", "b/x.txt", "b/deep/z.txt", "c.dat", "d[1]/y.txt", *hidden]:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(name)
    found = [(file.path.rpartition("/in/")[2], file.size) for file in _files.find(pattern)]
    assert found == [(name, len(name)) for name in expected]
    for missing in ["in/none", "none/*", "in/a.txt/*"]:
        with pytest.raises(fm.StoppedError, match="no file matches"):
            _files.find(missing)


@pytest.mark.usefixtures("any_file_system")
def test_rejects_are_published_whole_and_replace_an_earlier_attempts() -> None:
    write_job(STOCK)
    Path("in.txt").write_bytes(GOOD + BAD)
    for _ in range(2):
        assert len(rows(reader("in.txt", rejects="new/bad"))) == 1
        rejects, reasons = sorted(Path("new/bad").iterdir())
        assert (rejects.read_bytes(), reasons.name) == (BAD, f"{rejects.name}.jsonl")
        rejects.write_bytes(b"older")


def writer(column: str = "count", **options: str) -> Any:
    source = FlatmillSource({"job": write_job(STOCK), "path": "out/stock.txt", **options})
    return pickle.loads(pickle.dumps(source.writer(StructType([StructField(column, LongType())]), False)))


def staged(writing: Any, *counts: int) -> Any:
    return writing.write(iter([pa.record_batch({"count": list(counts)})]))


@pytest.mark.usefixtures("any_file_system")
def test_only_the_committed_attempt_of_a_task_is_written() -> None:
    writing = writer()
    second, _, first = staged(writing, 3), staged(writing, 1), staged(writing, 1, 2)
    writing.commit([first, second])
    assert (os.listdir("out"), Path("out/stock.txt").read_text().split()) == (["stock.txt"], ["1", "2", "3"])


def test_a_part_that_the_driver_lacks_stops_the_commit() -> None:
    writing = writer()
    parts = [staged(writing, 1), staged(writing, 2)]
    os.remove(parts[1].path)
    with pytest.raises(fm.StoppedError, match="all executors share"):
        writing.commit(parts)
    assert os.listdir("out") == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"column": "cuont"}, "did you mean `count`"),
        ({"set.itme": "x"}, "did you mean `item`"),
        ({"set": "x"}, "set.FIELD"),
        ({"max_rejects": "1"}, "needs the option `rejects`"),
        ({"path": "."}, "is a folder"),
    ],
)
def test_a_wrong_writing_is_refused_before_any_task(options: dict[str, str], words: str) -> None:
    with pytest.raises(fm.Error, match=words):
        writer(**options)


def test_a_partition_publishes_each_of_its_reject_files() -> None:
    write_job(STOCK)
    texts = [BAD, BAD.decode().encode("utf-16")]
    with zipfile.ZipFile("in.zip", "w") as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"{number}.txt", text)
    assert rows(reader("in.zip", rejects="bad")) == []
    assert sorted(path.read_bytes() for path in Path("bad").glob("*.txt")) == sorted(texts)
    assert len(list(Path("bad").glob("*.jsonl"))) == 2


def test_tasks_decrypt_with_the_keys_beside_the_job(
    flatmill: Flatmill, gpg: Any, monkeypatch: pytest.MonkeyPatch
) -> None:
    pgp_jobs.write_job(flatmill, gpg, "secret_key", "signer", "recipients")
    pgp_jobs.send(gpg, "in.txt.pgp", GOOD + BAD)
    with pytest.raises(fm.JobError, match="store their rows unencrypted"):
        FlatmillSource({"job": "job.toml", "path": "out.pgp"}).writer(
            StructType([StructField("count", LongType())]), False
        )
    source, folder = reader(Path("in.txt.pgp").resolve(), split_size=20, rejects="bad"), Path("bad").resolve()
    monkeypatch.chdir("/")
    assert len(rows(source)) == 1
    reasons, rejects = sorted(folder.iterdir())
    assert reasons.name.endswith(".txt.jsonl.pgp")
    assert gpg.read(rejects.read_bytes(), by="us-25519", to=["us-25519", "partner-25519"]) == BAD
