"""Inputs, outputs, rejects and moves on real FTP, FTPS and SFTP servers."""

import gzip
import io
import json
import os
import re
import signal
import socket
import sqlite3
import subprocess
import time
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import BINARY, Flatmill
from servers.ftp import certificate, ftp_server
from servers.relay import hang_up, relay
from servers.site import PASSWORD, Site
from servers.ssh import new_key, openssh, password_server

RECORD = '[[record]]\nfields = [{ name = "n", width = 6, type = "integer", align = "left" }]\n'
MANY = b"".join(b"%d\n" % n for n in range(100_000, 600_000))


def on(*kinds: str) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("site", kinds, indirect=True)


@pytest.fixture(params=["ftp", "ftps", "sftp"])
def site(
    request: pytest.FixtureRequest, flatmill: Flatmill, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Site]:
    root, home, (kind, _, quirk) = tmp_path / "served", tmp_path / "home", request.param.partition(", ")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("SECRET", PASSWORD)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "server.pem"))
    flatmill.job(RECORD)
    if kind == "sftp":
        server = openssh(root, home, quirk == "modes") if quirk in ("", "modes") else password_server(root, home, quirk)
    else:
        name = "DNS:other.test" if quirk == "misnamed" else "IP:127.0.0.1"
        server = ftp_server(root, certificate(tmp_path, name) if kind == "ftps" else None, quirk)
    with server as started:
        yield started


def says(flatmill: Flatmill, *args: str, exit_code: int = 3) -> str:
    """The messages of a run that prints no data, and no password."""
    done = flatmill.run(*args, exit_code=exit_code, input=b"1\n")
    assert done.stdout in (b"", b"n\n") and b"s3cr" not in done.stderr
    return done.stderr.decode()


@on("ftp", "ftps", "sftp", "ftp, plain", "sftp, password", "sftp, prompts")
def test_a_nightly_job_twice(flatmill: Flatmill, site: Site) -> None:
    flatmill.job(f"""
        input = {{ path = "{site.url("in/*.txt")}", if_none = "ok", move_to = "{site.url("done/old")}" }}
        output.to = "{site.url("out/{input}.csv")}"
        rejects.to = "{site.url("bad/{input}")}"
        {RECORD}""")
    before = {"in/.hidden.txt": b"9\n", "in/folder.txt/c.txt": b"9\n", "done/old/a.txt": b"earlier"}
    for path, data in {**before, "in/a.txt": b"1\r\nx\r\n", "in/-é %41.txt": b"2\n", "out/a.txt.csv": b"old"}.items():
        site.put(path, data)
    said = says(flatmill, "--report", "report.json", exit_code=1)
    files = site.files()
    assert json.loads(files.pop("bad/a.txt.jsonl"))["file"] == site.url("in/a.txt").replace(f"{site.credentials}@", "")
    moved = {"done/old/a-2.txt": b"1\r\nx\r\n", "done/old/-é %41.txt": b"2\n", "bad/a.txt": b"x\r\n"}
    outputs = {"out/a.txt.csv": b"old", "out/a-2.txt.csv": b"n\n1\n", "out/-é %41.txt.csv": b"n\n2\n"}
    assert files == {**before, **moved, **outputs}
    assert "s3cr" not in Path("report.json").read_text()
    files = site.files()
    flatmill.run()
    assert site.files() == files

    site.put("bad/a.txt", b"3\ny\n")
    command = said.partition("once corrected: flatmill")[2]
    assert subprocess.run(f"{BINARY} {command}", shell=True).returncode == 1
    files = site.files()
    assert files["out/a.txt-resubmitted.csv"] == b"n\n3\n"
    assert files["bad/a-2.txt"] == b"y\n"


@on("ftp", "ftps", "sftp", "sftp, password")
def test_large_and_binary_files_are_exact(flatmill: Flatmill, site: Site) -> None:
    site.put("in.txt", MANY)
    flatmill.run(site.url("in.txt"), "-o", site.url("out.csv"))
    assert site.files()["out.csv"] == b"n\n" + MANY
    flatmill.run(site.url("in.txt"), "-o", site.url("{timestamp}.parquet"))
    [written] = site.root.glob("2*Z.parquet")
    assert pq.read_table(written)["n"].to_pylist() == list(range(100_000, 600_000))


