"""Lakes, as DuckDB, Polars and pyarrow read them back."""

import json
import multiprocessing
import os
import random
import shlex
import signal
import subprocess
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb
import flatmill as fm
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from conftest import BINARY
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.filesystems import AbstractedFS
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer
from seeds import SEED

SALES = """
[[record]]
name = "sale"
fields = [{ name = "shop", width = 6 }, { name = "n", width = 7, type = "integer", align = "left" }]
"""
LAKE = 'output = { to = "lake", partition_by = ["shop"] }\n'
TEXTS = ["a", "A", "a/b", "a\\b", "a=b", "50%", "%41", "..", ".", "a b", " a ", "a+b", "Zürich", "東京", "NULL", "null"]
TEXTS += ["_a", "a\nb", "*?:[x]#", "${HOME}{input}", "x" * 253, None]
TYPES = {
    "string": (pa.string(), ["007", "12"]),
    "integer": (pa.int64(), [-(2**63), 0, 7]),
    "decimal": (pa.decimal128(38, 2), [Decimal("-1.50"), Decimal("12345678901234567890.10")]),
    "float": (pa.float64(), [1e300, -0.25]),
    "boolean": (pa.bool_(), [True, False]),
    "date": (pa.date32(), [date(2025, 1, 31), date(9999, 12, 31)]),
    "time": (pa.time64("us"), [time(9, 30), time(23, 59, 59, 250000)]),
    "datetime": (pa.timestamp("us"), [datetime(2025, 1, 31, 9, 30), datetime(1999, 1, 1, 0, 0, 1, 5)]),
}


def sales(lake="lake"):
    return duckdb.sql(f"SELECT shop, n FROM '{lake}/**/*.parquet' ORDER BY n").fetchall()


def data_files(lake="lake"):
    return sorted(path for path in Path(lake).rglob("*") if path.is_file() and "_flatmill" not in path.parts)


def of_table(flatmill, table, fields, partition_by='["k"]', exit_code=0):
    """Runs a job that takes a Parquet file to a lake, and gives its messages."""
    pq.write_table(table, "in.parquet")
    output = f'output = {{ to = "lake", partition_by = {partition_by} }}'
    flatmill.job(f'input.format = "parquet"\n{output}\n[[record]]\nfields = [{fields}]')
    return flatmill.run("in.parquet", exit_code=exit_code).stderr.decode()


def peak_megabytes(output):
    """Of a run that may have 100 files open."""
    script = f"ulimit -n 100; /usr/bin/time -f%M '{BINARY}' run job.toml in.txt -q --threads 2 -o {output}"
    return int(subprocess.run(script, shell=True, check=True, capture_output=True).stderr) >> 10


def field(name, kind):
    return f'{{ name = "{name}", type = "{kind}"{", scale = 2" * (kind == "decimal")} }}'


def test_every_reader_gets_each_text_back(flatmill):
    table = pa.table({"k": TEXTS, "n": range(len(TEXTS))})
    of_table(flatmill, table, '{ name = "k", keep_spaces = true }, ' + field("n", "integer"))
    assert [len(path.parts) for path in data_files()] == [3] * len(TEXTS)
    assert [k for (k,) in duckdb.sql("SELECT k FROM 'lake/**/*.parquet' ORDER BY n").fetchall()] == TEXTS
    assert pl.read_parquet("lake").sort("n")["k"].to_list() == TEXTS
    assert ds.dataset("lake", partitioning="hive").to_table().sort_by("n")["k"].to_pylist() == TEXTS


