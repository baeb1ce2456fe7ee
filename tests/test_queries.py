"""PostgreSQL and SQLite as inputs."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pytest
from conftest import Flatmill
from servers.postgres import PASSWORD, Server, cutting

Database = Callable[[str], str]
COUNT = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 100000) "


def job(query: str, fields: str = '{ name = "v" }') -> str:
    return f'[input]\nformat = "database"\nquery = {json.dumps(query)}\n[[record]]\nfields = [{fields}]\n'


def sqlite(sql: str) -> str:
    with closing(sqlite3.connect("in.db")) as connection:
        connection.executescript(sql)
    return "in.db"


@pytest.fixture(params=["sqlite", "postgres"])
def database(request: pytest.FixtureRequest, pg: Server) -> Database:
    """Runs statements, and gives the input's name."""
    return sqlite if request.param == "sqlite" else lambda sql: (pg.run(sql), pg.url(user=f"owner:{PASSWORD}"))[1]


def rows(flatmill: Flatmill, *args: str, exit_code: int = 0) -> list[list[object]]:
    done = flatmill.run(*args, "--to", "jsonl", exit_code=exit_code)
    assert b"s3cr" not in done.stdout + done.stderr
    return [list(json.loads(line, parse_float=str).values()) for line in done.stdout.splitlines()]


def texts(flatmill: Flatmill, source: str, values: dict[str, str | None]) -> None:
    fields = ", ".join(f'{{ name = "f{n}", column = {n + 1} }}' for n in range(len(values)))
    flatmill.job(job(f"SELECT {', '.join(values)}", fields))
    assert rows(flatmill, source) == [list(values.values())]


def test_postgres_values_keep_their_digits_under_any_settings(flatmill: Flatmill, pg: Server) -> None:
    values = {
        f"-{'9' * 50}.0100": f"-{'9' * 50}.0100",
        "0.1::float8 + 0.2": "0.30000000000000004",
        "0.1::real": "0.1",
        "true": "true",
        "'f'::text": "f",
        "NULL": None,
        "E'é\\n\"\\\\'": 'é\n"\\',
        "date '0001-02-03'": "0001-02-03",
        "timestamptz '2025-01-02 03:04:05.25+01'": "2025-01-02 02:04:05.25+00",
        "'ab'::bytea": "\\x6162",
    }
    texts(flatmill, pg.url("options=-cDateStyle%3DGerman%20-cextra_float_digits%3D-5%20-cTimeZone%3DJapan"), values)


def test_sqlite_values_keep_their_digits(flatmill: Flatmill) -> None:
    values = {"-9223372036854775808": str(-(2**63)), "0.1 + 0.2": "0.30000000000000004", "NULL": None}
    texts(
        flatmill,
        sqlite(""),
        values | {"-1e999": "-Infinity", "x'00ff'": "\\x00ff", "'a' || char(0, 10) || 'é'": "a\0\né"},
    )
    flatmill.job(job("SELECT CAST(x'ff' AS TEXT) AS v"))
    assert b'"v" is not UTF-8 in row 1' in flatmill.run("in.db", exit_code=3).stderr


def test_every_output_type_is_read_back(flatmill: Flatmill, database: Database) -> None:
    values = {"integer": "-1", "float": "1e300", "boolean": "true", "date": "0001-01-01", "time": "01:02:03.25"}
    values |= {"datetime": "9999-12-31 23:59:59.9", "decimal": "12345678901234567890.10"}
    fields = ", ".join(f'{{ name = "{kind}", type = "{kind}" }}' for kind in values)
    fields = fields.replace('"decimal" }', '"decimal", scale = 2 }')
    flatmill.job(f'[input]\nformat = "delimited"\n[[record]]\nfields = [{fields}]')
    Path("in.csv").write_text(f"{','.join(values)}\n{','.join(values.values())}\n")
    expected, source = rows(flatmill, "in.csv"), database("")
    flatmill.run("in.csv", "-o", source)
    flatmill.job(job("SELECT * FROM record", fields))
    assert rows(flatmill, source) == expected


def test_rejects_are_objects_that_can_be_resubmitted(flatmill: Flatmill, database: Database) -> None:
    source = database("""CREATE TABLE t ("Order-ID" text, n text, note text);
        INSERT INTO t VALUES ('1', '5', 'a'), ('x', '6', NULL), ('y', '7', 'c')""")
    fields = '{ name = "order_id", type = "integer" }, { name = "count", column = 2, type = "integer" }'
    flatmill.job(job("SELECT * FROM t", fields + """, { name = "from", value = "_file" }"""))
    assert [row[:2] for row in rows(flatmill, source, "--report", "report.json", exit_code=1)] == [[1, 5]]
    rejects = Path("rejected.txt").read_text()
    assert rejects == '{"order_id":"x","count":"6","note":null}\n{"order_id":"y","count":"7","note":"c"}\n'
    assert "s3cr" not in Path("report.json").read_text() + Path("rejected.txt.jsonl").read_text()
    Path("rejected.txt").write_text(rejects.replace('"x"', "2").replace('"y"', '"3'))
    assert rows(flatmill, "rejected.txt", "--resubmit", exit_code=1) == [[2, 6, "rejected.txt"]]
    assert "not a JSON object" in Path("rejected-2.txt.jsonl").read_text()


