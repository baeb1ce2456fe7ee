"""Existing PostgreSQL tables of any column type: each value arrives unchanged, or its record is rejected."""

import csv
import json
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from run_cases import json_lines
from test_postgres import load

TYPES = """
    CREATE TYPE mood AS ENUM ('sad', 'so so');
    CREATE DOMAIN three AS varchar(3);
    CREATE DOMAIN cents AS numeric(5,2) CHECK (VALUE > 0);
    CREATE DOMAIN needed AS text NOT NULL;
    CREATE DOMAIN "it's $$ \\ filled" AS three CHECK (VALUE IS NOT NULL);
    CREATE TYPE pair AS (label varchar(3), price numeric(3,1));
    CREATE DOMAIN seconds AS interval(0); CREATE TYPE lap AS (n int, took interval(0));
    CREATE DOMAIN years AS interval year CHECK (VALUE >= '1 year');
    CREATE EXTENSION citext; CREATE EXTENSION hstore;
"""
UUID = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
STRING, INTEGER, FLOAT = "keep_spaces = true", 'type = "integer"', 'type = "float"'
DECIMAL, DATE, TIME, DATETIME = 'type = "decimal", scale = 3', 'type = "date"', 'type = "time"', 'type = "datetime"'
NOON = "2025-01-02 12:00:00"
LONG_ONE = "1." + "0" * 17_000
EITHER = '["yyyy-MM-dd HH:mm", "yyyy-MM-dd HH:mmXXX"]'
LONDON = 'time_zone = "Europe/London"'
# The column, the field, the values that fit with what the server then has if that differs, and those that do not fit.
CASES = [
    ("text", STRING, ["a\t\\N\r\n"], ["a\0b"]),
    ("text NOT NULL", STRING, ["a"], [""]),
    ("varchar(3)", STRING, ["ééé"], ["abcd", "abc "]),
    ("char(3)", STRING, [("a", "a  ")], ["abcd"]),
    ("name", STRING, ["x" * 63], ["é" * 32]),
    ('"char"', STRING, ["x"], ["xy", "é"]),
    ("citext", STRING, ["Ab"], ["\0a"]),
    ("varchar(3)", INTEGER, ["-12"], ["1234"]),
    ("uuid", STRING, [UUID, ("{" + UUID.upper().replace("-", "") + "}", UUID)], [UUID[1:], UUID + "-", "é" * 18]),
    ("mood", STRING, ["so so"], ["Sad", "sad "]),
    ("three", STRING, ["abc"], ["abcd", "abc "]),
    ("needed", STRING, ["a"], [""]),
    ('"it\'s $$ \\ filled"', STRING, ["a"], ["", "abcd"]),
    ("cents", DECIMAL, [("1.5", "1.50")], ["-1", "1.501", "1000"]),
    ("json", STRING, ['{"a":1, "a":"\\u0000"}'], ["{", "nul", "1 2"]),
    ("jsonb", STRING, ['{"a:\\"": [1.10, {"b": 2}]}'], ["{", '"\\u0000"', '[{"a":1,"a":2}]', '"\\ud800"']),
    ("jsonb", STRING, [("[1e-3, true]", "[0.001, true]"), '"1e-20000"'], ["1e-20000", "0e9999999999", f"[{LONG_ONE}]"]),
    ("oid", INTEGER, ["4294967295"], ["-1", "4294967296"]),
    ("oid[]", STRING, ["{1}"], ["{-1}"]),
    ("smallint", INTEGER, ["-32768", "32767"], ["32768", "-32769"]),
    ("integer", INTEGER, ["-2147483648"], ["2147483648"]),
    ("integer", DECIMAL, [("12.000", "12")], ["12.001", "3000000000"]),
    ("bigint", STRING, [(" +1e3", "1000"), str(-(2**63))], ["1.5", "x", str(2**63), "1e99999", "."]),
    ("numeric(4,2)", DECIMAL, [("-99.99", "-99.99"), ("0", "0.00")], ["100", "0.001"]),
    ("numeric(6,3)", DECIMAL, ["999.999"], ["-1000"]),
    ("numeric(3,-1)", INTEGER, ["9990"], ["15", "10000"]),
    ("numeric(2,2)", INTEGER, [("0", "0.00")], ["1"]),
    ("numeric(4,1)", FLOAT, ["0.5"], ["0.25", "1e30"]),
    ("numeric", STRING, ["1" * 50 + ".50", "NaN", "-Infinity"], ["1,5", LONG_ONE]),
    ("numeric(3)", STRING, ["NaN"], ["Infinity"]),
    ("real", FLOAT, ["0.1", "3.4028235e+38"], ["16777217", "0.123456789", "1e39", "1e-50"]),
    ("float8", INTEGER, ["12"], [str(2**53 + 1)]),
    ("money", DECIMAL, [("-1234.5", "-$1,234.50")], ["0.001", "1" + "0" * 17]),
    ("boolean", STRING, [("Yes", "t"), ("0", "f")], ["2"]),
    ("date", DATETIME, [("2025-01-02 00:00", "2025-01-02")], [NOON]),
    ("date", STRING, ["2025-01-02", "infinity"], ["01/02/2025", "today", "2025-02-30"]),
    ("time(0)", TIME, ["01:02:03"], ["01:02:03.5"]),
    ("timetz", STRING, ["01:02:03+02"], ["01:02:03", "01:02:03+99"]),
    ("timestamp(3)", DATETIME, ["1969-01-02 12:00:00.001"], [NOON + ".0001"]),
    ("timestamp", DATE, [("2025-01-02", "2025-01-02 00:00:00")], []),
    ("timestamp", STRING, [NOON], [NOON + "+01", NOON + ".0000001"]),
    ("timestamptz(0)", DATETIME, [(NOON + "-01:30", "2025-01-02 13:30:00+00")], [NOON, NOON + ".5Z"]),
    ("interval(0)", STRING, ["1 day 00:00:01"], ["1.5 s", "long"]),
    ("interval", STRING, ["00:00:00.000001"], ["0.0000001 s"]),
    ("interval", STRING, [("1.5 ms", "00:00:00.0015")], ["0.1 microseconds", "1.5 us", "1.0005ms", "1.5, US"]),
    ("interval", STRING, [("1.5 years", "1 year 6 mons")], ["1.01 year", "1.55 years", "1.01 decades"]),
    ("interval", STRING, [("P0.5YT0.5S", "6 mons 00:00:00.5")], ["P1.1Y", "P1.1", "P1.1-2-3", "PT1e-7S"]),
    ("interval year", STRING, [("3", "3 years")], ["1.5", "13 months"]),
    ("interval day", STRING, [("5", "5 days")], ["1.5", "24 hours"]),
    ("interval day to minute", STRING, [("5", "00:05:00")], ["1.5"]),
    ("years", STRING, [("3", "3 years")], ["0"]),
    ("seconds[]", STRING, [("{1s}", "{00:00:01}")], ["{1s,1.5s}", "{x}"]),
    ("interval(0)[]", STRING, [("{1s}", "{00:00:01}")], ["{1.5s}"]),
    ("lap", STRING, [("(1,1s)", "(1,00:00:01)")], ["(1,1.5s)"]),
    ("inet", STRING, ["10.0.0.1", "::1"], ["10.0.0.256", 'x"}']),
    ("bit(3)", STRING, ["101"], ["10", "1011"]),
    ("bytea", STRING, ["\\x00ff"], ["\\xz"]),
    ("hstore", STRING, ['"a"=>"1"'], ["a=>"]),
    ("tsquery", STRING, ["'a' & 'b'"], ["a b &"]),
    ("smallint[]", STRING, ["{{1,NULL},{3,4}}", "[0:0]={7}", "{}"], ["{1,70000}", "{1", "1"]),
    ("varchar(3)[]", STRING, [('{ abc , "a,\\""}', '{abc,"a,\\""}')], ['{"abc "}', "{abcd}"]),
    ("cents[]", STRING, ["{1.25}"], ["{1.255}", "{-1}"]),
    ("date[]", STRING, ["{2025-01-02}"], ["{01/02/2025}"]),
    ("daterange", STRING, ["[2025-01-02,infinity)", "empty", "(,)"], ["[2025-01-02,2024-01-01)", f'["{NOON}",)']),
    ("tstzrange", STRING, [f'["{NOON}+00",)'], [f'["{NOON}",)']),
    ("pair[]", STRING, ['{"(a,1.5)"}'], ['{"(a,1.55)"}']),
    ("pair", STRING, ["(,1.5)", '("a""b",)'], ["(a,1.55)", "(abc ,1)", "(a)"]),
]


