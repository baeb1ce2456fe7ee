"""PostgreSQL as an output, against a real server."""

import hashlib
import shlex
import socket
import time
from decimal import Decimal
from pathlib import Path
from urllib.parse import quote

import pytest
from conftest import Flatmill
from servers.postgres import PASSWORD, Server, cutting
from test_delivery import BAD, JOB, MANY, lines, text

FAMILY = """
[[record]]
name = "order"
when = { start = 1, equals = "O" }
fields = [{ name = "id", start = 2, width = 8, type = "integer" }]
[[record]]
name = "item"
when = { start = 1, equals = "I" }
fields = [{ name = "of", start = 2, width = 8, type = "integer" }]
"""
ONCE = "[input]\nonce = true\n"
REPLACE = '[output]\nmode = "replace"\n'
PLAIN = "CREATE TABLE record (id bigint PRIMARY KEY, text text);"
OTHER = "CREATE TABLE other (id bigint); INSERT INTO other VALUES (7);"


@pytest.fixture(autouse=True)
def job(flatmill: Flatmill) -> None:
    flatmill.job(JOB)
    Path("in.txt").write_bytes(lines(range(3)))


def field(keys: str, output: str = "") -> str:
    return f'[[record]]\nfields = [{{ name = "v", {keys} }}]\n[output]\n{output}'


def load(flatmill: Flatmill, url: str, *inputs: str, exit_code: int = 0) -> str:
    said = flatmill.run(*inputs or ["in.txt"], "-o", url, exit_code=exit_code).stderr.decode()
    assert "s3cr" not in said
    return said


def ids(pg: Server) -> list[int]:
    return [number for (number,) in pg.rows("SELECT id FROM record ORDER BY id")]


def tables(pg: Server) -> list[tuple[str]]:
    return pg.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("string", ["\\N", "é\t\"'\\😀", "\\."]),
        ("integer", [str(-(2**63)), str(2**63 - 1), "0"]),
        ("float", ["-1.7976931348623157e+308", "5e-324", "0.1", "-0"]),
        ("boolean", ["true", "false"]),
        ("date", ["0001-01-01", "1999-12-31", "2000-01-01", "9999-12-31"]),
        ("time", ["00:00:00", "23:59:59.999999"]),
        ("datetime", ["0001-01-01 00:00:00", "1999-12-31 23:59:59.999999", "9999-12-31 23:59:59.999999"]),
    ],
)
def test_edge_values_arrive_unchanged(flatmill: Flatmill, pg: Server, kind: str, values: list[str]) -> None:
    flatmill.job(field(f'width = 30, type = "{kind}"') + '[input]\nblank_lines = "keep"')
    Path("in.txt").write_text("".join(f"{value:30}\n" for value in [*values, ""]), encoding="utf-8")
    load(flatmill, pg.url())
    assert pg.rows("SELECT v::text FROM record") == [(value,) for value in [*values, None]]


