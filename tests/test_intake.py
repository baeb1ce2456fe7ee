"""Which files a run takes, what it moves, and what it does with files from earlier nights."""

import gzip
import io
import json
import os
import signal
import sqlite3
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from subprocess import PIPE

import pytest
from conftest import BINARY, Flatmill
from servers.site import BOUND_BY_MODES

STOCK = (
    '[[record]]\nname = "stock"\nfields = [{ name = "item", width = 2 }, { name = "n", width = 1, type = "integer" }]\n'
)
MOVES = 'input = { move_to = "done", if_none = "ok" }\n'
TAKEN = ".flatmill-0123456789abcdef00000000"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's pipes, signals and modes")


def put(path: str, text: str | bytes) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(text if isinstance(text, bytes) else text.encode())


def texts(folder: str) -> dict[str, str]:
    return {path.name: path.read_text() for path in Path(folder).iterdir() if path.suffix != ".jsonl"}


def items(table: str = "stock") -> list[str]:
    with closing(sqlite3.connect("s.db")) as database:
        return sorted(item for (item,) in database.execute(f"SELECT item FROM {table}"))


def zipped(*entries: bytes) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for number, entry in enumerate(entries):
            archive.writestr(str(number), entry)
    return packed.getvalue()


def report() -> dict:
    return json.loads(Path("report.json").read_text())


@contextmanager
def paused(flatmill: Flatmill, *args: str, exit_code: int = 0) -> Iterator[subprocess.Popen]:
    """A run that has read its inputs, and waits for a last one until the block ends."""
    os.mkfifo("last")
    with flatmill.start(*args, "last", stderr=PIPE) as process:
        with open("last", "wb"):
            yield process
        said = process.communicate(timeout=60)[1]
    assert process.returncode == exit_code, said


@pytest.mark.parametrize("in_place", [False, True])
def test_a_replaced_input_is_delivered_and_the_new_one_stays(flatmill: Flatmill, in_place: bool) -> None:
    flatmill.job(MOVES + STOCK)
    put("in/a", "aa1\n")
    with paused(flatmill, "-o", "s.db", "in/*"):
        if not in_place:
            Path("in/a").unlink()
        put("in/a", "bb2\n")
    assert (items(), texts("in")) == (["aa"], {"a": "bb2\n"})
    flatmill.run("-o", "s.db", "in/*")
    assert (items(), texts("in")) == (["aa", "bb"], {})


@pytest.mark.parametrize("settings", [MOVES, "input.once = true\n"])
@pytest.mark.parametrize("sent_anew", [False, True])
def test_an_input_that_grew_stays_whole(flatmill: Flatmill, settings: str, sent_anew: bool) -> None:
    flatmill.job(settings + STOCK)
    put("in/a", "aa1\n")
    with paused(flatmill, "-o", "s.db", "in/*", exit_code=3):
        if sent_anew:
            Path("in/a").unlink()
        put("in/a", "aa1\nbb2\n")
    assert texts("in") == {"a": "aa1\nbb2\n"}
    flatmill.run("-o", "s.db", "in/*")
    assert items() == ["aa", "bb"]


def test_a_second_run_takes_only_the_files_that_the_first_has_not(flatmill: Flatmill) -> None:
    flatmill.job(MOVES + STOCK)
    put("in/a", "aa1\n")
    with paused(flatmill, "-o", "first.csv", "in/*"):
        put("in/b", "bb2\n")
        done = flatmill.run("in/*")
    assert (done.stdout, Path("first.csv").read_text()) == (b"item,n\nbb,2\n", "item,n\naa,1\n")
    assert b"left to another run: in/a" in done.stderr


def test_of_runs_that_cannot_see_each_other_the_later_one_stops(flatmill: Flatmill, tmp_path: Path) -> None:
    flatmill.job(MOVES + STOCK)
    put("in/a", "aa1\n")
    with paused(flatmill, "-o", "first.csv", "in/*", exit_code=3):
        flatmill.run("-o", "second.csv", "in/*", env={**os.environ, "TMPDIR": str(tmp_path)})
    assert [path.name for path in Path().glob("*.csv")] == ["second.csv"]