def reasons():
    return [line for line in json_lines(Path("rejected.txt.jsonl").read_bytes()) if "error" in line]


def write_rows(rows):
    with Path("in.txt").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def delimited(*fields, output=""):
    listed = ", ".join(f"{{ {field} }}" for field in fields)
    return f'input = {{ format = "delimited", header = false }}\nrecord.fields = [{listed}]\n[output]\n{output}\n'


def instants(pg, column="v", table="record"):
    return [text for (text,) in pg.rows(f"SELECT to_char({column} AT TIME ZONE 'UTC', 'MM-DD HH24:MI') FROM {table}")]


@pytest.mark.parametrize("numbered_by", [INTEGER, STRING], ids=["usual", "text-copy"])
@pytest.mark.parametrize(("declared", "keys", "fitting", "unfit"), CASES, ids=[case[0] for case in CASES])
def test_a_value_arrives_unchanged_or_is_rejected(flatmill, pg, declared, keys, fitting, unfit, numbered_by):
    pairs = [value if isinstance(value, tuple) else (value, value) for value in fitting]
    write_rows(enumerate([*unfit, *(given for given, _ in pairs)], 1))
    flatmill.job(delimited(f'name = "n", {numbered_by}', f'name = "v", {keys}'))
    pg.run(f"{TYPES} CREATE TABLE record (n int, v {declared}); ALTER ROLE owner SET TimeZone = UTC")
    load(flatmill, pg.url("options=-cDateStyle%3DGerman%20-cTimeZone%3DAsia/Tokyo"), exit_code=int(bool(unfit)))
    stored = pg.rows("SELECT format('%s', v) FROM record ORDER BY n")
    pg.run("ALTER ROLE owner RESET TimeZone")
    assert stored == [(wanted,) for _, wanted in pairs]
    if unfit:
        found = [(reason["line"], reason["field"], reason["error"]) for reason in reasons()]
        assert found == [(line, "v", "processing_error") for line in range(1, len(unfit) + 1)]


