"""An output arrives whole or not at all, and does not depend on threads or on how the input was packed."""

import gzip
import os
import signal
import sys
import zipfile
from collections.abc import Callable
from pathlib import Path
from subprocess import PIPE

import pyarrow as pa
import pytest
from conftest import Flatmill

JOB = '[[record]]\nfields = [{ name = "id", width = 8, type = "integer" }, { name = "text", width = 24 }]\n'
OUTPUTS = ["out.csv", "out.csv.gz", "out.csv.zst", "out.jsonl", "out.parquet", "out.arrow"]
# Several megabytes, so that a run has many blocks.
MANY = range(150_000)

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
    bad = b"not a number".ljust(32) + b"\n"
    Path("in.txt").write_bytes(lines(MANY[:70_000]) + bad + lines(MANY[70_000:]) + bad)
    results = set()
    for threads in ["1", "2", "7"]:
        flatmill.run("in.txt", "-o", output, "--rejects", "bad.txt", "--threads", threads, exit_code=1)
        assert Path("bad.txt").read_bytes() == bad * 2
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
