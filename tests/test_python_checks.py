"""Parameters, lists, duplicates, strict rules, sheets and sensitive values in the Python package."""

import csv
import json
import pickle
import traceback
import warnings
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path
from typing import Any

import flatmill as fm
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from frames import BAD, COUNT, GOOD, ITEM, PAYMENTS, PAYROLL, STOCK, STRICT, job

pytestmark = [pytest.mark.usefixtures("flatmill"), pytest.mark.filterwarnings("ignore::flatmill.DiscardWarning")]

LISTED = job(
    {**ITEM, "lookup": "items"},
    COUNT,
    {"name": "bin", "value": "lookup('items', item, 'bin')"},
    lookup=[{"name": "items", "path": "items.csv", "key": "item"}],
)
UNIQUE = {"record": [{"fields": [ITEM, COUNT], "unique": ["item"]}]}
LIMITED = {"params": {"most": 10}, "record": [{"fields": [ITEM, COUNT], "checks": [{"test": "count <= params.most"}]}]}
STRICTLY_SMALL = job(ITEM, {**COUNT, "strict": {"max": 10}})
IBAN, MISTYPED = "GB82WEST12345698765432", "GB82WEST12345698765423"
ACCOUNT = {"name": "iban", "width": 22, "checksum": "iban", "sensitive": True}
ACCOUNTS = {"record": [{"fields": [ACCOUNT, COUNT], "unique": ["iban"]}]}


def showing(declared: object) -> dict[str, Any]:
    return job(ITEM, {"name": "shown", "value": "params.it"}, params={"it": declared})


def sheet_rows(path: str) -> list[dict[str, str]]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("declared", "given", "expected"),
    [
        (1, 8000, 8000),
        (1, np.int32(-7), -7),
        (1, Decimal("12.50"), Decimal("12.50")),
        (1, Decimal("1E+3"), 1000),
        (1, 1e-7, Decimal("0.0000001")),
        (Decimal("1.5"), 2.0, 2),
        (False, True, True),
        ("a", "' OR 1", "' OR 1"),
        ("a", 7, "7"),
        (date(2020, 1, 1), date(2026, 3, 31), date(2026, 3, 31)),
        (time(1), time(9, 30), time(9, 30)),
        (datetime(2020, 1, 1), datetime(2026, 3, 31, 9, tzinfo=timezone(timedelta(hours=2))), datetime(2026, 3, 31, 7)),
    ],
)
def test_a_parameter_takes_a_python_value_and_the_schema_follows(declared: Any, given: Any, expected: Any) -> None:
    reading = fm.read(showing(declared), b"bolts\n", set={"it": given})
    table = reading.to_arrow()
    assert reading.schema == table.schema
    assert repr(table["shown"][0].as_py()) == repr(expected)
    assert fm.scan_polars(showing(declared), b"bolts\n", set={"it": given}).collect()["shown"][0] == expected


@pytest.mark.parametrize("declared", [Decimal("1.25"), date(2026, 3, 31), time(9, 30), datetime(2026, 3, 31, 9), "1"])
def test_a_parameter_of_a_dict_keeps_its_type(declared: object) -> None:
    assert fm.read(showing(declared), b"bolts\n").to_arrow()["shown"].to_pylist() == [declared]


@pytest.mark.parametrize(
    ("values", "words"),
    [({"mots": 1}, "did you mean `most`"), ({"most": "1 OR true"}, "is a number"), ({"most": None}, "is a number")],
)
def test_a_wrong_parameter_is_refused_at_once(values: dict[str, object], words: str) -> None:
    with pytest.raises(fm.JobError, match=words):
        fm.read(LIMITED, GOOD, set=values)
    with pytest.raises(fm.JobError, match=words):
        fm.run(LIMITED, GOOD, "out.csv", set=values)