def test_all_mismatches_are_listed_at_once(flatmill, pg):
    fields = ['name = "a"', f'name = "b", {DATE}', 'name = "c"', f'name = "d", {DATETIME}, format = "yyyyMMddHHmm"']
    flatmill.job(delimited(*fields, output='mode = "upsert"\nkey = "b"'))
    write_rows([])
    pg.run(f"""{TYPES} CREATE TABLE record (
        b uuid, c text GENERATED ALWAYS AS ('x') STORED, d timestamptz, e int NOT NULL, f needed)""")
    said = load(flatmill, pg.url(), exit_code=2)
    wanted = ['no column "a"', "holds no date", 'computes its column "c"', "`time_zone`", 'for "e"', 'for "f"']
    assert all(words in said for words in [*wanted, 'CREATE UNIQUE INDEX ON "record" ("b")', "7 ways"]), said


def test_a_time_field_cannot_fill_a_time_with_an_offset(flatmill, pg):
    flatmill.job(delimited(f'name = "v", {TIME}'))
    write_rows([])
    pg.run("CREATE TABLE record (v timetz)")
    assert "a time field keeps no offset" in load(flatmill, pg.url(), exit_code=2)


def test_a_domain_needs_no_right_to_its_schema(flatmill, pg):
    flatmill.job(delimited('name = "v"'))
    write_rows([["1"], ["-1"]])
    pg.run("""
        CREATE SCHEMA closed; CREATE DOMAIN closed.positive AS int CHECK (VALUE > 0);
        CREATE TABLE record (v closed.positive); ALTER ROLE plain NOSUPERUSER;
        GRANT USAGE ON SCHEMA public TO plain; GRANT INSERT ON record TO plain""")
    try:
        load(flatmill, pg.url(user="plain"), exit_code=1)
        assert pg.rows("TABLE record") == [(1,)]
    finally:
        pg.run("ALTER ROLE plain SUPERUSER; SET client_min_messages = error; DROP SCHEMA closed CASCADE")


