"""The sheet that shows a run's rejects to their sender."""

import csv
import json
import os
import shlex
import sqlite3
import stat
import xml.etree.ElementTree as ET
from contextlib import closing
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import Flatmill
from pyarrow import feather
from servers.ftp import ftp_server
from servers.site import PASSWORD
from servers.ssh import password_server

EXAMPLES = Path(__file__).parents[1] / "examples"
FIELDS = '[[record]]\nfields = [{ name = "item" }, { name = "count", type = "integer" }]\n'
DELIMITED = '[input]\nformat = "delimited"\n' + FIELDS
FIXED = '[[record]]\nfields = [{ name = "item", width = 6 }, { name = "count", width = 3, type = "integer" }]\n'
STOCK = [("bolts", "1"), ("nuts", "x"), ("pins", "3"), ("rods", "y")]
ORDERS = """
[[record]]
name = "order"
when = { start = 1, equals = "O" }
fields = [{ name = "id", start = 2, width = 6, type = "integer" }]
[[record]]
name = "item"
parent = "order"
when = { start = 1, equals = "I" }
fields = [{ name = "count", start = 2, width = 6, type = "integer" }]
"""
ROWS = ("--reject-sheet", "back.xlsx")


def rows_of(path: str | Path = "back.xlsx") -> list[dict]:
    """Each row's cells that are not empty, by their headings. `bad` lists the headings of those that are marked."""
    if Path(path).suffix == ".csv":
        with open(path, encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
        marks = [[name for name in row.pop("Cells to correct").split(", ") if name] for row in rows]
        rows = [{heading: text.removeprefix("'") for heading, text in row.items()} for row in rows]
    else:
        headings, *lines = openpyxl.load_workbook(path).active.iter_rows()
        cells = [{heading.value: cell for heading, cell in zip(headings, line, strict=True)} for line in lines]
        rows = [{heading: cell.value for heading, cell in row.items()} for row in cells]
        marks = [[heading for heading, cell in row.items() if cell.fill.fill_type] for row in cells]
    return [{k: v for k, v in row.items() if v} | {"bad": bad} for row, bad in zip(rows, marks, strict=True)]


def sheet_for(flatmill: Flatmill, job: str, text: str | bytes, *more: str, exit_code: int = 1) -> list[dict]:
    flatmill.job(job)
    Path("in.txt").write_bytes(text.encode() if isinstance(text, str) else text)
    flatmill.run("in.txt", "--to", "jsonl", *ROWS, *more, exit_code=exit_code)
    return rows_of()


def column(rows: list[dict], heading: str) -> list:
    return [row.get(heading) for row in rows]


def index_in_rejects(row: dict, word: str) -> int:
    found, number = row["Place in reject file"].split()
    assert found == word
    return int(number) - 1


def lines_in_rejects(rows: list[dict], encoding: str = "utf-8") -> list[str]:
    files = {name: Path(name).read_text(encoding).splitlines() for name in set(column(rows, "Reject file"))}
    return [files[row["Reject file"]][index_in_rejects(row, "line")] for row in rows]


def night(flatmill: Flatmill, count: str, *more: str, exit_code: int = 1, name: str = "in.csv") -> str:
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(f"item,count\nnuts,{count}\n")
    return flatmill.run(*(more or [name]), "-o", "out/clean.jsonl", exit_code=exit_code).stderr.decode()


@pytest.mark.parametrize("sheet", ["back.xlsx", "back.csv"])
def test_a_row_has_both_places_all_reasons_and_the_senders_headings(flatmill: Flatmill, sheet: str) -> None:
    flatmill.job("""
        [input]
        format = "delimited"
        [[record]]
        fields = [
          { name = "name" },
          { name = "country", column = "Land", one_of = ["GB", "IE"] },
          { name = "pay", column = "Net pay", type = "integer" },
          { name = "twice", value = "pay * 2" },
        ]
    """)
    Path("in.csv").write_text("NAME,Land,Net pay\nAda,GB,1\nZoë,FR,ten\n", encoding="utf-8")
    done = flatmill.run("in.csv", "--reject-sheet", sheet, "--report", "report.json", exit_code=1)
    assert rows_of(sheet) == [
        {
            "Input file": "in.csv",
            "Place in input": "line 3",
            "Reject file": "rejected.txt",
            "Place in reject file": "line 2",
            "Reasons": 'Land: FR is not one of GB, IE\nNet pay: "ten" is not an integer',
            "NAME": "Zoë",
            "Land": "FR",
            "Net pay": "ten",
            "bad": ["Land", "Net pay"],
        }
    ]
    assert f"to send back: {sheet}" in done.stderr.decode()
    assert json.loads(Path("report.json").read_text())["reject_sheets"] == [sheet]


RISKY = ["00123", "4111111111111111", "=1+1", "+A", "-B", "@SUM(A1)", "1E5", "MAR1", "TRUE", "'quoted"]


def test_values_stay_text(flatmill: Flatmill) -> None:
    rows = sheet_for(flatmill, DELIMITED, "item,count\n" + "".join(f"{text},x\n" for text in RISKY))
    assert column(rows, "item") == RISKY
    sheet = openpyxl.load_workbook("back.xlsx").active
    assert {cell.data_type for row in sheet.iter_rows() for cell in row} == {"s"}
    assert (sheet.freeze_panes, sheet["A1"].font.bold) == ("A2", True)

    flatmill.run("in.txt", "--reject-sheet", "back.csv", exit_code=1)
    assert Path("back.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with open("back.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["item"] for row in csv.DictReader(file)] == [f"'{text}" for text in RISKY]


def test_a_heading_cannot_run_as_a_formula(flatmill: Flatmill) -> None:
    flatmill.job(DELIMITED.replace('"count",', '"count", column = 2,').replace('"item"', '"item", column = 1'))
    Path("in.csv").write_text("item,=A1\nnuts,x\n")
    flatmill.run("in.csv", "--reject-sheet", "back.csv", exit_code=1)
    text = Path("back.csv").read_text(encoding="utf-8")
    assert (text.count("\"'=A1"), text.count('"=A1')) == (3, 0)


def test_a_text_that_no_cell_holds_is_cut_with_a_warning(flatmill: Flatmill) -> None:
    [row] = sheet_for(flatmill, DELIMITED, f"item,count\n{'é' * 40_000},x\n", "--report", "report.json")
    assert row["item"] == "é" * 32_765 + "…"
    assert "1 cell cut short" in Path("report.json").read_text()


@pytest.mark.parametrize(("encoding", "end"), [("utf-8", "\n"), ("utf-8", "\r\n"), ("utf-16", "\r\n")])
def test_places_count_header_lines_and_lines_inside_cells(flatmill: Flatmill, encoding: str, end: str) -> None:
    text = 'title\n\nitem,count\n"two\nlines",x\nbolts,1\n\nrods,y\n'.replace("\n", end)
    rows = sheet_for(flatmill, DELIMITED.replace("\n", "\nheader_lines = 2\n", 1), text.encode(encoding))
    assert column(rows, "Place in input") == ["line 4", "line 8"]
    assert lines_in_rejects(rows, encoding) == ['"two', "rods,y"]


def test_places_hold_across_blocks_and_parents_get_no_row(flatmill: Flatmill) -> None:
    lines = [f"O{n:06}" if n % 9000 == 0 else f"I{n:05}{'x' if n % 701 == 0 else 0}" for n in range(40_000)]
    rows = sheet_for(flatmill, ORDERS, "\n".join(lines) + "\n")
    bad = [line for line in lines if line.endswith("x")]
    assert lines_in_rejects(rows) == bad
    assert column(rows, "Place in input") == [f"line {lines.index(line) + 1}" for line in bad]
    assert set(column(rows, "Record type")) == {"item"}


def test_children_name_the_parent_that_took_them_along_in_any_block(flatmill: Flatmill) -> None:
    rows = sheet_for(flatmill, ORDERS, "O000001\nI000001\nO00000x\n" + "I000002\n" * 9000)
    assert column(rows, "Reasons")[0] == 'id: "00000x" is not an integer'
    assert column(rows, "Reasons")[1:] == ["Rejected only along with the order on line 3."] * 9000


def test_a_document_names_its_faulty_record(flatmill: Flatmill) -> None:
    rows = sheet_for(flatmill, '[cleanse]\ndocument = "order"\n' + ORDERS, "O000001\nI000001\nI00000x\nI00000y\n")
    assert column(rows, "Reasons") == [
        *["Rejected only along with the item on line 3."] * 2,
        'count: "00000x" is not an integer',
        'count: "00000y" is not an integer',
    ]
    assert column(rows, "bad") == [[], [], ["count"], ["count"]]


def test_each_record_of_a_rejected_file_shows_its_own_faults(flatmill: Flatmill) -> None:
    rows = sheet_for(flatmill, '[cleanse]\ndocument = "file"\n' + FIXED, "bolts   1\nnuts    x\nrods    y\n")
    assert column(rows, "Reasons") == [
        "Rejected only along with the whole file, for a fault on line 2.",
        'count: "x" is not an integer',
        'count: "y" is not an integer',
    ]


def test_a_file_that_cannot_be_read_gets_a_row(flatmill: Flatmill) -> None:
    [row] = sheet_for(flatmill, '[cleanse]\ndocument = "file"\n' + DELIMITED, 'item,count\n"nuts,1\n')
    assert (row["Place in input"], row["Reject file"]) == ("the whole file", "rejected.txt")
    assert "unclosed quote" in row["Reasons"]


def test_a_line_of_no_type_is_shown_whole(flatmill: Flatmill) -> None:
    job = '[errors]\nunknown_record = { action = "discard" }\n' + ORDERS
    [row] = sheet_for(flatmill, job, "O000001\nZ what?\n")
    assert (row["Whole record"], row["bad"], lines_in_rejects([row])) == ("Z what?", ["Whole record"], ["Z what?"])


def test_a_job_of_headers_alone_has_rows_too(flatmill: Flatmill) -> None:
    job = '[[header]]\nname = "top"\nfields = [{ name = "day", line = 2, start = 1, width = 3, type = "integer" }]\n'
    [row] = sheet_for(flatmill, job, "title\nabc\n")
    assert (row["Place in input"], row["day"], lines_in_rejects([row])) == ("line 2", "abc", ["abc"])


def test_checks_and_unique_keys_mark_the_cells_that_they_name(flatmill: Flatmill) -> None:
    job = DELIMITED + 'unique = ["item", "count"]\nchecks = [{ test = "count < 9", message = "too many" }]\n'
    repeated, large = sheet_for(flatmill, job, "item,count\nnuts,1\nnuts,1\nrods,10\n")
    assert (repeated["bad"], "line 2" in repeated["Reasons"]) == (["item", "count"], True)
    assert (large["bad"], large["Reasons"]) == (["count"], "count: too many")


def test_stored_numbers_show_as_numbers(flatmill: Flatmill) -> None:
    job = """
        [input]
        record_length = 4
        unit = "bytes"
        [[record]]
        fields = [
          { name = "a", width = 2, type = "integer", storage = "packed" },
          { name = "b", width = 2, type = "integer", storage = "packed" },
        ]
    """
    [row] = sheet_for(flatmill, job, bytes.fromhex("001C002C123DFFFF"))
    assert (row["a"], row["b"], row["bad"], row["Place in reject file"]) == ("-123", "FFFF", ["b"], "line 1")


def test_xml_records_on_one_line_are_known_by_their_numbers(flatmill: Flatmill) -> None:
    job = """
        [input]
        format = "xml"
        [[record]]
        name = "order"
        path = "/orders/order"
        fields = [{ name = "id", path = "@id" }]
        [[record]]
        name = "item"
        parent = "order"
        path = "item"
        fields = [{ name = "count", type = "integer" }]
    """
    counts = [f"x{n}" if n % 997 == 5 else str(n) for n in range(12_000)]
    items = [f"<item><count>{count}</count></item>" for count in counts]
    orders = "".join(f'<order id="{n}">{items[n]}{items[n + 1]}</order>' for n in range(0, len(items), 2))
    rows = sheet_for(flatmill, job, f"<orders>{orders}</orders>")
    assert column(rows, "Record type") == ["order", "item", "item"] * 13
    rows = [row for row in rows if row["bad"]]
    rejected = [count.text for count in ET.parse("rejected.txt").iter("count")]
    assert [rejected[index_in_rejects(row, "item")] for row in rows] == column(rows, "count")
    assert column(rows, "Place in input") == [f"line 1, item {n + 1}" for n in range(5, 12_000, 997)]


def test_json(flatmill: Flatmill) -> None:
    job = '[input]\nformat = "json"\n' + FIELDS + 'path = "/stock"\n'
    rows = sheet_for(flatmill, job, json.dumps({"stock": [{"item": item, "count": count} for item, count in STOCK]}))
    rejected = json.loads(Path("rejected.txt").read_text())["stock"]
    assert [rejected[index_in_rejects(row, "record")]["item"] for row in rows] == ["nuts", "rods"]
    assert column(rows, "item") == ["nuts", "rods"]


def test_a_check_is_blamed_on_the_right_record_of_a_line(flatmill: Flatmill) -> None:
    job = f"""
        input.format = "json"
        cleanse.document = "order"
        [[record]]
        name = "order"
        path = "/"
        fields = [{{ name = "id" }}]
        {FIELDS}
        name = "part"
        parent = "order"
        path = "parts"
        checks = [{{ test = "count < 9", message = "too many" }}]
    """
    parts = [{"item": "nuts", "count": count} for count in (1, 10, 2)]
    rows = sheet_for(flatmill, job, json.dumps({"id": "A", "parts": parts}))
    assert column(rows, "bad") == [[], [], ["count"], []]


EDI = {
    "edifact": "UNB+UNOC:3+A+B+240301:1200+5'UNH+1+ORDERS:D:96A:UN'LIN+1'UNT+3+1'"
    "UNH+2+ORDERS:D:96A:UN'LIN+2'LIN+x'UNT+4+2'UNZ+2+5'",
    "x12": "ISA*00*          *00*          *ZZ*A              *ZZ*B              *240301*1200*U*00401*000000001*0*P*>~"
    "GS*PO*A*B*20240301*1200*1*X*004010~ST*850*0001~LIN*1~SE*3*0001~ST*850*0002~LIN*2~LIN*x~SE*4*0002~"
    "GE*2*1~IEA*1*000000001~",
}


@pytest.mark.parametrize("standard", EDI)
def test_edi(flatmill: Flatmill, standard: str) -> None:
    job = f'[input]\nformat = "{standard}"\n[[record]]\nname = "item"\nsegment = "LIN"\n'
    rows = sheet_for(flatmill, job + 'fields = [{ name = "count", element = 1, type = "integer" }]', EDI[standard])
    rejected = [rest[1] for rest in Path("rejected.txt").read_text().split("LIN")[1:]]
    assert [rejected[index_in_rejects(row, "item")] for row in rows] == column(rows, "count") == ["2", "x"]
    assert column(rows, "Place in input") == ["line 1, item 2", "line 1, item 3"]
    assert column(rows, "bad") == [[], ["count"]]


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "arrow"])
def test_table_files(flatmill: Flatmill, kind: str) -> None:
    flatmill.job(f'[input]\nformat = "{kind}"\n' + ("header_lines = 1\n" if kind == "xlsx" else "") + FIELDS)
    if kind == "xlsx":
        book = openpyxl.Workbook()
        for row in [["title"], ["Item", "Count"], *STOCK]:
            book.active.append(row)
        book.save("in.xlsx")
    else:
        table = pa.Table.from_pylist([{"Item": item, "Count": count} for item, count in STOCK])
        (pq.write_table if kind == "parquet" else feather.write_feather)(table, f"in.{kind}")
    flatmill.run(f"in.{kind}", *ROWS, exit_code=1)
    if kind == "xlsx":
        rejected = [row[0] for row in openpyxl.load_workbook("rejected.xlsx").active.values]
    elif kind == "parquet":
        rejected = pq.read_table("rejected.parquet")["Item"].to_pylist()
    else:
        rejected = pa.ipc.open_file("rejected.arrow").read_all()["Item"].to_pylist()
    rows = rows_of()
    assert [rejected[index_in_rejects(row, "row")] for row in rows] == column(rows, "Item") == ["nuts", "rods"]
    assert column(rows, "Place in input") == (["row 4", "row 6"] if kind == "xlsx" else ["row 2", "row 4"])


