"""Lists, parameters, strict rules and duplicates in Spark."""

import contextlib
import gzip
import pickle
import sqlite3
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import flatmill as fm
import pytest
from conftest import Flatmill
from flatmill.spark._source import FlatmillSource
from frames import COUNT, GOOD, ITEM, job
from pyarrow import fs
from pyspark.sql import SparkSession
from pyspark.sql.types import LongType, StructField, StructType
from test_spark import joined, reader, rows, session, staged, write_job

pytestmark = [pytest.mark.usefixtures("flatmill"), pytest.mark.filterwarnings("ignore::flatmill.DiscardWarning")]

PINS, NAILS = b"pins    1\n", b"nails   2\n"
ITEMS = {"name": "items", "path": "items.csv", "key": "item"}
BIN = {"name": "bin", "value": "lookup('items', item, 'bin')"}
LISTED = job({**ITEM, "lookup": "items"}, COUNT, BIN, lookup=[ITEMS])
PRICED = job(ITEM, COUNT, {"name": "cost", "value": "count * params.unitPrice"}, params={"unitPrice": 1})
# A layout with a list, a parameter, a key and a strict rule.
GUARDED = {
    "params": {"Most": 5},
    "lookup": [{"name": "counts", "path": "counts.csv", "key": "count"}],
    "record": [
        {
            "fields": [ITEM, {**COUNT, "lookup": "counts", "strict": {"min": 2}}],
            "unique": ["count"],
            "checks": [{"test": "count <= params.Most"}],
        }
    ],
}


def unique(*key: str) -> dict[str, Any]:
    return {"record": [{"fields": [ITEM, COUNT], "unique": key}]}


def test_the_parts_of_a_file_get_the_lists_that_the_driver_read() -> None:
    Path("items.csv").write_text("item,bin\nbolts,07\npins,\n")
    with contextlib.closing(sqlite3.connect("counts.db")) as database:
        database.executescript("CREATE TABLE t (n); INSERT INTO t VALUES (1), (12)")
    counts = {"name": "counts", "path": "counts.db", "query": "SELECT n FROM t", "key": "n"}
    write_job(job({**ITEM, "lookup": "items"}, {**COUNT, "lookup": "counts"}, BIN, lookup=[ITEMS, counts]))
    Path("in.txt").write_bytes(GOOD + NAILS + PINS + b"pins    3\n")
    source = FlatmillSource({"job": "job.toml", "path": "in.txt", "split_size": "10"})
    schema = source.schema()
    for name in ("items.csv", "counts.db", "job.toml"):
        Path(name).unlink()
    reading = pickle.loads(pickle.dumps(source)).reader(schema)
    assert len(reading.partitions()) == 4
    assert [(row["item"], row["bin"]) for row in rows(reading)] == [("bolts", "07"), ("pins", None)]


def test_a_list_with_no_rows_is_shipped_and_a_wrong_one_is_refused() -> None:
    write_job(LISTED)
    Path("in.txt").write_bytes(GOOD)
    Path("items.csv").write_text("item,bin\n")
    assert rows(reader("in.txt")) == []
    Path("items.csv").write_text("item,bin\nbolts,1\nbolts,2\n")
    with pytest.raises(fm.JobError, match="stands twice"):
        reader("in.txt")


def test_a_task_has_the_drivers_date() -> None:
    write_job(job(ITEM, COUNT, {"name": "day", "value": "current_date"}))
    Path("in.txt").write_bytes(GOOD * 2)
    before, source = date.today(), reader("in.txt", split_size=10)
    assert before <= rows(source)[0]["day"] <= date.today()
    source.task.shipped.today = 1
    assert [row["day"] for row in rows(source)] == [date(1970, 1, 2)] * 2


def test_strict_rules_apply_when_asked() -> None:
    write_job(job(ITEM, {**COUNT, "strict": {"max": 10}}))
    Path("in.txt").write_bytes(GOOD + PINS)
    assert [len(rows(reader("in.txt", split_size=10, strict=strict))) for strict in (False, True)] == [2, 1]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"strict": "yes"}, "true or false"),
        ({"set.unitPrize": 2}, "did you mean `unitPrice`"),
        ({"set.unitprice": "x"}, "is a number"),
    ],
)
def test_wrong_options_are_refused(options: dict[str, Any], words: str) -> None:
    write_job(PRICED)
    with pytest.raises(fm.JobError, match=words):
        reader("in.txt", **options)


