"""Cobrix's test sets, read by their imported copybooks, give its values. The files are kept outside the repository."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from conftest import Flatmill

COBRIX = Path(__file__).resolve().parents[2] / "shared/data/cobrix"
GENERATED = re.compile(r"file_id|record_id|record_byte_length|seg_id\d")
LITTLE = 'record_length = "rdw"\nrdw = { byte_order = "little", includes_itself = false }'
BIG = 'record_length = "rdw"\nrdw = { includes_itself = false }'

Row = dict[str, Any]
pytestmark = pytest.mark.skipif(not COBRIX.is_dir(), reason="../shared/data is absent")


def read(
    flatmill: Flatmill, copybook: str, data: str, encoding: str = "cp037", framing: str = "", **swaps: str
) -> list[Row]:
    [layout], [path] = COBRIX.glob(copybook), COBRIX.glob(data)
    job = flatmill.call("import", layout, "--encoding", encoding).stdout.decode()
    for old, new in swaps.items():
        job = job.replace(old, new)
    flatmill.job(re.sub(r"(?m)^record_length.*", framing, job) if framing else job)
    return json.loads(flatmill.run(path, "--to", "json").stdout, parse_float=Decimal)


def cells(group: Row, table: str = "", parent: str = "") -> Iterator[tuple[list[str], Any]]:
    """Each value of Cobrix's nested row, with the names that its column may have."""
    for key, value in group.items():
        name = key.lower()
        if isinstance(value, dict):
            yield from cells(value, table, name)
        elif isinstance(value, list):
            for number, item in enumerate(value, 1):
                yield from cells(item, f"{table}{name}_{number}_")
        elif not GENERATED.fullmatch(name):
            yield [table + name, f"{table}{parent}_{name}"], value


def expected(name: str) -> list[Row]:
    [path] = COBRIX.glob(f"*/expected/{name}.txt")
    return [json.loads(line, parse_float=Decimal) for line in path.read_bytes().split(b"\n") if line.strip()]


def plain(value: Any) -> Any:
    """Cobrix shows control characters as spaces, or drops them, and has an empty text where flatmill has null."""
    return re.sub(r"[\x00-\x20\x7f-\x9f]", "", value) or None if isinstance(value, str) else value


def differences(rows: list[Row], name: str) -> list[tuple[str, Any, Any]]:
    found, answers = [], expected(name)
    assert 0 < len(answers) <= len(rows)
    for index, answer in enumerate(answers):
        row = rows[answer.get("Record_Id", index)]
        for names, value in cells(answer):
            column = next(name for name in names if name in row)
            if plain(row[column]) != plain(value):
                found.append((column, row[column], value))
    return found


def test_tables_and_views(flatmill: Flatmill) -> None:
    assert differences(read(flatmill, "test1/*.cob", "test1/*.bin"), "test1") == []


def test_binary_decimals(flatmill: Flatmill) -> None:
    rows = read(flatmill, "test3/*.cob", "test3/*.dat")
    assert len(rows) == 1000
    assert differences([row for row in rows if row["signature"] == "S9276511"], "test3") == []


@pytest.mark.parametrize(
    ("copybook", "data", "encoding", "framing", "count", "names"),
    [
        ("test4/*.cob", "test4/*.dat", "latin1", LITTLE, 1000, "test4"),
        ("test5/test5_*.cob", "test5/*SEP30*", "cp037", LITTLE, 1000, "test5 test5a test5c"),
        ("test5/test5_*.cob", "test5/*FEB02*", "cp037", BIG, 1000, "test5b"),
        ("test13b/*.cob", "test13b/*.dat", "cp037", BIG + "\nheader_bytes = 100\nfooter_bytes = 120", 20, "test13b"),
        ("test17/*.cob", "test17/*.dat", "cp037", LITTLE, 951, "test17a test17b"),
    ],
)
def test_descriptors(
    flatmill: Flatmill, copybook: str, data: str, encoding: str, framing: str, count: int, names: str
) -> None:
    rows = read(flatmill, copybook, data, encoding, framing)
    assert len(rows) == count
    for name in names.split():
        assert differences(rows, name) == []


def test_every_kind_of_number(flatmill: Flatmill) -> None:
    assert differences(read(flatmill, "test6/*.cob", "test6/*.dat", ibm_float="ieee"), "test6") == []


@pytest.mark.parametrize("page", ["cp037", "cp037_ext", "cp273", "cp500", "cp1140", "cp1141", "cp1148"])
def test_code_pages(flatmill: Flatmill, page: str) -> None:
    assert differences(read(flatmill, "test9/*.cob", "test9/*.dat", page.removesuffix("_ext")), f"test9_{page}") == []


def test_display_numbers(flatmill: Flatmill) -> None:
    assert differences(read(flatmill, "test19/*.cob", "test19/*.dat"), "test19") == []