def test_a_query(flatmill: Flatmill) -> None:
    with closing(sqlite3.connect("shop.db")) as database, database:
        database.execute("CREATE TABLE stock (item, count)")
        database.executemany("INSERT INTO stock VALUES (?, ?)", STOCK)
    flatmill.job('[input]\nformat = "database"\nquery = "SELECT * FROM stock"\n' + FIELDS)
    flatmill.run("shop.db", *ROWS, exit_code=1)
    rows = rows_of()
    assert [json.loads(line)["item"] for line in lines_in_rejects(rows)] == column(rows, "item") == ["nuts", "rods"]


def test_write_shows_the_rows_that_stopped_it(flatmill: Flatmill) -> None:
    flatmill.job(FIXED.replace("width = 6", "width = 10, sensitive = true"))
    Path("in.csv").write_text("Item,Count\nbolts,1\n1234567890,1000\n")
    flatmill.call("write", "job.toml", "in.csv", "-o", "out.txt", *ROWS, exit_code=3)
    [row] = rows_of()
    assert (row["Item"], row["Count"], row["bad"]) == ("******7890", "1000", ["Count"])
    assert row["Reasons"].startswith("Count: ")
    assert lines_in_rejects([row]) == ["1234567890,1000"]


def test_nacha_shows_the_values_that_hidden_cells_hold(flatmill: Flatmill) -> None:
    lines = (EXAMPLES / "banks/payroll.ach").read_text().splitlines()
    lines[2] = lines[2].replace("0000125000", "00001x5000")
    Path("in.ach").write_text("\n".join(lines) + "\n")
    flatmill.call("run", "nacha", "in.ach", "--to", "jsonl", *ROWS, exit_code=3)
    [row] = [row for row in rows_of() if row["Place in input"] == "line 3"]
    assert (row["amount"], row["name"], row["bad"]) == ("00001x5000", "NIGHT SHIFT", ["amount"])
    assert row["account"] in ("1001", "****")
    assert row["Reasons"].startswith("amount: ")
    assert not {"payment_amount", "domestic_account", "card_number", "is_iat"} & set(row)


