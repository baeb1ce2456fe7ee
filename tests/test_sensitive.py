"""Nothing that a run shows or writes has a sensitive value, but for its output and its reject file."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
import pytest

CARD = "4929375810264718"
# Any five digits in a row would be more than its end.
PIECES = [CARD[at : at + 5] for at in range(len(CARD) - 4)]
RULES = 'sensitive = true, checksum = "luhn"'
FIXED = f'{{ name = "card", width = 16, {RULES} }}, {{ name = "n", width = 2, type = "integer" }}'
NAMED = f'{{ name = "card", {RULES} }}, {{ name = "n", type = "integer" }}'


def fixed(fields=FIXED, more=""):
    return f"[[record]]\n{more}\nfields = [{fields}]"


def named(kind, more=""):
    return f'input.format = "{kind}"\n[[record]]\n{more}\nfields = [{NAMED}]'


def card(more):
    return fixed(f'{{ name = "card", width = 16, sensitive = true{more} }}')


def with_field(field):
    return fixed(f'{{ name = "card", width = 16, sensitive = true }}, {field}')


NESTED = f"""input.format = "json"
[[record]]
name = "order"
path = "/"
fields = [{{ name = "id", type = "integer" }}]
[[record]]
name = "payment"
parent = "order"
path = "pay"
fields = [{NAMED}]"""

TOTAL = """[[record]]
name = "end"
when = { start = 1, equals = "T" }
trailer = true
fields = [{ name = "hash", start = 2, width = 16, type = "integer" }]
[[record]]
fields = [{ name = "card", width = 16, type = "integer", sensitive = true }]
[[total]]
stated = "end.hash"
of = "record"
sum = "card"
"""

EDI = (
    "ISA*00*          *00*          *ZZ*A              *ZZ*B              *260101*1200*U*00401*000000001*0*P*>~"
    f"GS*PO*A*B*20260101*1200*1*X*004010~ST*850*1~REF*{CARD}*x~SE*3*1~GE*1*1~IEA*1*000000001~"
)

CASES = {
    "its own problem, and another field's": (fixed(), f"{CARD}xx\n"),
    "a line that is too long": (fixed(), f"12345678901234{CARD}\n"),
    "a line that is cut short": (fixed(more="exact_length = true"), f"{CARD[:12]}\n"),
    "a line among longer ones": (
        card(" }, { name = 'a', width = 9"),
        f"{'1' * 16}a        \n" * 30 + f"{CARD[1:]}a        \n",
    ),
    "a field whose condition is unknown": (
        fixed(
            '{ name = "k", width = 1, type = "integer" }, '
            '{ name = "card", width = 16, sensitive = true, only_if = "k = 1" }'
        ),
        f"x{CARD}\n",
    ),
    "a repetition whose count is wrong": (
        fixed(
            '{ name = "k", width = 1, type = "integer" }, '
            '{ name = "card", width = 16, sensitive = true, repeat = 2, repeat_from = "k" }'
        ),
        f"x{CARD}\n",
    ),
    "the cell behind a computed field": (
        fixed(
            '{ name = "raw", width = 16, hidden = true, pattern = "x" }, '
            '{ name = "card", value = "raw", sensitive = true }'
        ),
        f"{CARD}\n",
    ),
    "json, in the wrong shape": (named("json", 'path = "/"'), f'{{"n": 1, "card": {{"number": "{CARD}"}}}}\n'),
    "a line of no type": (fixed(more='when = { start = 1, equals = "1" }'), f"{CARD}01\n"),
    "a field on the same columns": (with_field('{ name = "bin", start = 1, width = 8, one_of = ["1"] }'), f"{CARD}\n"),
    "a computed field": (with_field("""{ name = "bin", value = "left(card, 8)", one_of = ["1"] }"""), f"{CARD}\n"),
    "the whole line": (with_field("""{ name = "all", value = "_text", one_of = ["1"] }"""), f"{CARD}\n"),
    "an expression that fails": (
        fixed(FIXED.replace(RULES, "sensitive = true"), 'filter = "card::DATE IS NULL"'),
        f"{CARD}01\n",
    ),
    "the job's own words": (card(', one_of = ["1"], message = "No such card"'), f"{CARD}\n"),
    "a repair": (card(', max_length = 9, if_long = { trim = "end" }'), f"{CARD}\n"),
    "a duplicate": (card("").replace("]]\n", ']]\nunique = "card"', 1), f"{CARD}\n{CARD}\n"),
    "a total": (TOTAL, f"{CARD}\nT{int(CARD) + 1}\n"),
    "a header": (
        '[[header]]\nname = "h"\nfields = [{ name = "card", line = 1, width = 16, sensitive = true }]',
        f"{CARD}\n",
    ),
    "a wrong header": (
        f'[[header]]\nname = "h"\nfields = [{{ name = "card", line = 1, width = 16, {RULES} }}]',
        f"{CARD}\n",
    ),
    "delimited": (named("delimited"), f'card,n\n"{CARD}",x\n1,2,{CARD}\n{CARD}\n'),
    "delimited without its headings": (named("delimited"), f"{CARD},1\n"),
    "json": (named("json", 'path = "/"'), f'{{"n": "x", "card": "{CARD}"}}\n{{"card": {CARD}, "n": [1]}}\n'),
    "json, in a child": (NESTED, f'{{"id": "x", "pay": [{{"card": "{CARD}"}}]}}\n'),
    "xml": (
        named("xml", 'path = "/r/p"'),
        f"<r><p><card>{CARD}</card><n>x</n></p>\n<p>\n<card>\n{CARD}</card><n>x</n></p></r>",
    ),
    "edi": (
        named("x12", 'segment = "REF"').replace('"card",', '"card", element = 1,').replace('"n",', '"n", element = 2,'),
        EDI,
    ),
}


def all_that_is_shown(flatmill, *calls):
    shown = ""
    for call in calls:
        sheet = [] if call[0] == "check" else ["--reject-sheet", "sheet.csv"]
        done = flatmill.call(*call, *sheet, "--report", "report.json", "--repairs", "repairs.jsonl", exit_code=None)
        assert done.returncode in {0, 1, 3}, done.stderr
        files = [path for path in Path().iterdir() if path.suffix in {".json", ".jsonl"} or path.stem == "sheet"]
        shown += done.stderr.decode() + "".join(path.read_text() for path in files)
    return shown


def assert_masked(shown):
    assert [piece for piece in PIECES if piece in shown] == [], shown
    assert "****" in shown


@pytest.mark.parametrize("case", CASES)
def test_reading_shows_no_more_than_the_end(flatmill, case):
    job, text = CASES[case]
    flatmill.job(job)
    Path("in.txt").write_text(text)
    assert_masked(
        all_that_is_shown(flatmill, ["check", "job.toml", "in.txt"], ["run", "job.toml", "in.txt", "--to", "jsonl"])
    )


def test_a_table_with_types_shows_no_more_than_the_end(flatmill):
    pyarrow.parquet.write_table(pa.table({"card": [int(CARD)], "n": ["x"]}), "in.parquet")
    flatmill.job(named("parquet").replace(RULES, RULES + ', type = "integer"'))
    assert_masked(all_that_is_shown(flatmill, ["check", "job.toml", "in.parquet"], ["run", "job.toml", "in.parquet"]))


def test_the_rest_of_the_line_and_the_mark_stay_in_place(flatmill):
    flatmill.job(fixed('{ name = "name", width = 10, sensitive = true }, { name = "n", width = 2, type = "integer" }'))
    done = flatmill.call("check", "job.toml", "-", input="Zoë Müller x\n".encode(), exit_code=1)
    assert "    1 | ******ller x\n      |           ^^" in done.stderr.decode()


@pytest.mark.parametrize(("value", "shown"), [("1234567", "*******"), ("12345678", "****5678")])
def test_a_short_value_shows_nothing(flatmill, value, shown):
    flatmill.job(card(', one_of = ["1"]'))
    flatmill.run("-", input=f"{value:16}\n".encode(), exit_code=1)
    assert json.loads(Path("rejected.txt.jsonl").read_text())["value"] == shown


@pytest.mark.parametrize("row", [f"{CARD},1", f"{CARD}99,1", f"0,1,{CARD}", f"é{CARD[1:]},1"])
@pytest.mark.parametrize("marked", ["layout", "source", "layout of a source"])
def test_writing_shows_no_more_than_the_end_whichever_job_marks_it(flatmill, row, marked):
    layout = "defaults.transliterate = true\n" + fixed(
        FIXED if marked != "source" else FIXED.replace("sensitive = true,", "")
    )
    Path("layout.toml").write_text(layout)
    flatmill.job(
        'output.layout = "layout.toml"\n'
        + named("delimited").replace(RULES, f"sensitive = {marked == 'source'}".lower())
    )
    Path("in.csv").write_text(f"card,n\n{row}\n")
    call = ["write", "layout.toml"] if marked == "layout" else ["run", "job.toml"]
    assert_masked(all_that_is_shown(flatmill, [*call, "in.csv"]))


def test_a_masked_line_of_an_odd_length_is_known_again_when_it_is_resubmitted(flatmill):
    job, text = CASES["a line among longer ones"]
    flatmill.job(job)
    flatmill.run("-", input=text.encode(), exit_code=1)
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().rstrip() + "\n")
    assert b"is as it was rejected" in flatmill.run("rejected.txt", "--resubmit", exit_code=1).stderr


@pytest.mark.parametrize(
    "setup",
    [
        "CREATE TABLE record (card text UNIQUE)",
        "CREATE TABLE record (card text CHECK (card = ''))",
        "CREATE TABLE record (card text); CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS "
        "$$ BEGIN RAISE 'bad card %', NEW.card USING ERRCODE = '23505'; END $$; "
        "CREATE TRIGGER t BEFORE INSERT ON record FOR EACH ROW EXECUTE FUNCTION refuse()",
    ],
)
def test_what_postgres_says_of_a_row_is_left_out(flatmill, pg, setup):
    pg.run(setup)
    flatmill.job(card(""))
    said = flatmill.run("-", "-o", pg.url(), input=f"{CARD}\n{CARD}\n".encode(), exit_code=3).stderr.decode()
    assert "SQLSTATE 235" in said and not any(piece in said for piece in PIECES)


def test_no_byte_of_a_stored_number_is_shown(flatmill):
    flatmill.job(
        'input = { encoding = "cp037", record_length = 10 }\n'
        + fixed(
            '{ name = "card", width = 8, type = "integer", storage = "packed", sensitive = true }, '
            '{ name = "n", width = 2, type = "integer" }'
        )
    )
    done = flatmill.call("check", "job.toml", "-", input=bytes.fromhex("401112605015071cf1c1"), exit_code=1)
    assert b"| ********1A" in done.stderr


def test_a_table_without_headings_and_a_value_that_is_set_are_not_repeated(flatmill):
    flatmill.job(fixed(FIXED.replace(RULES, "sensitive = true")))
    Path("bare.csv").write_text(f"{CARD},1\n")
    Path("in.csv").write_text("n\n1\nx\n")
    said = flatmill.call("write", "job.toml", "bare.csv", exit_code=None).stderr
    said += flatmill.call(
        "write", "job.toml", "in.csv", "--set", f"card={CARD}", "--max-rejects", "1", exit_code=1
    ).stderr
    assert_masked(said.decode())
    assert b"and set card again" in said
