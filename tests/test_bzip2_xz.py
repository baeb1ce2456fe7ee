"""Files that the real bzip2 and xz have packed, or must unpack."""

import subprocess
from pathlib import Path

import pytest

JOB = 'record = { fields = [{ name = "id", width = 6, type = "integer" }] }'
TEXT = b"".join(b"%06d\n" % number for number in range(30_000))
ROWS = b"".join(b"%d\n" % number for number in range(30_000))

pytestmark = pytest.mark.parametrize(("tool", "extension"), [("bzip2", "bz2"), ("xz", "xz")])


def through(tool, flag, data):
    return subprocess.run([tool, flag], input=data, capture_output=True, check=True).stdout


def test_every_stream_in_a_file_is_read(flatmill, tool, extension):
    flatmill.job(JOB)
    Path(f"in.{extension.upper()}").write_bytes(through(tool, "-9", TEXT) + through(tool, "-1", TEXT))
    assert flatmill.run(f"in.{extension.upper()}").stdout == b"id\n" + ROWS * 2


def test_a_damaged_file_delivers_nothing(flatmill, tool, extension):
    flatmill.job(JOB)
    whole = through(tool, "-1", TEXT)
    half = len(whole) // 2
    changed = whole[:half] + bytes([whole[half] ^ 4]) + whole[half + 1 :]
    for damaged in [b"", whole[:half], whole[:-1], changed, whole + whole[:half], whole + TEXT]:
        Path(f"in.{extension}").write_bytes(damaged)
        assert f"cannot unpack {tool}" in flatmill.run(f"in.{extension}", "-o", "out.csv", exit_code=3).stderr.decode()
        assert not Path("out.csv").exists()


def test_outputs_and_rejects_are_packed_as_their_names_say(flatmill, tool, extension):
    flatmill.job(JOB)
    Path(f"in.{extension}").write_bytes(through(tool, "-1", TEXT + b"oops!!\n"))
    flatmill.run(f"in.{extension}", "-o", f"out.csv.{extension}", "--rejects", "bad/{input}", exit_code=1)
    assert through(tool, "-d", Path(f"out.csv.{extension}").read_bytes()) == b"id\n" + ROWS
    assert through(tool, "-d", Path(f"bad/in.{extension}").read_bytes()) == b"oops!!\n"
