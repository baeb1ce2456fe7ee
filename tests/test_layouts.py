"""The layouts on files that are reshaped, damaged and resubmitted, and jobs that read only headers."""

import gzip
import json
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import pytest
from conftest import Flatmill

BANKS = Path(__file__).resolve().parents[1] / "examples/banks"
SAMPLES = {"nacha": "payroll.ach", "aba": "payroll.aba", "bacs18": "payroll.bacs"}


def sample(layout: str) -> list[str]:
    """Its lines at their full length."""
    width = {"nacha": 94, "aba": 120, "bacs18": 100}[layout]
    lines = (BANKS / SAMPLES[layout]).read_text().splitlines()
    return [line.ljust(80 if line[0].isalpha() else width) for line in lines]


def entries(flatmill: Flatmill, layout: str, text: str, exit_code: int = 0) -> bytes:
    return flatmill.call("run", layout, "-", "--record", "entry", input=text.encode(), exit_code=exit_code).stdout


@pytest.mark.parametrize("layout", SAMPLES)
def test_line_ends_and_padding_do_not_matter(flatmill: Flatmill, layout: str) -> None:
    lines = sample(layout)
    wanted = entries(flatmill, layout, "\n".join(line.rstrip() for line in lines))
    assert b",1250.00," in wanted
    for end in ["", "\n", "\r\n"]:
        assert entries(flatmill, layout, end.join(lines) + end) == wanted
        padded = [line.ljust(max(map(len, lines))) for line in lines]
        assert entries(flatmill, layout, end.join(padded)) == wanted


@pytest.mark.parametrize("layout", SAMPLES)
def test_a_cut_file_or_a_lost_line_delivers_nothing(flatmill: Flatmill, layout: str) -> None:
    lines = [line + "\n" for line in sample(layout) if set(line) != {"9"}]
    for at in range(len(lines)):
        assert entries(flatmill, layout, "".join(lines[:at]), 3) == b""
        assert entries(flatmill, layout, "".join(lines[:at] + lines[at + 1 :]), 3) == b""


@pytest.mark.parametrize(
    ("layout", "line", "columns"),
    [
        ("nacha", 3, [11, 39]),
        ("nacha", 5, [10, 20, 32, 44, 94]),
        ("nacha", 14, [7, 21, 31, 43, 55]),
        ("aba", 4, [30, 40, 50, 80]),
        ("bacs18", 10, [17, 30, 37, 44, 53]),
    ],
)
def test_every_total_is_checked(flatmill: Flatmill, layout: str, line: int, columns: list[int]) -> None:
    for column in columns:
        lines = sample(layout)
        lines[line - 1] = lines[line - 1][: column - 1] + "9" + lines[line - 1][column:]
        assert (
            b"control_total" in flatmill.call("check", layout, "-", input="".join(lines).encode(), exit_code=3).stderr
        )


@pytest.mark.parametrize(("layout", "line"), [("nacha", 3), ("aba", 2), ("bacs18", 5)])
def test_a_payment_that_gained_a_character_delivers_nothing(flatmill: Flatmill, layout: str, line: int) -> None:
    for last in "01":
        lines = sample(layout)
        lines[line - 1] = lines[line - 1][:-9] + "X" + lines[line - 1][-9:-1] + last
        assert entries(flatmill, layout, "\n".join(lines), 3) == b""


@pytest.mark.parametrize(("layout", "line", "column"), [("aba", 1, 80), ("bacs18", 2, 7), ("bacs18", 4, 10)])
def test_payments_take_no_value_from_a_shifted_header(flatmill: Flatmill, layout: str, line: int, column: int) -> None:
    lines = sample(layout)
    lines[line - 1] = lines[line - 1][: column - 1] + "1" + lines[line - 1][column - 1 :]
    assert len(entries(flatmill, layout, "\n".join(lines), 1).splitlines()) == 1


@pytest.mark.parametrize(
    ("layout", "line", "column", "text"),
    [
        ("nacha", 1, 35, " 94"),
        ("aba", 1, 81, " 930"),
        ("aba", 1, 81, "930 "),
        ("aba", 2, 81, "067102 "),
        ("aba", 2, 81, " 067102"),
        ("bacs18", 2, 22, "     1"),
        ("bacs18", 4, 29, "1DAILY   "),
        ("bacs18", 10, 53, "      0"),
    ],
)
def test_a_whole_line_may_spell_a_value_loosely(
    flatmill: Flatmill, layout: str, line: int, column: int, text: str
) -> None:
    lines = sample(layout)
    lines[line - 1] = lines[line - 1][: column - 1] + text + lines[line - 1][column - 1 + len(text) :]
    assert b",1250.00," in entries(flatmill, layout, "\n".join(lines))