def test_a_table_is_read_and_its_rejects_go_back(flatmill: Flatmill, site: Site) -> None:
    Path("in.txt").write_bytes(b"1\n2\n")
    flatmill.run("in.txt", "-o", site.url("in.parquet"))
    flatmill.job('input.format = "parquet"\nrecord.fields = [{ name = "n", type = "integer", max = 1 }]')
    assert flatmill.run(site.url("*.parquet"), "--rejects", site.url("bad/{input}"), exit_code=1).stdout == b"n\n1\n"
    flatmill.job('input.format = "parquet"\nrecord.fields = [{ name = "n", type = "integer" }]')
    assert flatmill.run(site.url("bad/in.parquet"), "--resubmit").stdout == b"n\n2\n"


def test_packed_and_empty_files(flatmill: Flatmill, site: Site) -> None:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writing:
        writing.writestr("inner.txt", "3\n")
    zstd = pa.compress(b"2\n", "zstd", asbytes=True)
    packed = {
        "d1/a.gz": gzip.compress(b"1\n"),
        "d1/b.zst": zstd,
        "d2/a.zip": archive.getvalue(),
        "d2/b": b"",
        "d3": b"9",
    }
    for path, data in packed.items():
        site.put(path, data)
    flatmill.run(site.url("d?/*"), "-o", site.url("out.csv.gz"))
    assert gzip.decompress(site.files()["out.csv.gz"]) == b"n\n1\n2\n3\n"
    flatmill.run(site.url("d2/b"), "-o", site.url("empty.jsonl"))
    assert site.files()["empty.jsonl"] == b""


def test_once_and_the_file_column(flatmill: Flatmill, site: Site) -> None:
    flatmill.job("input.once = true\n" + RECORD.replace("}]", '}, { name = "source", value = "_file" }]'))
    site.put("a.txt", b"1\n")
    for _ in range(2):
        flatmill.run(site.url("*.txt"), "-o", "out.db")
    [(n, source)] = sqlite3.connect("out.db").execute("select * from record").fetchall()
    assert n == 1 and source.endswith("a.txt") and b"s3cr" not in Path("out.db").read_bytes()


def test_what_is_missing_or_misplaced_is_named(flatmill: Flatmill, site: Site) -> None:
    site.put("in/a.txt", b"1\n")
    site.put("in/.flatmill-1.tmp", b"1\n")
    source = site.url("in/a.txt")
    for pattern in ["in/*.csv", "nowhere/*", "in/.*"]:
        assert "no file matches" in says(flatmill, site.url(pattern))
    assert "no such file" in says(flatmill, site.url("b.txt"))
    assert "is a folder" in says(flatmill, site.url("in"))
    assert "is a folder" in says(flatmill, source, "-o", site.url("in"))
    assert "different files" in says(flatmill, source, "-o", site.url("in/../in/a.txt"), exit_code=2)
    assert "database" in says(flatmill, source, "-o", site.url("out.db"), exit_code=2)
    assert "control character" in says(flatmill, site.url("a%0D%0Ab"), exit_code=2)
    for folder, given in [("/done", source), (site.url("done"), "job.toml")]:
        flatmill.job(f'input.move_to = "{folder}"\n{RECORD}')
        assert "same server" in says(flatmill, given, exit_code=2)


@on("ftp, modes", "ftp, terse", "sftp, modes", "sftp, terse", "sftp, secretive")
def test_a_folder_that_cannot_be_entered_stops_the_run(flatmill: Flatmill, site: Site) -> None:
    flatmill.job(f'input.if_none = "ok"\n{RECORD}')
    for path in ["in/open/a.txt", "in/shut/a.txt", "in/shut/deep/a.txt", "in/file"]:
        site.put(path, b"1\n")
    (site.root / "in/shut").chmod(0)
    try:
        for pattern in ["in/shut/*", "in/shut/deep/*", "in/shut/a.txt", "in/*/*.txt", "in/*/a.txt", "in/*/deep/*"]:
            assert re.search("cannot be entered|Permission denied", says(flatmill, site.url(pattern))), pattern
        for pattern in ["in/none/*", "none/deep/*", "in/file/*", "in/file/deep/*", "in/o*/b.txt"]:
            says(flatmill, site.url(pattern), exit_code=0)
    finally:
        (site.root / "in/shut").chmod(0o700)
    assert flatmill.run(site.url("in/*/a.txt")).stdout == b"n\n1\n1\n"


