"""The bank layouts under `--strict`, which holds a file to its scheme's rules, and their masking of account numbers."""

import json
import subprocess
from pathlib import Path

import pytest
from conftest import BINARY, Flatmill
from test_layouts import SAMPLES, resubmit, sample

# A line and a column, both from 1, and the text to put there.
Edit = tuple[int, int, str]


def edited(layout: str, *edits: Edit) -> list[str]:
    lines = sample(layout)
    for line, column, text in edits:
        old = lines[line - 1]
        lines[line - 1] = old[: column - 1] + text + old[column - 1 + len(text) :]
    return lines


def joined(lines: list[str], end: str = "\n") -> bytes:
    return "".join(line + end for line in lines).encode()


def refusal(flatmill: Flatmill, layout: str, lines: list[str]) -> str:
    """What `--strict` says of a file that passes without it."""
    flatmill.call("check", layout, "-", input=joined(lines))
    done = subprocess.run([BINARY, "check", layout, "-", "--strict"], input=joined(lines), capture_output=True)
    assert done.returncode in (1, 3), done.stderr.decode()
    return done.stderr.decode()


@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
@pytest.mark.parametrize("layout", SAMPLES)
def test_a_right_file_passes_with_any_line_ends(flatmill: Flatmill, layout: str, end: str) -> None:
    data = joined(sample(layout), end)
    strict = flatmill.call("run", layout, "-", "--to", "jsonl", "--strict", input=data).stdout
    assert strict == flatmill.call("run", layout, "-", "--to", "jsonl", input=data).stdout != b""


