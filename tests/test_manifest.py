"""`once` with files, and the manifest through which files are delivered: kills, runs at once, and servers.

Runs that have different temporary folders share no lock, and so meet as runs on different machines do.
"""

import json
import os
import random
import shutil
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import duckdb
import polars as pl
import pytest
from seeds import SEED
from servers.ftp import ftp_server
from servers.site import PASSWORD
from servers.ssh import openssh
from test_lakes import LAKE, SALES, data_files, sales

ONCE = "input.once = true\n"
MOVES = 'input = { path = "in/*.txt", if_none = "ok", move_to = "done" }\n'
EACH = 'output.to = "lake/{input}.parquet"\n'
MANY = [(f"s{n}", n) for n in range(600)]


def put(name, rows):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(f"{shop:6}{n}\n" for shop, n in rows))


def manifest(folder="lake"):
    [path] = Path(folder, "_flatmill").glob("*.manifest")
    return path


def machine(name):
    Path(name).mkdir(exist_ok=True)
    return {**os.environ, "TMPDIR": str(Path(name).resolve())}


def held_while_publishing(flatmill, *args, **options):
    """A run that is suspended when it has published some of its files."""
    for _ in range(20):
        run = flatmill.start(*args, stderr=subprocess.PIPE, **options)
        while not any(Path("lake").glob("shop=s1/*.parquet")):
            assert run.poll() is None
        run.send_signal(signal.SIGSTOP)
        os.waitpid(run.pid, os.WUNTRACED)
        if len(list(Path("lake").rglob("*.parquet"))) < len(MANY):
            return run
        run.kill()
        run.communicate()
        shutil.rmtree("lake")
    pytest.fail("each run was too quick to be held")


def age_the_list():
    """Saves the half minute for which a run on another machine is waited for."""
    contents = json.loads(manifest().read_text())
    contents["delivering"]["time"] -= 60
    manifest().write_text(json.dumps(contents))


@pytest.mark.parametrize("output", [LAKE, EACH, 'output.to = "lake/{timestamp}.parquet"\n'])
def test_an_input_is_known_by_its_contents(flatmill, output):
    flatmill.job(ONCE + output + SALES)
    put("day.txt", [("north", 1)])
    put("twin.txt", [("north", 1)])
    assert b"skipped, as already loaded: twin.txt" in flatmill.run("day.txt", "twin.txt").stderr
    before = {path: path.stat().st_mtime_ns for path in Path("lake").rglob("*") if path.is_file()}
    flatmill.run("twin.txt", "day.txt")
    assert {path: path.stat().st_mtime_ns for path in Path("lake").rglob("*") if path.is_file()} == before
    put("day.txt", [("north", 2)])
    flatmill.run("day.txt", "twin.txt")
    assert sales() == [("north", 1), ("north", 2)] and len(data_files()) == 2

    contents = json.loads(manifest().read_text())
    assert [entry["name"] for entry in contents["loaded"].values()] == ["day.txt"] * 2
    manifest().write_text(json.dumps({**contents, "loaded": {}}))
    flatmill.run("twin.txt")
    assert len(sales()) == 3


def test_each_output_and_record_type_gets_an_input_once(flatmill):
    flatmill.job(ONCE + SALES.replace('"sale"', '"refund"\nwhen = { start = 7, equals = "-" }') + SALES)
    put("d", [("north", 1), ("north", -2)])
    for path in ["out/{input}-{record}.csv", "out/{input}.jsonl"]:
        for flags in [["--record", "sale"], [], []]:
            flatmill.run("d", "-o", path, *flags)
    assert {path.name: path.read_text() for path in data_files("out")} == {
        "d-sale.csv": "shop,n\nnorth,1\n",
        "d-refund.csv": "shop,n\nnorth,-2\n",
        "d.jsonl": '{"shop":"north","n":1}\n',
        "d-2.jsonl": '{"_record":"refund","shop":"north","n":-2}\n',
    }


@pytest.mark.parametrize("output", [LAKE, EACH])
def test_the_entries_of_a_zip_that_a_filter_skipped_come_later(flatmill, output):
    with zipfile.ZipFile("day.zip", "w") as archive:
        archive.writestr("a.txt", "A\nnorth 1\n")
        archive.writestr("b.txt", "B\nsouth 2\n")
    header = '[[header]]\nname = "h"\nfields = [{ name = "site", line = 1, width = 1 }]\n'
    for wanted, count in [("= 'A'", 1), ("= 'A'", 1), ("<> 'Z'", 2), ("<> 'Z'", 2)]:
        flatmill.job(
            f'input = {{ once = true, header_lines = 1, filter = "h.site {wanted}" }}\n{output}{header}{SALES}'
        )
        flatmill.run("day.zip")
        assert len(data_files()) == count
    assert sales() == [("north", 1), ("south", 2)]