@pytest.mark.parametrize("scale", [0, 1, 2, 3, 4, 5, 19, 37, 38])
def test_decimals_of_every_length_are_exact(flatmill: Flatmill, pg: Server, scale: int) -> None:
    digits = [n for power in range(38) for n in (10**power, 10 ** (power + 1) - 1, -(10 ** (power + 1) // 81 + 1))]
    values = [f"{Decimal(f'{n}e-{scale}'):f}" for n in [0, 2**64 - 1, 2**64, *digits]]
    flatmill.job(field(f'width = 42, type = "decimal", scale = {scale}'))
    Path("in.txt").write_text("".join(f"{value:42}\n" for value in values))
    pg.run("CREATE TABLE record (v numeric)")
    load(flatmill, pg.url())
    assert pg.rows("SELECT v::text FROM record") == [(value,) for value in values]


def test_names_stay_names(flatmill: Flatmill, pg: Server) -> None:
    name = 'x"; DROP TABLE t; --$1 \\É'
    pg.run('CREATE SCHEMA "O dd"')
    flatmill.job(ONCE + JOB.replace('"text"', f"'{name}'") + f"[output]\ntable = 'O dd.{name}.b'")
    load(flatmill, pg.url())
    quoted = name.replace('"', '""')
    assert pg.rows(f'SELECT "{quoted}" FROM "O dd"."{quoted}.b"') == [(text(n),) for n in range(3)]
    assert pg.rows('SELECT name FROM "O dd"._flatmill_files') == [("in.txt",)]


@pytest.mark.parametrize(
    ("job_text", "says"),
    [
        (JOB.replace('"text"', f'"{"é" * 32}"'), "64 bytes"),
        (JOB.replace('"text"', '"xmin"'), "system column"),
        (field("width = 1, repeat = 1601"), "1601 columns"),
        (field("width = 1", 'table = "pg_class"'), "reserved"),
        (field("width = 1", 'table = "absent.t"'), 'schema "absent"'),
        (field("width = 1", 'table = "public."'), "empty"),
        (field("width = 1", 'format = "csv"\n') + "[rejects]\nto = 'postgres://127.0.0.1:1/x'", "holds no files"),
    ],
)
def test_a_job_that_cannot_be_held_is_refused(flatmill: Flatmill, pg: Server, job_text: str, says: str) -> None:
    flatmill.job(job_text)
    assert says in load(flatmill, pg.url(), exit_code=2)
    assert tables(pg) == []


@pytest.mark.parametrize(
    ("sql", "exit_code", "says"),
    [
        ("TABLE record (id bigint)", 2, 'no column "text"'),
        ("TABLE record (id bigint, text text, more int NOT NULL)", 2, 'needs a value for "more"'),
        ("TABLE record (id bigint GENERATED ALWAYS AS (1) STORED, text text)", 2, "computes"),
        ("VIEW record AS SELECT 1 AS id WHERE false", 2, "not a table"),
        ("TABLE record (id bigint CHECK (id < 2), text text)", 3, "check constraint"),
        (
            "TABLE p (id bigint UNIQUE);"
            "CREATE TABLE record (id bigint REFERENCES p (id) INITIALLY DEFERRED, text text)",
            3,
            "foreign key",
        ),
        (
            "TABLE record (id bigint, text text);"
            "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';"
            "CREATE TRIGGER t BEFORE INSERT ON record FOR EACH ROW WHEN (new.id = 1) EXECUTE FUNCTION f()",
            3,
            "drops rows",
        ),
    ],
)
def test_a_table_that_takes_less_gets_nothing(
    flatmill: Flatmill, pg: Server, sql: str, exit_code: int, says: str
) -> None:
    pg.run(f"CREATE {sql}")
    assert says in load(flatmill, pg.url(), exit_code=exit_code)
    assert ids(pg) == []


MERGED = """
[[record]]
name = "head"
when = { start = 1, equals = "H" }
fields = [{ name = "a", start = 2, width = 3 }]
[[record]]
name = "more"
parent = "head"
merge = true
fields = [{ name = "b", start = 2, width = 3 }]
"""
GROUP = 'record.fields = [{ name = "g", repeat = 2, rows = true, fields = [{ name = "b", width = 3 }] }]'
HEADER = 'header = { name = "h", fields = [{ name = "b", line = 2, width = 3 }] }'


@pytest.mark.parametrize(
    ("job_text", "data", "where"),
    [
        (MERGED, b"Habc\nMabc\nHabc\nMa\0c\n", "line 4, columns 2-4"),
        (GROUP, b"abcabc\nabca\0c\n", "line 2, columns 4-6"),
        (HEADER, b"abc\na\0c\n", "line 2, columns 1-3"),
    ],
    ids=["merged", "group", "header"],
)
def test_the_problem_of_a_nul_says_where_it_is(flatmill, pg, job_text, data, where):
    flatmill.job(job_text)
    Path("in.txt").write_bytes(data)
    assert f"processing_error: in.txt, {where}" in load(flatmill, pg.url(), exit_code=1)
    assert b"a\0c" in Path("rejected.txt").read_bytes()


def test_replace_keeps_the_old_rows_until_it_commits(flatmill: Flatmill, pg: Server) -> None:
    load(flatmill, pg.url())
    load(flatmill, pg.url())
    flatmill.job(JOB + '[output]\nmode = "replace"\n[cleanse]\nmax_rejects = 0')
    Path("bad.txt").write_bytes(lines(MANY) + BAD)
    load(flatmill, pg.url(), "bad.txt", exit_code=3)
    assert ids(pg) == [0, 0, 1, 1, 2, 2]
    load(flatmill, pg.url())
    assert ids(pg) == [0, 1, 2]
    pg.run("ALTER TABLE record ADD UNIQUE (id); CREATE TABLE note (id bigint REFERENCES record (id) ON DELETE CASCADE)")
    assert 'would also change "note"' in load(flatmill, pg.url(), exit_code=2)


def partitioned(top: str, middle: str, leaf: str, columns: str = "id bigint PRIMARY KEY, text text") -> str:
    return f"""
        CREATE TABLE {top} ({columns}) PARTITION BY RANGE (id);
        CREATE TABLE {middle} PARTITION OF {top} FOR VALUES FROM (0) TO (100) PARTITION BY RANGE (id);
        CREATE TABLE {leaf} PARTITION OF {middle} FOR VALUES FROM (0) TO (100);"""


def trigger(when: str, body: str, table: str = "record", each: str = "FOR EACH ROW") -> str:
    kind = "CONSTRAINT TRIGGER" if "DEFERRED" in each else "TRIGGER"
    return f"""
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN {body}; RETURN NULL; END';
        CREATE {kind} t {when} DELETE ON {table} {each} EXECUTE FUNCTION f();"""


@pytest.mark.parametrize(
    ("names", "follows"),
    [
        (("record", "middle", "leaf"), "record"),
        (("record", "middle", "leaf"), "middle"),
        (("record", "middle", "leaf"), "leaf"),
        (("top", "record", "leaf"), "top"),
        (("top", "record", "leaf"), "leaf"),
        (("top", "middle", "record"), "top"),
    ],
)
@pytest.mark.parametrize("follower", ["note", "note_leaf"])
def test_replace_follows_no_key_of_a_partition(
    flatmill: Flatmill, pg: Server, names: tuple[str, str, str], follows: str, follower: str
) -> None:
    flatmill.job(JOB + REPLACE)
    pg.run(partitioned(*names) + partitioned("note", "note_middle", "note_leaf", "id bigint"))
    pg.run(f"ALTER TABLE {follower} ADD FOREIGN KEY (id) REFERENCES {follows} ON DELETE CASCADE")
    pg.run("INSERT INTO record VALUES (7); INSERT INTO note VALUES (7)")
    assert f'would also change "{follower}"' in load(flatmill, pg.url(), exit_code=2)
    assert (ids(pg), pg.rows("TABLE note")) == ([7], [(7,)])


@pytest.mark.parametrize("action", ["CASCADE", "SET NULL"])
def test_replace_of_a_partition_spares_those_beside_it(flatmill: Flatmill, pg: Server, action: str) -> None:
    flatmill.job(JOB + REPLACE)
    pg.run(partitioned("top", "record", "leaf", "id bigint PRIMARY KEY, text text, boss bigint"))
    pg.run("CREATE TABLE beside PARTITION OF top DEFAULT; INSERT INTO top VALUES (7, '', NULL), (700, '', 1)")
    load(flatmill, pg.url())
    pg.run(f"ALTER TABLE top ADD FOREIGN KEY (boss) REFERENCES top ON DELETE {action}")
    assert "would also change" in load(flatmill, pg.url(), exit_code=2)
    assert pg.rows("SELECT id, boss FROM top ORDER BY id") == [(0, None), (1, None), (2, None), (700, 1)]


def test_replace_may_cascade_among_its_own_tables(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job(FAMILY + REPLACE)
    pg.run(partitioned('"order"', "middle", "leaf"))
    pg.run(partitioned("item", "item_middle", "item_leaf", "id int DEFAULT 0, of bigint"))
    pg.run('ALTER TABLE item ADD FOREIGN KEY (of) REFERENCES "order" ON DELETE CASCADE')
    for number in [1, 2]:
        Path("in.txt").write_text(f"O{number:8}\nI{number:8}\n")
        load(flatmill, pg.url())
        assert pg.rows('SELECT id FROM "order"') == pg.rows("SELECT of FROM item") == [(number,)]


def test_replace_spares_the_tables_that_inherit(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job(JOB + REPLACE)
    pg.run(PLAIN + "CREATE TABLE old () INHERITS (record); INSERT INTO old VALUES (8); INSERT INTO record VALUES (7)")
    # A trigger that only looks is no obstacle.
    pg.run(trigger("AFTER", "PERFORM FROM old"))
    load(flatmill, pg.url())
    assert ids(pg) == [0, 1, 2, 8]


@pytest.mark.parametrize(
    ("sql", "exit_code", "says"),
    [
        (PLAIN + trigger("BEFORE", "NULL"), 3, "keeps old rows"),
        (partitioned("record", "middle", "leaf") + trigger("BEFORE", "NULL", "leaf"), 3, "keeps old rows"),
        (PLAIN + trigger("AFTER", "INSERT INTO record VALUES (9)"), 3, "keeps old rows"),
        (PLAIN + "CREATE RULE r AS ON DELETE TO record DO INSTEAD NOTHING;", 3, "keeps old rows"),
        (PLAIN + "CREATE RULE r AS ON DELETE TO record DO ALSO DELETE FROM other;", 2, 'also change "other"'),
        (PLAIN + trigger("AFTER", "DELETE FROM other"), 2, 'also change "other"'),
        (PLAIN + trigger("AFTER", "INSERT INTO other VALUES (1)"), 2, 'also change "other"'),
        (PLAIN + trigger("BEFORE", "TRUNCATE other", each=""), 2, 'also change "other"'),
        (partitioned("record", "m", "leaf") + trigger("AFTER", "UPDATE other SET id = 1", "leaf"), 2, '"other"'),
        (PLAIN + trigger("AFTER", "DELETE FROM other", each="INITIALLY DEFERRED FOR EACH ROW"), 2, "deferred"),
    ],
)
def test_replace_that_a_trigger_or_rule_bends_changes_nothing(
    flatmill: Flatmill, pg: Server, sql: str, exit_code: int, says: str
) -> None:
    flatmill.job(JOB + REPLACE)
    pg.run(OTHER + sql + "INSERT INTO record VALUES (7)")
    assert says in load(flatmill, pg.url(), exit_code=exit_code)
    assert (ids(pg), pg.rows("TABLE other")) == ([7], [(7,)])


def test_replace_needs_no_right_to_read_but_stops_at_a_policy(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job(JOB + REPLACE)
    pg.run(PLAIN + "INSERT INTO record VALUES (7); CREATE ROLE loader")
    pg.run("GRANT USAGE ON SCHEMA public TO loader; GRANT INSERT, DELETE ON record TO loader")
    url = pg.url("options=-crole%3Dloader")
    try:
        load(flatmill, url)
        pg.run("ALTER TABLE record ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON record USING (id > 0)")
        assert "may keep old rows" in load(flatmill, url, exit_code=3)
        assert ids(pg) == [0, 1, 2]
    finally:
        pg.run("DROP OWNED BY loader; DROP ROLE loader")


def test_replace_keeps_a_deferred_key_whose_rows_come_back(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job(JOB + REPLACE)
    pg.run(PLAIN + "CREATE TABLE note (id bigint REFERENCES record INITIALLY DEFERRED)")
    pg.run("INSERT INTO record VALUES (1), (7); INSERT INTO note VALUES (1)")
    load(flatmill, pg.url())
    assert (ids(pg), pg.rows("TABLE note")) == ([0, 1, 2], [(1,)])


def test_record_types_fill_their_tables_parents_first(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job(ONCE + FAMILY)
    pg.run('CREATE TABLE "order" (id bigint PRIMARY KEY); CREATE TABLE item (of bigint REFERENCES "order")')
    for name, numbers in [("a", MANY[:9]), ("b", MANY[9:])]:
        Path(name).write_text("".join(f"O{n:8}\nI{n:8}\n" for n in numbers))
    Path("copy").write_bytes(Path("a").read_bytes())
    assert "already loaded: copy" in load(flatmill, pg.url(), "a", "b", "copy")
    assert pg.rows('TABLE "order"') == pg.rows("TABLE item") == [(n,) for n in MANY]


def test_runs_at_once_load_a_file_once(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job(ONCE + JOB)
    Path("in.txt").write_bytes(lines(MANY))
    runs = [flatmill.start("in.txt", "-q", "-o", pg.url()) for _ in range(4)]
    assert [run.wait(120) for run in runs] == [0] * 4
    assert ids(pg) == list(MANY)
    assert pg.rows("SELECT hash FROM _flatmill_files") == [(hashlib.sha256(lines(MANY)).hexdigest(),)]


@pytest.mark.parametrize(
    ("mark", "deliver", "exit_code"),
    [(text(70_000).encode(), False, 3), (b"COMMIT\0", False, 4), (b"COMMIT\0", True, 4)],
)
def test_a_retry_after_a_cut_loads_each_row_once(
    flatmill: Flatmill, pg: Server, mark: bytes, deliver: bool, exit_code: int
) -> None:
    flatmill.job(ONCE + JOB)
    Path("in.txt").write_bytes(lines(MANY))
    with cutting(pg, mark, deliver) as url:
        said = load(flatmill, url, exit_code=exit_code)
    # The server may still be committing after the run has ended.
    while exit_code == 4 and pg.rows(said.split("`")[1]) == [("in progress",)]:
        time.sleep(0.05)
    assert bool(tables(pg)) == deliver
    load(flatmill, pg.url())
    assert ids(pg) == list(MANY)
    if exit_code == 4:
        assert pg.rows(said.split("`")[1]) == [("committed" if deliver else "aborted",)]


@pytest.mark.parametrize(
    ("user", "host", "query", "exit_code", "says"),
    [
        ("plain", "127.0.0.1", "sslmode=disable", 0, ""),
        ("tls", "127.0.0.1", "sslmode=disable", 3, "no encryption"),
        ("plain", "127.0.0.1", "sslmode=allow", 0, ""),
        ("tls", "127.0.0.1", "sslmode=allow", 0, ""),
        ("plain", "127.0.0.1", "", 0, ""),
        ("tls", "127.0.0.1", "", 0, ""),
        ("plain", "127.0.0.1", "sslrootcert=other.crt", 0, ""),
        ("tls", "127.0.0.1", "sslmode=require", 0, ""),
        ("plain", "127.0.0.1", "sslmode=require", 3, "SSL encryption"),
        ("tls", "127.0.0.1", "sslmode=require&sslrootcert=ca.crt", 0, ""),
        ("tls", "127.0.0.1", "sslmode=require&sslrootcert=other.crt", 3, "UnknownIssuer"),
        ("tls", "127.0.0.1", "sslmode=require&sslrootcert=absent.crt", 2, "absent.crt"),
        ("tls", "127.0.0.1", "sslmode=verify-ca&sslrootcert=ca.crt", 0, ""),
        ("tls", "127.0.0.1", "sslmode=verify-ca&sslrootcert=other.crt", 3, "UnknownIssuer"),
        ("tls", "127.0.0.1", "sslmode=verify-ca", 2, "sslrootcert"),
        ("tls", "localhost", "sslmode=verify-full&sslrootcert=ca.crt", 0, ""),
        ("tls", "127.0.0.1", "sslmode=verify-full&sslrootcert=ca.crt", 3, "not valid for name"),
        ("tls", "localhost", "sslmode=verify-full", 3, "UnknownIssuer"),
        ("tls", "localhost", "sslmode=require&sslrootcert=system", 2, "verify-full"),
        ("tls", "localhost", "sslmode=always", 2, "verify-full"),
    ],
)
def test_tls_modes(flatmill: Flatmill, pg: Server, user: str, host: str, query: str, exit_code: int, says: str) -> None:
    url = pg.url(
        query.replace("sslrootcert=", f"sslrootcert={pg.folder}/" if ".crt" in query else "sslrootcert="), user, host
    )
    assert says in load(flatmill, url, exit_code=exit_code)
    assert bool(tables(pg)) == (exit_code == 0)


def test_the_system_has_roots_too(flatmill: Flatmill, pg: Server, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SSL_CERT_FILE", str(pg.folder / "ca.crt"))
    load(flatmill, pg.url("sslrootcert=system", "tls", "localhost"))
    assert ids(pg) == [0, 1, 2]


@pytest.mark.parametrize(
    ("user", "query"),
    [(f"owner:{PASSWORD}", ""), (f"owner:{quote(PASSWORD, safe='')}", ""), ("owner", f"password={PASSWORD}")],
)
def test_a_password_never_shows(
    flatmill: Flatmill, pg: Server, monkeypatch: pytest.MonkeyPatch, user: str, query: str
) -> None:
    monkeypatch.delenv("PGPASSWORD")
    url = pg.url(query, user)
    Path("in.txt").write_bytes(lines(range(1)) + BAD)
    assert "PGPASSWORD" in load(flatmill, pg.url(), exit_code=3)
    assert "authentication failed" in load(flatmill, url.replace("s3cr", "s3cr!"), exit_code=3)
    assert f"--resubmit -o {pg.url()}\n" in load(flatmill, url, exit_code=1)

    flatmill.job(f"output = {{ to = '{url}', header = true }}\n{JOB}")
    assert "does not apply" in load(flatmill, url, exit_code=2)
    flatmill.job(f"output = {{ to = '{url}', mode = 'replace' }}\n{JOB}")
    said = flatmill.run("in.txt", "--report", "report.json", exit_code=1).stderr.decode()
    assert "s3cr" not in said + Path("report.json").read_text()
    command = shlex.split(said.split("once corrected: ")[1])
    Path(command[3]).write_bytes(lines(range(1, 2)))
    flatmill.run(*command[3:])
    assert ids(pg) == [0, 1]


def test_no_wait_is_endless(flatmill: Flatmill, pg: Server) -> None:
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = pg.url("connect_timeout=1", port=silent.getsockname()[1])
        assert "raise `connect_timeout`" in load(flatmill, url, exit_code=3)
    pg.run("CREATE TABLE record (id bigint CHECK (pg_sleep(id * 0.6)::text = ''), text text)")
    assert "raise `timeout`" in load(flatmill, pg.url("timeout=1"), exit_code=3)
    assert ids(pg) == []