DEFECTS: list[tuple[str, list[Edit], str]] = [
    ("nacha", [(3, 56, "é")], "line 3: the line may hold only ASCII"),
    ("nacha", [(8, 20, "\t")], "line 8: the line may hold only ASCII"),
    ("nacha", [(3, 12, "2")], 'line 3, columns 4-12, field "routing_number": the routing number must be'),
    ("nacha", [(3, 12, " ")], "the routing number must be 9 digits"),
    ("nacha", [(1, 13, "6")], "the destination must be a routing number with a right check digit"),
    ("nacha", [(1, 4, "011000015 ")], "must have a space or a zero before it"),
    ("nacha", [(3, 13, "    ")], 'line 3, field "account": it is empty'),
    ("nacha", [(11, 40, " " * 10)], 'line 11, field "account": it is empty'),
    ("nacha", [(3, 55, " " * 22)], "line 3: the name must be given"),
    ("nacha", [(3, 2, "92")], "the transaction code must be one of NACHA's"),
    ("nacha", [(3, 2, "82")], "only for an ADV batch"),
    ("nacha", [(3, 2, "23")], "the amount must be 0"),
    ("nacha", [(2, 2, "220"), (5, 2, "220")], "line 4: this is a debit"),
    ("nacha", [(2, 2, "225"), (5, 2, "225")], "line 3: this is a credit"),
    ("nacha", [(2, 2, "280"), (5, 2, "280")], "line 2: an ADV batch must"),
    ("nacha", [(4, 94, "1")], "duplicate: -, line 4"),
    ("nacha", [(6, 94, "1"), (9, 94, "1")], "duplicate: -, line 6"),
    ("nacha", [(3, 80, " " * 15)], "the trace number must be 15 digits"),
    ("nacha", [(3, 30, "0001250.00")], "line 3: the amount must be all digits"),
    ("nacha", [(3, 30, "    125000")], "line 3: the amount must be all digits"),
    ("nacha", [(3, 30, "+000125000")], "line 3: the amount must be all digits"),
    ("nacha", [(12, 7, "000000000000000.75")], "the foreign amount must be 18 digits"),
    ("nacha", [(5, 21, "000000084.50")], "the total of debits must be 12 digits"),
    ("nacha", [(5, 33, "000001250.00")], "the total of credits must be 12 digits"),
    ("nacha", [(14, 32, "000000084.50")], "the total of debits must be 12 digits"),
    ("nacha", [(14, 44, "000001256.75")], "the total of credits must be 12 digits"),
    ("nacha", [(5, 5, "     2")], "the count of entries and addenda must be 6 digits"),
    ("nacha", [(14, 22, "+")], "the entry hash must be 10 digits"),
    ("nacha", [(14, 8, "000003")], "line 14: the block count must be the number of lines"),
    ("nacha", [(14, 8, "      ")], "the block count must be 6 digits"),
    ("nacha", [(2, 70, "259999")], "line 2: the effective date must be"),
    ("nacha", [(2, 70, "250229")], "line 2: the effective date must be"),
    ("nacha", [(2, 70, "      ")], "line 2: the effective date must be"),
    ("nacha", [(1, 24, "      ")], "the creation date must be"),
    ("nacha", [(1, 30, "2460")], "the creation time must be"),
    ("nacha", [(1, 35, " 94")], "the record size must be 094"),
    ("nacha", [(5, 45, "9")], "line 5: the company ID differs"),
    ("nacha", [(5, 45, " " * 10)], "line 5: the company ID differs"),
    ("nacha", [(3, 79, "1")], 'line 3, column 79, field "addenda_indicator": the addenda indicator must be 1 if'),
    ("nacha", [(4, 79, "1")], 'line 4, column 79, field "addenda_indicator": the addenda indicator must be 1 if'),
    ("nacha", [(7, 79, "0")], 'line 7, column 79, field "addenda_indicator": the addenda indicator must be 1 if'),
    ("nacha", [(3, 79, " ")], "the addenda indicator must be"),
    ("nacha", [(8, 94, "9")], "line 8: the entry sequence number must be the last 7 digits"),
    ("aba", [(2, 32, "é")], "line 2: the line may hold only ASCII"),
    ("aba", [(2, 2, "ABC-DEF")], "the BSB must be 6 digits"),
    ("aba", [(2, 81, "062111 ")], "the trace BSB must be 6 digits"),
    ("aba", [(2, 9, "000000000")], "not all zeros"),
    ("aba", [(2, 18, "Q")], "the indicator must be"),
    ("aba", [(2, 21, "0001250.00")], "line 2: the amount must be 10 digits"),
    ("aba", [(2, 21, "    125000")], "line 2: the amount must be 10 digits"),
    ("aba", [(2, 113, "00000.00")], "line 2: the withholding tax must be 8 digits"),
    ("aba", [(2, 31, " " * 32)], 'field "name": it is empty'),
    ("aba", [(1, 57, "  1500")], "the user ID must be 6 digits"),
    ("aba", [(1, 75, "      ")], "the processing date must be"),
    ("aba", [(4, 2, "000-000")], "must have 999-999"),
    ("aba", [(4, 21, "0001165.50")], "the net total must be 10 digits"),
    ("aba", [(4, 75, "     2")], "the count of entries must be 6 digits"),
    ("bacs18", [(5, 1, "ABCDEF")], 'line 5, columns 1-6, field "sort_code": the sort code must be 6 digits'),
    ("bacs18", [(5, 7, "1111 222")], "the account must be 8 digits"),
    ("bacs18", [(5, 84, "é")], "the name must be up to 18 of A to Z"),
    ("bacs18", [(5, 36, "00001250.00")], "line 5: the amount must be 11 digits"),
    ("bacs18", [(7, 36, "00001334.50")], "line 7: the amount must be 11 digits"),
    ("bacs18", [(10, 5, "0000001334.50")], "the total of debits must be 13 digits"),
    ("bacs18", [(2, 43, "25999"), (8, 43, "25999")], "the creation day must be"),
    ("bacs18", [(4, 5, "      ")], "the processing date must be given"),
    ("bacs18", [(8, 27, "2")], "the EOF1 label must repeat"),
    ("bacs18", [(9, 15, "6")], "the EOF2 label must repeat"),
    ("bacs18", [(7, 46, "1"), (10, 17, "1")], "the contras must add up to the credits"),
    # The sums are right, but not those of each account.
    ("bacs18", [(6, 31, "1")], "the contras must add up to the credits"),
    # The contra is for the difference between a credit and a debit.
    (
        "bacs18",
        [(6, 16, "17"), (7, 36, "00000116550"), (10, 5, f"{125000:013}{125000:013}{2:07}{1:07}")],
        "the contras must add up to the",
    ),
]


@pytest.mark.parametrize(("layout", "edits", "words"), DEFECTS, ids=[f"{it[0]} {it[1]}" for it in DEFECTS])
def test_a_defect_is_refused_only_when_strict(flatmill: Flatmill, layout: str, edits: list[Edit], words: str) -> None:
    assert words in refusal(flatmill, layout, edited(layout, *edits))


@pytest.mark.parametrize(("layout", "line"), [("nacha", 1), ("nacha", 14), ("aba", 1), ("aba", 4), ("bacs18", 5)])
def test_a_line_without_its_last_spaces_is_refused(flatmill: Flatmill, layout: str, line: int) -> None:
    lines = sample(layout)
    lines[line - 1] = lines[line - 1].rstrip()
    assert f"line {line}: the line must be" in refusal(flatmill, layout, lines)