def test_a_sensitive_value_shows_only_its_end(flatmill: Flatmill) -> None:
    job = """
        [[record]]
        fields = [
          { name = "account", start = 1, width = 10, sensitive = true, pattern = "[0-9]+" },
          { name = "count", start = 11, width = 3, type = "integer" },
          { name = "front", start = 1, width = 6 },
          { name = "raw", start = 1, width = 6, hidden = true },
          { name = "copy", value = "raw" },
        ]
    """
    rows = sheet_for(flatmill, job, "9876543210  x\n98765x3210  1\n9876543210  1 and more\n")
    assert column(rows, "account") == ["******3210", "******3210", "**********"]
    assert "Whole record" in rows[2]
    assert "9876" not in str(rows)


def test_inputs_keep_their_own_headings_and_reject_files(flatmill: Flatmill) -> None:
    flatmill.job(DELIMITED.replace('"count",', '"count", column = ["count", "qty"],'))
    Path("rejected.txt").write_text("last night's")
    Path("a.csv").write_text("item,count\nnuts,x\n")
    Path("b.csv").write_text("Qty,item\n1,bolts\ny,rods\n")
    flatmill.run("a.csv", "b.csv", *ROWS, exit_code=1)
    rows = rows_of()
    assert column(rows, "Reject file") == ["rejected-2.txt", "rejected-3.txt"]
    assert lines_in_rejects(rows) == ["nuts,x", "y,rods"]
    assert [(row["item"], row.get("count"), row.get("Qty")) for row in rows] == [
        ("nuts", "x", None),
        ("rods", None, "y"),
    ]