@pytest.mark.parametrize("kind", TYPES)
def test_each_type_names_folders_and_is_stored(flatmill, kind):
    arrow, values = TYPES[kind]
    column = pa.array([*values, None], arrow)
    table = pa.table({"k": column, "v": column, "n": range(len(column))})
    said = of_table(flatmill, table, ", ".join([field("k", kind), field("v", kind), field("n", "integer")]))
    assert ('tell the readers of lake the type of "k"' in said) == (kind in ("string", "decimal"))
    both = [(value, value) for value in column.to_pylist()]
    sql_type = duckdb.from_arrow(table).types[0]
    typed = f"read_parquet('lake/**/*.parquet', hive_types = {{k: '{sql_type}'}})"
    assert duckdb.sql(f"SELECT k, v FROM {typed} ORDER BY n").fetchall() == both
    frame = pl.read_parquet("lake", hive_schema={"k": pl.Series(column).dtype})
    assert frame.sort("n").select("k", "v").rows() == both
    # pyarrow parses no decimal from a folder's name.
    folders = ds.partitioning(pa.schema({"k": pa.string() if kind == "decimal" else arrow}), flavor="hive")
    assert ds.dataset("lake", partitioning=folders).to_table().sort_by("n")["k"].cast(arrow).equals(table["k"])


def test_a_value_that_cannot_name_a_folder_rejects_its_record(flatmill):
    texts = ["__HIVE_DEFAULT_PARTITION__", "x" * 254, "/" * 85, "é" * 127, "empty", "fine"]
    fields = """{ name = "t", hidden = true }, { name = "k", value = "replace(t, 'empty', '')" }, """
    said = of_table(flatmill, pa.table({"t": texts, "n": range(6)}), fields + field("n", "integer"), exit_code=1)
    assert said.count("cannot name a folder of the lake") == 5 and "256 bytes, and the most is 255" in said
    assert pq.read_table("rejected.parquet")["t"].to_pylist() == texts[:5]
    assert pl.read_parquet("lake").select("k", "n").rows() == [("fine", 5)]


@pytest.mark.parametrize(
    ("keys", "ending", "reader"),
    [
        ('format = "csv"', ".csv", "read_csv"),
        ('format = "tsv", compression = "gzip"', ".tsv.gz", "read_csv"),
        ('format = "jsonl", compression = "zstd"', ".jsonl.zst", "read_json"),
        ('format = "json"', ".json", "read_json"),
        ('compression = "zstd"', ".parquet", "read_parquet"),
        ('format = "arrow"', ".arrow", None),
    ],
)
def test_each_format(flatmill, keys, ending, reader):
    flatmill.job(LAKE.replace(" }", f", {keys} }}") + SALES)
    flatmill.run("-", input=b"north 1\nsouth 2\nnorth 3\n")
    assert [path.name.endswith(ending) for path in data_files()] == [True, True]
    arrow = None if reader else ds.dataset("lake", format="arrow", partitioning="hive")  # noqa: F841
    source = f"{reader}('lake/**/*{ending}')" if reader else "arrow"
    assert duckdb.sql(f"SELECT shop, n FROM {source} ORDER BY n").fetchall() == [
        ("north", 1),
        ("south", 2),
        ("north", 3),
    ]


def test_ten_thousand_partitions_take_few_handles_and_little_memory(flatmill):
    """The rows are several times what may wait in memory, and one partition has a third of them."""
    chance = random.Random(SEED)
    shops = [chance.randrange(1, 10_001) if n % 3 else 0 for n in range(300_000)] + list(range(10_001))
    Path("in.txt").write_text("".join(f"s{shop:<5}{n:<7}{n:0>500}\n" for n, shop in enumerate(shops)))
    flatmill.job(LAKE + SALES.replace("}]", '}, { name = "note", width = 500 }]'))
    assert peak_megabytes("lake") < peak_megabytes("one.parquet") + 96
    assert len(data_files()) == 10_001
    frame = pl.read_parquet("lake")
    assert frame.sort("n")["shop"].to_list() == [f"s{shop}" for shop in shops]
    assert frame.select((pl.col("note").cast(pl.Int64) == pl.col("n")).all()).item()
    assert frame.select((pl.col("n").diff().over("shop") > 0).all()).item(), "rows keep their order"


def test_too_many_partitions_stop_the_run_before_any_is_made(flatmill):
    flatmill.job(LAKE + SALES)
    done = flatmill.run("-", input=b"".join(b"%-6d1\n" % n for n in range(100_001)), exit_code=3)
    assert b"over 100,000 partitions" in done.stderr and not Path("lake").exists()


