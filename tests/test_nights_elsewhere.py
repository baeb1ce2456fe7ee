"""What must hold over several runs, with the files on FTP, SFTP and S3 servers and the rows in PostgreSQL."""

import fnmatch
import hashlib
import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import Flatmill
from servers.ftp import ftp_server
from servers.postgres import Server
from servers.s3 import Bucket
from servers.site import PASSWORD, Site
from servers.ssh import openssh, password_server

STOCK = """
[[record]]
name = "stock"
fields = [{ name = "item", width = 6 }, { name = "count", width = 3, type = "integer" }]
"""
BATCHES = """
[[record]]
name = "batch"
when = { start = 1, equals = "B" }
fields = [
  { name = "branch", start = 2, width = 5 },
  { name = "day", width = 2, type = "integer" },
  { name = "memo", width = 4 },
]
[[record]]
name = "entry"
when = { start = 1, equals = "E" }
parent = "batch"
fields = [{ name = "branch", value = "batch.branch" }, { name = "amount", start = 2, width = 4, type = "integer" }]
[[record]]
name = "note"
when = { start = 1, equals = "N" }
parent = "entry"
fields = [{ name = "code", start = 2, width = 2, type = "integer" }]
"""
TOTALS = """
[[record]]
name = "control"
when = { start = 1, equals = "T" }
parent = "batch"
trailer = true
fields = [{ name = "total", start = 2, width = 4, type = "integer" }]
[[total]]
stated = "control.total"
of = ["entry"]
sum = "amount"
[errors]
control_total = { action = "discard" }
"""
STOCK_TABLE = "CREATE TABLE stock (item text, count bigint);"