def test_a_sheet_for_each_input_has_that_inputs_permissions(flatmill: Flatmill) -> None:
    flatmill.job(DELIMITED)
    for name, count, mode in [("a.csv", "x", 0o600), ("b.csv", "1", 0o644), ("c.csv", "z", 0o644)]:
        Path(name).write_text(f"item,count\nnuts,{count}\n")
        os.chmod(name, mode)
    flatmill.run("a.csv", "b.csv", "c.csv", "--reject-sheet", "back/{input}.xlsx", exit_code=1)
    assert sorted(os.listdir("back")) == ["a.csv.xlsx", "c.csv.xlsx"]
    assert lines_in_rejects(rows_of("back/c.csv.xlsx")) == ["nuts,z"]
    assert os.name == "nt" or stat.S_IMODE(os.stat("back/a.csv.xlsx").st_mode) == 0o600


def test_an_older_sheet_is_set_aside_even_on_a_clean_night(flatmill: Flatmill) -> None:
    flatmill.job(DELIMITED + '[rejects]\nto = "bad.txt"\nsheet = "back.xlsx"\n')
    night(flatmill, "x")
    assert "the older back.xlsx is now back-" in night(flatmill, "y")
    assert column(rows_of(), "count") == ["y"]
    night(flatmill, "1", "in.csv", "--report", "report.json", exit_code=0)
    assert not Path("back.xlsx").exists()
    assert sorted(rows_of(path)[0]["count"] for path in Path().glob("back-*.xlsx")) == ["x", "y"]
    assert "reject_sheets" not in json.loads(Path("report.json").read_text())


