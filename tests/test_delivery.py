"""An output arrives whole or not at all, and does not depend on threads or on how the input was packed."""

import gzip
import hashlib
import os
import shlex
import signal
import sqlite3
import sys
import zipfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

import pyarrow as pa
import pytest
from conftest import Flatmill

JOB = '[[record]]\nfields = [{ name = "id", width = 8, type = "integer" }, { name = "text", width = 24 }]\n'
OUTPUTS = ["out.csv", "out.csv.gz", "out.csv.zst", "out.jsonl", "out.parquet", "out.arrow"]
# Several megabytes, so that a run has many blocks.
MANY = range(150_000)
BAD = b"not a number".ljust(32) + b"\n"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux signals, limits and unnamed files")


def text(number: int) -> str:
    return f"{number * 0x9E3779B97F4A7C15 % 2**64:x}"


def lines(numbers: range) -> bytes:
    return "".join(f"{number:8}{text(number):24}\n" for number in numbers).encode()


def csv(numbers: range) -> bytes:
    return ("id,text\n" + "".join(f"{number},{text(number)}\n" for number in numbers)).encode()


def zstd(data: bytes) -> bytes:
    return pa.compress(data, "zstd", asbytes=True)


def folder() -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def files(top: str = ".") -> list[str]:
    return sorted(path.as_posix() for path in Path(top).rglob("*") if path.is_file())


def column(sql: str, database: str = "out.db") -> list[object]:
    with closing(sqlite3.connect(database)) as connection:
        return [value for (value,) in connection.execute(sql)]


@pytest.fixture(autouse=True)
def job(flatmill: Flatmill) -> None:
    flatmill.job(JOB)


@linux_only
@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT", "SIGTERM"])
def test_a_signal_leaves_the_folder_as_it_was(flatmill: Flatmill, name: str, output: str) -> None:
    number = signal.Signals[name]
    Path(output).write_text("old")
    before = folder()

    def heed_interrupts() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with flatmill.start("-", "-o", output, stdin=PIPE, preexec_fn=heed_interrupts) as process:
        # A pipe holds little, so the run is well under way once this is written, and cannot end while it is open.
        process.stdin.write(lines(MANY))
        process.stdin.flush()
        process.send_signal(number)
        assert process.wait(timeout=30) == (-number if name == "SIGKILL" else 130)
    assert folder() == before


@linux_only
@pytest.mark.parametrize("output", OUTPUTS)
def test_a_failed_write_leaves_the_folder_as_it_was(flatmill: Flatmill, output: str) -> None:
    import resource

    Path("in.txt").write_bytes(lines(MANY))
    Path(output).write_text("old")
    before = folder()

    def limit_file_size() -> None:
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    message = flatmill.run("in.txt", "-o", output, exit_code=3, preexec_fn=limit_file_size).stderr.decode()
    assert output in message
    assert "too large" in message
    assert folder() == before