def test_the_table_fills_its_other_columns(flatmill, pg):
    flatmill.job(delimited('name = "v"'))
    write_rows([["a"]])
    pg.run("""
        CREATE DOMAIN five AS int NOT NULL DEFAULT 5;
        CREATE TABLE record (id int GENERATED ALWAYS AS IDENTITY, v text,
            loud text GENERATED ALWAYS AS (upper(v)) STORED, n five, s serial, by_trigger int NOT NULL);
        CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN new.by_trigger = 7; RETURN new; END';
        CREATE TRIGGER t BEFORE INSERT ON record FOR EACH ROW EXECUTE FUNCTION f()""")
    load(flatmill, pg.url())
    assert pg.rows("TABLE record") == [(1, "a", "A", 5, 1, 7)]


def test_a_reason_has_all_unfit_values_and_no_secret(flatmill, pg):
    secret = "4111111111111234"
    flatmill.job(delimited('name = "a"', *(f'name = "{name}", sensitive = true' for name in "bcd")))
    write_rows([["long", secret, secret, secret]])
    pg.run("CREATE DOMAIN short AS text CHECK (length(VALUE) < 3)")
    pg.run("CREATE TABLE record (a char(1), b int, c inet, d short)")
    said = load(flatmill, pg.url(), exit_code=1)
    (reason,) = reasons()
    assert [problem["field"] for problem in [reason, *reason["others"]]] == ["a", "b", "c", "d"]
    assert '"long" does not fit character(1): it has 4 characters' in said
    assert "short_check" in said and "****1234" in said
    assert "4111" not in said + json.dumps(reason) + (pg.folder / "log").read_text()


@pytest.mark.parametrize(
    ("keys", "exit_code", "rows"),
    [
        ("", 1, 2),
        ('cleanse.document.key = "group"', 1, 1),
        ('cleanse.document = "file"', 1, 0),
        ("cleanse.max_rejects = 0", 3, 0),
        ('errors.processing_error.action = "stop"', 3, 0),
    ],
)
def test_an_unfit_value_is_judged_like_any_problem(flatmill, pg, keys, exit_code, rows):
    flatmill.job(keys + "\n" + delimited('name = "group"', 'name = "v"'))
    write_rows([["a", "::1"], ["a", "nowhere"], ["b", "::2"]])
    pg.run('CREATE TABLE record ("group" text, v inet)')
    assert "in.txt, line 2" in load(flatmill, pg.url(), exit_code=exit_code)
    assert pg.rows("SELECT count(*) FROM record") == [(rows,)]


FAMILY = """
[[record]]
name = "head"
when = { start = 1, equals = "H" }
fields = [{ name = "at", start = 2, width = 25, type = "datetime" }]
[[record]]
name = "item"
parent = "head"
fields = [{ name = "n", start = 2, width = 8, type = "integer" }, { name = "at", value = "head.at" }]
"""


