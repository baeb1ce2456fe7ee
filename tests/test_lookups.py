"""Reference lists in each kind of table, and the date of a run."""

import datetime
import gzip
import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest

DEPOTS = pa.table({"Code": [1, 2, 3], "Town Name": ["Hull", "York", None], "unused": [b"a", b"b", b"c"]})
ROWS = [(1, "Hull"), (2, "York"), (3, None)]


def job(path, more=""):
    return f"""
[[lookup]]
name = "depots"
path = "{path}"
key = "code"
{more}
[[record]]
fields = [
  {{ name = "depot", width = 2, type = "integer", lookup = "depots" }},
  {{ name = "town", value = "lookup('depots', depot, 'town_name')" }},
]
"""


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Depots")
    for row in [["Our depots"], [], ["Code", "Town Name"], *ROWS]:
        sheet.append(row)
    book.save(path)


def database(path):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE depots (code INTEGER, town_name TEXT)")
        connection.executemany("INSERT INTO depots VALUES (?, ?)", ROWS)


TABLES = {
    "list.csv": lambda path: path.write_text(
        "\ufeffOur depots\r\nCODE;Town Name\r\n01;Hull\r\n;\r\n 2 ;York\r\n3;\r\n"
    ),
    "list.tsv.gz": lambda path: path.write_bytes(gzip.compress(b"code\ttown_name\n1\tHull\n2\tYork\n3\t\n")),
    "list.jsonl": lambda path: path.write_text(
        "".join(json.dumps({"code": a, "town_name": b}) + "\n" for a, b in ROWS)
    ),
    "list.xlsx": workbook,
    "list.parquet": lambda path: pyarrow.parquet.write_table(DEPOTS, path),
    "list.arrow": lambda path: pyarrow.feather.write_feather(DEPOTS, path, compression="uncompressed"),
    "list.db": database,
}


@pytest.mark.parametrize("name", TABLES)
def test_a_list_is_any_table_beside_the_job(flatmill, name):
    Path("jobs").mkdir()
    TABLES[name](Path("jobs", name))
    Path("jobs/job.toml").write_text(job(name, 'query = "SELECT * FROM depots"' if name.endswith("db") else ""))
    done = flatmill.call("run", "jobs/job.toml", "-", input=b"02\n 9\n03\n 1\n", exit_code=1)
    assert done.stdout == b"depot,town\n2,York\n3,\n1,Hull\n"
    assert b"9 is not in the list of depots" in done.stderr


def test_a_list_may_be_a_query_of_postgres(flatmill, pg):
    flatmill.job(job(pg.url(), """query = "SELECT 2 AS code, 'York' AS town_name" """))
    assert flatmill.run("-", input=b"02\n").stdout == b"depot,town\n2,York\n"


def test_a_layout_has_its_lists_and_parameters_too(flatmill):
    Path("list.csv").write_text("code,town_name\n1,Hull\n")
    Path("layout.toml").write_text("""
params.mark = "a"
lookup = { name = "depots", path = "list.csv", key = "code" }
[[record]]
fields = [
  { name = "depot", width = 2, type = "integer", lookup = "depots" },
  { name = "town", width = 6, write = "lookup('depots', depot, 'town_name') || params.mark" },
]""")
    Path("in.csv").write_text("depot\n1\n7\n")
    flatmill.job('input.format = "delimited"\noutput.layout = "layout.toml"\nrecord.fields = [{ name = "depot" }]')
    for call in [("write", "layout.toml"), ("run", "job.toml")]:
        done = flatmill.call(*call, "in.csv", "--set", "mark=b", "--max-rejects", "1", exit_code=1)
        assert done.stdout == b" 1Hullb \n"
        assert b"line 3" in done.stderr and b"7 is not in the list of depots" in done.stderr


def test_a_list_is_neither_overwritten_nor_taken_for_an_input(flatmill):
    Path("list.csv").write_text("code,town_name\n1,Hull\n")
    Path("in.csv").write_text("01\n")
    flatmill.job(job("list.csv"))
    assert b"both a list and the output" in flatmill.run("in.csv", "-o", "list.csv", exit_code=2).stderr
    assert flatmill.run("*.csv").stdout == b"depot,town\n1,Hull\n"


def test_many_keys_of_any_length_are_found(flatmill):
    keys = [f"{n:0{n % 30}}" for n in range(60_000)]
    Path("list.csv").write_text("code,n\n" + "".join(f"{key},{n}\n" for n, key in enumerate(keys) if n % 3))
    flatmill.job("""
lookup = { name = "l", path = "list.csv", key = "code" }
record.fields = [{ name = "k", width = 30, lookup = "l", hidden = true }, { name = "n", value = "lookup('l', k, 'n')" }]
""")
    done = flatmill.run("-", input="".join(f"{key:30}\n" for key in keys).encode(), exit_code=1)
    assert done.stdout.decode().split()[1:] == [str(n) for n in range(60_000) if n % 3]


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "Pacific/Pago_Pago"])
def test_current_date_is_that_of_the_machines_time_zone(flatmill, zone):
    flatmill.job(
        'record.fields = [{ name = "a", width = 1, hidden = true }, { name = "d", value = "CURRENT_DATE - 1" }]'
    )
    yesterday = lambda: str(datetime.datetime.now(ZoneInfo(zone)).date() - datetime.timedelta(1))  # noqa: E731
    before = yesterday()
    found = flatmill.run("-", input=b"x\n", env={**os.environ, "TZ": zone}).stdout.decode().split()[1]
    assert found in {before, yesterday()}


def test_strict_rules_have_the_date_and_their_lists_when_a_table_is_written(flatmill, tmp_path):
    (tmp_path / "list.csv").write_text("code,town\na,Leeds\n")
    (tmp_path / "table.csv").write_text("k\na\n")
    (tmp_path / "layout.toml").write_text("""
lookup = { name = "l", path = "list.csv", key = "code" }
[[record]]
fields = [{ name = "k", width = 1 }]
strict.checks = [{ test = "current_date > DATE '2020-01-01' AND lookup('l', k, 'town') = 'Leeds'", message = "no" }]
""")
    assert flatmill.call("write", tmp_path / "layout.toml", tmp_path / "table.csv").stdout.split() == [b"a"]
