"""New and renamed columns in tables, and changed layouts in reject files that are read again."""

import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from conftest import Flatmill
from test_tables import job, reasons, rows, save
from test_workbooks import Rows, by_openpyxl

STOP = 'extra_columns = "stop"'
FIELDS = '{ name = "qty", column = ["Qty", "Quantity"], type = "integer" }, { name = "item" }'
KINDS = ["xlsx", "parquet", "arrow"]


def table(kind: str, headings: list[str], *records: list[str | None]) -> str:
    if kind == "xlsx":
        return by_openpyxl([headings, *records])
    return save(
        pa.table([pa.array(column, pa.string()) for column in zip(*records, strict=True)], headings), f"in.{kind}"
    )


def stop_of(flatmill: Flatmill, *args: str) -> str:
    return flatmill.run(*args, exit_code=3).stderr.decode()


@pytest.mark.parametrize("kind", KINDS)
def test_new_columns_stop_the_run_until_a_field_names_them(flatmill: Flatmill, kind: str) -> None:
    path = table(kind, ["Rate", "Item", "quantity", "Currency"], ["2", "nut", "7", "JPY"])
    flatmill.job(job(kind, FIELDS, STOP))
    assert 'the columns "Rate", "Currency"' in stop_of(flatmill, path)
    flatmill.job(job(kind, FIELDS + ', { name = "currency", ignore = true }, { column = 1, ignore = true }', STOP))
    assert rows(flatmill, path) == [[7, "nut"]]


@pytest.mark.parametrize("kind", KINDS)
def test_a_blank_heading_counts_once_it_has_a_value(flatmill: Flatmill, kind: str) -> None:
    flatmill.job(job(kind, FIELDS, STOP))
    assert rows(flatmill, table(kind, ["Qty", "", "Item"], ["7", None, "nut"], ["8", " ", "cog"])) == [
        [7, "nut"],
        [8, "cog"],
    ]
    assert "column 2 has a value" in stop_of(flatmill, table(kind, ["Qty", "", "Item"], ["7", "x", "nut"]))


@pytest.mark.parametrize("kind", KINDS)
def test_a_table_needs_exactly_one_heading_of_a_list(flatmill: Flatmill, kind: str) -> None:
    flatmill.job(job(kind, FIELDS))
    assert 'both "QTY" and "Quantity"' in stop_of(flatmill, table(kind, ["QTY", "Quantity", "Item"], ["1", "2", "x"]))
    assert '"Qty" or "Quantity"' in stop_of(flatmill, table(kind, ["Count", "Item"], ["1", "x"]))


@pytest.mark.parametrize("before", [0, 50])
@pytest.mark.parametrize("header", [True, False])
def test_a_value_to_the_right_of_a_sheets_columns_stops_the_run(flatmill: Flatmill, before: int, header: bool) -> None:
    path = by_openpyxl([["a", "b"]] * header + [["1", "2"]] * before + [["1", "2", None, "x"]])
    fields, keys = '{ name = "a" }, { name = "b" }', f"{STOP}\nheader = {json.dumps(header)}"
    flatmill.job(job("xlsx", fields, keys))
    assert "column 4 has a value" in stop_of(flatmill, path)
    flatmill.job(job("xlsx", fields + ", { column = 4, ignore = true }", keys))
    assert rows(flatmill, path) == [["1", "2"]] * (before + 1)


def test_a_late_value_under_a_blank_heading_publishes_nothing(flatmill: Flatmill) -> None:
    flatmill.job(job("delimited", FIELDS, STOP))
    Path("in.csv").write_text("Qty,,Item\n" + "1,,nut\n" * 100_000 + "1,x,nut\n")
    assert "line 100002: column 2" in stop_of(flatmill, "in.csv", "-o", "out.csv")
    assert not Path("out.csv").exists()


def test_a_sheet_may_repeat_its_heading_row_with_another_heading_of_a_list(flatmill: Flatmill) -> None:
    flatmill.job(job("xlsx", FIELDS))
    sheet: Rows = [["Orders"], ["Qty", "Item"], [1, "nut"], ["Quantity", "Item"], [2, "cog"]]
    assert rows(flatmill, by_openpyxl(sheet)) == [[1, "nut"], [2, "cog"]]
    assert "another heading row" in stop_of(flatmill, by_openpyxl([*sheet, ["Item", "Quantity"]]))


def test_a_rejected_sheet_keeps_the_senders_heading(flatmill: Flatmill) -> None:
    flatmill.job(job("xlsx", FIELDS, STOP))
    flatmill.run(table("xlsx", ["Quantity", "Item"], ["x", "nut"]), exit_code=1)
    book = openpyxl.load_workbook("rejected.xlsx")
    assert book.active["A1"].value == "Quantity"
    book.active["A2"] = 7
    book.save("rejected.xlsx")
    assert rows(flatmill, "rejected.xlsx", "--resubmit") == [[7, "nut"]]


@pytest.mark.parametrize("key", ["Qty", "Quantity"])
def test_a_querys_rejects_take_any_listed_heading_and_no_new_key(flatmill: Flatmill, key: str) -> None:
    query = "query = \"SELECT 'x' AS quantity, 'nut' AS item, 1 AS rate, 2 AS note\""
    ignored = ', { name = "Rate", ignore = true }, { column = 4, ignore = true }'
    flatmill.job(job("database", FIELDS + ignored, f"{STOP}\n{query}"))
    Path("in.db").touch()
    flatmill.run("in.db", "--rejects", "bad.jsonl", exit_code=1)
    rejects = Path("bad.jsonl")
    corrected = rejects.read_text().replace('"Qty":"x"', f'"{key}":7')
    rejects.write_text(corrected.replace("}", ',"Currency":"JPY"}'))
    assert '"Currency"' in stop_of(flatmill, "bad.jsonl", "--resubmit")
    rejects.write_text(corrected)
    assert rows(flatmill, "bad.jsonl", "--resubmit") == [[7, "nut"]]


def test_a_resubmitted_line_must_have_its_exact_length(flatmill: Flatmill) -> None:
    flatmill.job('[[record]]\nexact_length = true\nfields = [{ name = "a", width = 2 }, { name = "b", width = 3 }]\n')
    Path("in.txt").write_text("a1x   \na2x   \na3x   \n")
    flatmill.run("in.txt", exit_code=1)
    Path("rejected.txt").write_text("a1x  \na2x\na3x   \n")
    assert rows(flatmill, "rejected.txt", "--resubmit", "--rejects", "again.txt", exit_code=1) == [["a1", "x"]]
    assert reasons("again.txt") == [(2, "short_line"), (3, "extra_data")]