def test_when_picks_a_record_type(flatmill: Flatmill, database: Database) -> None:
    text = job("SELECT 'H' AS kind, 'a' AS v UNION ALL SELECT 'D', 'b'")
    text += (
        'name = "head"\nwhen = { column = "kind", equals = "H" }\n[[record]]\nname = "rest"\nfields = [{ name = "v" }]'
    )
    flatmill.job(text)
    assert rows(flatmill, database("")) == [["head", "a"], ["rest", "b"]]


def test_many_rows_and_a_large_one_come_in_order(flatmill: Flatmill, database: Database) -> None:
    flatmill.job(job(COUNT + f"SELECT CASE n WHEN 7 THEN '{'x' * 200_000}' ELSE CAST(n AS text) END AS v FROM c"))
    assert rows(flatmill, database("")) == [["x" * 200_000 if n == 7 else str(n)] for n in range(1, 100_001)]


@pytest.mark.parametrize(
    ("query", "fields", "says"),
    [
        ("SELECT v AS amount FROM t WHERE false", '{ name = "amont" }', 'no column "amont"'),
        ("SELECT v FROM t", '{ name = "v", column = 2 }', "`column` 2"),
        ('SELECT v, v AS "V" FROM t', '{ name = "v" }', "several columns"),
        ("SELECT v FROM absent", '{ name = "v" }', "absent"),
        ("DELETE FROM t", '{ name = "v" }', "changes nothing"),
        ("DELETE FROM t RETURNING v", '{ name = "v" }', "cannot"),
        ("SELECT v FROM t; COMMIT; DELETE FROM t", '{ name = "v" }', "ultiple"),
    ],
)
def test_a_wrong_query_stops_and_changes_nothing(
    flatmill: Flatmill, database: Database, query: str, fields: str, says: str
) -> None:
    source = database("CREATE TABLE t (v text); INSERT INTO t VALUES ('kept')")
    flatmill.job(job(query, fields))
    assert says in flatmill.run(source, "-o", "out.csv", exit_code=3).stderr.decode()
    assert not Path("out.csv").exists()
    flatmill.job(job("SELECT v FROM t;"))
    assert rows(flatmill, source) == [["kept"]]


def test_a_query_that_is_cut_or_fails_late_delivers_nothing(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job(job(COUNT + "SELECT 'row ' || n AS v, 1 / (n - 99999) FROM c"))
    with cutting(pg, b"row 70000") as url:
        assert b"connection closed" in flatmill.run(url, "-o", "out.csv", exit_code=3).stderr
    assert b"division by zero" in flatmill.run(pg.url(), "-o", "out.csv", exit_code=3).stderr
    assert not Path("out.csv").exists()


def test_a_table_can_be_replaced_by_its_clean_rows(flatmill: Flatmill, pg: Server) -> None:
    pg.run("CREATE TABLE record (v text); INSERT INTO record VALUES ('a'), (NULL)")
    flatmill.job(job("TABLE record", '{ name = "v", required = true }') + '[output]\nmode = "replace"')
    flatmill.run(pg.url(), "-o", pg.url(), exit_code=1)
    assert pg.rows("TABLE record") == [("a",)]


@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ('query = "SELECT 1"', "", "needs a `query`"),
        ('"database"', '"delimited"', "`query` does not apply"),
        ("[input]", "[input]\nheader_lines = 1", "`header_lines` does not apply"),
        ('name = "v"', 'name = "v", width = 1', "`width` does not apply"),
        ('"database"\nquery = "SELECT 1"', '"delimited"', "is a database"),
    ],
)
def test_a_job_for_files_is_refused(flatmill: Flatmill, pg: Server, old: str, new: str, says: str) -> None:
    flatmill.job(job("SELECT 1").replace(old, new))
    assert says in flatmill.run(pg.url(), exit_code=2).stderr.decode()


def test_a_misspelt_name_in_quotes_is_no_text(flatmill: Flatmill, database: Database) -> None:
    source = database("CREATE TABLE t (v text); INSERT INTO t VALUES ('a')")
    flatmill.job(job("""SELECT v FROM t WHERE "vv" = 'a' """))
    assert b"vv" in flatmill.run(source, exit_code=3).stderr


def test_a_column_name_that_is_not_utf8(flatmill: Flatmill) -> None:
    file = Path(sqlite("CREATE TABLE t (v, Gebuhr)"))
    file.write_bytes(file.read_bytes().replace(b"Gebuhr", "Gebühr".encode("latin-1")))
    flatmill.job(job("SELECT * FROM t"))
    said = flatmill.run(file, "-q", exit_code=3).stderr
    assert said == b"error: cannot query in.db: a column's name is not UTF-8; leave it out of `query`\n"