def test_each_night_adds_and_a_night_without_rows_changes_nothing(flatmill):
    flatmill.job(LAKE + "cleanse.max_rejects = 1\n" + SALES)
    flatmill.run("-", input=b"north 1\nsouth 2\n")
    flatmill.run("-", input=b"north 3\n")
    before = sorted(Path("lake").rglob("*"))
    flatmill.run("-", input=b"")
    flatmill.run("-", input=b"north x\n", exit_code=1)
    flatmill.run("-", input=b"west  4\nwest  x\nwest  y\n", exit_code=3)
    assert sorted(Path("lake").rglob("*")) == before
    assert sales() == [("north", 1), ("south", 2), ("north", 3)]
    assert len(pl.read_parquet("lake")) == len(pq.read_table("lake")) == 3


class CaselessFiles(AbstractedFS):
    """Finds a name in any letter case, as the disks of Windows and macOS do."""

    def ftp2fs(self, ftppath):
        path = Path(self.root)
        for part in self.ftpnorm(ftppath).split("/"):
            path = next((found for found in path.glob("*") if found.name.lower() == part.lower()), path / part)
        return str(path)


def test_a_store_that_ignores_letter_case_stops_values_from_mixing(flatmill):
    users = DummyAuthorizer()
    users.add_user("user", "secret", os.getcwd(), perm="elradfmw")
    handler = type("Handler", (FTPHandler,), {"authorizer": users, "abstracted_fs": CaselessFiles})
    server = FTPServer(("127.0.0.1", 0), handler)
    url = f"ftp://user:secret@127.0.0.1:{server.address[1]}/lake"
    serving = multiprocessing.get_context("fork").Process(target=server.serve_forever)
    serving.start()
    try:
        flatmill.job(LAKE + SALES)
        flatmill.run("-", "-o", url, input=b"north 1\n")
        for rows in [b"North 2\n", b"south 3\nSOUTH 4\n"]:
            assert b"spelled differently" in flatmill.run("-", "-o", url, input=rows, exit_code=3).stderr
    finally:
        serving.kill()
        server.close_all()
    assert sales() == [("north", 1)] and len(data_files()) == 1


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_run_that_ends_while_it_writes_its_files_leaves_no_row(flatmill, how):
    flatmill.job(LAKE + SALES)
    Path("in.txt").write_text("".join(f"s{n:<5}{n}\n" for n in range(20_000)))
    run = flatmill.start("in.txt")
    while not any(Path("lake").glob("*/.flatmill-*")):
        assert run.poll() is None
    run.send_signal(how)
    assert run.wait() != 0 and not any(Path("lake").rglob("part-*"))
    flatmill.run("-", input=b"north 1\n")
    assert pl.read_parquet("lake").rows() == [(1, "north")] and len(data_files()) == 1


def test_another_kind_of_lake_is_left_alone(flatmill):
    flatmill.job(LAKE + SALES)
    flatmill.run("-", input=b"north 1\n")
    assert b"its files are parquet, and not csv" in flatmill.run("-", "--to", "csv", input=b"", exit_code=2).stderr
    flatmill.job(LAKE.replace('"shop"', '"n"') + SALES)
    assert b"its folders are by shop, and not by n" in flatmill.run("-", input=b"north 2\n", exit_code=2).stderr
    assert sales() == [("north", 1)]


def test_words_in_the_path_and_several_record_types(flatmill):
    refund = SALES.replace('"sale"', '"refund"\nwhen = { start = 7, equals = "-" }')
    flatmill.job(LAKE.replace('"lake"', '"lake/{record}/{input}-{timestamp}"') + refund + SALES)
    Path("a.txt").write_text("north 1\nnorth -2\n")
    Path("b.txt").write_text("south 3\n")
    flatmill.run("a.txt", "b.txt")
    assert sales("lake/sale/a.txt-2*") == [("north", 1)] and sales("lake/sale/b.txt-2*") == [("south", 3)]
    assert sales("lake/refund") == [("north", -2)] and Path("lake/_flatmill").is_dir()
    assert b"a lake holds one table" in flatmill.run("a.txt", "-o", "all", "--to", "jsonl", exit_code=2).stderr
    flatmill.run("a.txt", "-o", "refunds", "--record", "refund")
    assert sales("refunds") == [("north", -2)]