def test_an_input_that_a_killed_run_left_is_settled_by_its_receipt(flatmill: Flatmill) -> None:
    flatmill.job(MOVES + STOCK)
    put("in/a.txt", "aa1\n")
    flatmill.run("-o", "s.db", "in/*.txt")
    with closing(sqlite3.connect("s.db")) as database:
        ((delivered,),) = database.execute("SELECT id FROM _flatmill_receipts")
    Path("done/a.txt").rename(f"in/a.txt.flatmill-{delivered}")
    put(f"in/b.txt.flatmill-{'f' * 16}{delivered[16:]}", "bb2\n")
    put("in/b.txt", "dd4\n")
    put("in/a.txt", "cc3\n")
    flatmill.run("-o", "s.db", "in/*.txt")
    assert items() == ["aa", "bb", "cc", "dd"]
    assert texts("done") == {"a.txt": "aa1\n", "a-2.txt": "cc3\n", "b.txt": "bb2\n", "b-2.txt": "dd4\n"}


def test_without_a_receipt_it_is_read_again_only_where_that_doubles_nothing(flatmill: Flatmill) -> None:
    flatmill.job(MOVES + STOCK)
    put(f"in/a{TAKEN}", "aa1\n")
    assert TAKEN.encode() in flatmill.run("-o", "out/{input}.csv", "in/a", exit_code=4).stderr
    assert not Path("out/a.csv").exists()
    flatmill.run("-o", "all.csv", "in/a")
    assert (Path("all.csv").read_text(), texts("done")) == ("item,n\naa,1\n", {"a": "aa1\n"})


@pytest.mark.parametrize(
    ("output", "rejects", "move_to"),
    [
        ("out/{input}.csv", "bad/{input}", "done/{timestamp}"),
        ("{input}.csv", "{input}.bad", "done"),
        ("{record}-{timestamp}.csv", "bad.txt", "done"),
        ("s.db", "bad/{timestamp}/{input}", "deep/done"),
    ],
)
def test_a_glob_passes_over_the_files_of_earlier_nights(flatmill: Flatmill, output: str, rejects: str, move_to: str):
    places = f'output.to = "{output}"\nrejects.to = "{rejects}"\n'
    flatmill.job(f'input = {{ path = "**/*", move_to = "{move_to}" }}\n{places}{STOCK}')
    for night in "123":
        put("day.txt", f"aa{night}\nb{night}x\n")
        with open("log", "ab") as log:
            assert flatmill.start("--report", "report.json", stdout=log, stderr=log).wait() == 1
        assert [file["path"] for file in report()["files"]] == ["day.txt"]


def test_no_glob_reads_the_archive(flatmill: Flatmill) -> None:
    flatmill.job(MOVES + STOCK)
    put("done/a.txt", "aa1\n")
    put("done/last year/b.txt", "bb2\n")
    assert flatmill.run("**/*.txt").stdout == b"item,n\n"
    assert b"the job's own" in flatmill.run("done/*", exit_code=3).stderr