@pytest.mark.parametrize("path", ["out/{input}.csv", "out/{timestamp}.csv"])
def test_the_command_for_the_rejects_works(flatmill, path):
    flatmill.job(f'{ONCE}output.to = "{path}"\n{SALES}')
    put("day.txt", [("north", 1), ("south", "x")])
    said = flatmill.run("day.txt", exit_code=1).stderr.decode()
    put("rejected.txt", [("south", 2)])
    flatmill.call(*[word.strip("'") for word in said.split("once corrected: flatmill ")[1].split()])
    flatmill.run("day.txt")
    assert duckdb.sql("SELECT n FROM 'out/*.csv' ORDER BY n").fetchall() == [(1,), (2,)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format": 1, "loaded": {', "it is damaged"),
        ('{"format": 1, "loded": {}}', "it is damaged"),
        ("[]", "it is damaged"),
        ('{"format": 2, "other": 1}', "needs a newer flatmill"),
        ("", "damaged"),
        ('{"format": 1, "delivering": {"run": "a", "time": 0, "files": ["../day.txt"]}}', "outside its folder"),
    ],
)
def test_a_manifest_that_cannot_be_read_stops_the_run(flatmill, text, words):
    flatmill.job(ONCE + LAKE + SALES)
    put("day.txt", [("north", 1)])
    flatmill.run("day.txt")
    manifest().write_text(text)
    assert words in flatmill.run("day.txt", exit_code=3).stderr.decode()
    assert sales() == [("north", 1)] and Path("day.txt").exists()


@pytest.mark.parametrize("keys", ["", ONCE])
def test_the_next_run_undoes_a_delivery_that_was_cut_off(flatmill, keys):
    flatmill.job(keys + LAKE + SALES)
    put("day.txt", MANY)
    run = held_while_publishing(flatmill, "day.txt")
    run.kill()
    run.communicate()
    assert b"was cut off while it delivered" in flatmill.run("day.txt").stderr
    assert sales() == MANY and len(data_files()) == len(MANY)
    if not keys:
        assert len(pl.read_parquet("lake")) == len(MANY)


def test_a_file_that_cannot_be_published_takes_the_others_back(flatmill):
    flatmill.job(ONCE + LAKE + SALES)
    put("day.txt", MANY)
    run = held_while_publishing(flatmill, "day.txt")
    *_, last = (folder for folder in Path("lake").glob("shop=*") if not any(folder.glob("*.parquet")))
    shutil.rmtree(last)
    run.send_signal(signal.SIGCONT)
    assert f"cannot write {last}".encode() in run.communicate()[1] and run.returncode == 3
    assert data_files() == []
    flatmill.run("day.txt")
    assert sales() == MANY


@pytest.mark.parametrize("fate", [signal.SIGCONT, signal.SIGKILL])
def test_a_silent_run_on_another_machine_is_taken_for_dead(flatmill, fate):
    flatmill.job(ONCE + LAKE + SALES)
    put("day.txt", MANY)
    run = held_while_publishing(flatmill, "day.txt", env=machine("far"))
    age_the_list()
    flatmill.run("day.txt")
    run.send_signal(fate)
    said = run.communicate()[1]
    assert fate == signal.SIGKILL or (run.returncode == 3 and b"took this one for dead" in said)
    assert sales() == MANY


def test_a_live_run_on_another_machine_is_waited_for(flatmill):
    flatmill.job(ONCE + LAKE + SALES)
    put("day.txt", MANY)
    first = held_while_publishing(flatmill, "day.txt", env=machine("far"))
    second = flatmill.start("day.txt", stderr=subprocess.PIPE)
    time.sleep(1)
    first.send_signal(signal.SIGCONT)
    first.communicate()
    assert b"skipped, as already loaded" in second.communicate()[1]
    assert (first.returncode, second.returncode, sales()) == (0, 0, MANY)


