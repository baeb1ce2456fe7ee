"""Moves in a store that can only copy and delete: kills between the two, other runs, and a sender who sends again."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import pytest
from bucket_jobs import at_answer, at_request, says, through, watching
from conftest import Flatmill
from servers.relay import Cue
from servers.s3 import Bucket

TAKING = r"POST \S*/in/a.txt.flatmill-\w+\?"
CHANGE = r"POST \S*uploadId=|PUT \S*tmp |DELETE"


@pytest.fixture(autouse=True)
def job(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(watching(bucket, "out.db"))
    bucket.put("in/a.txt", b"1\n")


def rows() -> list[int]:
    with closing(sqlite3.connect("out.db")) as database:
        return [n for (n,) in database.execute("SELECT n FROM record ORDER BY n")]


def killed(flatmill: Flatmill, bucket: Bucket, cue_for: Callable[[Callable[[], None]], Cue]) -> bool:
    """Runs the job with a cue that is given the means to kill it. False if it came to its end."""
    with through(bucket, cue_for(lambda: run.kill())) as variables:
        run = flatmill.start("-q", env={**os.environ, **variables})
        return run.wait(120) != 0


def test_a_kill_after_each_change(flatmill: Flatmill, bucket: Bucket) -> None:
    def after(changes: int) -> Callable[[Callable[[], None]], Cue]:
        steps = iter(range(1, 1000))
        return lambda kill: at_answer(CHANGE, lambda: kill() if next(steps) == changes else None, times=1000)

    night = 1
    while killed(flatmill, bucket, after(night)):
        flatmill.run()
        assert rows() == list(range(1, night + 1))
        assert bucket.keys("in/") == []
        assert sorted(map(int, bucket.files("done/").values())) == rows()
        night += 1
        bucket.put("in/a.txt", b"%d\n" % night)
    assert night > 8


def test_a_file_that_is_sent_after_a_kill_between_copy_and_delete(flatmill: Flatmill, bucket: Bucket) -> None:
    assert killed(flatmill, bucket, lambda kill: at_answer(TAKING + "uploadId", kill))
    assert len(bucket.keys("in/a.txt")) == 2
    bucket.put("in/a.txt", b"2\n")
    flatmill.run()
    assert rows() == [1, 2]
    assert bucket.files() == {"done/a.txt": b"1\n", "done/a-2.txt": b"2\n"}


def test_a_file_that_is_replaced_before_it_is_copied(flatmill: Flatmill, bucket: Bucket) -> None:
    with through(bucket, at_request(TAKING + "uploads", lambda: bucket.put("in/a.txt", b"2\n"), 1)) as variables:
        assert "changed during this run" in says(flatmill, **variables)
    assert bucket.files() == {"in/a.txt": b"2\n"}
    flatmill.run()
    assert rows() == [2]


def test_a_file_that_is_replaced_between_copy_and_delete(flatmill: Flatmill, bucket: Bucket) -> None:
    with through(bucket, at_answer(TAKING + "uploadId", lambda: bucket.put("in/a.txt", b"2\n"))) as variables:
        says(flatmill, exit_code=0, **variables)
    assert rows() == [1]
    assert bucket.files() == {"in/a.txt": b"2\n", "done/a.txt": b"1\n"}


@pytest.mark.parametrize("step", [TAKING + "uploads", r"PUT \S*tmp ", TAKING + "uploadId"], ids=["copy", "note", "end"])
def test_a_run_on_another_machine_overtakes_a_move(flatmill: Flatmill, bucket: Bucket, step: str) -> None:
    flatmill.job(watching(bucket, bucket.url("out/{timestamp}.csv")))
    Path("other").mkdir()

    def overtake() -> None:
        says(flatmill, exit_code=0, TMPDIR=os.path.abspath("other"))

    with through(bucket, at_request(step, overtake, 1)) as variables:
        assert "taken away" in says(flatmill, **variables)
    assert list(bucket.files().values()) == [b"1\n", b"n\n1\n"]
    assert bucket.uploads() == []


def test_a_role_that_may_not_delete_delivers_nothing(flatmill: Flatmill, bucket: Bucket) -> None:
    role = bucket.server.session("GetObject", "PutObject", "ListBucket", "AbortMultipartUpload")
    assert "needs the right to delete" in says(flatmill, **role)
    assert bucket.files() == {"in/a.txt": b"1\n"}
    assert not Path("out.db").exists()


def test_a_large_object_moves_to_another_bucket_with_its_metadata(flatmill: Flatmill, bucket: Bucket) -> None:
    archive = bucket.server.new_bucket()
    flatmill.job(watching(bucket, "out.db").replace("../done", archive.url("done")))
    # More than one part of a copy holds.
    data = b"".join(b"%-4095d\n" % number for number in range(17_000))
    facts = {"ContentType": "text/plain", "Metadata": {"sender": "north"}}
    bucket.server.client.put_object(Bucket=bucket.name, Key="in/a.txt", Body=data, **facts)
    flatmill.run()
    assert bucket.keys() == []
    assert archive.get("done/a.txt") == data
    found = bucket.server.client.head_object(Bucket=archive.name, Key="done/a.txt")
    assert (found["ContentType"], found["Metadata"]["sender"]) == ("text/plain", "north")
    assert found["ETag"].endswith('-2"')
