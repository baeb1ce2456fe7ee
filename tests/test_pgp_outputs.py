"""Outputs and rejects that GnuPG must decrypt and verify, and what reaches the disk on their way."""

import contextlib
import gzip
import io
import json
import os
import shlex
import sqlite3
import subprocess
import time
from pathlib import Path

import flatmill as package
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pgp_jobs import CSV, GOOD, files, send, write_job
from servers.gnupg import KINDS

ALL_KEYS = ("secret_key", "signer", "recipients")
BAD = b"screwsxyz\n"


def output(gpg, name, kind="25519"):
    return gpg.read(Path(name).read_bytes(), by=f"us-{kind}", to=[f"partner-{kind}"])


def rejects(gpg, name):
    return gpg.read(Path(name).read_bytes(), by="us-25519", to=["partner-25519", "us-25519"])


@pytest.mark.parametrize("kind", KINDS)
def test_an_output_is_encrypted_and_signed_in_the_format_of_its_name(flatmill, gpg, kind):
    write_job(flatmill, gpg, *ALL_KEYS, kind=kind)
    send(gpg, "in.pgp", GOOD, kind=kind)
    for name in ["out.csv.pgp", "out.csv.ASC", "out.csv.gz.gpg", "out.parquet.pgp", "out.xlsx.pgp"]:
        flatmill.run("in.pgp", "-o", name)
    assert output(gpg, "out.csv.pgp", kind) == output(gpg, "out.csv.ASC", kind) == CSV
    assert Path("out.csv.ASC").read_bytes().startswith(b"-----BEGIN PGP MESSAGE-----\n")
    assert gzip.decompress(output(gpg, "out.csv.gz.gpg", kind)) == CSV
    assert pq.read_table(io.BytesIO(output(gpg, "out.parquet.pgp", kind)))["count"].to_pylist() == [12, 7]
    sheet = openpyxl.load_workbook(io.BytesIO(output(gpg, "out.xlsx.pgp", kind))).active
    assert list(sheet.values) == [("item", "count"), ("bolts", 12), ("nuts", 7)]


@pytest.mark.parametrize("rows", [0, 14_562, 200_000])
def test_an_output_of_any_size_is_whole_and_is_unsigned_without_a_secret_key(flatmill, gpg, rows):
    write_job(flatmill, gpg, "recipients")
    flatmill.run("-", "-o", "out.csv.pgp", input=b"bolts  12\n" * rows)
    found = gpg.read(Path("out.csv.pgp").read_bytes(), by=None, to=["partner-25519"])
    assert found == b"item,count\n" + b"bolts,12\n" * rows


def test_a_run_that_stops_leaves_no_output(flatmill, gpg):
    write_job(flatmill, gpg, "recipients", more="cleanse.max_rejects = 0")
    flatmill.run("-", "-o", "out.csv.pgp", input=GOOD * 100_000 + BAD, exit_code=3)
    assert files() == {"rejected.txt.pgp", "rejected.txt.jsonl.pgp"}


def test_all_that_holds_rejected_values_is_encrypted(flatmill, gpg):
    write_job(flatmill, gpg, *ALL_KEYS)
    send(gpg, "in.pgp", GOOD + BAD)
    flags = [
        "--rejects",
        "bad.txt",
        "--reject-sheet",
        "bad.xlsx",
        "--repairs",
        "repairs.jsonl",
        "--report",
        "report.json",
    ]
    flatmill.run("in.pgp", "-o", "out.csv.pgp", *flags, exit_code=1)
    encrypted = {"out.csv.pgp", "bad.txt.pgp", "bad.txt.jsonl.pgp", "bad.xlsx.pgp", "repairs.jsonl.pgp"}
    assert files() == {"in.pgp", "report.json", *encrypted}
    assert "xyz" not in Path("report.json").read_text()
    assert rejects(gpg, "bad.txt.pgp") == BAD
    assert json.loads(rejects(gpg, "bad.txt.jsonl.pgp"))["value"] == "xyz"
    assert "xyz" in list(openpyxl.load_workbook(io.BytesIO(rejects(gpg, "bad.xlsx.pgp"))).active.values)[1]


