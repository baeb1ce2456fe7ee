"""What becomes of an older reject file at a named path."""

import os
import shutil
import sys
import time
from pathlib import Path

import pytest
from conftest import Flatmill
from test_resubmit import BATCHES, STOCK, TO_DB, edit, resubmit, rows

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's links, owners and times")


def arrive(path: str, text: str) -> None:
    """The pauses let a coarse clock tell the file from the runs before and after it."""
    time.sleep(0.02)
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(text)
    time.sleep(0.02)


def run(flatmill: Flatmill, *flags: str, exit_code: int = 1) -> None:
    flatmill.run("in.txt", "--rejects", "bad/r", *flags, exit_code=exit_code)


def reject_files() -> list[Path]:
    files = sorted(path for path in Path("bad").iterdir() if path.suffix != ".jsonl")
    assert sorted(Path("bad").glob("*.jsonl")) == sorted(Path(f"{path}.jsonl") for path in files)
    return files


@pytest.mark.parametrize(
    ("outputs", "is_sent_again", "files"),
    [
        (["a.csv", "a.csv"], False, 1),
        (["a.csv", "a.csv"], True, 1),
        (["-", "-"], False, 1),
        (["s.db", "s.db"], False, 1),
        (["-", "-"], True, 2),
        (["s.db", "s.db"], True, 2),
        (["a.csv", "b.csv"], False, 2),
        (["a.csv", "b.csv", "a.csv"], True, 3),
        (["s.db", "t.db"], False, 2),
        (["s.db", "-"], False, 2),
    ],
)
def test_equal_rejects_stay_if_they_are_another_delivery(flatmill: Flatmill, outputs, is_sent_again, files) -> None:
    flatmill.job(STOCK)
    for night, output in enumerate(outputs):
        if is_sent_again or night == 0:
            arrive("in.txt", "a1\nbx\n")
        run(flatmill, "-o", output)
    assert [path.read_text() for path in reject_files()] == ["bx\n"] * files


def test_equal_rejects_of_another_file_at_the_same_path_stay(flatmill: Flatmill) -> None:
    flatmill.job(TO_DB + STOCK)
    for day in "mt":
        arrive(f"{day}/in.txt", f"{day}1\nbx\n")
    for day in "mt":
        os.rename(day, "today")
        flatmill.run("today/in.txt", "--rejects", "bad/r", exit_code=1)
        os.rename("today", day)
    assert len(reject_files()) == 2


def test_equal_rejects_stay_if_another_program_made_the_output(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    for day in "mt":
        arrive("in.txt", f"{day}1\nbx\n")
        arrive(f"{day}.csv", "reserved")
        run(flatmill, "-o", f"{day}.csv")
    assert len(reject_files()) == 2


def test_equal_rejects_go_with_the_rows_that_a_run_replaces(flatmill: Flatmill) -> None:
    arrive("in.txt", "a1\nbx\n")
    for mode in ["append", "replace"]:
        flatmill.job(f'{TO_DB}output.mode = "{mode}"\n{STOCK}')
        run(flatmill)
    assert len(reject_files()) == 1


def test_equal_rejects_for_another_table_stay(flatmill: Flatmill) -> None:
    arrive("in.txt", "a1\nbx\n")
    for table in ["live", "history"]:
        flatmill.job(f'{TO_DB}output.table = "{table}"\n{STOCK}')
        run(flatmill)
    assert len(reject_files()) == 2


def test_equal_rejects_of_a_run_with_other_record_types_stay(flatmill: Flatmill) -> None:
    flatmill.job(BATCHES)
    arrive("in.txt", "Ba\nE1\nEx\n")
    for record in ["entry", "batch"]:
        run(flatmill, "--record", record)
    _, older = reject_files()
    edit(str(older), "x", "2")
    assert flatmill.run(str(older), "--resubmit", "--record", "entry").stdout == b"id,n\na,2\n"


def test_a_file_that_is_set_aside_keeps_its_identity(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    arrive("in.txt", "a1\nbx\n")
    run(flatmill)
    edit("bad/r", "x", "2")
    shutil.copytree("bad", "copy")
    resubmit(flatmill, "-o", "s.db", name="copy/r")
    arrive("in.txt", "c3\n")
    run(flatmill, exit_code=0)
    [older] = reject_files()
    assert "resubmitted already" in resubmit(flatmill, "-o", "s.db", name=str(older), exit_code=2)
    assert rows("stock") == [("b", 2)]


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid() != 0, reason="only root can give a file away")
def test_a_file_that_is_set_aside_keeps_its_owner(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    arrive("in.txt", "bx\n")
    run(flatmill)
    for path in Path("bad").iterdir():
        os.chown(path, 12, 34)
    arrive("in.txt", "b1\n")
    run(flatmill, exit_code=0)
    assert [path.stat().st_uid for path in Path("bad").iterdir()] == [12, 12]


def test_a_file_follows_reasons_that_were_set_aside_without_it(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    arrive("in.txt", "bx\n")
    run(flatmill)
    os.utime("bad/r", (0, 0))
    os.rename("bad/r.jsonl", "bad/r-19700101T000000Z.jsonl")
    arrive("in.txt", "b1\n")
    run(flatmill, exit_code=0)
    assert reject_files() == [Path("bad/r-19700101T000000Z")]


def test_a_link_that_leads_nowhere_yet_is_followed(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    arrive("in.txt", "bx\n")
    Path("bad").mkdir()
    Path("bad/r").symlink_to("../real")
    run(flatmill)
    assert (reject_files(), Path("real").read_text()) == ([Path("bad/r")], "bx\n")