def test_a_senders_file_is_not_taken_for_an_output(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    for name in ["in/day-2.csv", "in/day-20250131.csv", "in/b.csv"]:
        put(name, "aa1\n")
    # To a run that writes elsewhere, day.csv is an input.
    for output, read in [("in/day.csv", 3), ("in/day.csv", 3), ("in/{input}.csv", 6), ("in/{input}.csv", 6)]:
        flatmill.run("in/*.csv", "-o", output, "--report", "report.json", "--to", "source")
        assert report()["read"] == read
    Path("in/b.csv").unlink()
    assert b"in/b.csv.csv may be an input" in flatmill.run("in/*.csv", "-o", "in/{input}.csv", exit_code=3).stderr


@pytest.mark.parametrize(
    ("flags", "name", "is_input"),
    [
        (["-o", "{record}.txt"], "stock-20250101T020000Z.txt", True),
        (["-o", "{record}.txt"], "STOCK.txt", True),
        (["--rejects", "a/{input}.txt"], "a/x.txt", True),
        (["-o", "{folder}/all.txt"], "a/all.txt", False),
        ([], "rejected-2.txt.jsonl", False),
    ],
)
def test_a_name_that_fits_is_the_jobs_own_only_if_a_run_could_give_it(flatmill: Flatmill, flags, name, is_input):
    flatmill.job(STOCK)
    for path in ["a/in.txt", name]:
        put(path, "aa1\n")
    flatmill.run("**/*.txt*", *flags, "--report", "report.json")
    assert report()["read"] == 1 + is_input


def test_standard_output_is_no_input(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    put("a.txt", "aa1\n")
    with open("b.txt", "wb") as out:
        assert flatmill.start("*.txt", stdout=out).wait() == 0
        assert flatmill.start("b.txt", stdout=out).wait() == 2
    assert Path("b.txt").read_text() == "item,n\naa,1\n"


@pytest.mark.parametrize(("pattern", "mode"), [("in/*/a", 0o600), ("in/shut/*", 0o400), ("in/**/a", 0)])
def test_a_folder_that_cannot_be_entered_stops_the_run(flatmill: Flatmill, pattern: str, mode: int) -> None:
    flatmill.job(MOVES + STOCK)
    put("in/shut/a", "aa1\n")
    Path("in/shut").chmod(mode)
    done = subprocess.run([*BOUND_BY_MODES, BINARY, "run", "job.toml", pattern], capture_output=True)
    Path("in/shut").chmod(0o700)
    assert (done.returncode, b"in/shut" in done.stderr) == (3, True), done.stderr


def test_unreadable_inputs_are_rejected_as_they_came(flatmill: Flatmill) -> None:
    record = (
        '[[record]]\nname = "stock"\npath = "/all/one"\nfields = [{ name = "item" }, { name = "n", type = "integer" }]'
    )
    flatmill.job(f'input = {{ format = "xml", move_to = "done" }}\ncleanse.document = "file"\n{record}')
    good = b"<all><one><item>aa</item></one></all>"
    bad = {
        "b.xml": good[:-3],
        "c.xml.gz": gzip.compress(good)[:-9],
        "d.zip": zipped(good, b"<all/>").replace(b"<all/>", b"<any/>"),
        "e.xml": b"<all><one><n>x</n></one>",
    }
    for name, data in {"a.xml": good, **bad}.items():
        put(f"in/{name}", data)
    flatmill.run("in/*", "-o", "s.db", "--rejects", "bad/{input}", "--report", "report.json", exit_code=1)
    assert {name: Path("bad", name).read_bytes() for name in bad} == bad
    assert [(file["clean"], file["rejected"]) for file in report()["files"]] == [(1, 0)] + [(0, 1)] * 4
    assert report()["errors"] == {"unreadable_file": 4}
    put("bad/b.xml", good.replace(b"aa", b"bb"))
    flatmill.run("bad/b.xml", "--resubmit", "-o", "s.db")
    assert items() == ["aa", "bb"]


def test_once_gives_each_table_the_rows_that_it_lacks(flatmill: Flatmill) -> None:
    fields = 'fields = [{ name = "item", width = 2 }, { name = "n", width = 1, type = "integer" }]'
    types = "".join(
        f'[[record]]\nname = "{name}"\nwhen = {{ start = 1, equals = "{name}" }}\n{fields}\n' for name in "ab"
    )
    flatmill.job('input.once = true\noutput.to = "s.db"\n' + types)
    put("in.txt", "a11\na2x\nb11\nb2x\n")
    flatmill.run("in.txt", "--record", "a", "--rejects", "first", exit_code=1)
    flatmill.run("in.txt", "--rejects", "second", exit_code=1)
    assert b"already loaded" in flatmill.run("in.txt").stderr
    for name, flags in [("first", ["--record", "a"]), ("second", [])]:
        put(name, "a22\nb22\n")
        flatmill.run(name, "--resubmit", *flags)
    assert (items("a"), items("b")) == (["a1", "a2"], ["b1", "b2"])


def test_once_does_not_record_what_filter_skipped(flatmill: Flatmill) -> None:
    put("in.txt", "N\naa1\n")
    for wanted, loaded in [("S", []), ("N", ["aa"])]:
        header = '[[header]]\nname = "h"\nfields = [{ name = "site", line = 1, width = 1 }]\n'
        flatmill.job(f"input = {{ once = true, header_lines = 1, filter = \"h.site = '{wanted}'\" }}\n{header}{STOCK}")
        flatmill.run("in.txt", "-o", "s.db")
        assert items() == loaded


def test_once_records_only_the_entries_of_a_zip_that_filter_wanted(flatmill: Flatmill) -> None:
    put("in.zip", zipped(b"N\naa1\n", b"S\nbb2\n", b"N\naa1\n"))
    header = '[[header]]\nname = "h"\nfields = [{ name = "site", line = 1, width = 1 }]\n'
    for wanted, south in [("= 'N'", []), ("= 'N'", []), ("= 'S'", ["bb"]), ("<> ''", ["bb"]), ("<> ''", ["bb"])]:
        flatmill.job(f'input = {{ once = true, header_lines = 1, filter = "h.site {wanted}" }}\n{header}{STOCK}')
        flatmill.run("in.zip", "-o", "s.db")
        assert items() == ["aa", "aa", *south]


def test_an_input_that_stops_every_night_leaves_one_reject_file(flatmill: Flatmill) -> None:
    flatmill.job(MOVES + "cleanse.max_rejects = 0\n" + STOCK)
    put("in/a", "aa1\nbbx\n")
    for _ in range(3):
        said = flatmill.run("in/*", "-o", "s.db", "--rejects", "bad/{input}", exit_code=3).stderr
    assert texts("bad") == {"a": "bbx\n"}
    assert b"none delivered" in said and b"clean" not in said


@pytest.mark.parametrize(("text", "exit_code"), [("", 3), ("\r\n", 3), ("T\naax\n", 3), ("T\n", 0)])
def test_only_an_input_that_says_so_empties_an_output(flatmill: Flatmill, text: str, exit_code: int) -> None:
    flatmill.job("input.header_lines = 1\n" + STOCK)
    put("in.txt", text)
    put("out.csv", "old")
    flatmill.run("in.txt", "-o", "out.csv", exit_code=exit_code)
    assert Path("out.csv").read_text() == ("old" if exit_code else "item,n\n")


@pytest.mark.parametrize(
    ("name", "data", "exit_code"),
    [("in.zip", zipped(), 3), ("in.txt", b"S\nbb2\n", 0), ("in.gz", gzip.compress(b"S\nbb2\n"), 0)],
    ids=["no entry", "skipped", "skipped and packed"],
)
def test_an_input_with_no_text_to_read_empties_no_table(flatmill: Flatmill, name: str, data: bytes, exit_code: int):
    header = '[[header]]\nname = "h"\nfields = [{ name = "site", line = 1, width = 1 }]\n'
    settings = """input = { header_lines = 1, filter = "h.site = 'N'" }\noutput = { to = "s.db", mode = "replace" }\n"""
    flatmill.job(settings + header + STOCK)
    flatmill.run("-", input=b"N\naa1\n")
    put(name, data)
    flatmill.run(name, exit_code=exit_code)
    assert items() == ["aa"]


@pytest.mark.parametrize("extension", ["csv", "csv.gz", "json", "parquet"])
def test_an_output_with_no_row_may_be_written_again(flatmill: Flatmill, extension: str) -> None:
    flatmill.job(STOCK)
    put("in.txt", "aax\n")
    for _ in range(2):
        assert b"0 clean" in flatmill.run("in.txt", "-o", f"out.{extension}", exit_code=1).stderr


def test_what_is_written_of_an_input_is_no_more_readable(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    for name, mode in [("a", 0o640), ("b", 0o644)]:
        put(name, "aax\n")
        Path(name).chmod(mode)
    flatmill.run("a", "b", "--rejects", "bad/{input}", "--repairs", "repairs", exit_code=1, umask=0o022)
    modes = {str(path): path.stat().st_mode & 0o777 for path in [*Path("bad").iterdir(), Path("repairs")]}
    assert modes == {"bad/a": 0o640, "bad/a.jsonl": 0o640, "bad/b": 0o644, "bad/b.jsonl": 0o644, "repairs": 0o640}


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_owners_and_groups_carry_over(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    for name in ["in.txt", "out.csv"]:
        put(name, "aa1\nbbx\n")
        os.chown(name, 12, 34)
        Path(name).chmod(0o640)
    flatmill.run("in.txt", "-o", "out.csv", exit_code=1)
    assert [(os.stat(name).st_uid, os.stat(name).st_gid) for name in ["out.csv", "rejected.txt"]] == [(12, 34), (0, 34)]


@pytest.mark.parametrize("flag", ["-o", "--rejects", "--repairs", "--report"])
def test_no_plain_text_gets_the_name_of_an_encrypted_file(flatmill: Flatmill, flag: str) -> None:
    flatmill.job(STOCK)
    put("in.asc", "aax\n")
    assert b"no `recipients`" in flatmill.run("in.asc", "--to", "csv", flag, "x.GPG", exit_code=2).stderr
    flatmill.run("in.asc", "--rejects", "bad/{input}", exit_code=1)
    assert (texts("bad"), Path("x.GPG").exists()) == ({"in.asc.txt": "aax\n"}, False)


@pytest.mark.parametrize("wrong", [["--no-such-flag"], ["--encoding", "none"], ["-o", "in.txt"]])
def test_last_nights_report_does_not_outlive_a_refusal(flatmill: Flatmill, wrong: list[str]) -> None:
    flatmill.job(STOCK)
    put("in.txt", "aa1\n")
    flatmill.run("in.txt", "--report", "report.json")
    flatmill.run("in.txt", "--report", "report.json", *wrong, exit_code=2)
    flatmill.run("in.txt", "--report", "in.txt", *wrong, exit_code=2)
    assert (report()["status"], Path("in.txt").read_text()) == ("stopped", "aa1\n")


def test_a_failed_move_is_unconfirmed_and_the_next_run_doubles_nothing(flatmill: Flatmill) -> None:
    flatmill.job(MOVES + STOCK)
    put("in/a", "aa1\n")
    with paused(flatmill, "-o", "s.db", "--report", "report.json", "in/*", exit_code=4):
        Path("done").touch()
    Path("done").unlink()
    flatmill.run("-o", "s.db", "in/*")
    assert (report()["status"], items(), texts("done")) == ("unconfirmed", ["aa"], {"a": "aa1\n"})


def test_a_signal_during_delivery_lets_it_finish(flatmill: Flatmill) -> None:
    flatmill.job(MOVES + STOCK)
    for number in range(300):
        put(f"in/{number:03}", "aa1\n")
    with flatmill.start("in/*", "-o", "out/{input}.csv", "-q") as process:
        while process.poll() is None and not Path("out/000.csv").exists():
            pass
        process.send_signal(signal.SIGTERM)
    assert (process.returncode, len(texts("out")), len(texts("done"))) == (0, 300, 300)


def test_a_named_pipe_whose_reader_leaves_is_a_stop(flatmill: Flatmill) -> None:
    flatmill.job(STOCK)
    put("in.txt", "aa1\n" * 100_000)
    os.mkfifo("pipe")
    with flatmill.start("in.txt", "-o", "pipe") as process, open("pipe", "rb") as pipe:
        pipe.read(1)
    assert process.returncode == 3