@pytest.fixture(params=["ftp", "sftp", "s3"])
def site(
    request: pytest.FixtureRequest, flatmill: Flatmill, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Site | Bucket]:
    """Its home folder is the one that `pg` sets too."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("SECRET", PASSWORD)
    if request.param == "s3":
        yield request.getfixturevalue("bucket")
        return
    root = tmp_path / "served"
    servers = {
        "ftp": ftp_server(root),
        "sftp": openssh(root, tmp_path),
        "sftp, password": password_server(root, tmp_path, "password"),
    }
    with servers[request.param] as started:
        yield started


def watching(site: Site, output: str, rejects: str = "bad/{input}") -> str:
    """The start of a job that clears an inbox on the server."""
    return f"""
        input = {{ path = "{site.url("in/*")}", move_to = "{site.url("done")}", if_none = "ok" }}
        output.to = "{output}"
        rejects.to = "{site.url(rejects)}"
        """


def loading(pg: Server, site: Site) -> str:
    """The start of a job that is given its inputs, and keeps its rejects on the server."""
    return f'output.to = "{pg.url()}"\nrejects.to = "{site.url("bad/{input}")}"\n'


def says(flatmill: Flatmill, *args: str, exit_code: int) -> str:
    return flatmill.run(*args, exit_code=exit_code).stderr.decode()


def texts(site: Site, folder: str) -> dict[str, str]:
    """The files in a folder by their names, without any reasons."""
    files = site.files(f"{folder}/").items()
    return {Path(path).name: data.decode() for path, data in files if not path.endswith(".jsonl")}


def csv_rows(site: Site, folder: str = "out") -> list[str]:
    return sorted(row for text in texts(site, folder).values() for row in text.splitlines()[1:])


def rows(pg: Server, table: str = "stock") -> list[tuple[object, ...]]:
    return sorted(pg.rows(f"TABLE {table}"))


def edit(site: Site, path: str, old: bytes, new: bytes) -> None:
    site.put(path, site.files()[path].replace(old, new))


@dataclass
class Output:
    """Where the rows of `STOCK` add up: in files on the server, or in PostgreSQL."""

    site: Site
    pg: Server | None

    def url(self) -> str:
        return self.pg.url() if self.pg else self.site.url("out/{timestamp}.csv")

    def rows(self) -> list[str]:
        return [f"{item},{count}" for item, count in rows(self.pg)] if self.pg else csv_rows(self.site)


@pytest.fixture(params=["files", "postgres"])
def output(request: pytest.FixtureRequest, site: Site) -> Output:
    pg = request.getfixturevalue("pg") if request.param == "postgres" else None
    if pg:
        pg.run(STOCK_TABLE)
    return Output(site, pg)


@dataclass
class Held:
    exit_code: int | None = None
    said: str = ""


@contextmanager
def held_after_reading(flatmill: Flatmill, inputs: str, *flags: str) -> Iterator[Held]:
    """A run that has read its inputs, and delivers when the block ends. Its last input is a FIFO, which stays empty."""
    os.mkfifo("gate")
    held = Held()
    with flatmill.start(inputs, "gate", *flags, stderr=subprocess.PIPE) as run:
        # Opening returns once the run has come to the FIFO. If the run ends first, `timeout` fails the test.
        opener = ["timeout", "120", "sh", "-c", "exec 3> gate; echo open; read done"]
        with subprocess.Popen(opener, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as gate:
            assert gate.stdout and gate.stdout.readline() == b"open\n"
            yield held
        held.said = run.communicate(timeout=120)[1].decode()
        held.exit_code = run.returncode


def with_tmpdir(name: str) -> dict[str, str]:
    """Runs with different folders for temporary files cannot see each other, like runs on two machines."""
    Path(name).mkdir()
    return {**os.environ, "TMPDIR": str(Path(name).resolve())}


def test_a_sender_uses_one_name_every_night(flatmill: Flatmill, site: Site) -> None:
    flatmill.job(watching(site, site.url("out/{input}.csv")) + STOCK)
    nights = ["mon     1\nmon     x\n", "tue     2\ntue     x\n", "tue     2\ntue     x\n"]
    for text in nights:
        site.put("in/stock.txt", text.encode())
        flatmill.run(exit_code=1)
    names = ["stock.txt", "stock-2.txt", "stock-3.txt"]
    assert texts(site, "in") == {}
    assert texts(site, "done") == dict(zip(names, nights, strict=True))
    assert texts(site, "bad") == dict(zip(names, ["mon     x\n", "tue     x\n", "tue     x\n"], strict=True))
    assert csv_rows(site) == ["mon,1", "tue,2", "tue,2"]


def test_an_older_reject_file_is_set_aside_with_its_reasons(flatmill: Flatmill, site: Site) -> None:
    flatmill.job(STOCK)
    nights = [("mon     x\n", 1), ("mon     x\n", 1), ("tue     y\n", 1), ("wed     3\n", 0)]
    for text, exit_code in nights:
        site.put("in.txt", text.encode())
        flatmill.run(site.url("in.txt"), "--rejects", site.url("bad/stock.txt"), exit_code=exit_code)
        assert texts(site, "bad").get("stock.txt") == (text if exit_code else None)
    aside = texts(site, "bad")
    values = {text: json.loads(site.files()[f"bad/{name}.jsonl"])["value"] for name, text in aside.items()}
    assert values == {"mon     x\n": "x", "tue     y\n": "y"}
    assert sorted(aside.values()) == [text for text, _ in nights[:3]]
    assert len(fnmatch.filter(aside, "stock-????????T??????Z*.txt")) == 3


def test_the_folder_tells_inputs_of_one_name_apart(flatmill: Flatmill, site: Site) -> None:
    flatmill.job(STOCK)
    for day in "123":
        site.put(f"in/{day}/stock.txt", f"day{day}    1\n".encode())
    assert "{folder}" in says(flatmill, site.url("in/*/stock.txt"), "-o", site.url("out/{input}.csv"), exit_code=2)
    assert texts(site, "out") == {}
    for days in "*3":
        flatmill.run(site.url(f"in/{days}/stock.txt"), "-o", site.url("out/{folder}-{input}.csv"))
        assert texts(site, "out") == {f"{day}-stock.txt.csv": f"item,count\nday{day},1\n" for day in "123"}


@pytest.mark.parametrize("text", [b"", b"bolts   x\n"])
def test_nothing_never_replaces_a_file(flatmill: Flatmill, site: Site, text: bytes) -> None:
    flatmill.job(STOCK)
    site.put("out/stock.csv", b"item,count\nbolts,12\n")
    site.put("in.txt", text)
    flatmill.run(site.url("in.txt"), "-o", site.url("out/stock.csv"), exit_code=3)
    assert texts(site, "out") == {"stock.csv": "item,count\nbolts,12\n"}


@pytest.mark.parametrize("text", ["", "bolts   x\n"])
def test_nothing_never_replaces_a_table(flatmill: Flatmill, pg: Server, text: str) -> None:
    flatmill.job('output.mode = "replace"' + STOCK)
    flatmill.run("-", "-o", pg.url(), input=b"bolts  12\n")
    Path("in.txt").write_text(text)
    flatmill.run("in.txt", "-o", pg.url(), exit_code=3)
    assert rows(pg) == [("bolts", 12)]


def test_once_with_replace_is_refused(flatmill: Flatmill, pg: Server) -> None:
    flatmill.job('input.once = true\noutput.mode = "replace"' + STOCK)
    pg.run(STOCK_TABLE + "INSERT INTO stock VALUES ('nuts', 7)")
    Path("in.txt").write_text("bolts  12\n")
    assert "once" in says(flatmill, "in.txt", "-o", pg.url(), exit_code=2)
    assert rows(pg) == [("nuts", 7)]


def test_once_is_for_each_table(flatmill: Flatmill, pg: Server, site: Site) -> None:
    site.put("in.txt", b"bolts  12\n")
    for table in ["stock", "audit", "audit", "stock"]:
        flatmill.job(f'input.once = true\noutput.table = "{table}"' + STOCK)
        flatmill.run(site.url("in.txt"), "-o", pg.url())
        assert rows(pg, table) == [("bolts", 12)]


def test_a_row_in_the_released_ledger_counts_for_every_table(flatmill: Flatmill, pg: Server) -> None:
    Path("old.txt").write_text("bolts  12\n")
    Path("new.txt").write_text("nuts    7\n")
    old_hash = hashlib.sha256(Path("old.txt").read_bytes()).hexdigest()
    pg.run(f"""
        CREATE TABLE _flatmill_files (hash text PRIMARY KEY, name text NOT NULL, time timestamptz NOT NULL);
        INSERT INTO _flatmill_files VALUES ('{old_hash}', 'old.txt', now())""")
    for table in ["stock", "audit", "stock"]:
        flatmill.job(f'input.once = true\noutput.table = "{table}"' + STOCK)
        flatmill.run("old.txt", "new.txt", "-o", pg.url())
        assert rows(pg, table) == [("nuts", 7)]


def test_a_reject_file_goes_in_once_and_its_rest_in_a_second_round(
    flatmill: Flatmill, site: Site, output: Output
) -> None:
    flatmill.job(watching(site, output.url()) + STOCK)
    site.put("in/a.txt", b"A       x\nB       y\nC       3\n")
    flatmill.run(exit_code=1)
    edit(site, "bad/a.txt", b"x", b"1")
    flatmill.run(site.url("bad/a.txt"), "--resubmit", exit_code=1)
    assert texts(site, "bad")["a-2.txt"] == "B       y\n"

    edit(site, "bad/a.txt", b"y", b"2")
    assert "bad/a-2.txt" in says(flatmill, site.url("bad/a.txt"), "--resubmit", exit_code=2)
    assert output.rows() == ["A,1", "C,3"]

    edit(site, "bad/a-2.txt", b"y", b"2")
    flatmill.run(site.url("bad/a-2.txt"), "--resubmit")
    assert "resubmitted already" in says(flatmill, site.url("bad/a-2.txt"), "--resubmit", exit_code=2)
    assert output.rows() == ["A,1", "B,2", "C,3"]


def test_equal_rejects_of_two_nights_both_go_in(flatmill: Flatmill, site: Site, output: Output) -> None:
    flatmill.job(watching(site, output.url(), rejects="bad/stock.txt") + STOCK)
    for _ in range(2):
        site.put("in/a.txt", b"A       x\n")
        flatmill.run(exit_code=1)
    for name in texts(site, "bad"):
        edit(site, f"bad/{name}", b"x", b"1")
        flatmill.run(site.url(f"bad/{name}"), "--resubmit")
    assert output.rows() == ["A,1", "A,1"]


def test_a_downloaded_copy_of_a_reject_file_is_a_repeat(flatmill: Flatmill, pg: Server, site: Site) -> None:
    flatmill.job(loading(pg, site) + STOCK)
    site.put("a.txt", b"A       x\n")
    flatmill.run(site.url("a.txt"), exit_code=1)
    edit(site, "bad/a.txt", b"x", b"1")
    for ending in ["", ".jsonl"]:
        Path(f"copy.txt{ending}").write_bytes(site.files()[f"bad/a.txt{ending}"])
    flatmill.run("copy.txt", "--resubmit")
    assert "resubmitted already" in says(flatmill, site.url("bad/a.txt"), "--resubmit", exit_code=2)
    assert rows(pg) == [("A", 1)]


def test_unchanged_rejects_go_in_once_the_job_is_mended(flatmill: Flatmill, pg: Server, site: Site) -> None:
    job = "input.once = true\n" + loading(pg, site)
    flatmill.job(job + STOCK.replace("width = 6", 'width = 6, one_of = ["bolts"]'))
    site.put("a.txt", b"nuts  105\nnuts    7\n")
    flatmill.run(site.url("a.txt"), exit_code=1)
    flatmill.job(job + STOCK)
    flatmill.run(site.url("bad/a.txt"), "--resubmit")
    assert rows(pg) == [("nuts", 7), ("nuts", 105)]


def test_a_kept_record_is_not_added_again(flatmill: Flatmill, pg: Server, site: Site) -> None:
    flatmill.job(loading(pg, site) + 'errors.unparsable_field = { action = "null", reject = true }' + STOCK)
    site.put("a.txt", b"nuts  1x5\n")
    flatmill.run(site.url("a.txt"), exit_code=1)
    edit(site, "bad/a.txt", b"x", b"0")
    assert "not added again" in says(flatmill, site.url("bad/a.txt"), "--resubmit", exit_code=0)
    assert rows(pg) == [("nuts", None)]


def test_parents_are_known_by_their_place(flatmill: Flatmill, pg: Server, site: Site) -> None:
    flatmill.job(loading(pg, site) + BATCHES)
    site.put("a.txt", b"BNorthx1    \r\nE 500\r\nN 1\r\nBNorth01    \r\nE 500\r\nNx2\r\n")
    flatmill.run(site.url("a.txt"), exit_code=1)
    site.put("bad/a.txt", b"BNorth01\nE 500\nN 1\nBNorth01\nE 500\nN02\n")
    flatmill.run(site.url("bad/a.txt"), "--resubmit")
    assert pg.rows("SELECT branch, day FROM batch") == [("North", 1)] * 2
    assert rows(pg, "entry") == [("North", 500)] * 2
    assert rows(pg, "note") == [(1,), (2,)]


def test_parents_that_cannot_be_placed_stop_a_resubmission(flatmill: Flatmill, pg: Server, site: Site) -> None:
    flatmill.job(loading(pg, site) + BATCHES)
    site.put("a.txt", b"BNorth01\nE  12\nE 1x5\n")
    flatmill.run(site.url("a.txt"), exit_code=1)
    site.put("bad/a.txt", b"BSouth01\nE 105\n")
    assert "no longer fits" in says(flatmill, site.url("bad/a.txt"), "--resubmit", exit_code=3)
    site.put("bad/alone.txt", b"BNorth01\nE 105\n")
    assert "no reasons file" in says(flatmill, site.url("bad/alone.txt"), "--resubmit", exit_code=3)
    assert rows(pg, "entry") == [("North", 12)]

    site.put("bad/a.txt", b"BNorth01\nE 105\n")
    flatmill.run(site.url("bad/a.txt"), "--resubmit")
    assert pg.rows("SELECT branch FROM batch") == [("North",)]
    assert rows(pg, "entry") == [("North", 12), ("North", 105)]


def test_an_unbalanced_batch_stays_out_until_it_is_corrected(flatmill: Flatmill, pg: Server, site: Site) -> None:
    flatmill.job(loading(pg, site) + BATCHES + TOTALS)
    site.put("a.txt", b"BNorth01\nE9250\nT1250\nBSouth01\nE  10\nT  10\n")
    flatmill.run(site.url("a.txt"), exit_code=1)
    flatmill.run(site.url("bad/a.txt"), "--resubmit", exit_code=1)
    assert rows(pg, "entry") == [("South", 10)]
    edit(site, "bad/a-2.txt", b"9250", b"1250")
    flatmill.run(site.url("bad/a-2.txt"), "--resubmit")
    assert rows(pg, "entry") == [("North", 1250), ("South", 10)]


def test_a_glob_leaves_the_jobs_own_files(flatmill: Flatmill, site: Site) -> None:
    globs = [site.url("*"), site.url("a*"), site.url("*/*")]
    flatmill.job(f"""
        input = {{ path = {json.dumps(globs)}, move_to = "{site.url("done")}", if_none = "ok" }}
        output.to = "{site.url("out/{input}.csv")}"
        rejects.to = "{site.url("bad/{input}")}"
        {STOCK}""")
    site.put("a.txt", b"bolts  12\nnuts    x\n")
    flatmill.run(exit_code=1)
    files = site.files()
    assert sorted(files) == ["bad/a.txt", "bad/a.txt.jsonl", "done/a.txt", "out/a.txt.csv"]
    assert csv_rows(site) == ["bolts,12"]
    flatmill.run()
    assert site.files() == files


def test_one_unreadable_file_does_not_hold_up_the_others(flatmill: Flatmill, site: Site, output: Output) -> None:
    job = watching(site, output.url()).replace("input = {", 'input = { format = "delimited",')
    flatmill.job(job + 'cleanse.document = "file"' + STOCK.replace(", width = 6", "").replace(", width = 3", ""))
    site.put("in/a.csv", b"item,quantity\nA,1\n")
    site.put("in/b.csv", b"item,count\nB,2\n")
    flatmill.run(exit_code=1)
    assert output.rows() == ["B,2"]
    assert texts(site, "bad") == {"a.csv": "item,quantity\nA,1\n"}


@pytest.mark.parametrize("second", ["later   2\n", "later   2\nlater   3\n"], ids=["as long", "longer"])
def test_a_file_that_is_replaced_during_the_run_stays(
    flatmill: Flatmill, site: Site, output: Output, second: str
) -> None:
    flatmill.job(watching(site, output.url()) + STOCK)
    site.put("in/a.txt", b"first   1\n")
    with held_after_reading(flatmill, site.url("in/*")) as run:
        site.put("part", second.encode())
        site.rename("part", "in/a.txt")
    assert run.exit_code == 0, run.said
    assert (output.rows(), texts(site, "in")) == (["first,1"], {"a.txt": second})
    flatmill.run()
    assert output.rows() == ["first,1", *second.replace("   ", ",").split()]
    assert texts(site, "done") == {"a.txt": second}


def test_a_file_that_grows_during_the_run_waits_for_the_next(flatmill: Flatmill, site: Site, output: Output) -> None:
    flatmill.job(watching(site, output.url()) + STOCK)
    site.put("in/a.txt", b"first   1\nwrong   x\n")
    with held_after_reading(flatmill, site.url("in/*")) as run:
        edit(site, "in/a.txt", b"x\n", b"x\nlater   2\n")
    assert run.exit_code == 3 and "changed during this run" in run.said
    assert (output.rows(), list(texts(site, "in"))) == ([], ["a.txt"])
    edit(site, "bad/a.txt", b"x", b"9")
    assert "a run that stopped" in says(flatmill, site.url("bad/a.txt"), "--resubmit", exit_code=2)
    flatmill.run(exit_code=1)
    assert (output.rows(), texts(site, "in")) == (["first,1", "later,2"], {})


def test_a_second_run_leaves_a_file_to_the_first(flatmill: Flatmill, site: Site, output: Output) -> None:
    flatmill.job(watching(site, output.url()) + STOCK)
    site.put("in/a.txt", b"first   1\n")
    with held_after_reading(flatmill, site.url("in/*")) as first:
        site.put("in/b.txt", b"later   2\n")
        assert "left to another run" in says(flatmill, exit_code=0)
        assert output.rows() == ["later,2"]
    assert first.exit_code == 0, first.said
    assert output.rows() == ["first,1", "later,2"]
    assert (texts(site, "in"), sorted(texts(site, "done"))) == ({}, ["a.txt", "b.txt"])


def test_a_run_stops_if_one_that_it_cannot_see_takes_its_file(flatmill: Flatmill, site: Site, output: Output) -> None:
    flatmill.job(watching(site, output.url()) + STOCK)
    site.put("in/a.txt", b"first   1\n")
    with held_after_reading(flatmill, site.url("in/*")) as first:
        flatmill.run(env=with_tmpdir("other"))
    assert first.exit_code == 3 and "taken away" in first.said
    assert output.rows() == ["first,1"]
    assert (texts(site, "in"), list(texts(site, "done"))) == ({}, ["a.txt"])


def test_runs_that_race_unseen_deliver_each_file_once(flatmill: Flatmill, site: Site, output: Output) -> None:
    flatmill.job(watching(site, output.url()) + STOCK)
    names = [f"{number}.txt" for number in range(4)]
    for name in names:
        site.put(f"in/{name}", f"{name}   1\n".encode())
    runs = [flatmill.start(env=with_tmpdir(name), stderr=subprocess.PIPE) for name in ["one", "two", "three"]]
    said = [run.communicate(timeout=120)[1] for run in runs]
    for run, words in zip(runs, said, strict=True):
        # Files have no receipts, so a run that starts while another delivers cannot tell it from a killed one.
        assert run.returncode in (0, 3) or (not output.pg and b"this one has delivered nothing" in words), said
    flatmill.run()
    assert output.rows() == [f"{name},1" for name in names], said
    assert (texts(site, "in"), sorted(texts(site, "done"))) == ({}, names)


def test_of_two_resubmissions_at_once_one_delivers(flatmill: Flatmill, site: Site, output: Output) -> None:
    flatmill.job(watching(site, output.url()) + STOCK)
    site.put("in/a.txt", b"A       x\n")
    flatmill.run(exit_code=1)
    edit(site, "bad/a.txt", b"x", b"1")
    with held_after_reading(flatmill, site.url("bad/a.txt"), "--resubmit") as first:
        assert "another run" in says(flatmill, site.url("bad/a.txt"), "--resubmit", exit_code=3)
    assert first.exit_code == 0, first.said
    assert output.rows() == ["A,1"]


@pytest.mark.parametrize("site", ["ftp", "sftp, password"], indirect=True)
def test_nothing_that_is_stored_names_the_login(flatmill: Flatmill, pg: Server, site: Site) -> None:
    flatmill.job(watching(site, pg.url()) + STOCK)
    site.put("in/a.txt", b"A       x\nB       y\n")
    flatmill.run(exit_code=1)
    edit(site, "bad/a.txt", b"x", b"1")
    flatmill.run(site.url("bad/a.txt"), "--resubmit", exit_code=1)
    stored = [site.files()[f"bad/{name}.jsonl"].decode() for name in ["a.txt", "a-2.txt"]]
    stored.append(pg.run("TABLE _flatmill_receipts"))
    for text in stored:
        assert f"127.0.0.1:{site.port}/" in text
        assert "partner" not in text and "s3cr" not in text


def test_a_role_that_may_only_insert_can_move_and_resubmit(flatmill: Flatmill, pg: Server, site: Site) -> None:
    flatmill.job(watching(site, pg.url("options=-crole%3Dclerk")) + STOCK)
    pg.run(STOCK_TABLE + "CREATE ROLE clerk; GRANT USAGE ON SCHEMA public TO clerk; GRANT INSERT ON stock TO clerk")
    try:
        site.put("in/a.txt", b"A       x\nB       2\n")
        flatmill.run(exit_code=1)
        assert (texts(site, "in"), list(texts(site, "done"))) == ({}, ["a.txt"])
        edit(site, "bad/a.txt", b"x", b"1")
        flatmill.run(site.url("bad/a.txt"), "--resubmit")
        assert "resubmitted already" in says(flatmill, site.url("bad/a.txt"), "--resubmit", exit_code=2)
        assert rows(pg) == [("A", 1), ("B", 2)]
        assert pg.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == [("stock",)]
    finally:
        pg.run("DROP OWNED BY clerk; DROP ROLE clerk")
