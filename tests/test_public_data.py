"""Published files give the values that their sources state. The files are kept outside the repository."""

import csv
import json
import re
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from conftest import Flatmill

DATA = Path(__file__).resolve().parents[2] / "shared/data"
PEERS = DATA / "peers-fwf"
INTEGER = 'type = "integer"'

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def field(name: str, start: int, width: int, *keys: str) -> str:
    return "{ " + ", ".join([f'name = "{name}"', f"start = {start}", f"width = {width}", *keys]) + " }"


def read(flatmill: Flatmill, path: Path, fields: list[str], header_lines: int = 0) -> list[dict[str, Any]]:
    flatmill.job(f"[input]\nheader_lines = {header_lines}\n[[record]]\nfields = [{', '.join(fields)}]\n")
    return [json.loads(line, parse_float=Decimal) for line in flatmill.run(path, "--to", "jsonl").stdout.splitlines()]


def records(flatmill: Flatmill, job: str | Path, path: Path, kind: str) -> list[dict[str, Any]]:
    lines = flatmill.call("run", job, path, "--record", kind, "--to", "jsonl").stdout.splitlines()
    return [json.loads(line, parse_float=Decimal) for line in lines]


def samples(folder: str) -> list[str]:
    return sorted(path.name for path in (DATA / folder).glob("*") if path.name not in {"SOURCE.md", *REFUSED})


