"""Tables whose triggers, rules, collations or policies have a say in what is loaded."""

import pytest
from test_upsert import FIELDS, SECRET, UPSERT, Sqlite, counts, load, table, write

TEXT_KEY = FIELDS.replace(', type = "integer"', "", 1)
MODES = pytest.mark.parametrize("mode", ["", UPSERT], ids=["append", "upsert"])
ANY_CASE = "CREATE COLLATION any_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false);"
SUPPRESS = "CREATE TRIGGER z BEFORE UPDATE ON record FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()"


def trigger(body, head="TRIGGER t BEFORE INSERT ON record", name="f"):
    return f"""CREATE FUNCTION "{name}"() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {body}; RETURN new; END$$;
        CREATE {head} FOR EACH ROW EXECUTE FUNCTION "{name}"();"""


@MODES
def test_a_trigger_may_fill_a_column_that_takes_no_null(flatmill, pg, mode):
    pg.run(table("NOT NULL") + trigger("new.n = coalesce(new.n, 7)"))
    flatmill.job(mode + FIELDS)
    write("a", [(1, "")])
    load(flatmill, pg, "a")
    assert pg.rows("TABLE record") == [(1, 7)]


@MODES
def test_sqlite_does_not_put_a_default_in_place_of_a_null(flatmill, mode):
    Sqlite().run(table("NOT NULL ON CONFLICT REPLACE DEFAULT 7"))
    flatmill.job(mode + FIELDS)
    write("a", [(1, ""), (2, 2)])
    load(flatmill, Sqlite(), "a", exit_code=1)
    assert Sqlite().rows("SELECT * FROM record") == [(2, 2)]


@pytest.mark.parametrize(
    "body",
    [
        "ASSERT false, new.n::text",
        "PERFORM ('t' || new.n)::regclass",
        "EXECUTE 'SELECT c' || new.n",
        "RAISE unique_violation USING MESSAGE = new.n",
    ],
)
def test_no_error_of_a_trigger_shows_a_sensitive_value(flatmill, pg, body):
    pg.run(table("") + trigger(body))
    flatmill.job(FIELDS.replace("width = 9", "width = 9, sensitive = true"))
    write("a", [(1, SECRET)])
    said = load(flatmill, pg, "a", exit_code=3)
    assert "a, line 1: " in said and "7777" not in said


@pytest.mark.parametrize("when", ["BEFORE", "AFTER"])
def test_the_line_of_a_function_is_not_taken_for_that_of_a_row(flatmill, pg, when):
    pg.run(table("") + trigger("ASSERT new.n < 3", f"TRIGGER t {when} INSERT ON record", "COPY_record"))
    flatmill.job(FIELDS)
    write("a", [(1, 1), (2, 2), (3, 3)])
    assert "a, line 3: " in load(flatmill, pg, "a", exit_code=3)


@MODES
@pytest.mark.parametrize(
    ("timing", "says"), [("INITIALLY DEFERRED", "postgres: uneven"), ("", "another may be at fault")]
)
def test_a_trigger_over_all_rows_puts_no_blame_on_one(flatmill, pg, mode, timing, says):
    head = f"CONSTRAINT TRIGGER t AFTER INSERT ON record {timing}"
    pg.run(table("") + trigger("ASSERT (SELECT sum(n) FROM record) = 0, 'uneven'", head))
    flatmill.job(mode + FIELDS)
    write("a", [(1, 5), (2, -5), (3, 1)])
    assert says in load(flatmill, pg, "a", exit_code=3)


def test_a_table_with_a_rule_is_not_upserted(flatmill, pg):
    pg.run(table("") + "CREATE RULE r AS ON UPDATE TO record DO ALSO NOTIFY changed")
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, 1)])
    assert "has a rule" in load(flatmill, pg, "a", exit_code=2)