def test_an_unfit_parent_takes_along_its_children_in_later_blocks(flatmill, pg):
    flatmill.job(FAMILY)
    items = "".join(f"I{n:8}\n" for n in range(30_000))
    Path("in.txt").write_text(f"H{NOON + '.5':25}\n{items}H{NOON:25}\nI{7:8}\n")
    pg.run("CREATE TABLE head (at timestamp(0))")
    load(flatmill, pg.url(), exit_code=1)
    assert pg.rows("SELECT n FROM item") == [(7,)]
    assert Path("rejected.txt").read_text().count("\n") == 30_001


def test_a_role_with_one_connection_and_few_rights_loads_any_type(flatmill, pg):
    flatmill.job(delimited('name = "v"'))
    write_rows([[f"10.0.{n // 256}.{n % 256}"] for n in range(70_000)])
    pg.run("""
        CREATE TABLE record (v inet); ALTER ROLE plain NOSUPERUSER CONNECTION LIMIT 1;
        REVOKE TEMP ON DATABASE postgres FROM PUBLIC;
        GRANT USAGE ON SCHEMA public TO plain; GRANT INSERT ON record TO plain""")
    try:
        load(flatmill, pg.url(user="plain"), exit_code=1)
    finally:
        pg.run("ALTER ROLE plain SUPERUSER CONNECTION LIMIT -1; GRANT TEMP ON DATABASE postgres TO PUBLIC")
    assert pg.rows("SELECT count(*) FROM record") == [(65_536,)]


def test_a_value_that_the_server_cannot_judge_stops_the_run(flatmill, pg):
    flatmill.job(delimited('name = "v"'))
    write_rows([["a"]])
    pg.run("CREATE DOMAIN slow AS text CHECK (pg_sleep(length(VALUE))::text = ''); CREATE TABLE record (v slow)")
    assert "statement timeout" in load(flatmill, pg.url("options=-cstatement_timeout%3D500"), exit_code=3)
    assert pg.rows("TABLE record") == []


def test_a_character_that_the_database_lacks_is_rejected(flatmill, pg):
    flatmill.job(delimited('name = "v"'))
    write_rows([["é"], ["€"]])
    pg.run("CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0")
    try:
        assert "in.txt, line 2" in load(flatmill, pg.url().replace("/postgres", "/latin"), exit_code=1)
        assert pg.run("\\c latin\nSELECT ascii(v) FROM record") == "233\n"
    finally:
        pg.run("DROP DATABASE latin")


@pytest.mark.parametrize(
    "fields",
    [
        [f'name = "v", {DATETIME}'],
        ['name = "v"'],
        [f'name = "v", {DATETIME}, format = {EITHER}'],
        ['name = "t", hidden = true', f'name = "v", {DATETIME}, value = "t"'],
        ['name = "t", hidden = true', f'name = "v", {DATETIME}, value = "left(t, 10) || substr(t, 11)"'],
        ['name = "t", hidden = true', 'name = "v", value = "CAST(left(t, 10) || substr(t, 11) AS TIMESTAMP)"'],
        [f'name = "t", hidden = true, {DATETIME}', 'name = "v", value = "coalesce(t, t)"'],
    ],
)
def test_a_local_time_is_in_the_stated_zone_and_any_other_keeps_its_offset(flatmill, pg, fields):
    flatmill.job(delimited(*fields, output=LONDON))
    times = ["07-01 12:00", "01-01 12:00", "07-01 12:00Z", "10-26 01:30+01:00", "03-30 01:30", "10-26 01:30"]
    write_rows([f"2025-{time}"] for time in times)
    pg.run("CREATE TABLE record (v timestamptz)")
    said = load(flatmill, pg.url("options=-cTimeZone%3DAsia/Tokyo"), exit_code=1)
    assert instants(pg) == ["07-01 11:00", "01-01 12:00", "07-01 12:00", "10-26 00:30"]
    assert [reason["line"] for reason in reasons()] == [5, 6]
    assert "is skipped by" in said and "is repeated by" in said


