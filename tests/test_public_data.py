"""Published files give the values that their sources state. The files are kept outside the repository."""

import csv
import json
from datetime import datetime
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


def test_ghcn_daily_station(flatmill: Flatmill) -> None:
    days = range(31)
    fields = [field("station", 1, 11), field("year", 12, 4, INTEGER), field("month", 16, 2, INTEGER)]
    fields.append(field("element", 18, 4))
    for day in days:
        fields.append(field(f"value_{day}", 22 + 8 * day, 5, INTEGER, 'null = ["-9999"]'))
        fields.append(field(f"flags_{day}", 27 + 8 * day, 3))
    rows = read(flatmill, DATA / "ghcn/RSM00030710.dly", fields)

    def figures(element: str) -> tuple[int, int, int, int]:
        cells = (row[f"value_{day}"] for row in rows if row["element"] == element for day in days)
        values = [cell for cell in cells if cell is not None]
        return len(values), sum(values), min(values), max(values)

    assert len(rows) == 6520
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