def test_a_run_that_stops_again_leaves_one_sheet(flatmill: Flatmill) -> None:
    flatmill.job(DELIMITED + '[cleanse]\nmax_rejects = 0\n[rejects]\nto = "bad.txt"\nsheet = "back.xlsx"\n')
    for _ in range(2):
        night(flatmill, "x", exit_code=3)
    assert [path.name for path in Path().glob("back*")] == ["back.xlsx"]


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_with_move_to_sheets_get_numbers_and_no_glob_reads_them(flatmill: Flatmill, ending: str) -> None:
    job = DELIMITED.replace("\n", '\nmove_to = "done"\n', 1)
    flatmill.job(job + f'[rejects]\nsheet = "inbox/{{folder}}-back.{ending}"\n')
    for count in "xyz":
        assert "1 read" in night(flatmill, count, "inbox/*", name="inbox/in.csv")
    sheets = [rows_of(f"inbox/inbox-back{number}.{ending}") for number in ("", "-2", "-3")]
    assert [lines_in_rejects(rows) for rows in sheets] == [["nuts,x"], ["nuts,y"], ["nuts,z"]]


@pytest.mark.parametrize("sheet", ["back.csv", "back.xlsx"])
def test_a_resubmission_repeats_the_flag_and_replaces_no_sheet(flatmill: Flatmill, sheet: str) -> None:
    flatmill.job(DELIMITED)
    log = night(flatmill, "x", "in.csv", "--reject-sheet", sheet)
    Path("rejected.txt").write_text("item,count\nnuts,y\n")
    flatmill.call(*shlex.split(log.split("once corrected: flatmill ")[1]), exit_code=1)
    [first], [second] = rows_of(sheet), rows_of(sheet.replace(".", "-2."))
    assert (first["count"], second["count"], second["Reject file"]) == ("x", "y", "rejected-2.txt")

    # Of two files that have the sheet's name and a number, only the sender's is read.
    log = night(flatmill, "1", "back*", "--reject-sheet", sheet, name="back-7.csv", exit_code=0)
    assert "1 read, 1 clean" in log


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--reject-sheet", "back.txt"], "must end in .xlsx or .csv"),
        (["--reject-sheet", "-"], "must end in .xlsx or .csv"),
        (["--reject-sheet", "in.csv"], "both an input and the reject sheet"),
        (["--reject-sheet", "a.csv", "-o", "a.csv"], "both the output and the reject sheet"),
        (["--reject-sheet", "a.csv", "--rejects", "a.csv"], "both the reject file and the reject sheet"),
    ],
)
def test_a_wrong_path_is_refused_before_anything_is_read(flatmill: Flatmill, flags: list[str], words: str) -> None:
    flatmill.job(DELIMITED)
    Path("in.csv").write_text("item,count\nnuts,x\n")
    assert words in flatmill.run("in.csv", *flags, exit_code=2).stderr.decode()
    assert sorted(os.listdir()) == ["in.csv", "job.toml"]