def test_a_value_keeps_its_offset_from_a_parent_a_header_a_group_or_a_default(flatmill, pg):
    more = f"""{{ name = "sent", value = "top.sent" }},
        {{ name = "own", start = 10, width = 1, {DATETIME}, if_empty.default = "2025-07-04 12:00Z" }},
        {{ name = "g", start = 11, repeat = 2, rows = true, fields = [
            {{ name = "each", width = 17, {DATETIME} }}] }},"""
    top = f'header = {{ name = "top", fields = [{{ name = "sent", line = 1, width = 17, {DATETIME} }}] }}'
    family = FAMILY.replace('{ name = "at", value', more + '{ name = "at", value')
    flatmill.job(f"input.header_lines = 1\noutput.{LONDON}\n{top}{family}")
    item = f"I{1:8} 2025-07-05 12:00Z2025-07-05 12:00 \n"
    Path("in.txt").write_text(f"2025-07-03 12:00Z\nH{'2025-07-01 12:00Z':25}\n{item}H{'2025-07-01 12:00':25}\n{item}")
    pg.run("CREATE TABLE item (n int, g int, at timestamptz, sent timestamptz, own timestamptz, each timestamptz)")
    load(flatmill, pg.url())
    assert instants(pg, "at", "item") == ["07-01 12:00"] * 2 + ["07-01 11:00"] * 2
    assert instants(pg, "each", "item") == ["07-05 12:00", "07-05 11:00"] * 2
    assert instants(pg, "sent", "item") + instants(pg, "own", "item") == ["07-03 12:00"] * 4 + ["07-04 12:00"] * 4


@pytest.mark.parametrize("constant", ["'{}'", "TIMESTAMP '{}'", "CAST('{}' || '' AS TIMESTAMP)"])
def test_a_constant_keeps_its_offset(flatmill, pg, constant):
    times = {"zoned": "2025-07-01 12:00Z", "local": "2025-07-01 12:00"}
    computed = [
        f'name = "{name}", value = "coalesce(nullif(t, t), {constant.format(time)})"' for name, time in times.items()
    ]
    flatmill.job(delimited(f'name = "t", hidden = true, {DATETIME}', *computed, output=LONDON))
    write_rows([[NOON]])
    pg.run("CREATE TABLE record (zoned timestamptz, local timestamptz)")
    load(flatmill, pg.url())
    assert instants(pg, "zoned") + instants(pg, "local") == ["07-01 12:00", "07-01 11:00"]


def test_a_time_that_may_or_may_not_be_local_is_rejected(flatmill, pg):
    fields = [f'name = "{name}", hidden = true, {DATETIME}' for name in "ab"]
    write_rows([["2025-07-01 12:00", "2025-07-01 12:00Z"]])
    pg.run("CREATE TABLE record (v timestamptz)")
    for zone, exit_code in [(LONDON, 1), ('time_zone = "UTC"', 0)]:
        flatmill.job(delimited(*fields, 'name = "v", value = "coalesce(a, b)"', output=zone))
        load(flatmill, pg.url(), exit_code=exit_code)
    assert instants(pg) == ["07-01 12:00"]


@pytest.mark.parametrize("value", ["params.at", "coalesce(nullif(t, t), params.at)"])
def test_a_parameter_keeps_its_offset(flatmill, pg, value):
    fields = [f'name = "t", hidden = true, {DATETIME}', f'name = "v", value = "{value}"']
    flatmill.job("params.at = 2025-07-01T12:00:00Z\n" + delimited(*fields, output=LONDON))
    write_rows([[NOON + "Z"]])
    pg.run("CREATE TABLE record (v timestamptz)")
    for more in [[], ["--set", "at=2025-07-01T12:00:00+02:00"], ["--set", "at=2025-07-01T12:00:00"]]:
        flatmill.run("in.txt", "-o", pg.url(), *more)
    assert instants(pg) == ["07-01 12:00", "07-01 10:00", "07-01 11:00"]


