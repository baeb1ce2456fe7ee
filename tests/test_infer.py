"""An inferred job reads its own file with no rejects, and loses nothing."""

import csv
import gzip
import io
import json
import random
import zipfile
from pathlib import Path

import pytest
from conftest import Flatmill

DATA = Path(__file__).resolve().parents[2] / "shared/data"
CELLS = [
    ["1", "-20", "300", "0", ""],
    ["007", "12", "-0", "+44", "65+", "(1)"],
    ["1.50", "-0.25", "1,234.00", ".5", "3.", "12.5-"],
    ["1,5", "1.234,50", "0,123", "1,234"],
    ["9223372036854775807", "9223372036854775808", "9" * 39, "1.5e300", "1.0e999"],
    ["2021-03-04", "2021-02-30", "20210304", "03/04/2021", "13/04/2021", "4 Mar 2021"],
    ["12:30", "23:59:59", "2021-03-04 12:30:00", "2021-03-04T12:30:00.1234567"],
    ["Ann", "San Juan", "Plzeň", "東京", "true", "N/A", ""],
    ['"', '"a""b"', '"a\nb"', 'a"b', '"a"b', "\\", "a\tb", "a,b", "a|b", "\0", "\r", "\x1a", "----", "Total"],
]


def random_text(dice: random.Random) -> str:
    pools = [dice.sample(pool, dice.randint(1, 3)) for pool in dice.choices(CELLS, k=dice.randint(1, 6))]
    mark, end = dice.choice([" ", " ", "", ",", ";", "\t", "|"]), dice.choice(["\n", "\n", "\r\n", "\r", ""])
    pad, lines = dice.choice([str.ljust, str.rjust]), []
    for _ in range(dice.choice([1, 2, 5, 30, 700])):
        odd = dice.random() < 0.02
        cells = [dice.choice(pool) for pool in (dice.choices(CELLS, k=dice.randint(0, 8)) if odd else pools)]
        if mark in " " and not odd:
            cells = [pad(cell, max(map(len, pool))) for cell, pool in zip(cells, pools, strict=True)]
        lines.append(mark.join(cells).rstrip(" " if end else ""))
    return "x" + end.join(lines) + dice.choice([end, ""])


def read_by_its_job(flatmill: Flatmill, path: str | Path, *flags: str) -> str:
    flatmill.call("infer", path, "-o", "job.toml", *flags)
    return flatmill.run(path, "--to", "jsonl").stdout.decode()


def test_any_text_is_read_without_rejects(flatmill: Flatmill) -> None:
    for seed in range(200):
        print("seed", seed)
        Path("in.txt").write_bytes(random_text(random.Random(seed)).encode())
        read_by_its_job(flatmill, "in.txt")
        assert not Path("rejected.txt").exists()


def test_values_far_down_decide(flatmill: Flatmill) -> None:
    rows = [[str(number), "Ann", "1.25", "2021-03-04"] for number in range(100_000)]
    rows[90_000] = ["007", "Ann Maria Lopez", "-1234567.25", "2021-02-30"]
    Path("in.txt").write_text("".join("{:>6} {:<15} {:>11} {}\n".format(*row) for row in rows))
    flatmill.call("infer", "in.txt", "-o", "job.toml")
    assert list(csv.reader(io.StringIO(flatmill.run("in.txt").stdout.decode())))[1:] == rows


def test_bad_bytes_far_down_name_the_flag(flatmill: Flatmill) -> None:
    Path("in.txt").write_bytes(b"Ann  12\n" * 200_000 + b"Ren\xe9 13\n")
    message = flatmill.call("infer", "in.txt", exit_code=3).stderr
    assert b"line 200001" in message and b"--encoding" in message


def test_pipes_and_archives_give_the_same_job(flatmill: Flatmill) -> None:
    text = b"item   qty\nbolts   12\nnuts   300\n"
    Path("in.txt").write_bytes(text)
    Path("in.gz").write_bytes(gzip.compress(text))
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("a.txt", text)
    jobs = {
        flatmill.call("infer", name, input=text).stdout.split(b"\n", 1)[1]
        for name in ("in.txt", "in.gz", "in.zip", "-")
    }
    assert len(jobs) == 1 and b'"integer"' in jobs.pop()


@pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")
def test_public_files(flatmill: Flatmill) -> None:
    paths = [*DATA.glob("peers-fwf/*/*"), *DATA.glob("ghcn/*.dly"), *DATA.glob("nacha/*.ach")]
    rows = {path.name: read_by_its_job(flatmill, path, "--encoding", "latin1").split("\n")[:-1] for path in paths}
    assert list(json.loads(rows["fwf-sample.txt"][0]).values()) == ["John Smith", "WA", "418-Y11-4111"]
    assert json.loads(rows["massey-rating.txt"][0])["team"] == "Ohio St"
    for name in ("ppd-credit.ach", "ppd-debit-fixedLength.ach"):
        assert [json.loads(row)["record_type"] for row in rows[name][:5]] == list("15689")