@pytest.mark.parametrize(("layout", "line"), [("nacha", 3), ("aba", 2), ("bacs18", 2), ("bacs18", 5)])
def test_a_line_with_spaces_past_its_end_is_refused(flatmill: Flatmill, layout: str, line: int) -> None:
    lines = sample(layout)
    lines[line - 1] += "  "
    said = refusal(flatmill, layout, lines)
    assert "is too long" in said or "characters long" in said


def test_a_trace_number_may_stand_again_in_another_batch_or_file(flatmill: Flatmill) -> None:
    for name in ["one.ach", "two.ach"]:
        Path(name).write_bytes(joined(edited("nacha", (7, 94, "1"), (8, 94, "1"))))
    assert b"28 clean" in flatmill.call("check", "nacha", "one.ach", "two.ach", "--strict").stderr


def test_a_contra_for_another_day_does_not_balance(flatmill: Flatmill) -> None:
    lines = edited("bacs18", (3, 11, "00106"), (9, 11, "00106"), (4, 29, "4 MULTI  "))
    lines[4:7] = [line + " 25035" for line in lines[4:7]]
    flatmill.call("check", "bacs18", "-", "--strict", input=joined(lines, "\r\n"))
    lines[5] = lines[5][:-1] + "6"
    assert "the contras must add up to the credits" in refusal(flatmill, "bacs18", lines)


def test_a_strict_source_output_gets_its_totals_but_keeps_its_rules(flatmill: Flatmill) -> None:
    source = ["-", "--strict", "--to", "source", "-o", "clean"]
    flatmill.call("run", "nacha", *source, input=joined(edited("nacha", (4, 12, "2"))), exit_code=1)
    assert b"13 clean" in flatmill.call("check", "nacha", "clean", "--strict").stderr
    Path("clean").unlink()
    lines = edited("bacs18", (5, 1, "ABCDEF"))
    done = flatmill.call("run", "bacs18", *source, "--rejects", "bad", input=joined(lines), exit_code=3)
    assert b"the contras must add up" in done.stderr and not Path("clean").exists()


def test_a_corrected_entry_is_resubmitted_with_its_addenda(flatmill: Flatmill) -> None:
    Path("in.ach").write_bytes(joined(edited("nacha", (7, 12, "?"), (12, 94, "9"))))
    summary = flatmill.call("run", "nacha", "in.ach", "--strict", "-o", "all.jsonl", exit_code=1).stderr
    rejects = Path("rejected.txt")
    rejects.write_text(rejects.read_text().replace("0000009\n", "0000004\n"))
    resubmit(flatmill, summary, "1")
    rows = [json.loads(line) for line in Path("all-resubmitted.jsonl").read_text().splitlines()]
    assert [row["_record"] for row in rows] == ["entry", "addenda", "addenda"]


def nacha_rows(traces: list[int | None], batch_number: int = 1) -> bytes:
    head = {"immediate_destination": "011000015", "immediate_origin": "1234567890", "creation_date": "2025-01-31"}
    batch = {"sec_code": "PPD", "company_name": "US", "company_id": "1", "entry_description": "PAY"}
    entry = {"transaction_code": 22, "routing_number": "021000021", "account": "1", "amount": 1, "name": "ANN"}
    rows = [
        {"_record": "file_header", **head},
        {"_record": "batch", **batch, "effective_date": "250203", "batch_number": batch_number},
        *({"_record": "entry", **entry, "trace_number": None if it is None else f"01100001{it:07}"} for it in traces),
    ]
    return joined([json.dumps(row) for row in rows])


def test_numbers_from_zero_are_written(flatmill: Flatmill) -> None:
    lines = flatmill.call("write", "nacha", input=nacha_rows([0, 1, 2], batch_number=0)).stdout.splitlines()
    assert [int(line[87:]) for line in lines[1:6]] == [0, 0, 1, 2, 0]


def test_a_row_that_repeats_a_trace_number_is_rejected(flatmill: Flatmill) -> None:
    done = flatmill.call("write", "nacha", "--max-rejects", "1", input=nacha_rows([50, 60, 50, 70]), exit_code=1)
    assert b"line 5: it has the same trace_number as -, line 3" in done.stderr
    assert [int(line[87:]) for line in done.stdout.splitlines() if line.startswith(b"6")] == [50, 60, 70]