def test_one_task_reads_all_files_that_unique_compares(flatmill: Flatmill) -> None:
    write_job(unique("item"))
    Path("in").mkdir()
    Path("in/a.txt").write_bytes(GOOD * 2)
    Path("in/b.txt").write_bytes(PINS + GOOD)
    Path("in/c.gz").write_bytes(gzip.compress(NAILS + PINS))
    source = reader("in", split_size=10, rejects="bad")
    (partition,) = source.partitions()
    flatmill.run("in/*", "-o", "out.csv", "--rejects", "expected.txt", exit_code=1)
    assert [row["item"] for row in rows(source)] == ["bolts", "pins", "nails"]
    assert joined("bad", b"") == Path("expected.txt").read_bytes() == GOOD * 2 + PINS
    for file in partition.files:
        file.system = fs.SubTreeFileSystem("/", fs.LocalFileSystem())
    assert [item for batch in source.read(partition) for item in batch["item"].to_pylist()] == [
        "bolts",
        "pins",
        "nails",
    ]
    Path("in/0.txt").write_bytes(NAILS)
    with pytest.raises(fm.JobError, match="with other files"):
        source.partitions()


@pytest.mark.parametrize(("strict", "partitions", "count"), [(False, 2, 2), (True, 1, 1)])
def test_a_key_within_each_file_leaves_a_task_for_each(strict: bool, partitions: int, count: int) -> None:
    write_job({"record": [{**unique("_file", "item")["record"][0], "strict": {"unique": ["count"]}}]})
    for folder in "ab":
        Path(folder).mkdir()
        Path(folder, "in.txt").write_bytes(GOOD * 2)
    source = reader("[ab]/in.txt", split_size=10, strict=strict)
    assert (len(source.partitions()), len(rows(source))) == (partitions, count)


def test_the_commit_has_the_list_and_finds_duplicates_across_tasks() -> None:
    Path("counts.csv").write_text("count\n1\n2\n7\n9\n")
    options = {"job": write_job(GUARDED), "path": "out.txt", "set.most": "8", "max_rejects": "4", "rejects": "bad"}
    writing = FlatmillSource(options).writer(StructType([StructField("count", LongType())]), False)
    writing = pickle.loads(pickle.dumps(writing))
    Path("counts.csv").unlink()
    writing.commit([staged(writing, 1, 2, 3), staged(writing, 7, 2, 9)])
    assert Path("out.txt").read_text().split() == ["2", "7"]


class TestWithExecutorsOfTheirOwn:
    @pytest.fixture(scope="class")
    @staticmethod
    def spark(tmp_path_factory: pytest.TempPathFactory) -> Iterator[SparkSession]:
        with session("local-cluster[2,1,512]", tmp_path_factory.mktemp("spark")) as spark:
            yield spark

    def test_a_frame_outlasts_its_lists_file(self, spark: SparkSession) -> None:
        Path("items.csv").write_text("item,bin\nbolts,07\n" + "".join(f"{n},{n}\n" for n in range(200_000)))
        Path("in.txt").write_bytes((GOOD + NAILS) * 3)
        source = spark.read.format("flatmill").options(job=write_job(LISTED), split_size=20)
        frame = source.load(str(Path("in.txt").resolve()))
        Path("items.csv").unlink()
        assert [row.bin for row in frame.collect()] == ["07"] * 3
        assert frame.where("count = 12").count() == 3

    def test_a_parameter_decides_a_columns_type(self, spark: SparkSession) -> None:
        Path("in.txt").write_bytes(GOOD)
        source = spark.read.format("flatmill").option("job", write_job(PRICED)).option("set.unitPrice", 0.25)
        assert source.option("strict", True).load(str(Path("in.txt").resolve())).first().cost == Decimal("3.00")

    def test_a_save_applies_all_checks(self, spark: SparkSession) -> None:
        Path("counts.csv").write_text("count\n2\n7\n")
        frame = spark.range(3, numPartitions=3).selectExpr("if(id = 1, 7, 2) AS count")
        writer = frame.write.format("flatmill").options(**{"job": write_job(GUARDED), "set.Most": 8}).mode("overwrite")
        path = Path("out.txt").resolve()
        with pytest.raises(Exception, match="line 3: it has the same count as <DataFrame>, line 1"):
            writer.save(str(path))
        writer.options(max_rejects=1, rejects=str(Path("bad").resolve())).save(str(path))
        assert path.read_text().split() == ["2", "7"]
