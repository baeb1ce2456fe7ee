"""`unique` over many blocks, several inputs, documents, writing and resubmitting."""

import json
import random
import re
from pathlib import Path

import pytest
from seeds import SEED

PAYMENTS = """
[[record]]
unique = ["account", "amount"]
fields = [
  { name = "account", width = 6 },
  { name = "amount", width = 3, type = "integer" },
  { name = "day", width = 2, type = "integer" },
]
"""

BATCHES = """
[[record]]
name = "batch"
when = { start = 1, equals = "B" }
unique = ["id"]
fields = [{ name = "id", start = 2, width = 6, type = "integer" }]
[[record]]
name = "entry"
when = { start = 1, equals = "E" }
parent = "batch"
unique = ["id"]
fields = [{ name = "id", start = 2, width = 6, type = "integer" }]
"""


def reasons(path="rejected.txt"):
    return [json.loads(line) for line in Path(f"{path}.jsonl").read_text().splitlines()]


def first_of(reason):
    file, line = re.search(r"as (\S+), line (\d+)$", reason["message"]).groups()
    return file, int(line)


def column(done):
    return [line.split(",")[0] for line in done.stdout.decode().splitlines()[1:]]


def random_payments(chance, count):
    """Some accounts are empty, some days are wrong, and one amount has two spellings."""
    account = lambda: "" if chance.random() < 0.01 else chance.randrange(30_000)  # noqa: E731
    amounts, days = ["  1", "001", "  2"], ["01"] * 20 + ["xx"]
    return [f"{account():6}{chance.choice(amounts)}{chance.choice(days)}" for _ in range(count)]


@pytest.mark.parametrize("threads", ["1", "2", "7"])
def test_duplicates_are_those_of_a_plain_dictionary_across_blocks_and_files(flatmill, threads):
    chance, claimed, duplicates, clean = random.Random(SEED), {}, [], []
    for file in ["a.txt", "b.txt"]:
        lines = random_payments(chance, 40_000)
        Path(file).write_text("".join(f"{line}\n" for line in lines))
        for number, line in enumerate(lines, 1):
            key = (line[:6].strip(), int(line[6:9]))
            if line.endswith("xx"):
                continue
            if key[0] and claimed.setdefault(key, (file, number)) != (file, number):
                duplicates.append((file, number, claimed[key]))
            else:
                clean.append(key[0])
    flatmill.job(PAYMENTS)
    done = flatmill.run("a.txt", "b.txt", "--threads", threads, exit_code=1)
    assert [(it["file"], it["line"], first_of(it)) for it in reasons() if it["error"] == "duplicate"] == duplicates
    assert column(done) == clean


def test_a_rejected_document_gives_up_its_keys(flatmill):
    chance, lines, claimed, clean = random.Random(SEED), [], set(), []
    for batch in range(9000):
        entries = [chance.randrange(60_000) for _ in range(chance.randrange(5))]
        lines += [f"B{batch:6}", *(f"E{entry:6}" for entry in entries)]
        if len(set(entries)) == len(entries) and claimed.isdisjoint(entries):
            claimed.update(entries)
            clean += map(str, entries)
    Path("in.txt").write_text("\n".join(lines))
    flatmill.job('[cleanse]\ndocument = "batch"' + BATCHES)
    assert column(flatmill.run("in.txt", "--record", "entry", exit_code=1)) == clean


def test_a_repeated_parent_takes_its_children_along_through_many_blocks(flatmill):
    children = "".join(f"E{n:6}\n" for n in range(1, 30_000))
    Path("in.txt").write_text(f"B     1\nE     0\nB000001\n{children}B     2\nE 29999\n")
    flatmill.job(BATCHES)
    assert column(flatmill.run("in.txt", "--record", "entry", exit_code=1)) == ["0", "29999"]
    assert [(it["line"], it["error"]) for it in reasons()] == [(3, "duplicate")]


def test_a_file_that_is_rejected_whole_claims_nothing(flatmill):
    many = "".join(f"{n:6}  101\n" for n in range(10, 60_000))
    Path("1.txt").write_text("     1  101\n")
    Path("2.txt").write_text(f"{many}     1  102\n")
    Path("3.txt").write_text(many)
    flatmill.job('[cleanse]\ndocument = "file"' + PAYMENTS)
    done = flatmill.run("1.txt", "2.txt", "3.txt", exit_code=1)
    assert column(done) == ["1", *map(str, range(10, 60_000))]
    assert [(it["file"], first_of(it)) for it in reasons()] == [("2.txt", ("1.txt", 1))]


def test_a_resubmitted_duplicate_is_still_one_until_its_key_is_changed(flatmill):
    Path("in.txt").write_text("A       101\nA       102\nA       103\n")
    flatmill.job(PAYMENTS)
    flatmill.run("in.txt", exit_code=1)
    Path("rejected.txt").write_text("A     00109\nB       103\n")
    assert column(flatmill.run("rejected.txt", "--resubmit", exit_code=1)) == ["B"]
    assert column(flatmill.run("rejected-2.txt", "--resubmit", exit_code=1)) == []
    assert [first_of(it) for it in reasons("rejected-3.txt")] == [("in.txt", 1)]