def test_run_and_write_take_parameters() -> None:
    assert [fm.run(LIMITED, GOOD, "out.csv", set=values)["clean"] for values in ({}, {"most": 12})] == [0, 1]
    frame = pa.table({"count": [12]})
    with pytest.raises(fm.StoppedError, match="line 1"):
        fm.write(LIMITED, frame, "out.txt", set={"item": "bolts"})
    fm.write(LIMITED, frame, "out.txt", set={"item": "bolts", "params": {"most": 12}})
    assert Path("out.txt").read_bytes() == GOOD


def test_strict_rules_apply_when_asked_and_in_every_writing() -> None:
    for strict, count in [(False, 1), (True, 0)]:
        assert fm.read(STRICTLY_SMALL, GOOD, strict=strict).to_arrow().num_rows == count
        assert fm.scan_polars(STRICTLY_SMALL, GOOD, strict=strict).collect().height == count
        assert fm.run(STRICTLY_SMALL, GOOD, f"{strict}.csv", strict=strict)["clean"] == count
    with pytest.raises(fm.StoppedError, match="maximum"):
        fm.write(STRICTLY_SMALL, pa.table({"item": ["bolts"], "count": [12]}), "out.txt")


def test_each_use_reads_the_list_anew() -> None:
    reading = fm.read(LISTED, GOOD + b"pins    1\n")
    with pytest.raises(fm.Error, match='the list "items"'):
        reading.to_arrow()
    Path("items.csv").write_text("item,bin\nbolts,07\n")
    assert reading.to_arrow()["bin"].to_pylist() == ["07"]
    assert reading.problems["error"].to_pylist() == ["not_allowed"]
    Path("items.csv").write_text("item,bin\nbolts,08\npins,09\n")
    assert reading.to_polars()["bin"].to_list() == ["08", "09"]


def test_the_date_is_one_for_a_reading() -> None:
    before = date.today()
    days = fm.read(job(ITEM, {"name": "day", "value": "current_date"}), [b"bolts\n" * 100_000] * 2).to_arrow()["day"]
    (day,) = days.unique().to_pylist()
    assert before <= day <= date.today()


def test_unique_holds_over_the_files_of_one_use() -> None:
    Path("a.txt").write_bytes(GOOD)
    Path("b.txt").write_bytes(b"pins    1\n" + GOOD)
    reading = fm.read(UNIQUE, "?.txt")
    for _ in range(2):
        assert reading.to_arrow()["item"].to_pylist() == ["bolts", "pins"]
        assert reading.problems["message"].to_pylist() == ["b.txt, line 2: it has the same item as a.txt, line 1"]


def test_frames_are_checked_like_files() -> None:
    Path("items.csv").write_text("item\nbolts\npins\n")
    record = {"fields": [{"name": "item", "lookup": "items"}], "unique": ["item"]}
    frames = [pd.DataFrame({"item": ["bolts", "nails"]}), pl.DataFrame({"item": ["pins", "bolts"]})]
    reading = fm.read({"lookup": LISTED["lookup"], "record": [record]}, frames)
    assert reading.to_arrow()["item"].to_pylist() == ["bolts", "pins"]
    assert reading.problems["error"].to_pylist() == ["not_allowed", "duplicate"]


def test_a_problem_lists_the_records_other_faults() -> None:
    reading = fm.read(job({**ITEM, "one_of": ["bolts"]}, COUNT), BAD + b"pins    1\n")
    reading.to_arrow()
    both, one = reading.problems.to_pylist()
    assert {both["field"], *(other["field"] for other in both["others"])} == {"item", "count"}
    assert ([*both["others"][0], "others"], one["others"]) == (reading.problems.column_names, [])
    clean = fm.read(STOCK, GOOD)
    clean.to_arrow()
    assert clean.problems.schema == reading.problems.schema