@pytest.mark.parametrize("count", ["0000001", ""])
@pytest.mark.parametrize("column", [47, 60, 70, 90, 100])
def test_a_bacs_line_that_is_shifted_after_its_amount_is_rejected(flatmill: Flatmill, count: str, column: int) -> None:
    lines = bacs_with_an_instruction(count.ljust(28)).split("\n")
    for at in [4, 5]:
        start, end = lines[at][: column - 1], lines[at][column - 1 :]
        for damaged in [start + end[1:], start + "X" + end]:
            text = "\n".join([*lines[:at], damaged, *lines[at + 1 :]])
            assert entries(flatmill, "bacs18", text, 1).count(b"NIGHT SHIFT") == 1


def test_an_aba_payment_that_is_shifted_into_a_blank_tax_is_rejected(flatmill: Flatmill) -> None:
    lines = sample("aba")
    lines[1] = lines[1][:40] + "X" + lines[1][40:112].ljust(80)
    delivered = entries(flatmill, "aba", "\n".join(lines), 1)
    assert b"CITY WATER" in delivered
    assert b"1250.00" not in delivered


@pytest.mark.parametrize("lost", range(1, 17))
def test_an_aba_payment_that_lost_part_of_its_name_is_rejected(flatmill: Flatmill, lost: int) -> None:
    lines = sample("aba")
    lines[1] = lines[1][:40] + lines[1][40 + lost :]
    assert b"1250.00" not in entries(flatmill, "aba", "\n".join(lines), 1)


def bacs_with_an_instruction(trailer_end: str) -> str:
    """The sample with one more line, and with `trailer_end` from column 53 of UTL1."""
    lines = sample("bacs18")
    instruction = lines[4][:15] + "0N" + lines[4][17:35] + "0" * 11 + lines[4][46:]
    return "\n".join([*lines[:5], instruction, *lines[5:-1], lines[-1][:52] + trailer_end])


def test_bacs_instructions_are_counted(flatmill: Flatmill) -> None:
    for count in ["0000001", "      1", "1", "", "  RUN 7"]:
        assert b",0N," in entries(flatmill, "bacs18", bacs_with_an_instruction(count))
    for count in ["0000002", "      2", "0000000"]:
        assert entries(flatmill, "bacs18", bacs_with_an_instruction(count), 3) == b""


@pytest.mark.parametrize(
    ("trailer_end", "count", "user_data"), [("  12345 RUN", None, "12345 RUN"), ("0000000RUN", "0000000", "RUN")]
)
def test_the_end_of_a_bacs_trailer(flatmill: Flatmill, trailer_end: str, count: str | None, user_data: str) -> None:
    *lines, trailer = sample("bacs18")
    data = "\n".join([*lines, trailer[:52] + trailer_end]).encode()
    row = json.loads(
        flatmill.call("run", "bacs18", "-", "--record", "file_control", "--to", "jsonl", input=data).stdout
    )
    assert (row["instruction_count"], row["user_data"]) == (count, user_data)


def test_a_multi_day_payment_does_not_take_the_date_of_its_file(flatmill: Flatmill) -> None:
    lines = sample("bacs18")
    lines[2] = lines[2][:10] + "00106" + lines[2][15:]
    lines[3] = lines[3][:28] + "4 MULTI  " + lines[3][37:]
    lines[5:7] = [line + " 25035" for line in lines[5:7]]
    [_, delivered] = entries(flatmill, "bacs18", "\n".join(lines), 1).splitlines()
    assert b",84.50," in delivered
    assert b",2025-02-04," in delivered


GHCN_LINE = "XX000000001202401TMAX" + "   12   " + "-9999   " * 30


@pytest.mark.parametrize(
    "line", [GHCN_LINE[:29], GHCN_LINE[:27] + GHCN_LINE[28:], GHCN_LINE[:260] + " " + GHCN_LINE[260:]]
)
def test_a_cut_or_shifted_ghcn_line_is_rejected(flatmill: Flatmill, line: str) -> None:
    whole = flatmill.call("run", "ghcn-daily", "-", input=GHCN_LINE.rstrip().encode()).stdout
    assert len(whole.splitlines()) == 32
    damaged = flatmill.call("run", "ghcn-daily", "-", input=line.rstrip().encode(), exit_code=1).stdout
    assert len(damaged.splitlines()) == 1


