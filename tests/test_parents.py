"""A record keeps its parent in a reject file or a `source` output, though the one that closed another is left out."""

import json
from pathlib import Path

import pytest
from conftest import Flatmill
from seeds import seeded

JOB = """
[[record]]
name = "batch"
when = { start = 1, equals = "B" }
fields = [{ name = "id", start = 2, width = 6 }]
[[record]]
name = "branch"
when = { start = 1, equals = "M" }
parent = "batch"
merge = true
fields = [{ name = "code", start = 2, width = 6 }]
[[record]]
name = "entry"
when = { start = 1, equals = "E" }
parent = "batch"
fields = [{ name = "id", start = 2, width = 6 }, { name = "n", width = 1, type = "integer" }]
[[record]]
name = "fee"
when = { start = 1, equals = "F" }
parent = "batch"
fields = [{ name = "id", start = 2, width = 6 }, { name = "n", width = 1, type = "integer" }]
[[record]]
name = "note"
when = { start = 1, equals = "N" }
parent = ["batch", "entry"]
fields = [
  { name = "id", start = 2, width = 6 },
  { name = "n", width = 1, type = "integer" },
  { name = "of_batch", value = "batch.id" },
  { name = "of_entry", value = "entry.id" },
]
"""
UNMERGED = JOB.replace("merge = true\n", "")


@pytest.mark.parametrize("job", [JOB, UNMERGED], ids=["merged", "unmerged"])
def test_corrected_rejects_complete_the_output(flatmill: Flatmill, job: str) -> None:
    chance, lines = seeded(1), []
    for number in range(150_000):
        if number == 0 or chance.random() < 0.001:
            lines += [f"B{number:06}\n", f"M{number:06}\n"]
        else:
            lines.append(f"{chance.choice('EFN')}{number:06}{chance.choice('11x')}\n")

    def rows(*args: str, exit_code: int = 0) -> list[bytes]:
        return flatmill.run(*args, "--to", "jsonl", "-q", exit_code=exit_code).stdout.splitlines()

    flatmill.job(job)
    Path("in.txt").write_text("".join(lines))
    Path("right.txt").write_text("".join(lines).replace("x", "1"))
    first = rows("in.txt", exit_code=1)
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().replace("x", "1"))
    assert sorted(first + rows("rejected.txt", "--resubmit")) == sorted(rows("right.txt"))


def test_the_parent_is_written_again_only_where_needed(flatmill: Flatmill) -> None:
    flatmill.job(JOB)
    flatmill.run("-", "--to", "jsonl", exit_code=1, input=b"B1\nM1\nN2     x\nE3     x\nF4     1\nN5     x\nN6     x\n")
    assert Path("rejected.txt").read_text() == "B1\nM1\nN2     x\nE3     x\nB1\nM1\nN5     x\nN6     x\n"
    reasons = [json.loads(line) for line in Path("rejected.txt.jsonl").read_text().splitlines()]
    assert [reason["line"] for reason in reasons] == [3, 4, 6, 7]


def test_source_stops_before_a_record_changes_parents(flatmill: Flatmill) -> None:
    flatmill.job(JOB)
    done = flatmill.run(
        "-", "-o", "out.txt", "--to", "source", exit_code=3, input=b"B1\nE2     1\nF3     x\nN4     1\n"
    )
    assert b"line 4: in `source` this record would join an earlier one" in done.stderr
    assert not Path("out.txt").exists()
    done = flatmill.run("-", "--to", "source", exit_code=1, input=b"B1\nE2     1\nN3     x\nN4     1\n")
    assert done.stdout == b"B1\nE2     1\nN4     1\n"