@on("ftp, modes", "ftp, terse", "sftp, modes", "sftp, terse", "sftp, secretive")
def test_a_drop_box_takes_files_but_no_glob(flatmill: Flatmill, site: Site) -> None:
    flatmill.job(f'input.if_none = "ok"\n{RECORD}')
    site.put("box/a.txt", b"1\n")
    (site.root / "box").chmod(0o300)
    try:
        for path in ["box/out.csv", "box/new/deep/out.csv"]:
            says(flatmill, "-", "-o", site.url(path), exit_code=0)
        assert "the server answered" in says(flatmill, site.url("box/*.txt"))
    finally:
        (site.root / "box").chmod(0o700)
    assert site.files() == {"box/a.txt": b"1\n", "box/out.csv": b"n\n1\n", "box/new/deep/out.csv": b"n\n1\n"}


@on("ftp, cuts", "ftps, cuts", "ftp, cuts late")
def test_a_cut_listing_stops_the_run(flatmill: Flatmill, site: Site) -> None:
    for name in "abc":
        site.put(f"truncated/{name}", b"1\n")
    assert flatmill.run(site.url("truncated/*")).stdout == b"n\n1\n1\n1\n"
    site.put("truncated/d", b"1\n")
    assert re.search("listing is not whole.*Output truncated", says(flatmill, site.url("truncated/*")))
    says(flatmill, site.url("truncated/d"), "-o", site.url("truncated/new/out.csv"), exit_code=0)
    assert site.files()["truncated/new/out.csv"] == b"n\n1\n"


@on("ftp")
def test_a_listing_needs_its_completion_reply(flatmill: Flatmill, site: Site) -> None:
    site.put("in.txt", b"1\n")
    with relay(site, lambda upward, data, total: b"226 Transfer" in data) as proxy:
        assert "connection was lost" in says(flatmill, proxy.site.url("*.txt"))


@on("ftp", "sftp")
@pytest.mark.parametrize(("folder", "moved"), [("done", "in/done/a.txt"), ("../old/x/", "old/x/a.txt")])
def test_a_relative_move_starts_at_the_input(flatmill: Flatmill, site: Site, folder: str, moved: str) -> None:
    site.put("in/a.txt", b"1\n")
    flatmill.job(f'input = {{ path = "{site.url("in/*")}", if_none = "ok", move_to = "{folder}" }}\n{RECORD}')
    assert flatmill.run().stdout == b"n\n1\n"
    assert b"1" not in flatmill.run().stdout
    assert site.files() == {moved: b"1\n"}


@pytest.mark.parametrize("flag", ["--threads", "--to", "--record", "--encoding", "--max-rejects"])
@pytest.mark.parametrize("url", ["ftp://me:s3cr@t@127.0.0.1/x", "postgres://127.0.0.1/x?password=s3cret"])
def test_a_misplaced_url_keeps_its_password(flatmill: Flatmill, flag: str, url: str) -> None:
    flatmill.job(RECORD)
    assert "****" in says(flatmill, "-", flag, url, exit_code=2)


@on("ftp")
def test_a_typed_password_stays_out_of_the_resubmit_command(flatmill: Flatmill, site: Site) -> None:
    typed = replace(site, credentials="partner:s3cr%40t%2F%2541%23%3A%3Fx%3D%7By%7D")
    site.put("in.txt", b"x\n")
    said = says(flatmill, typed.url("in.txt"), "-o", typed.url("out.csv"), "--rejects", typed.url("bad"), exit_code=1)
    assert said.count("partner:${PASSWORD}@") == 3