def test_a_caller_may_ask_for_one_file(flatmill):
    flatmill.job(LAKE + SALES)
    Path("in.txt").write_text("north 1\n")
    assert flatmill.run("in.txt", "-o", "-").stdout == b"shop,n\nnorth,1\n"
    flatmill.run("in.txt", "-o", "one.parquet")
    assert pq.read_table("one.parquet").to_pylist() == [{"shop": "north", "n": 1}]
    flatmill.run("in.txt", "-o", "many.parquet/")
    flatmill.run("in.txt", "-o", "many.parquet")
    assert sales("many.parquet") == [("north", 1)] * 2 and not Path("lake").exists()


def test_python_reads_a_frame_and_writes_no_lake(flatmill):
    flatmill.job("input.once = true\n" + LAKE + SALES)
    Path("in.txt").write_text("north 1\n")
    assert fm.read("job.toml", "in.txt").to_polars().rows() == [("north", 1)]
    assert not Path("lake").exists()


def test_the_page_tests_the_job_and_downloads_one_file(ui):
    test = ui.test(LAKE + SALES, ui.upload(b"north 1\n"))
    assert ui.download(f"tests/{test['id']}/clean", format="csv") == b"shop,n\nnorth,1\n"
    assert not Path("lake").exists()


@pytest.mark.parametrize("lake", ["lake", "lake/{record}.parquet"])
def test_corrected_rejects_join_the_lake_once(flatmill, lake):
    flatmill.job('input.move_to = "done"\n' + LAKE.replace("lake", lake) + SALES)
    Path("day.txt").write_text("north 1\nsouth x\n")
    said = flatmill.run("day.txt", exit_code=1).stderr.decode()
    Path("rejected.txt").write_text("south 2\n")
    subprocess.run("mkdir copy && cp -p rejected.* copy", shell=True, check=True)
    assert b"add `--resubmit`" in flatmill.run("rejected.txt", exit_code=2).stderr
    flatmill.call(*shlex.split(said.split("once corrected: flatmill ")[1]))
    for rejects in ["rejected.txt", "copy/rejected.txt"]:
        assert b"resubmitted already" in flatmill.run(rejects, "--resubmit", exit_code=2).stderr
    assert sales() == [("north", 1), ("south", 2)] and Path("done/day.txt").exists()


def test_a_glob_passes_over_the_jobs_own_lake(flatmill):
    flatmill.job('input = { path = ["*/*/*", "*/*"], if_none = "ok", once = true }\n' + LAKE + SALES)
    Path("in").mkdir()
    Path("in/day.txt").write_text("north 1\n")
    flatmill.run()
    flatmill.run("--report", "report.json")
    report = json.loads(Path("report.json").read_text())
    assert (report["files"], report["skipped"]) == ([], ["in/day.txt"])


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_a_changed_type_or_format_is_refused_even_behind_an_empty_folder(flatmill, format):
    flatmill.job(LAKE + SALES)
    for _ in range(2):
        flatmill.run("-", "--to", format, input=b"north 1\n")
    Path("lake/shop=aaa").mkdir()
    assert b"and not csv" in flatmill.run("-", "--to", "csv", input=b"north 1\n", exit_code=2).stderr
    flatmill.job(LAKE + SALES.replace('"integer"', '"decimal", scale = 1'))
    assert b'its column "n" is Int64' in flatmill.run("-", "--to", format, input=b"north 1.5\n", exit_code=2).stderr


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_a_second_night_fits_a_lake_of_every_type(flatmill, format):
    fields = [{"name": kind, "type": kind, **({"scale": 2} if kind == "decimal" else {})} for kind in TYPES]
    output = {"to": "lake", "format": format, "partition_by": ["shop"]}
    job = {"input": {"format": "arrow"}, "record": [{"fields": [{"name": "shop"}, *fields]}], "output": output}
    table = pa.table({"shop": ["a", "a"], **{kind: pa.array(values[:2], own) for kind, (own, values) in TYPES.items()}})
    for _ in range(2):
        fm.run(job, table)
    assert ds.dataset("lake", format=format).count_rows() == 4