def test_a_closed_pipe_ends_the_run_with_no_message(flatmill: Flatmill) -> None:
    Path("in.txt").write_bytes(lines(MANY))
    with flatmill.start("in.txt", stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline() == b"id,text\n"
        process.stdout.close()
        process.wait(timeout=60)
        assert process.stderr.read() == b""


@pytest.mark.parametrize("output", OUTPUTS)
def test_threads_do_not_change_the_bytes(flatmill: Flatmill, output: str) -> None:
    Path("in.txt").write_bytes(lines(MANY[:70_000]) + BAD + lines(MANY[70_000:]) + BAD)
    results = set()
    for threads in ["1", "2", "7"]:
        flatmill.run("in.txt", "-o", output, "--rejects", "bad.txt", "--threads", threads, exit_code=1)
        assert Path("bad.txt").read_bytes() == BAD * 2
        results.add(Path(output).read_bytes())
    assert len(results) == 1


@pytest.mark.parametrize(("name", "pack"), [("in.txt.gz", gzip.compress), ("IN.TXT.ZST", zstd)])
def test_every_member_of_a_compressed_input_is_read(
    flatmill: Flatmill, name: str, pack: Callable[[bytes], bytes]
) -> None:
    data = lines(range(1000))
    Path(name).write_bytes(pack(data[:100]) + pack(data[100:]))
    assert flatmill.run(name).stdout == csv(range(1000))


def test_each_zip_entry_is_a_file(flatmill: Flatmill) -> None:
    flatmill.job("[input]\nheader_lines = 1\n" + JOB)
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("z.txt", b"title\n" + lines(range(10)).removesuffix(b"\n"), zipfile.ZIP_DEFLATED)
        archive.mkdir("more")
        archive.writestr("__MACOSX/._z.txt", b"not\ndata\n")
        archive.writestr("more/a.txt", b"title\n" + lines(range(10, 20)), zipfile.ZIP_STORED)
    assert flatmill.run("in.zip").stdout == csv(range(20))


@pytest.mark.parametrize("name", ["in.gz", "in.zst", "in.zip"])
def test_a_truncated_archive_delivers_nothing(flatmill: Flatmill, name: str) -> None:
    data = lines(range(1000))
    Path("in.gz").write_bytes(gzip.compress(data))
    Path("in.zst").write_bytes(zstd(data))
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("in.txt", data)
    os.truncate(name, Path(name).stat().st_size - 5)
    assert name in flatmill.run(name, "-o", "out.csv", exit_code=3).stderr.decode()
    assert not Path("out.csv").exists()


def test_a_glob_is_read_in_order_of_name(flatmill: Flatmill) -> None:
    Path("part-3.txt").write_bytes(lines(range(20, 30)))
    Path("part-1.txt").write_bytes(lines(range(10)))
    Path("part-2.txt.gz").write_bytes(gzip.compress(lines(range(10, 20))))
    Path("part-folder").mkdir()
    assert flatmill.run("part-*").stdout == csv(range(30))
    assert b"none-*" in flatmill.run("none-*", exit_code=3).stderr


@pytest.mark.parametrize(("output", "codec"), [("out.csv.gz", "gzip"), ("out.csv.zst", "zstd")])
def test_a_compressed_output_unpacks_to_the_text(flatmill: Flatmill, output: str, codec: str) -> None:
    Path("in.txt").write_bytes(lines(MANY))
    flatmill.run("in.txt", "-o", output)
    assert pa.input_stream(output, compression=codec).read().splitlines() == csv(MANY).splitlines()


@linux_only
@pytest.mark.parametrize("stops", [False, True])
def test_inputs_may_outnumber_open_files(flatmill: Flatmill, stops: bool) -> None:
    import resource

    for number in range(150):
        Path(f"in-{number:03}").write_bytes(lines(range(number, number + 1)) + BAD)
    if stops:
        Path("in-last.gz").write_text("not packed")

    def limit_files() -> None:
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    places = ["-o", "out/{input}.csv", "--rejects", "bad/{input}"]
    flatmill.run("in-*", *places, exit_code=3 if stops else 1, preexec_fn=limit_files)
    assert len(files("bad")) == 300
    delivered = [Path(name).read_bytes() for name in files("out")]
    assert delivered == ([] if stops else [csv(range(number, number + 1)) for number in range(150)])


def test_a_zip_entry_cannot_choose_its_folder(flatmill: Flatmill) -> None:
    with zipfile.ZipFile("in.zip", "w") as archive:
        for name in ["../../a", "/top/c", "x/...", "..\\b"]:
            archive.writestr(name, lines(range(1)))
    flatmill.run("in.zip", "-o", "out/{input}/rows.csv")
    assert files() == ["in.zip", "job.toml"] + [f"out/{name}/rows.csv" for name in ["_", "a", "b", "c"]]


def test_a_zip_entry_cannot_replace_the_job(flatmill: Flatmill) -> None:
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("first", lines(range(1)))
        archive.writestr("job.toml", lines(range(1)))
    before = folder()
    assert b"the job" in flatmill.run("in.zip", "-o", "{input}", exit_code=3).stderr
    assert folder() == before


def test_a_run_has_one_timestamp(flatmill: Flatmill) -> None:
    Path("in.txt").write_bytes(BAD)
    flatmill.run("in.txt", "-o", "runs/{timestamp}/out.csv", "--rejects", "runs/{timestamp}/bad.txt", exit_code=1)
    (run,) = Path("runs").iterdir()
    assert run.name.isalnum()
    assert sorted(os.listdir(run)) == ["bad.txt", "bad.txt.jsonl", "out.csv"]


def obstruct(flatmill: Flatmill, args: list[str], obstacle: Callable[[], object]) -> str:
    """Calls `obstacle` while the run reads standard input, and gives the message of the exit 4 that must follow."""
    with flatmill.start(*args, stdin=PIPE, stderr=PIPE) as process:
        process.stdin.write(lines(MANY))
        process.stdin.flush()
        obstacle()
        message = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 4, message
    return message


def test_a_failure_after_the_first_file_says_what_was_delivered(flatmill: Flatmill) -> None:
    Path("a").write_bytes(lines(range(1)))
    message = obstruct(flatmill, ["a", "-", "-o", "{input}.csv"], Path("stdin.csv").mkdir)
    assert "delivered: a.csv, but not stdin.csv" in message
    assert files() == ["a", "a.csv", "job.toml"]


def test_a_failed_move_keeps_the_input_and_the_output(flatmill: Flatmill) -> None:
    flatmill.job('input.move_to = "done"\n' + JOB)
    Path("a").write_bytes(lines(range(1)))
    assert "a cannot be moved to done" in obstruct(flatmill, ["a", "-", "-o", "out.csv"], Path("done").touch)
    assert files() == ["a", "done", "job.toml", "out.csv"]


def test_once_knows_an_input_by_its_bytes(flatmill: Flatmill) -> None:
    flatmill.job('input = { once = true, move_to = "done" }\n' + JOB)
    first, second = lines(range(2)), lines(range(2, 4))
    flatmill.run("-", "-o", "out.db", input=first)
    Path("a").write_bytes(first)
    Path("b").write_bytes(second)
    Path("c.gz").write_text("not packed")
    flatmill.run("a", "b", "c.gz", "-o", "out.db", exit_code=3)
    assert b"already loaded: a\n" in flatmill.run("a", "b", "-o", "out.db").stderr
    assert column("SELECT id FROM record") == [0, 1, 2, 3]
    assert set(column("SELECT hash FROM _flatmill_files")) == {hashlib.sha256(x).hexdigest() for x in [first, second]}
    assert files("done") == ["done/a", "done/b"]


def test_a_workbook_holds_the_rows(flatmill: Flatmill) -> None:
    flatmill.run("-", "-o", "out.xlsx", input=lines(range(7, 8)))
    with zipfile.ZipFile("out.xlsx") as workbook:
        assert b"<v>7</v>" in workbook.read("xl/worksheets/sheet1.xml")


def resubmit(flatmill: Flatmill, *args: str) -> bytes:
    """Runs with one reject, corrects it, and runs the command that the summary gave."""
    Path("in.txt").write_bytes((lines(range(1)) + BAD).decode().encode("cp037"))
    summary = flatmill.run("in.txt", "--encoding", "ibm037", *args, exit_code=1).stderr.decode()
    words = shlex.split(summary.split("once corrected: ")[1])
    assert words[:3] == ["flatmill", "run", "job.toml"]
    Path(words[3]).write_bytes(lines(range(1, 2)).decode().encode("cp037"))
    return flatmill.run(*words[3:]).stdout


@pytest.mark.parametrize(
    ("settings", "args", "written"),
    [
        ("", ["-o", "it's new.csv", "--rejects", "my rejects"], "it's new-resubmitted.csv"),
        ("", ["-o", "taken.csv"], "taken-resubmitted-2.csv"),
        ("", ["-o", "{{x}.dat", "--to", "csv"], "{x}-resubmitted.dat"),
        ('output = { to = "out.json", format = "csv" }', [], "out-resubmitted.json"),
        ('output.to = "out/{input}.csv"\nrejects.to = "bad/{input}"', [], "out/in.txt-resubmitted.csv"),
    ],
)
def test_the_resubmit_command_works(flatmill: Flatmill, settings: str, args: list[str], written: str) -> None:
    flatmill.job(f"{settings}\n{JOB}")
    Path("taken-resubmitted.csv").touch()
    resubmit(flatmill, *args)
    assert Path(written).read_bytes() == csv(range(1, 2))


def test_the_resubmit_command_keeps_to_standard_output(flatmill: Flatmill) -> None:
    flatmill.job('output.to = "out.csv"\n' + JOB)
    assert resubmit(flatmill, "-o", "-", "--to", "tsv") == csv(range(1, 2)).replace(b",", b"\t")


def test_resubmitted_rows_join_those_in_the_database(flatmill: Flatmill) -> None:
    flatmill.job('output = { to = "{timestamp}.db", mode = "replace", table = "t" }\n' + JOB)
    resubmit(flatmill)
    (database,) = Path().glob("*.db")
    assert column("SELECT id FROM t", database.name) == [0, 1]
