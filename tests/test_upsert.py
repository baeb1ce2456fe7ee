"""Upserts, and the lines of rows that a table refuses, in PostgreSQL and SQLite alike."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from test_released import RELEASED, query

FIELDS = """[[record]]
fields = [{ name = "id", width = 6, type = "integer" }, { name = "n", width = 9, type = "integer" }]
"""
UPSERT = 'output = { mode = "upsert", key = ["id"] }\n'
KEEP = 'errors.unparsable_field = { action = "null", reject = true }\n'
FAMILY = """
[[record]]
name = "head"
when = { start = 1, equals = "H" }
fields = [{ name = "id", start = 2, width = 5, type = "integer" }]
[[record]]
name = "item"
parent = "head"
fields = [{ name = "id", value = "head.id" }, { name = "n", start = 2, width = 5, type = "integer" }]
"""
MANY = range(40_000)


class Sqlite:
    def url(self):
        return "out.db"

    def run(self, sql):
        with closing(sqlite3.connect("out.db")) as connection:
            connection.executescript(sql)

    def rows(self, sql):
        return query("out.db", sql)


@pytest.fixture(params=["sqlite", "postgres"])
def database(request, flatmill):
    return Sqlite() if request.param == "sqlite" else request.getfixturevalue("pg")


def write(name, rows):
    Path(name).write_text("".join(f"{key:>6}{n:>9}\n" for key, n in rows))


def load(flatmill, database, *args, exit_code=0):
    done = flatmill.run(*args, "-o", database.url(), "--report", "report.json", exit_code=exit_code)
    return done.stderr.decode()


def counts():
    report = json.loads(Path("report.json").read_text())
    return report.get("added"), report.get("updated")


def test_the_last_record_with_a_key_wins(flatmill, database):
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, 1), (2, 1), (1, 2), *((n + 10, 0) for n in MANY), (2, 2)])
    write("b", [(2, 3), (3, 1)])
    assert "40,003 rows added, 3 updated" in load(flatmill, database, "a", "b")
    write("c", [(4, 1), (1, ""), ("", 1)])
    assert 'c, line 3, columns 1-6, field "id": it is empty' in load(flatmill, database, "c", exit_code=1)
    assert counts() == (1, 1)
    assert database.rows("SELECT * FROM record WHERE id < 10 ORDER BY id") == [(1, None), (2, 3), (3, 1), (4, 1)]


def test_only_an_upsert_reports_added_rows(flatmill, database):
    flatmill.job(FIELDS)
    write("a", [(1, 1)])
    assert "added" not in load(flatmill, database, "a")
    assert counts() == (None, None)


def test_other_columns_keep_their_values(flatmill, database):
    database.run("CREATE TABLE record (note text DEFAULT 'new', n int, id int UNIQUE)")
    database.run("INSERT INTO record VALUES ('old', 1, 1), ('alone', 1, 9)")
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, 2), (2, 2)])
    load(flatmill, database, "a")
    assert database.rows("SELECT * FROM record ORDER BY id") == [("old", 2, 1), ("new", 2, 2), ("alone", 1, 9)]


@pytest.mark.parametrize("index", ["INDEX i ON record (id)", "UNIQUE INDEX i ON record (id, n)"])
def test_the_key_needs_a_unique_index_of_its_own(flatmill, database, index):
    database.run(f"CREATE TABLE record (id int, n int); CREATE {index}")
    database.run("CREATE UNIQUE INDEX partial ON record (id) WHERE n > 0")
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, 1), (1, 2)])
    database.run(load(flatmill, database, "a", exit_code=2).split("`")[-2])
    load(flatmill, database, "a")
    assert database.rows("SELECT * FROM record") == [(1, 2)]


def test_each_record_type_has_its_key(flatmill, database):
    flatmill.job('output = { mode = "upsert", key = ["id", "item.n"] }' + FAMILY)
    Path("a").write_text("H    1\nI    1\nI    2\nI    1\n")
    load(flatmill, database, "a")
    assert counts() == (3, 1)
    load(flatmill, database, "a", "--record", "head")
    assert counts() == (0, 1)
    assert database.rows("SELECT * FROM item ORDER BY n") == [(1, 1), (1, 2)]


@pytest.mark.parametrize(
    ("output", "says"),
    [
        ('mode = "upsert"', "needs `key`"),
        ('key = "id"', 'without `mode = "upsert"`'),
        ('mode = "upsert", key = "n"', 'the table `head` has no column "n"'),
        ('mode = "upsert", key = "item.n"', "no column of the table `head`"),
        ('mode = "upsert", key = ["id", "item.id"]', "twice"),
        ('to = "out.db", time_zone = "UTC"', "does not apply to sqlite"),
    ],
)
def test_a_wrong_key_is_refused(flatmill, output, says):
    flatmill.job(f"output = {{ {output} }}" + FAMILY)
    assert says in flatmill.run("-", "-o", "out.db", exit_code=2, input=b"").stderr.decode()


def test_a_kept_record_updates_its_row_once_it_is_corrected(flatmill, database):
    flatmill.job('input = { once = true, move_to = "done" }\n' + UPSERT + KEEP + FIELDS)
    write("a", [(1, "x"), (2, 2), (3, "x")])
    load(flatmill, database, "a", exit_code=1)
    write("rejected.txt", [(1, 1), (3, "y")])
    assert "warning" not in load(flatmill, database, "rejected.txt", "--resubmit", exit_code=1)
    assert counts() == (0, 2)
    write("rejected-2.txt", [(3, 3)])
    load(flatmill, database, "rejected-2.txt", "--resubmit")
    assert "resubmitted already" in load(flatmill, database, "rejected.txt", "--resubmit", exit_code=2)
    # A file that comes again does not bring its old values back.
    shutil.copy("done/a", "a")
    assert "already loaded" in load(flatmill, database, "a")
    assert database.rows("SELECT * FROM record ORDER BY id") == [(1, 1), (2, 2), (3, 3)]


@pytest.mark.parametrize("rows", [[(1, "x"), (2, 7)], [(1, "x"), (2, "y"), (3, 3)]], ids=["in-place", "added-to"])
def test_a_kept_record_that_is_unchanged_does_not_undo_a_later_one(flatmill, database, rows):
    flatmill.job(UPSERT + KEEP + FIELDS)
    write("a", [(1, "x"), (1, 5), (2, "y")])
    load(flatmill, database, "a", exit_code=1)
    write("rejected.txt", rows)
    assert "they are unchanged" in load(flatmill, database, "rejected.txt", "--resubmit", exit_code=1)
    assert database.rows("SELECT * FROM record WHERE id < 3 ORDER BY id") == [
        (1, 5),
        (2, 7 if len(rows) == 2 else None),
    ]
    Path("rejected-2.txt").write_text(Path("rejected-2.txt").read_text().replace("x", "6"))
    load(flatmill, database, "rejected-2.txt", "--resubmit", exit_code=int(len(rows) == 3))
    assert database.rows("SELECT n FROM record WHERE id = 1") == [(6,)]


def test_a_refused_row_does_no_harm_if_a_later_one_has_its_key(flatmill, database):
    database.run(table("CHECK (n > 0)"))
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, -1), (2, 1), (2, -1), (2, -2)])
    write("b", [(1, 2), (2, 3)])
    assert "a, line 1: " in load(flatmill, database, "a", exit_code=3)
    load(flatmill, database, "a", "b")
    assert (counts(), database.rows("SELECT * FROM record ORDER BY id")) == ((2, 4), [(1, 2), (2, 3)])


def test_a_corrected_merged_record_updates_the_row_of_its_parent(flatmill, database):
    merged = FAMILY.replace('fields = [{ name = "id", value = "head.id" }, ', "merge = true\nfields = [")
    flatmill.job(UPSERT + KEEP + merged)
    Path("a").write_text("H    1\nI    x\n")
    load(flatmill, database, "a", exit_code=1)
    Path("rejected.txt").write_text("H    1\nI    5\n")
    load(flatmill, database, "rejected.txt", "--resubmit")
    assert database.rows("SELECT * FROM head") == [(1, 5)]


def test_a_key_that_is_a_place_cannot_be_resubmitted(flatmill):
    flatmill.job(UPSERT + FIELDS.replace('"id", width = 6, type = "integer"', '"id", value = "_line"'))
    Path("a").write_text(f"{1:9}\n{'x':9}\n")
    load(flatmill, Sqlite(), "a", exit_code=1)
    assert "would find the wrong row" in load(flatmill, Sqlite(), "rejected.txt", "--resubmit", exit_code=2)


def test_the_released_job_loads_either_database(flatmill, database):
    shutil.copytree(RELEASED / "accounts", ".", dirs_exist_ok=True)
    load(flatmill, database)
    assert database.rows("SELECT account, visits FROM record ORDER BY account") == [("A1", 4), ("B2", 1)]


def test_partitions_and_identity_columns_are_upserted(flatmill, pg):
    pg.run("""
        CREATE TABLE record (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n smallint) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF record FOR VALUES FROM (0) TO (5);
        CREATE TABLE high PARTITION OF record FOR VALUES FROM (5) TO (9); INSERT INTO record (n) VALUES (0)""")
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, 1), (7, 1), (7, 2), (7, 99_999)])
    load(flatmill, pg, "a", exit_code=1)
    assert (counts(), pg.rows("TABLE low"), pg.rows("TABLE high")) == ((1, 2), [(1, 1)], [(7, 2)])
    write("a", [(1, 2), (9, 1)])
    assert "a, line 2: no partition" in load(flatmill, pg, "a", exit_code=3)


@pytest.mark.parametrize("key", ['"id"', '["id", "n"]'])
def test_a_trigger_may_drop_only_an_update_that_changes_nothing(flatmill, pg, key):
    flatmill.job(UPSERT.replace('["id"]', key) + FIELDS)
    write("a", [(1, 1)])
    load(flatmill, pg, "a")
    pg.run("""
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
        CREATE TRIGGER t BEFORE INSERT ON record FOR EACH ROW WHEN (new.id = 9) EXECUTE FUNCTION f();
        CREATE TRIGGER u BEFORE UPDATE ON record FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""")
    write("a", [(1, 1), (2, 2)])
    load(flatmill, pg, "a")
    assert counts() == (1, 1)
    write("a", [(1, 1), (9, 9)])
    assert "drops rows" in load(flatmill, pg, "a", exit_code=3)


def test_runs_at_once_count_each_row_once(flatmill, pg):
    flatmill.job(UPSERT + FIELDS)
    pg.run(table(""))
    write("a", [(n, 1) for n in MANY])
    write("b", [(n, 2) for n in reversed(MANY)])
    runs = [flatmill.start(name, "-q", "-o", pg.url(), "--report", f"{name}.json") for name in "ab"]
    assert [run.wait(120) for run in runs] == [0, 0]
    assert sorted(json.loads(Path(f"{name}.json").read_text())["added"] for name in "ab") == [0, len(MANY)]
    assert pg.rows("SELECT count(DISTINCT n) FROM record") == [(1,)]


def test_keys_are_compared_as_their_index_does(flatmill, database):
    sqlite = "CREATE TABLE record (id text, n int); CREATE UNIQUE INDEX i ON record (id COLLATE NOCASE)"
    postgres = "CREATE EXTENSION citext; CREATE TABLE record (id citext PRIMARY KEY, n int)"
    database.run(sqlite if isinstance(database, Sqlite) else postgres)
    flatmill.job(UPSERT + FIELDS.replace(', type = "integer"', "", 1))
    write("a", [("ab", 1), ("AB", 2)])
    load(flatmill, database, "a")
    assert database.rows("SELECT n FROM record") == [(2,)]


@pytest.mark.parametrize("to", ["out.db", "{record}.db", "{input}.db"])
def test_a_null_that_sqlite_does_not_take_is_rejected(flatmill, to):
    flatmill.job(FAMILY)
    path = to.format(record="item", input="a")
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE item (id, n INTEGER PRIMARY KEY)")
    Path("a").write_text("H    1\nI     \nI    5\n")
    assert b"a, line 2" in flatmill.run("a", "-o", to, exit_code=1).stderr
    assert query(path, "SELECT * FROM item") == [(1, 5)]
    assert b"a, line 3: UNIQUE" in flatmill.run("a", "-o", to, exit_code=3).stderr


def test_sqlite_lists_all_mismatches_at_once(flatmill):
    flatmill.job(FAMILY)
    Path("a").touch()
    Sqlite().run("CREATE TABLE head (id TEXT, more NOT NULL); CREATE TABLE item (id)")
    said = load(flatmill, Sqlite(), "a", exit_code=2)
    assert all(words in said for words in ['"id" as TEXT', 'value for "more"', '"item" has no column "n"'])


SECRET = 77_777_777
PARENTS = "CREATE TABLE p (n int PRIMARY KEY); INSERT INTO p SELECT generate_series(0, 40000);"
RAISES = f"""CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS
    'BEGIN IF new.n = {SECRET} THEN RAISE ''no %'', new.n; END IF; RETURN new; END';"""
TAKEN = f"INSERT INTO record VALUES (-1, {SECRET})"
EXCLUDE = "EXCLUDE USING gist (int4range(n, n + 1) WITH &&)"


def table(rule):
    return f"CREATE TABLE record (id int PRIMARY KEY, n int {rule});"


def sqlite_trigger(when, action):
    return f"CREATE TRIGGER t {when} INSERT ON record WHEN new.n = {SECRET} BEGIN SELECT RAISE({action}); END"


@pytest.mark.parametrize("mode", ["", UPSERT], ids=["append", "upsert"])
@pytest.mark.parametrize(
    ("database", "sql"),
    [
        *((name, table("UNIQUE") + TAKEN) for name in ["sqlite", "postgres"]),
        *((name, table("CHECK (n < 99999)")) for name in ["sqlite", "postgres"]),
        ("sqlite", table("CHECK (n < 99999 OR json('x' || n))")),
        ("sqlite", table("") + sqlite_trigger("AFTER", "FAIL, 'not 7777'")),
        ("sqlite", table("") + sqlite_trigger("BEFORE", "ROLLBACK, 'no'")),
        ("sqlite", table("") + sqlite_trigger("BEFORE", "IGNORE")),
        ("postgres", table("UNIQUE INITIALLY DEFERRED") + TAKEN),
        ("postgres", table("UNIQUE DEFERRABLE") + TAKEN),
        ("postgres", table(f", {EXCLUDE}") + TAKEN),
        ("postgres", table(f", {EXCLUDE} INITIALLY DEFERRED") + TAKEN),
        ("postgres", PARENTS + table("REFERENCES p")),
        ("postgres", PARENTS + table("REFERENCES p INITIALLY DEFERRED")),
        ("postgres", table("REFERENCES record")),
        ("postgres", table("REFERENCES record INITIALLY DEFERRED")),
        # With these types the rows are copied as text.
        ("postgres", table("CHECK (n < 99999)").replace("n int", "n float8")),
        ("postgres", PARENTS + table("REFERENCES p").replace("id int", "id float8")),
        ("postgres", table("") + RAISES + "CREATE TRIGGER t AFTER INSERT ON record FOR EACH ROW EXECUTE FUNCTION f()"),
    ],
    indirect=["database"],
)
def test_a_row_that_the_table_refuses_is_named_by_its_line(flatmill, database, sql, mode):
    database.run(sql)
    flatmill.job("input.once = true\n" + mode + FIELDS.replace("width = 9", "width = 9, sensitive = true"))
    # Each row of the second input refers to one near its other end. A rejected line stands before the one to blame.
    write("a", [(0, 0)])
    rows = [(key, 20_001 - key) for key in range(1, 20_001)]
    write("b", [("x", 0), *rows[:17_000], (30_000, SECRET), *rows[17_000:]])
    said = load(flatmill, database, "a", "b", exit_code=3)
    assert ": b, line 17002: " in said
    assert "7777" not in said
    assert database.rows("SELECT * FROM record WHERE id >= 0") == []
    assert counts() == (None, None)


@pytest.mark.parametrize("mode", ["", 'output = { mode = "upsert", key = ["id", "item.n"] }'], ids=["append", "upsert"])
@pytest.mark.parametrize("rule", ["CHECK (n < 7)", "REFERENCES head", "REFERENCES head INITIALLY DEFERRED"])
def test_a_refused_row_of_a_later_table_is_named_too(flatmill, pg, mode, rule):
    pg.run(f"CREATE TABLE head (id int PRIMARY KEY); CREATE TABLE item (id int, n int {rule}, UNIQUE (id, n))")
    flatmill.job(mode + FAMILY)
    Path("a").write_text("H    1\nI    2\nH    2\nI    7\nI    1\n")
    assert "a, line 4: " in load(flatmill, pg, "a", exit_code=3)