def test_a_reading_writes_only_the_sheet_that_the_call_names() -> None:
    with_sheet = {**STOCK, "rejects": {"sheet": "own.csv"}}
    reading = fm.read(with_sheet, GOOD + BAD, reject_sheet=Path("back.csv"))
    reading.to_arrow()
    assert (reading.report["reject_sheets"], reading.report["reject_files"]) == (["back.csv"], [])
    fm.scan_polars(with_sheet, GOOD + BAD, reject_sheet="lazy.csv").collect()
    assert [row["item"] for name in ("back.csv", "lazy.csv") for row in sheet_rows(name)] == ["nuts", "nuts"]
    fm.read(with_sheet, GOOD + BAD).to_arrow()
    assert not Path("own.csv").exists()


def test_a_run_and_a_writing_make_a_sheet() -> None:
    assert fm.run(STOCK, GOOD + BAD, "out.csv", reject_sheet="run.xlsx")["reject_sheets"] == ["run.xlsx"]
    frame = pa.table({"item": ["bolts", "nuts"], "count": [12, 1000]})
    assert fm.write(STOCK, frame, "out.txt", max_rejects=1, reject_sheet="some.csv")["reject_sheets"] == ["some.csv"]
    fm.write_fwf(frame, "out.txt", widths=[6, 3], header=False, max_rejects=1, reject_sheet="fwf.csv")
    with pytest.raises(fm.StoppedError) as caught:
        fm.write(STOCK, frame, "out.txt", reject_sheet="none.csv")
    assert caught.value.report["reject_sheets"] == ["none.csv"]
    assert [row["item"] for name in ("some.csv", "fwf.csv", "none.csv") for row in sheet_rows(name)] == ["nuts"] * 3


def all_that_is_shown(error: fm.Error) -> str:
    copy = pickle.loads(pickle.dumps(error))
    problems = copy.problems and copy.problems.to_pylist()
    return "".join(traceback.format_exception(error)) + repr(copy) + json.dumps([copy.report, problems])


def test_a_reading_masks_a_sensitive_value() -> None:
    data = f"{MISTYPED}1x5\n{IBAN}  1\n{IBAN}  2\n{IBAN[1:]}  3\n".encode()
    reading = fm.read(ACCOUNTS, data, reject_sheet="back.csv")
    with warnings.catch_warnings(record=True, action="always") as told:
        assert reading.to_arrow()["iban"].to_pylist() == [IBAN]
    with pytest.raises(fm.StoppedError) as caught:
        stopping = job({**ACCOUNT, "checksum": None, "type": "integer"}, errors=STRICT["errors"])
        fm.read(stopping, IBAN.encode()).to_arrow()
    shown = [str(told[0].message), str(reading.problems.to_pylist()), Path("back.csv").read_text(encoding="utf-8")]
    for text in [*shown, all_that_is_shown(caught.value)]:
        assert "*****" in text and "12345698" not in text


@pytest.mark.parametrize(
    ("columns", "values"),
    [
        ({"iban": [MISTYPED], "count": [1000]}, {}),
        ({"iban": [IBAN + "00"], "count": [1]}, {}),
        ({"iban": [1234569876543, "x"], "count": [1, 2]}, {}),
        ({"count": [1]}, {"iban": MISTYPED}),
        ({"count": [1]}, {"iban": IBAN + "00"}),
    ],
)
def test_a_writing_masks_a_sensitive_value(columns: dict[str, Any], values: dict[str, str]) -> None:
    with pytest.raises(fm.Error) as caught:
        fm.write(ACCOUNTS, pd.DataFrame(columns), "out.txt", set=values)
    shown = all_that_is_shown(caught.value)
    assert "*****" in shown and "12345698" not in shown


def test_a_bank_files_warning_masks_the_account() -> None:
    frame = pa.table({**PAYMENTS, "account": ["00123", "123456789012345678"]})
    with pytest.warns(fm.DiscardWarning, match=r"\*5678") as told:
        fm.write("nacha", frame, "out.ach", set=PAYROLL, max_rejects=1)
    assert "9012" not in str(told[0].message)