@pytest.mark.parametrize(
    "sql",
    [
        ANY_CASE + "CREATE UNIQUE INDEX ON record (id COLLATE any_case)",
        "ALTER TABLE record ADD UNIQUE (id);" + trigger("new.id = lower(new.id)"),
    ],
    ids=["collation", "trigger"],
)
def test_the_last_record_wins_where_only_the_table_knows_equal_keys(flatmill, pg, sql):
    pg.run("CREATE TABLE record (id text, n int);" + sql)
    flatmill.job(UPSERT + TEXT_KEY)
    write("a", [("a", 1), ("b", 1), ("A", 2), *((n, 0) for n in range(1000)), ("B", 2), ("b", 3)])
    load(flatmill, pg, "a")
    assert counts() == (1002, 3)
    assert pg.rows("SELECT lower(id), n FROM record WHERE n > 0 ORDER BY 1") == [("a", 2), ("b", 3)]


def test_keys_that_only_the_index_tells_apart_keep_their_rows(flatmill, pg):
    pg.run(ANY_CASE + "CREATE TABLE record (id text COLLATE any_case, n int)")
    pg.run('CREATE UNIQUE INDEX ON record (id COLLATE "C")')
    flatmill.job(UPSERT + TEXT_KEY)
    write("a", [("a", 1), ("A", 2), ("a", 3)])
    load(flatmill, pg, "a")
    assert pg.rows("SELECT * FROM record ORDER BY n") == [("A", 2), ("a", 3)]


@pytest.mark.parametrize(
    ("declared", "more"), [("citext", ""), ("text", trigger("new.id = lower(new.id); new.n = abs(new.n)"))]
)
def test_a_needless_update_may_be_dropped_though_it_is_spelled_otherwise(flatmill, pg, declared, more):
    pg.run(f"CREATE EXTENSION citext; CREATE TABLE record (id {declared} PRIMARY KEY, n int); {more} {SUPPRESS}")
    pg.run("INSERT INTO record VALUES ('a', 1), ('b', 1)")
    flatmill.job(UPSERT + TEXT_KEY)
    write("a", [("A", 1), ("b", 1), ("b", 2), ("c", 1)])
    load(flatmill, pg, "a")
    assert (counts(), pg.rows("SELECT * FROM record ORDER BY id")) == ((1, 3), [("a", 1), ("b", 2), ("c", 1)])


def test_sqlite_may_drop_only_an_update_that_changes_nothing(flatmill):
    Sqlite().run(table("") + "INSERT INTO record VALUES (1, 1)")
    Sqlite().run("CREATE TRIGGER t BEFORE UPDATE ON record BEGIN SELECT RAISE(IGNORE); END")
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, 1), (2, 2)])
    load(flatmill, Sqlite(), "a")
    assert counts() == (1, 1)
    write("a", [(1, 1), (2, 3)])
    assert "a, line 2: a trigger" in load(flatmill, Sqlite(), "a", exit_code=3)


def test_a_deferrable_key_needs_an_immediate_one_beside_it(flatmill, pg):
    pg.run("CREATE TABLE record (id int UNIQUE DEFERRABLE, n int); CREATE UNIQUE INDEX ON record (id)")
    flatmill.job(UPSERT + FIELDS)
    write("a", [(1, 1), (1, 2)])
    pg.run(load(flatmill, pg, "a", exit_code=2).split("`")[-2])
    load(flatmill, pg, "a")
    assert pg.rows("TABLE record") == [(1, 2)]


def test_row_level_security_allows_only_an_upsert(flatmill, pg):
    pg.run(f"""{table("")} ALTER TABLE record ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON record USING (n > 0);
        ALTER ROLE plain NOSUPERUSER; GRANT USAGE ON SCHEMA public TO plain; GRANT ALL ON record TO plain""")
    write("a", [(1, 1)])

    def said(job, exit_code):
        flatmill.job(job)
        return flatmill.run("a", "-o", pg.url(user="plain"), exit_code=exit_code).stderr.decode()

    try:
        assert "has row-level security" in said(FIELDS, 2)
        said(UPSERT + FIELDS, 0)
        pg.run("REVOKE UPDATE ON record FROM plain")
        assert "postgres: permission denied" in said(UPSERT + FIELDS, 3)
    finally:
        pg.run("ALTER ROLE plain SUPERUSER")
    assert pg.rows("TABLE record") == [(1, 1)]