@pytest.mark.parametrize("output", [LAKE, EACH])
def test_of_two_machines_that_have_read_a_file_one_delivers_it(flatmill, output):
    flatmill.job(ONCE + output + SALES)
    put("day.txt", [("north", 1)])
    put("other.txt", [("south", 2)])
    os.mkfifo("pipe")
    slow = flatmill.start("day.txt", "pipe", stderr=subprocess.PIPE, env=machine("far"))
    with open("pipe", "w") as pipe:
        flatmill.run("day.txt")
        pipe.write("south 2\n")
    assert b"another run has just loaded day.txt" in slow.communicate()[1] and slow.returncode == 3
    flatmill.run("day.txt", "other.txt")
    assert sales() == [("north", 1), ("south", 2)]


@pytest.mark.parametrize("machines", [1, 4])
def test_runs_at_once_all_deliver_their_own_files(flatmill, machines):
    flatmill.job(ONCE + LAKE + SALES)
    for n in range(8):
        put(f"{n}.txt", MANY[n::8])
    runs = [flatmill.start(f"{n}.txt", "-q", env=machine(f"m{n % machines}")) for n in range(8)]
    assert [run.wait() for run in runs] == [0] * 8
    assert sales() == MANY and len(json.loads(manifest().read_text())["loaded"]) == 8


@pytest.mark.parametrize("keys", [MOVES + LAKE, MOVES.replace("{", "{ once = true,") + EACH])
def test_kills_at_random_moments_neither_lose_nor_double(flatmill, keys):
    flatmill.job(keys + SALES)
    chance = random.Random(SEED)
    seconds = 0.0
    for night in range(30):
        for part in range(2):
            put(f"in/{part}.txt", MANY[night * 20 + part * 10 :][:10])
        for _ in range(2 if night else 0):
            run = flatmill.start("-q")
            time.sleep(chance.uniform(0, seconds))
            run.kill()
            run.wait()
        start = time.monotonic()
        flatmill.run()
        seconds = seconds or time.monotonic() - start
    assert sales() == MANY and len(os.listdir("done")) == 60 and os.listdir("in") == []


@pytest.mark.parametrize("kind", ["sftp", "ftp"])
@pytest.mark.parametrize("output", [LAKE, EACH])
def test_on_a_server(flatmill, tmp_path, monkeypatch, kind, output):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SECRET", PASSWORD)
    root = tmp_path / "served"
    with openssh(root, tmp_path / "home") if kind == "sftp" else ftp_server(root) as site:
        flatmill.job(ONCE + output.replace('"lake', '"' + site.url("lake")) + SALES)
        rows = [("a/b", 1), ("é 50%", 2), ("north", 3)]
        for count in [2, 2, 3]:
            put("day.txt", rows[:2] if count == 2 else rows[2:])
            flatmill.run("day.txt")
            assert sales("served/lake") == rows[:count]
    assert len(json.loads(manifest("served/lake").read_text())["loaded"]) == 2


def test_one_fixed_name_gets_a_number_each_night_and_is_never_an_input(flatmill):
    record = 'record = { fields = [{ name = "shop", width = 2 }], length = 7 }'
    flatmill.job(f'{ONCE}input.path = "in/*"\noutput.to = "in/all.csv"\n{record}')
    for name, rows in [("a", [("s1", 1)]), ("again", [("s1", 1)]), ("b", [("s2", 2)]), ("b", [("s2", 2)])]:
        put(f"in/{name}.txt", rows)
        flatmill.run()
    written = {path.name: path.read_text() for path in Path("in").glob("*.csv")}
    assert written == {"all.csv": "shop\ns1\n", "all-2.csv": "shop\ns2\n"}
    assert b"`once` cannot write to standard output" in flatmill.run("-o", "-", exit_code=2).stderr


def test_undoing_a_delivery_warns_and_spares_a_file_that_is_not_the_runs(flatmill):
    flatmill.job(ONCE + EACH + SALES)
    put("a.txt", [("s1", 1)])
    flatmill.run("a.txt")
    Path("lake/mine.csv").write_text("my own\n")
    dead = {"run": "dead", "time": 0, "files": ["mine.csv", "taken.csv"], "sizes": {"mine.csv": 9, "taken.csv": 9}}
    manifest().write_text(json.dumps({**json.loads(manifest().read_text()), "delivering": dead}))
    assert b"if another program had taken any of its files" in flatmill.run("a.txt").stderr
    assert Path("lake/mine.csv").read_text() == "my own\n"
    Path("lake/taken.csv").write_text("the run's")
    assert b"its 1 file was removed" in flatmill.run("a.txt").stderr