REFUSED = {
    "20110729A-invalid.ach": ("nacha", "`file_control.batch_count` states 5"),
    "20110805A.ach": ("nacha", "`file_control.batch_count` states 5"),
    "iat-invalidBatchControl.ach": ("nacha", "`originating_bank` differs"),
    "nonascii-utf8.ach": ("nacha", "`file_control.entry_addenda_count` states 1,"),
    "nonascii.ach": ("nacha", "`file_control.entry_addenda_count` states 1,"),
    "ppd-debit-fixedLengthInvalid.ach": ("nacha", 'line 2: " *****'),
    "return-no-batch-controls.ach": ("nacha", "no `file_header` record is open"),
    "return-no-file-header-control.ach": ("nacha", "no `file_header` record is open"),
    "sample-with-comments.aba": ("aba", 'line 5: "-----'),
    "BTE_DEF.100101.1.1": ("bacs18", "`file_control.debit_total` states 0.55"),
    "BTE_DEF.100101.10.1": ("bacs18", "`file_control.debit_total` states 0.55"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_faulty_bank_file_is_refused_with_its_cause(flatmill: Flatmill, name: str) -> None:
    layout, cause = REFUSED[name]
    done = flatmill.call("run", layout, DATA / layout / name, "--to", "jsonl", exit_code=3)
    assert cause in done.stderr.decode()
    assert done.stdout == b""


def stated(folder: str, name: str, pattern: str) -> list[int]:
    """The numbers that follow a file's name in its folder's notes."""
    found = re.search(" " + re.escape(name) + pattern, (DATA / folder / "SOURCE.md").read_text())
    assert found
    return [int(number) for number in found.groups()]


def test_nacha_advices(flatmill: Flatmill) -> None:
    path = DATA / "nacha/adv.ach"
    entries = records(flatmill, "nacha", path, "entry")
    assert [(entry["transaction_code"], entry["amount"]) for entry in entries] == [(81, 500), (82, 2500)]
    [control] = records(flatmill, "nacha", path, "file_control")
    assert (control["debit_total"], control["credit_total"]) == (2500, 500)


# The folder's notes have no figures for the advices.
@pytest.mark.parametrize("name", [name for name in samples("nacha") if name != "adv.ach"])
def test_nacha(flatmill: Flatmill, name: str) -> None:
    kinds = ["batch", "entry", "addenda"]
    batches, entries, addenda = (records(flatmill, "nacha", DATA / "nacha" / name, kind) for kind in kinds)
    banks = sum(int(entry["routing_number"][:8]) for entry in entries) % 10**10
    cents = [sum(e["amount"] * 100 for e in entries if e["transaction_code"] % 10 // 5 == side) for side in (1, 0)]
    assert [len(batches), len(entries + addenda), banks, *cents] == stated("nacha", name, r" \| (\d+)" * 5)


@pytest.mark.parametrize("name", samples("aba"))
def test_aba(flatmill: Flatmill, name: str) -> None:
    amounts = [entry["amount"] * 100 for entry in records(flatmill, "aba", DATA / "aba" / name, "entry")]
    assert [len(amounts), sum(amounts)] == stated("aba", name, r": computed (\d+) details, credit (\d+)")


@pytest.mark.parametrize("name", ["BTE_DEF.100101.1.1", "BTE_DEF.100101.10.1"])
def test_bacs18_with_its_wrong_totals_let_through(flatmill: Flatmill, name: str) -> None:
    flatmill.job('errors.control_total.action = "read_possible"\n' + flatmill.call("layouts", "bacs18").stdout.decode())
    amounts = [entry["amount"] * 100 for entry in records(flatmill, "job.toml", DATA / "bacs18" / name, "entry")]
    assert [len(amounts), sum(amounts)] == stated("bacs18", name, r": computed (\d+) payments, .*?, (\d+) pence")


@pytest.mark.parametrize(("name", "payee"), [("sougou-furikomi.txt", "ﾓｼﾞ ｼﾖｳ"), ("kyash-sample.txt", "ｷﾔﾂｼ ﾊﾅｺ")])
def test_zengin(flatmill: Flatmill, name: str, payee: str) -> None:
    job = Path(__file__).resolve().parents[1] / "examples/zengin/job.toml"
    rows = records(flatmill, job, DATA / "zengin" / name, "transfer")
    assert [len(rows), sum(row["amount"] for row in rows)] == stated("zengin", name, r": computed (\d+) \w+, (\d+)")
    assert rows[1]["payee"] == payee


def test_ghcn_daily_station(flatmill: Flatmill) -> None:
    rows = records(flatmill, "ghcn-daily", DATA / "ghcn/RSM00030710.dly", "observation")

    def figures(element: str) -> tuple[int, int, int, int]:
        cells = (row["value"] for row in rows if row["element"] == element)
        values = [cell for cell in cells if cell is not None]
        return len(values), sum(values), min(values), max(values)

    assert sum(row["day"] == 1 for row in rows) == 6520
    assert all(row["date"] == str(date(row["year"], row["month"], row["day"])) for row in rows)
    assert figures("TMAX") == (46863, 2956150, -402, 372)
    assert figures("TMIN") == (46764, -2819857, -497, 201)
    assert figures("PRCP") == (49744, 589371, 0, 1142)


@pytest.mark.parametrize(("name", "header_lines"), [("testfixed", 0), ("testfixed_skip_lines", 3)])
def test_csvkit(flatmill: Flatmill, name: str, header_lines: int) -> None:
    fields = [
        field("text", 1, 18),
        field("date", 19, 10, 'type = "date"'),
        field("integer", 30, 4, INTEGER),
        field("boolean", 34, 5, 'type = "boolean"'),
        field("float", 39, 11, 'type = "decimal"', "scale = 2"),
        field("time", 51, 8, 'type = "time"', 'format = "H:mm:ss"'),
        field("datetime", 59, 19, 'type = "datetime"'),
        field("empty_column", 78, 2),
    ]
    # csvkit copies each cell's text, where flatmill spells the typed value.
    respell = {
        "integer": int,
        "boolean": lambda cell: cell == "True",
        "float": Decimal,
        "time": lambda cell: cell.zfill(8),
        "datetime": lambda cell: str(datetime.fromisoformat(cell)),
    }
    converted = csv.DictReader((PEERS / "csvkit/testfixed_converted.csv").read_text().splitlines())
    wanted = [{key: respell.get(key, str)(cell) if cell else None for key, cell in row.items()} for row in converted]
    assert read(flatmill, PEERS / "csvkit" / name, fields, header_lines) == wanted


def test_readr_sample(flatmill: Flatmill) -> None:
    path = PEERS / "readr/fwf-sample.txt"
    rows = read(flatmill, path, [field("name", 1, 20), field("state", 21, 10), field("id", 31, 12)])
    assert len(rows) == 3
    assert [list(row.values()) for row in rows] == [line.rsplit(maxsplit=2) for line in path.read_text().splitlines()]


def test_readr_massey_ratings(flatmill: Flatmill) -> None:
    path = PEERS / "readr/massey-rating.txt"
    heading, *lines = path.read_text().splitlines()
    starts = [1, 4, 8, 12, 16, 20, 26, 30, 34, 38, 42, 47]
    ranks = zip(heading.split(), starts, starts[1:], strict=False)
    fields = [field(name, start, after - start, INTEGER) for name, start, after in ranks]
    rows = read(flatmill, path, [*fields, field("Team", 48, 16), field("Conf", 64, 4)], header_lines=1)
    assert [row["Rank"] for row in rows] == list(range(1, 11))
    assert [" ".join(map(str, row.values())) for row in rows] == [" ".join(line.split()) for line in lines]


@pytest.mark.parametrize("name", ["fwf-trailing.txt", "fwf-trailing-crlf.txt"])
def test_vroom_line_ends(flatmill: Flatmill, name: str) -> None:
    rows = read(flatmill, PEERS / "vroom" / name, [field("a", 1, 3, INTEGER), field("b", 5, 3)])
    assert rows == [{"a": 123, "b": "123"}] * 2