def test_a_record_with_another_fault_is_not_paid_twice_once_that_is_corrected(flatmill):
    """The twin of one comes before it, and that of the other after it."""
    Path("in.txt").write_text("A       101\nA       1xx\nB       1xx\nB       101\nC       1xx\n")
    flatmill.job(PAYMENTS)
    assert column(flatmill.run("in.txt", exit_code=1)) == ["A", "B"]
    assert [other["error"] for other in reasons()[0]["others"]] == ["duplicate"]
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().replace("xx", "01"))
    assert column(flatmill.run("rejected.txt", "--resubmit", exit_code=1)) == ["C"]
    assert [first_of(it) for it in reasons("rejected-2.txt")] == [("in.txt", 1), ("in.txt", 4)]


def test_a_delivered_parent_in_a_reject_file_is_no_duplicate_of_itself(flatmill):
    Path("in.txt").write_text("B     1\nE     1\nE     1\n")
    flatmill.job(BATCHES)
    flatmill.run("in.txt", "--to", "jsonl", exit_code=1)
    Path("rejected.txt").write_text("B     1\nE     2\n")
    done = flatmill.run("rejected.txt", "--resubmit", "--to", "jsonl")
    assert done.stdout == b'{"_record":"entry","id":2}\n'


def test_written_rows_are_compared_as_the_layout_types_them(flatmill):
    chance, claimed, written, duplicates = random.Random(SEED), {}, [], []
    rows = [
        (chance.randrange(40_000), chance.choice(["1", "01", "2"]), chance.choice([1] * 9 + [100]))
        for _ in range(50_000)
    ]
    Path("in.csv").write_text("account,amount,day\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    for line, (account, amount, day) in enumerate(rows, 2):
        if day == 1 and claimed.setdefault((account, int(amount)), line) == line:
            written.append(str(account))
        elif day == 1:
            duplicates.append((line, claimed[account, int(amount)]))
    flatmill.job(PAYMENTS)
    done = flatmill.call("write", "job.toml", "in.csv", "--max-rejects", "100%", "-q", exit_code=1)
    assert [line[:6].strip() for line in done.stdout.decode().splitlines()] == written
    assert [(it["line"], first_of(it)[1]) for it in reasons() if it["error"] == "duplicate"] == duplicates

    # With every day put right, only the keys that are not in the first file go into the second.
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().replace(",100\n", ",1\n"))
    again = flatmill.call("write", "job.toml", "rejected.txt", "--resubmit", "--max-rejects", "100%", "-q", exit_code=1)
    keys = [line[:9] for line in (done.stdout + again.stdout).decode().splitlines()]
    assert sorted(keys) == sorted({f"{account:<6}{int(amount):3}" for account, amount, _ in rows})


def test_nothing_is_written_if_a_row_repeats(flatmill):
    Path("in.csv").write_text("account,amount,day\nA,1,1\nA,1,2\n")
    flatmill.job(PAYMENTS)
    done = flatmill.call("write", "job.toml", "in.csv", "-o", "out.txt", exit_code=3)
    assert b"line 3: it has the same account and amount as in.csv, line 2" in done.stderr
    assert not Path("out.txt").exists()


DELIMITED = (
    'input.format = "delimited"\n[[record]]\nfields = [{ name = "id" }, { name = "n", type = "decimal", scale = 2 }]\n'
)


@pytest.mark.parametrize(
    ("keys", "second"),
    [
        ('unique = ["_file", "id"]', "A,2"),
        ('unique = "id"\nfilter = "n <> 0"', "A,2x"),
        ('unique = ["id", "n"]', "A,1"),
    ],
)
def test_a_key_is_known_again_in_another_file_past_a_filter_and_at_another_scale(flatmill, keys, second):
    Path("in.csv").write_text(f"id,n\nA,1\n{second}\n")
    flatmill.job(DELIMITED + keys)
    flatmill.run("in.csv", exit_code=1)
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().replace("x", ""))
    flatmill.job(DELIMITED.replace("scale = 2", "scale = 3") + keys)
    done = flatmill.run("rejected.txt", "--resubmit", exit_code=1)
    assert column(done) == []
    assert b"compared only with those of this run" in done.stderr


def test_a_written_row_that_is_rejected_gives_up_all_its_keys(flatmill):
    flatmill.job(PAYMENTS.replace('["account", "amount"]', '"account"\nstrict.unique = "amount"'))
    Path("in.csv").write_text("account,amount,day\nA,1,1\nB,1,1\nB,2,1\nA,3,1\nC,3,1\n")
    done = flatmill.call("write", "job.toml", "in.csv", "--max-rejects", "9", exit_code=1)
    assert done.stdout.split()[::3] == [b"A", b"B", b"C"]


def test_a_document_that_is_not_written_gives_up_its_keys(flatmill):
    Path("layout.toml").write_text(
        '[[record]]\nunique = "id"\nfields = [{ name = "id", width = 1 }, { name = "n", width = 4 }]'
    )
    flatmill.job('output.layout = "layout.toml"\ncleanse.document.key = "n"\n' + DELIMITED)
    Path("in.csv").write_text("id,n\nA,1\nB,2\nA,2\nB,3\nlong,4\n")
    assert flatmill.run("in.csv", "--max-rejects", "9", exit_code=1).stdout == b"A1.00\nB3.00\n"