@pytest.mark.parametrize("traces", [[2, None, None], [*range(1, 20_000), 1]], ids=["made", "far apart"])
def test_any_other_repeated_trace_number_stops_the_writing(flatmill: Flatmill, traces: list[int | None]) -> None:
    done = flatmill.call("write", "nacha", input=nacha_rows(traces), exit_code=3)
    assert b"the written file" in done.stderr and b"trace_number" in done.stderr and done.stdout == b""


SECRET = "73519428"
CHANGE = f"798C01{'011000010000003':21}02100002{SECRET:44}011000010000003"
# Edits that put the number in a place for accounts. The last is in the line that holds it.
PLACES: dict[str, tuple[str, list[Edit]]] = {
    "account": ("nacha", [(3, 13, SECRET)]),
    "foreign account": ("nacha", [(11, 40, SECRET + "  ")]),
    "card number": ("nacha", [(2, 51, "SHR"), (3, 55, SECRET.ljust(22))]),
    "corrected account": ("nacha", [(8, 1, CHANGE)]),
    "foreign corrected account": ("nacha", [(12, 1, CHANGE[:-1] + "4")]),
    "aba account": ("aba", [(2, 10, SECRET)]),
    "trace account": ("aba", [(2, 89, SECRET)]),
    "funding account": ("aba", [(1, 10, SECRET)]),
    "bacs account": ("bacs18", [(5, 7, SECRET)]),
    "originating account": ("bacs18", [(5, 24, SECRET), (6, 24, SECRET), (7, 7, SECRET), (7, 24, SECRET)]),
}


def all_said(*args: str, data: bytes) -> str:
    """The messages, the report and the reasons of a run, which may end in any way."""
    output = {"check": [], "run": ["--rejects", "bad", "-o", "out.jsonl"], "write": ["--rejects", "bad", "-o", "out"]}
    files = ["--report", "report.json", *output[args[0]]]
    said = subprocess.run([BINARY, *args, *files], input=data, capture_output=True).stderr.decode()
    for path in Path().iterdir():
        said += path.read_text() if path.name in ("bad.jsonl", "report.json") else ""
        path.unlink()
    return said


@pytest.mark.usefixtures("flatmill")
@pytest.mark.parametrize("place", PLACES)
def test_reading_never_shows_a_whole_account(place: str) -> None:
    layout, edits = PLACES[place]
    lines = edited(layout, *edits)
    at = edits[-1][0] - 1
    line = lines[at]
    outside = [column for column in range(0, len(line), 11) if SECRET in line[:column] or SECRET in line[column + 1 :]]
    damaged = [line[:column] + new + line[column + 1 :] for column in outside for new in ["é", ""]]
    files = [joined([*lines[:at], it, *lines[at + 1 :]]) for it in damaged]
    said = "".join(all_said("check", layout, "-", "--strict", data=data) for data in files)
    said += "".join(all_said("run", layout, "-", "--strict", data=data) for data in files[::3])
    assert "****" + SECRET[4:] in said
    assert [it for it in said.splitlines() if SECRET in it] == []


@pytest.mark.parametrize("place", PLACES)
def test_writing_never_shows_a_whole_account(flatmill: Flatmill, place: str) -> None:
    layout, edits = PLACES[place]
    text = flatmill.call("run", layout, "-", "--to", "jsonl", input=joined(edited(layout, *edits))).stdout.decode()
    rows = [json.loads(line) for line in text.splitlines()]
    at = edits[-1][0] - 1
    changes = [{name: SECRET + end} for name in rows[at] if rows[at][name] == SECRET for end in ["é\n", "0" * 40]]
    assert changes
    for change in [*changes, {"transaction_code": "x"}]:
        data = joined([json.dumps(row) for row in [*rows[:at], rows[at] | change, *rows[at + 1 :]]])
        said = all_said("write", layout, data=data)
        assert "error: " in said and SECRET not in said, said


@pytest.mark.usefixtures("flatmill")
@pytest.mark.parametrize("bsb", ["062-000", "732-000"], ids=["header", "control"])
def test_an_aba_entry_that_reads_as_another_record_shows_no_account(bsb: str) -> None:
    lines = edited("aba", (3, 2, bsb), (3, 10, SECRET), (3, 89, SECRET))
    lines[2] = lines[2][1:]
    said = all_said("check", "aba", "-", data=joined(lines))
    assert f"3 | {bsb}" in said and SECRET not in said, said