@pytest.mark.parametrize(
    ("keys", "local"),
    [
        ('value = "CAST(t AS STRING)"', "07-01 11:00"),
        ("value = \"concat(t, '')\"", "07-01 11:00"),
        ('value = "spelled"', "07-01 11:00"),
        (f'value = "spelled", {DATETIME}', "07-01 11:00"),
        ('value = "CAST(spelled AS TIMESTAMP)"', "07-01 11:00"),
        ('value = "CAST(CAST(raw AS TIMESTAMP) AS STRING)"', "07-01 11:00"),
        ('value = "CAST(t AS DATE)"', "06-30 23:00"),
        ('value = "CAST(CAST(t AS DATE) AS TIMESTAMP)"', "06-30 23:00"),
        (f'value = "raw", {DATE}, format = {EITHER}', "06-30 23:00"),
        (f"column = 1, {DATE}, format = {EITHER}", "06-30 23:00"),
    ],
)
def test_a_time_that_has_lost_its_offset_is_not_taken_for_local(flatmill, pg, keys, local):
    hidden = ['"raw", column = 1', f'"t", column = 1, {DATETIME}', '"spelled", value = "CAST(t AS STRING)"']
    fields = [f"hidden = true, name = {field}" for field in hidden]
    flatmill.job(delimited(*fields, f'name = "v", {keys}', output=LONDON))
    write_rows([["2025-07-01 12:00+02:00"], ["2025-07-01 12:00"]])
    pg.run("CREATE TABLE record (v timestamptz)")
    assert "may be a local time or in UTC" in load(flatmill, pg.url(), exit_code=1)
    assert instants(pg) == [local]


def test_a_constant_that_has_lost_its_offset_is_rejected_unless_it_gets_one_again(flatmill, pg):
    write_rows([["a"]])
    pg.run("CREATE TABLE record (v timestamptz)")
    for end, exit_code in [("", 1), ("Z", 0)]:
        fields = ['name = "t", hidden = true', f"name = 'v', value = \"concat(params.at, '{end}')\""]
        flatmill.job("params.at = 2025-07-01T12:00:00+02:00\n" + delimited(*fields, output=LONDON))
        load(flatmill, pg.url(), exit_code=exit_code)
    assert instants(pg) == ["07-01 10:00"]


def test_a_timestamp_of_a_table_file_keeps_its_zone(flatmill, pg):
    noon = datetime(2025, 7, 1, 12, tzinfo=UTC)
    pq.write_table(pa.table({"zoned": [noon], "local": [noon.replace(tzinfo=None)]}), "in.parquet")
    fields = f'{{ name = "zoned", {DATETIME} }}, {{ name = "local", {DATETIME} }}'
    flatmill.job(f'input.format = "parquet"\nrecord.fields = [{fields}]\noutput.time_zone = "+02:00"')
    pg.run("CREATE TABLE record (zoned timestamptz, local timestamptz)")
    load(flatmill, pg.url(), "in.parquet")
    assert instants(pg, "zoned") + instants(pg, "local") == ["07-01 12:00", "07-01 10:00"]


def test_the_first_and_the_last_day_are_in_a_zone_too(flatmill, pg):
    write_rows([["9999-12-31 23:59:59"], ["0001-01-01 00:00:00"]])
    pg.run("CREATE TABLE record (v timestamptz)")
    for keys in [DATETIME, STRING]:
        flatmill.job(delimited(f'name = "v", {keys}', output='time_zone = "America/New_York"'))
        load(flatmill, pg.url())
    local = pg.rows("SELECT (v AT TIME ZONE 'America/New_York')::text FROM record")
    assert local == [("9999-12-31 23:59:59",), ("0001-01-01 00:00:00",)] * 2


def test_an_unknown_zone_is_refused(flatmill, pg):
    flatmill.job(delimited('name = "v"', output='time_zone = "Europe/Londres"'))
    write_rows([])
    assert '"Europe/Londres" is not known' in load(flatmill, pg.url(), exit_code=2)
