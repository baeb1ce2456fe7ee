"""Cobrix's test sets, read by their imported copybooks, give its values. The files are kept outside the repository."""

import json
import re
from collections.abc import Callable, Iterator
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
Spelling = Callable[[str], str]
Difference = tuple[str, Any, Any]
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


def by_page(text: str) -> str:
    """Under a named code page, Cobrix has a space for many control characters."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def by_default(text: str) -> str:
    """Its default EBCDIC table has a space for all that is not printable ASCII."""
    return re.sub(r"[^ -~]", " ", text)


def by_ascii(text: str) -> str:
    """In ASCII it drops control characters, and replaces the bytes above 7F."""
    return re.sub(r"[\x80-\xff]", "\ufffd", re.sub(r"[\x00-\x1f]", "", text))


def plain(value: Any, shown: Spelling) -> Any:
    """Cobrix has an empty text where flatmill has null."""
    return shown(value).strip(" ") or None if isinstance(value, str) else value


def differences(rows: list[Row], name: str, shown: Spelling = by_default, all_views: bool = True) -> list[Difference]:
    """Each column whose value is not Cobrix's, with both values. Cobrix leaves out its nulls."""
    found, answers = [], expected(name)
    assert 0 < len(answers) <= len(rows)
    for index, answer in enumerate(answers):
        row = rows[answer.get("Record_Id", index)]
        values = {next(name for name in names if name in row): value for names, value in cells(answer)}
        for column in row if all_views else values:
            ours, theirs = row[column], values.get(column)
            if plain(ours, shown) != plain(theirs, by_page if shown is by_page else str):
                found.append((column, ours, theirs))
    return found


def segments(group: Row) -> Iterator[tuple[str, Row]]:
    """Each child record in a row of Cobrix's that nests them, without its own children."""
    for name, value in group.items():
        if isinstance(value, dict):
            yield from segments(value)
        elif isinstance(value, list):
            for child in value:
                yield name, {key: cell for key, cell in child.items() if not isinstance(cell, list)}
                yield from segments(child)


def test_tables_and_views(flatmill: Flatmill) -> None:
    assert differences(read(flatmill, "test1/*.cob", "test1/*.bin"), "test1") == []


def test_binary_decimals(flatmill: Flatmill) -> None:
    rows = read(flatmill, "test3/*.cob", "test3/*.dat")
    assert len(rows) == 1000
    assert differences([row for row in rows if row["signature"] == "S9276511"], "test3") == []


def test_descriptors_in_ascii(flatmill: Flatmill) -> None:
    rows = read(flatmill, "test4/*.cob", "test4/*.dat", "latin1", LITTLE)
    assert len(rows) == 1000
    assert differences(rows, "test4", by_ascii) == []


@pytest.mark.parametrize(
    ("name", "copybook", "data", "framing", "count"),
    [
        ("test5", "test5/test5_*.cob", "test5/*SEP30*", LITTLE, 1000),
        ("test5a", "test5/test5_*.cob", "test5/*SEP30*", LITTLE, 1000),
        ("test5b", "test5/test5_*.cob", "test5/*FEB02*", BIG, 1000),
        ("test13b", "test13b/*.cob", "test13b/*.dat", BIG + "\nheader_bytes = 100\nfooter_bytes = 120", 20),
    ],
)
def test_descriptors(flatmill: Flatmill, name: str, copybook: str, data: str, framing: str, count: int) -> None:
    rows = read(flatmill, copybook, data, framing=framing)
    assert len(rows) == count
    # Where text lies under the unsigned binary view, it is past the 31 bits of Cobrix's integer, which is null.
    as_text = [row["taxpayer_str"] for row in rows[: len(expected(name))] if row["taxpayer_type"] == "A"]
    assert differences(rows, name) == [("taxpayer_num", int.from_bytes(t[:4].encode("cp037")), None) for t in as_text]


@pytest.mark.parametrize(
    ("name", "copybook", "data"),
    [
        ("test5c", "test5/test5_*.cob", "test5/*SEP30*"),
        ("test17a", "test17/*.cob", "test17/*.dat"),
        ("test17b", "test17/*.cob", "test17/*.dat"),
    ],
)
def test_chosen_views(flatmill: Flatmill, name: str, copybook: str, data: str) -> None:
    assert differences(read(flatmill, copybook, data, framing=LITTLE), name, all_views=False) == []


def test_child_records(flatmill: Flatmill) -> None:
    rows = read(flatmill, "test17/*.cob", "test17/*.dat", framing=LITTLE)
    assert len(rows) == 951
    children = [child for company in expected("test17c") for child in segments(company)]
    for number, kind in enumerate(["DEPT", "EMPLOYEE", "OFFICE", "CUSTOMER", "CONTACT", "CONTRACT"], 2):
        ours = [row for row in rows if row["segment_id"] == number]
        for row, child in zip(ours, [child for name, child in children if name == kind], strict=True):
            for names, value in cells({kind: child}):
                assert row[next(name for name in names if name in row)] == plain(value, str)


def test_every_kind_of_number(flatmill: Flatmill) -> None:
    assert differences(read(flatmill, "test6/*.cob", "test6/*.dat", ibm_float="ieee"), "test6") == []


@pytest.mark.parametrize("page", ["cp037", "cp037_ext", "cp273", "cp500", "cp1140", "cp1141", "cp1148"])
def test_code_pages(flatmill: Flatmill, page: str) -> None:
    rows = read(flatmill, "test9/*.cob", "test9/*.dat", page.removesuffix("_ext"))
    assert differences(rows, f"test9_{page}", by_page) == []


def test_display_numbers(flatmill: Flatmill) -> None:
    """Cobrix makes the last record's letters null, as flatmill does only when told to, and one blank number zero."""
    forgiving = {"[[record]]": '[errors]\nunparsable_field = { action = "null" }\n[[record]]'}
    rows = read(flatmill, "test19/*.cob", "test19/*.dat", **forgiving)
    assert differences(rows, "test19") == [("ws_amount_fraction", None, 0)]

    flatmill.call("import", COBRIX / "test19/test19_display_num.cob", "-o", "job.toml")
    flatmill.run(COBRIX / "test19/data.dat", exit_code=1)
    assert Path("rejected.txt").read_bytes() == (COBRIX / "test19/data.dat").read_bytes()[-80:]