@pytest.mark.parametrize(("sheet", "words"), [("rejected.xlsx", "both the reject file"), ("back.ods", "must end in")])
def test_a_wrong_key_is_refused(flatmill: Flatmill, sheet: str, words: str) -> None:
    flatmill.job(f'[input]\nformat = "xlsx"\n{FIELDS}[rejects]\nsheet = "{sheet}"\n')
    openpyxl.Workbook().save("in.xlsx")
    assert words in flatmill.run("in.xlsx", exit_code=2).stderr.decode()


def test_a_sheet_that_cannot_be_written_stops_the_run(flatmill: Flatmill) -> None:
    flatmill.job(DELIMITED)
    Path("back.xlsx").mkdir()
    assert "cannot write the reject sheet" in night(flatmill, "x", "in.csv", *ROWS, exit_code=3)
    assert (Path("rejected.txt").exists(), Path("out/clean.jsonl").exists()) == (True, False)


@pytest.mark.parametrize("scheme", ["ftp", "sftp"])
def test_on_a_server(flatmill: Flatmill, scheme: str, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    root, home = tmp_path / "served", tmp_path / "home"
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("SECRET", PASSWORD)
    with ftp_server(root, None, "") if scheme == "ftp" else password_server(root, home, "password") as site:
        flatmill.job(f'{DELIMITED}[rejects]\nto = "{site.url("bad.txt")}"\nsheet = "{site.url("back.xlsx")}"\n')
        for count in "xy":
            site.put("in.csv", f"item,count\nnuts,{count}\n".encode())
            flatmill.run(site.url("in.csv"), exit_code=1)
    [row], [older] = rows_of(root / "back.xlsx"), root.glob("back-*.xlsx")
    assert (row["count"], rows_of(older)[0]["count"]) == ("y", "x")
    assert [row["Input file"], row["Reject file"]] == [
        site.url("in.csv").replace(f"{site.credentials}@", ""),
        "bad.txt",
    ]


def test_check_writes_none(flatmill: Flatmill) -> None:
    flatmill.job(DELIMITED + '[rejects]\nsheet = "back.xlsx"\n')
    Path("in.csv").write_text("item,count\nnuts,x\n")
    flatmill.call("check", "job.toml", "in.csv", exit_code=1)
    assert sorted(os.listdir()) == ["in.csv", "job.toml"]