def test_without_recipients_rejects_are_for_our_own_key_unless_named(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key")
    send(gpg, "in.asc", GOOD + BAD, "--armor")
    for flags in [[], ["--rejects", "bad/{input}"], ["--rejects", "plain.txt"]]:
        flatmill.run("in.asc", *flags, exit_code=1)
    for name in ["rejected.txt.pgp", "bad/in.asc"]:
        assert gpg.read(Path(name).read_bytes(), by="us-25519", to=["us-25519"]) == BAD
    assert Path("plain.txt").read_bytes() == BAD


@pytest.mark.parametrize(
    ("keys", "more", "flags", "words"),
    [
        (ALL_KEYS, 'output.to = "out.csv"', [], "would not be encrypted"),
        (ALL_KEYS, 'output.to = "out.csv"\nrejects.to = "bad/{input}"', [], "would not be encrypted"),
        (ALL_KEYS, 'output = { to = "lake.pgp", partition_by = "item" }', [], "cannot be encrypted"),
        (ALL_KEYS, "", ["-o", "out.db.pgp"], "cannot be encrypted"),
        (["secret_key"], "", ["-o", "out.csv.pgp"], "no `recipients`"),
    ],
)
def test_names_and_keys_that_disagree_are_refused(flatmill, gpg, keys, more, flags, words):
    write_job(flatmill, gpg, *keys, more=more)
    send(gpg, "in.pgp", GOOD)
    assert words in flatmill.run("in.pgp", *flags, exit_code=2).stderr.decode()
    assert files() == {"in.pgp"}


@pytest.mark.parametrize("by", ["partner-25519", "us-25519"])
def test_corrected_rejects_go_in_once_if_either_side_signed_them(flatmill, gpg, by):
    name = "bad.txt.pgp"
    write_job(flatmill, gpg, *ALL_KEYS, more='output.to = "out.db"\nrejects.to = "bad.txt.pgp"')
    send(gpg, "in.pgp", GOOD + BAD)
    flatmill.run("in.pgp", exit_code=1)
    corrected = rejects(gpg, "bad.txt.pgp").replace(b"xyz", b"  3")
    Path(name).write_bytes(gpg.message(corrected, to="us-25519", by="stranger-25519"))
    flatmill.run(name, "--resubmit", exit_code=3)
    Path(name).write_bytes(gpg.message(corrected, to="us-25519", by=by))
    assert b"add `--resubmit`" in flatmill.run(name, exit_code=2).stderr
    assert b"warning" not in flatmill.run(name, "--resubmit").stderr
    assert b"resubmitted already" in flatmill.run(name, "--resubmit", exit_code=2).stderr
    assert sqlite3.connect("out.db").execute("SELECT count FROM stock").fetchall() == [(12,), (7,), (3,)]
    assert json.loads(rejects(gpg, "bad.txt.jsonl.pgp"))["resubmitted"]["state"] == "delivered"


def test_the_printed_command_resubmits_and_a_decrypted_copy_is_refused(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key", "recipients")
    send(gpg, "in.pgp", GOOD + BAD)
    printed = flatmill.run("in.pgp", "-o", "out.csv.pgp", exit_code=1).stderr.decode()
    arguments = shlex.split(printed[printed.index("flatmill run job.toml") :].splitlines()[0])[3:]
    assert arguments[0] == "rejected.txt.pgp"
    Path("rejected.txt").write_bytes(b"screws  3\n")
    Path("rejected.txt.jsonl").write_bytes(rejects(gpg, "rejected.txt.jsonl.pgp"))
    assert b"encrypt it as rejected.txt.pgp" in flatmill.run("rejected.txt", *arguments[1:], exit_code=2).stderr
    send(gpg, "rejected.txt.pgp", b"screws  3\n")
    flatmill.run(*arguments)
    assert output(gpg, "out-resubmitted.csv.pgp") == b"item,count\nscrews,3\n"
    assert b"resubmitted already" in flatmill.run(arguments[0], "--resubmit", exit_code=2).stderr


def test_a_job_with_no_secret_key_resubmits_the_decrypted_pair(flatmill, gpg):
    write_job(flatmill, gpg, "recipients")
    assert b"--resubmit" not in flatmill.run("-", input=GOOD + BAD, exit_code=1).stderr
    Path("rejected.txt").write_bytes(b"screws  3\n")
    assert b"decrypt rejected.txt.jsonl.pgp" in flatmill.run("rejected.txt", "--resubmit", exit_code=2).stderr
    gpg.output("--output", "rejected.txt.jsonl", "--decrypt", "rejected.txt.jsonl.pgp")
    assert flatmill.run("rejected.txt", "--resubmit").stdout == b"item,count\nscrews,3\n"


def test_a_plain_reject_file_that_is_named_like_a_message_keeps_its_reasons(flatmill, gpg):
    write_job(flatmill, gpg)
    flatmill.run("-", input=BAD, exit_code=1)
    for ending in ["", ".jsonl"]:
        Path(f"rejected.txt{ending}").rename(f"day.asc{ending}")
    Path("day.asc").write_bytes(b"screws  3\n")
    assert flatmill.run("day.asc", "--resubmit").stdout == b"item,count\nscrews,3\n"
    assert b"resubmitted already" in flatmill.run("day.asc", "--resubmit", exit_code=2).stderr


def test_the_recipients_of_a_layout_are_not_passed_over(flatmill, gpg):
    write_job(flatmill, gpg, "recipients")
    Path("job.toml").rename("layout.toml")
    write_job(flatmill, gpg, more='output = { layout = "layout.toml", to = "out.txt" }')
    assert b"the `layout` has `recipients`" in flatmill.run("-", input=GOOD, exit_code=2).stderr


def test_a_lake_is_plain_beside_encrypted_rejects(flatmill, gpg):
    write_job(
        flatmill, gpg, *ALL_KEYS, more='output = { to = "lake", partition_by = "item" }\nrejects.to = "bad/{input}.pgp"'
    )
    send(gpg, "in.txt.gpg", GOOD + BAD)
    flatmill.run("in.txt.gpg", exit_code=1)
    assert pq.read_table("lake")["count"].to_pylist() == [12, 7]
    assert rejects(gpg, "bad/in.txt.pgp") == BAD


def test_a_second_night_in_one_folder_takes_none_of_the_jobs_own_files(flatmill, gpg):
    more = 'input.path = "*.pgp"\noutput.to = "out.csv.pgp"\nrejects.to = "bad.txt"'
    write_job(flatmill, gpg, *ALL_KEYS, more=more)
    send(gpg, "in.pgp", GOOD + BAD)
    for _ in range(2):
        flatmill.run(exit_code=1)
    assert files() == {"in.pgp", "out.csv.pgp", "bad.txt.pgp", "bad.txt.jsonl.pgp"}
    send(gpg, "in.pgp", GOOD + b"rivetsabc\n")
    for _ in range(2):
        flatmill.run(exit_code=1)
    older, reasons = sorted(map(str, Path().glob("bad-*")), reverse=True)
    assert (rejects(gpg, older), reasons) == (BAD, older.replace(".pgp", ".jsonl.pgp"))
    assert output(gpg, "out.csv.pgp") == CSV


def test_a_table_is_written_for_the_recipients_and_needs_no_signature(flatmill, gpg):
    write_job(flatmill, gpg, *ALL_KEYS)
    Path("table.csv").write_bytes(CSV)
    flatmill.call("write", "job.toml", "table.csv", "-o", "out.txt.pgp")
    written = output(gpg, "out.txt.pgp")
    assert written.replace(b"0", b" ") == GOOD
    assert (
        b"would not be encrypted"
        in flatmill.call("write", "job.toml", "table.csv", "-o", "out.txt", exit_code=2).stderr
    )
    file = io.BytesIO()
    package.write("job.toml", pa.table({"item": ["bolts", "nuts"], "count": [12, 7]}), file)
    assert gpg.read(file.getvalue(), by="us-25519", to=["partner-25519"]) == written


def test_python_reads_and_verifies(flatmill, gpg):
    write_job(flatmill, gpg, *ALL_KEYS)
    message = send(gpg, "in.pgp", GOOD)
    for source in ["in.pgp", io.BytesIO(message)]:
        assert pa.table(package.read("job.toml", source))["count"].to_pylist() == [12, 7]
    with pytest.raises(Exception, match="names a `signer`"):
        pa.table(package.read("job.toml", io.BytesIO(GOOD)))


def open_pipe(name):
    """None while nobody reads it."""
    with contextlib.suppress(OSError):
        return open(os.open(name, os.O_WRONLY | os.O_NONBLOCK), "wb")


def spools_without_plain_text(run):
    """Looks into each file that the run has open in the working folder, and counts those in `tmp`."""
    time.sleep(0.002)
    count = 0
    # A handle may be closed at any moment.
    with contextlib.suppress(OSError):
        for handle in list(Path(f"/proc/{run.pid}/fd").iterdir()):
            target = os.readlink(handle)
            if target.startswith(os.getcwd()) and handle.is_file():
                with open(handle, "rb") as file:
                    start = file.read(1 << 16)
                assert b"SECRET" not in start and b"<row" not in start, target
                count += target.startswith(f"{os.getcwd()}/tmp/")
    return count


@pytest.mark.parametrize("name", ["out.csv.pgp", "out.xlsx.pgp"])
def test_no_open_file_of_a_run_holds_plain_text(flatmill, gpg, name):
    """`unique`, `document` and the packing each need a spool, as do the reasons and the sheet."""
    write_job(flatmill, gpg, *ALL_KEYS, more='cleanse.document = "file"\nrejects.sheet = "bad.xlsx"')
    job = Path("job.toml").read_text().replace("width = 6", "width = 16").replace('name = "stock"', 'unique = ["item"]')
    flatmill.job(job)
    good = b"".join(b"SECRET%010d  1\n" % number for number in range(90_000))
    send(gpg, "good.pgp", good)
    send(gpg, "bad.gz.pgp", gzip.compress(good[:600_000].replace(b"  1\n", b"xyz\n")))
    Path("tmp").mkdir()
    environment = {**os.environ, "TMPDIR": str(Path("tmp").resolve())}
    os.mkfifo("last")
    run = flatmill.start("good.pgp", "bad.gz.pgp", "last", "-o", name, env=environment, stderr=subprocess.DEVNULL)
    # The pipe opens once the run has come to it, and the run then waits with its spools open.
    while (pipe := open_pipe("last")) is None:
        assert run.poll() is None
        spools_without_plain_text(run)
    with pipe:
        assert spools_without_plain_text(run) >= 3
        pipe.write(gpg.message(b"SECRET of a pipe  1\n", to="us-25519", by="partner-25519"))
    while run.poll() is None:
        spools_without_plain_text(run)
    assert run.returncode == 1
    assert not [name for name in files() if b"SECRET" in Path(name).read_bytes()]


def test_the_page_opens_no_key(flatmill, gpg, ui):
    write_job(flatmill, gpg, *ALL_KEYS)
    toml = Path("job.toml").read_text().replace("us-25519.key", "missing.key")
    assert ui.test(toml, ui.upload(GOOD))["result"]["report"]["clean"] == 2
    assert "the page opens no key" in ui.test(toml, ui.upload(send(gpg, "in.pgp", GOOD), "in.pgp"))["result"]["stop"]


def test_the_page_blames_the_output_that_would_be_plain(flatmill, gpg, ui):
    write_job(flatmill, gpg, "recipients", more='rejects.to = "bad.txt"\noutput.to = "out.csv"')
    toml = "input.path = 'job.toml'\n" + Path("job.toml").read_text()
    refusal = ui.post("check", toml=toml)["refusal"]
    assert "would not be encrypted" in refusal["message"] and refusal["line"] == 3