@on("ftp")
def test_a_whole_url_from_the_environment(flatmill: Flatmill, site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PARTNER", site.url("drop"))
    says(flatmill, "-", "-o", "${PARTNER}/{input}.csv", exit_code=0)
    assert site.files() == {"drop/stdin.csv": b"n\n1\n"}


@on("ftp", "sftp, password", "sftp, prompts")
def test_a_wrong_password(flatmill: Flatmill, site: Site, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("SECRET", PASSWORD + "!")
    assert "refused the login" in says(flatmill, site.url("*"))


@on("ftps", "ftps, misnamed")
def test_a_bad_certificate(flatmill: Flatmill, site: Site, request: pytest.FixtureRequest) -> None:
    if "misnamed" not in request.node.name:
        certificate(Path())
    assert re.search("invalid peer certificate.*certificate=FILE", says(flatmill, site.url("*")))


@on("ftp")
def test_tls_is_never_given_up(flatmill: Flatmill, site: Site) -> None:
    sent: list[bytes] = []

    def listen(upward: bool, data: bytes, total: int) -> bool:
        sent.extend([data] if upward else [])
        return False

    with relay(site, listen) as proxy:
        assert "needs TLS" in says(flatmill, replace(proxy.site, scheme="ftps").url("*"))
    assert sent == [b"AUTH TLS\r\n"]


@on("sftp")
def test_host_keys(flatmill: Flatmill, site: Site) -> None:
    site.put("a", b"")
    known, name, url = Path("hosts"), f"[127.0.0.1]:{site.port}", site.url("a?known_hosts=hosts")
    key = Path("home/first_host.pub").read_text().strip()
    assert re.search(f"SHA256:.* is not in hosts.*ssh-keyscan -p {site.port}", says(flatmill, url))
    for lines, why in [
        (f"127.0.0.1 {key}", "is not in"),
        (f"{name} {new_key(Path('other'))}", "has changed"),
        (f"{name} {key}\n@revoked * {key}", "is revoked"),
    ]:
        known.write_text(lines + "\n")
        assert why in says(flatmill, url)
    known.write_text(f"{name} {key}\n")
    subprocess.run(["ssh-keygen", "-H", "-f", known], check=True, capture_output=True)
    known.write_text("not a line\n" + known.read_text())
    assert name not in known.read_text()
    flatmill.run(url)


@on("sftp")
def test_user_keys(flatmill: Flatmill, site: Site) -> None:
    site.put("a", b"")
    url, allowed = replace(site, prefix="").url(f"{site.root}/a"), Path("home/.ssh/authorized_keys")
    allowed.write_text(new_key(Path("home/.ssh/id_rsa"), "rsa") + "\n")
    flatmill.run(url)
    allowed.write_text(new_key(Path("named"), "ecdsa", PASSWORD) + "\n")
    assert "refused the login" in says(flatmill, url)
    assert "passphrase=" in says(flatmill, url + "?key=named")
    flatmill.run(url + "?key=named&passphrase=${SECRET}")


@on("ftp", "sftp")
@pytest.mark.parametrize("way", ["download", "upload"])
def test_a_cut_transfer_delivers_nothing(flatmill: Flatmill, site: Site, way: str) -> None:
    site.put("in.txt", MANY)
    site.put("out.csv", b"old")
    before = site.files()
    with relay(site, lambda upward, data, total: upward == (way == "upload") and total > len(MANY) - 9999) as proxy:
        said = says(flatmill, proxy.site.url("in.txt"), "-o", proxy.site.url("out.csv"))
    assert ("cannot write" if way == "upload" else "cannot read") in said
    assert site.files() == before


@on("ftp, always UTF-8")
def test_an_option_that_is_on_already(flatmill: Flatmill, site: Site) -> None:
    site.put("ä.txt", b"7\n")
    assert flatmill.run(site.url("ä.txt")).stdout == b"n\n7\n"


@on("sftp")
@pytest.mark.parametrize("way", ["download", "upload"])
def test_the_timeout_ends_a_stalled_transfer_but_not_a_slow_one(flatmill: Flatmill, site: Site, way: str) -> None:
    def slow(upward: bool, data: bytes, total: int) -> bool:
        time.sleep(len(data) / 400_000)
        return False

    def stalled(upward: bool, data: bytes, total: int) -> bool:
        time.sleep(4 if 100_000 < total <= 100_000 + len(data) else 0)
        return False

    site.put("in.txt", MANY[:1_400_000])
    for cue, exit_code in [(stalled, 3), (slow, 0)]:
        with relay(site, cue) as proxy:
            source = proxy.site.url("in.txt?timeout=2") if way == "download" else str(site.root / "in.txt")
            target = proxy.site.url("out.csv?timeout=2") if way == "upload" else str(site.root / "out.csv")
            assert ("in time" in says(flatmill, source, "-o", target, exit_code=exit_code)) == (cue is stalled)
    assert site.files()["out.csv"] == b"n\n" + MANY[:1_400_000]


@on("ftp")
def test_a_download_needs_its_completion_reply(flatmill: Flatmill, site: Site) -> None:
    site.put("in.txt", b"1\n")
    with relay(site, lambda upward, data, total: b"226 Transfer" in data) as proxy:
        assert "connection was lost" in says(flatmill, proxy.site.url("in.txt"))


@on("ftp")
def test_an_unconfirmed_rename(flatmill: Flatmill, site: Site) -> None:
    with relay(site, lambda upward, data, total: data.startswith(b"250 Renaming")) as proxy:
        assert "not confirmed" in says(flatmill, "-", "-o", proxy.site.url("out.csv"), exit_code=4)
    assert site.files() == {"out.csv": b"n\n1\n"}


@on("ftp, no renaming")
def test_a_refused_rename_or_move(flatmill: Flatmill, site: Site) -> None:
    site.put("in.txt", b"x\n")
    said = says(flatmill, site.url("in.txt"), "-o", "out.csv", "--rejects", site.url("bad.txt"))
    assert "cannot write the rejects" in said and not Path("out.csv").exists()
    assert "550" in says(flatmill, "-", "-o", site.url("out.csv"))
    flatmill.job(f'input.move_to = "{site.url("done")}"\n{RECORD}')
    assert "move by hand" in says(flatmill, site.url("in.txt"), "-o", "out.csv", exit_code=4)


def test_the_output_waits_for_the_rejects(flatmill: Flatmill, site: Site) -> None:
    site.put("bad", b"a file, where a folder is needed")
    site.put("in.txt", b"1\nx\n")
    before = site.files()
    said = says(flatmill, site.url("in.txt"), "-o", site.url("out.csv"), "--rejects", site.url("bad/x.txt"))
    assert "cannot write the rejects" in said and site.files() == before


@on("ftp", "sftp")
def test_an_idle_connection_may_be_dropped(flatmill: Flatmill, site: Site) -> None:
    with relay(site) as proxy, flatmill.start("-", "-o", proxy.site.url("out.csv"), stdin=subprocess.PIPE) as run:
        # More than a pipe holds, so the run has opened its output by the time that this returns.
        assert run.stdin
        run.stdin.write(MANY)
        assert len(proxy.connections) == 2
        hang_up(proxy.connections)
    assert run.returncode == 0 and site.files() == {"out.csv": b"n\n" + MANY}


@on("sftp")
def test_ctrl_c_during_an_upload_leaves_nothing(flatmill: Flatmill, site: Site) -> None:
    def interrupt(upward: bool, data: bytes, total: int) -> bool:
        if total - len(data) <= 100_000 < total:
            os.kill(run.pid, signal.SIGINT)
            time.sleep(0.2)
        return False

    Path("in.txt").write_bytes(MANY)
    with relay(site, interrupt) as proxy:
        run = flatmill.start("in.txt", "-o", proxy.site.url("out.csv"))
        assert run.wait() == 130
    assert site.files() == {}


@pytest.mark.parametrize("scheme", ["ftp", "sftp"])
def test_a_silent_server_times_out(
    flatmill: Flatmill, scheme: str, monkeypatch: pytest.MonkeyPatch, tmp_path: Path
) -> None:
    monkeypatch.setenv("HOME", str(tmp_path))
    flatmill.job(RECORD)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"{scheme}://partner@127.0.0.1:{silent.getsockname()[1]}/a?timeout=1"
        assert "did not answer in time" in says(flatmill, url)


def test_a_url_given_as_the_job_keeps_its_password(flatmill: Flatmill) -> None:
    url = "ftp://partner:a{s3cr}@127.0.0.1/{inptu}"
    assert b"s3cr" not in flatmill.call("run", url, exit_code=2).stderr
    flatmill.job(f'output.to = "{url}"\n{RECORD}')
    assert "unknown {inptu}" in says(flatmill, "-", exit_code=2)