def zengin(flatmill: Flatmill, kind: str, mark: str, exit_code: int = 0) -> bytes:
    """The row of a file with one transfer."""
    transfer = f"{'20001':50}{'HARBOUR':30}00000001250ABCDEFGHIJ01234567897{mark}"
    lines = [f"1{kind}0", transfer, "8000001000000000125", "9"]
    data = "".join(line.ljust(120) + "\r\n" for line in lines).encode()
    job = BANKS.parent / "zengin/job.toml"
    return flatmill.call(
        "run", job, "-", "--record", "transfer", "--to", "jsonl", input=data, exit_code=exit_code
    ).stdout


def test_zengin_customer_codes_or_edi_information(flatmill: Flatmill) -> None:
    names = ["customer_code_1", "customer_code_2", "edi_information"]
    assert list(map(json.loads(zengin(flatmill, "21", " ")).get, names)) == ["ABCDEFGHIJ", "0123456789", None]
    assert list(map(json.loads(zengin(flatmill, "21", "Y")).get, names)) == [None, None, "ABCDEFGHIJ0123456789"]


def test_a_zengin_direct_debit_is_not_a_transfer(flatmill: Flatmill) -> None:
    assert zengin(flatmill, "91", " ", exit_code=1) == b""


def resubmit(flatmill: Flatmill, summary: bytes, right: str, exit_code: int = 0) -> bytes:
    """Corrects the first `?` of the reject file, and runs the command that the summary gave."""
    words = shlex.split(summary.decode().split("once corrected: ")[1])
    Path(words[3]).write_bytes(Path(words[3]).read_bytes().replace(b"?", right.encode(), 1))
    return flatmill.call(*words[1:], exit_code=exit_code).stderr


def test_a_resubmit_loses_and_doubles_nothing(flatmill: Flatmill) -> None:
    flatmill.job("""
        output = { to = "out.db", mode = "replace" }
        [[record]]
        name = "batch"
        when = { start = 1, equals = "B" }
        fields = [{ name = "n", start = 2, width = 1, type = "integer" }]
        [[record]]
        name = "item"
        when = { start = 1, equals = "I" }
        parent = "batch"
        fields = [{ name = "n", start = 2, width = 1, type = "integer" }, { name = "of", value = "batch.n" }]
    """)
    # Batches with the same text, one that spans blocks, and one that is itself rejected.
    Path("in.txt").write_text("B1\nI?\n" + "I0\n" * 30_000 + "I?\nB1\nI?\nI2\nB?\nI3\n")
    summary = flatmill.run("in.txt", exit_code=1).stderr
    for right, exit_code in [("5", 1), ("6", 1), ("7", 1), ("1", 0)]:
        summary = resubmit(flatmill, summary, right, exit_code)
    with closing(sqlite3.connect("out.db")) as database:
        assert database.execute("SELECT n FROM batch").fetchall() == [(1,)] * 3
        items = database.execute('SELECT n, count(*) FROM item WHERE "of" = 1 GROUP BY n').fetchall()
    assert dict(items) == {0: 30_000, 2: 1, 3: 1, 5: 1, 6: 1, 7: 1}

    Path("rejected.txt.jsonl").write_text("{")
    assert b"rejected.txt.jsonl" in flatmill.run("rejected.txt", "--resubmit", exit_code=3).stderr
    Path("rejected.txt.jsonl").unlink()
    assert b"no reasons file" in flatmill.run("rejected.txt", "--resubmit", exit_code=3).stderr


@pytest.mark.parametrize(
    ("args", "written"),
    [
        (["-o", "{record}.jsonl"], "entry-resubmitted.jsonl"),
        (["-o", "all.jsonl"], "all-resubmitted.jsonl"),
        (["-o", "clean.aba.gz", "--to", "source"], "clean-resubmitted.aba.gz"),
    ],
)
def test_the_resubmit_command_works_for_a_layout(flatmill: Flatmill, args: list[str], written: str) -> None:
    lines = sample("aba")
    Path("in.txt").write_text("".join([lines[0], lines[1][:-1] + "?", *lines[2:]]))
    resubmit(flatmill, flatmill.call("run", "aba", "in.txt", *args, exit_code=1).stderr, "0")
    if "source" in args:
        assert gzip.decompress(Path(written).read_bytes()).decode().splitlines() == lines[:2]
    else:
        assert json.loads(Path(written).read_text())["name"] == "NIGHT SHIFT"


def test_a_job_of_headers_never_meets_the_end_of_a_packed_file(flatmill: Flatmill) -> None:
    flatmill.job('header = { name = "run", fields = [{ name = "id", line = 1, start = 1, width = 2 }] }')
    Path("cut.gz").write_bytes(gzip.compress(b"A7\n" + Random(1).randbytes(2 << 20).hex("\n", 40).encode(), 1)[:-99])
    assert flatmill.run("cut.gz").stdout == b"file,run_id\ncut.gz,A7\n"
