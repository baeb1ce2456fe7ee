"""A reject file goes in once, and so does each record in it."""

import json
import os
import shutil
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import flatmill as fm
import pytest
from conftest import Flatmill

TO_DB = 'output.to = "s.db"\n'
STOCK = (
    '[[record]]\nname = "stock"\nfields = [{ name = "item", width = 1 }, { name = "n", width = 1, type = "integer" }]\n'
)
BATCHES = """
[[record]]
name = "batch"
when = { start = 1, equals = "B" }
fields = [{ name = "id", start = 2, width = 1 }]
[[record]]
name = "entry"
when = { start = 1, equals = "E" }
parent = "batch"
fields = [{ name = "id", value = "batch.id" }, { name = "n", start = 2, width = 1, type = "integer" }]
"""
TOTAL = """
[[record]]
name = "control"
when = { start = 1, equals = "T" }
trailer = true
fields = [{ name = "sum", start = 2, width = 1, type = "integer" }]
[[total]]
stated = "control.sum"
of = "entry"
sum = "n"
"""
ISA = "ISA*00*          *00*          *ZZ*SENDER         *ZZ*RECEIVER       *250131*0930*U*00401*000000001*0*P*>~"


def edit(path: str, old: str, new: str) -> None:
    Path(path).write_text(Path(path).read_text().replace(old, new))


def rows(table: str) -> list[tuple]:
    with closing(sqlite3.connect("s.db")) as database:
        return sorted(database.execute(f'SELECT * FROM "{table}"'), key=repr)


def first_run(flatmill: Flatmill, job: str, text: str, *flags: str) -> None:
    flatmill.job(job)
    Path("in.txt").write_text(text)
    flatmill.run("in.txt", *flags, exit_code=1)


def resubmit(flatmill: Flatmill, *flags: str, name: str = "rejected.txt", exit_code: int = 0) -> str:
    return flatmill.run(name, "--resubmit", *flags, exit_code=exit_code).stderr.decode()


def copy(to: str, name: str = "rejected.txt") -> None:
    for ending in ["", ".jsonl"]:
        shutil.copy(name + ending, to + ending)


@pytest.mark.parametrize("output", ["s.db", "-"])
def test_a_file_goes_in_once_under_any_name(flatmill: Flatmill, output: str) -> None:
    first_run(flatmill, STOCK, "ax\nby\n", "-o", output)
    edit("rejected.txt", "x", "1")
    flatmill.call("check", "job.toml", "rejected.txt", "--resubmit", exit_code=1)
    copy("before")
    resubmit(flatmill, "-o", output, exit_code=1)
    copy("after")
    for name in ["rejected.txt", "after"] + ["before"] * (output == "s.db"):
        assert "still wrong is in rejected-2.txt" in resubmit(flatmill, "-o", output, name=name, exit_code=2)


def test_equal_bytes_from_another_night_are_no_repeat(flatmill: Flatmill) -> None:
    for _ in range(2):
        first_run(flatmill, TO_DB + STOCK, "ax\n", "--rejects", "bad")
        edit("bad", "x", "1")
        resubmit(flatmill, name="bad")
    assert rows("stock") == [("a", 1)] * 2


@pytest.mark.parametrize("output", ["s.db", "-"])
@pytest.mark.parametrize("names", [("rejected.txt", "rejected-3.txt"), ("rejected-2.txt", "rejected.txt")])
def test_after_no_row_went_in_any_one_of_the_files_can(flatmill: Flatmill, output: str, names: tuple[str, str]) -> None:
    first_run(flatmill, STOCK, "ax\n", "-o", output)
    for _ in range(2):
        resubmit(flatmill, "-o", output, exit_code=1)
    edit("job.toml", '"integer"', '"integer", null = ["x"]')
    assert "1 clean" in resubmit(flatmill, "-o", output, name=names[0])
    assert "resubmitted already" in resubmit(flatmill, "-o", output, name=names[1], exit_code=2)


def test_the_rejects_of_a_run_that_stopped_are_refused(flatmill: Flatmill) -> None:
    flatmill.job(TO_DB + STOCK)
    Path("in.txt").write_text("a1\nbx\n")
    flatmill.run("in.txt", "--max-rejects", "0", exit_code=3)
    assert "run its input again" in resubmit(flatmill, exit_code=2)


def test_a_resubmission_that_stops_does_not_use_its_file_up(flatmill: Flatmill) -> None:
    first_run(flatmill, TO_DB + STOCK, "ax\nby\n")
    edit("rejected.txt", "x", "1")
    resubmit(flatmill, "--max-rejects", "0", exit_code=3)
    edit("rejected.txt", "y", "2")
    resubmit(flatmill)
    resubmit(flatmill, name="rejected-2.txt", exit_code=2)
    assert rows("stock") == [("a", 1), ("b", 2)]


def test_python_resubmits_too(flatmill: Flatmill) -> None:
    first_run(flatmill, TO_DB + BATCHES, "Ba\nEx\n")
    edit("rejected.txt", "x", "1")
    assert fm.run("job.toml", "rejected.txt", resubmit=True)["clean"] == 1
    with pytest.raises(fm.JobError, match="resubmitted already"):
        fm.run("job.toml", "rejected.txt", resubmit=True)
    assert (rows("batch"), rows("entry")) == ([("a",)], [("a", 1)])


@pytest.mark.parametrize(
    ("corrected", "batches", "entries"),
    [
        ("\ufeffBa  \r\nE1\r\n\r\nBb\r\nE2", "ab", [("a", 1), ("b", 2)]),
        ("Bb\nE2\n", "ab", [("b", 2)]),
        ("Bb\nE2\nBa\nE1\nE3\n", "ab", [("a", 1), ("a", 3), ("b", 2)]),
        ("Ba\nE1\nBc\nE3\nBb\n", "abc", [("a", 1), ("c", 3)]),
    ],
)
def test_records_may_be_removed_moved_and_added(
    flatmill: Flatmill, corrected: str, batches: str, entries: list
) -> None:
    first_run(flatmill, TO_DB + BATCHES, "Ba\nEx\nBb\nEx\n")
    Path("rejected.txt").write_bytes(corrected.encode())
    resubmit(flatmill)
    assert (rows("batch"), rows("entry")) == ([(name,) for name in batches], entries)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda: edit("rejected.txt", "Ba", "Bz"), "no longer fits"),
        (lambda: edit("rejected.txt", "Bb", "Ba\nBb"), "no longer fits"),
        (lambda: os.remove("rejected.txt.jsonl"), "no reasons file"),
        (
            lambda: Path("rejected.txt.jsonl").write_text(Path("rejected.txt.jsonl").read_text().split("\n")[0]),
            "last line",
        ),
    ],
)
def test_where_a_parent_could_be_doubled_the_run_stops(flatmill: Flatmill, spoil: Callable, words: str) -> None:
    first_run(flatmill, TO_DB + BATCHES, "Ba\nEx\nBb\nEx\n")
    edit("rejected.txt", "x", "1")
    spoil()
    assert words in resubmit(flatmill, exit_code=3)
    assert (rows("batch"), rows("entry")) == ([("a",), ("b",)], [])


def test_empty_reasons_say_that_nothing_was_delivered(flatmill: Flatmill) -> None:
    flatmill.job(TO_DB + BATCHES + TOTAL.replace("trailer", 'parent = "batch"\ntrailer'))
    Path("rejected.txt").write_text("Ba\nE1\n")
    Path("rejected.txt.jsonl").touch()
    resubmit(flatmill)
    resubmit(flatmill, exit_code=2)
    assert (rows("batch"), rows("entry")) == ([("a",)], [("a", 1)])


def test_kept_records_stay_out_round_after_round(flatmill: Flatmill) -> None:
    keeps = 'errors.unparsable_field = { action = "null", reject = true }\n'
    first_run(flatmill, TO_DB + keeps + STOCK.replace("width = 1 }", 'width = 1, pattern = "[a-z]" }'), "ax\n?1\nby\n")
    edit("rejected.txt", "?1", "c1")
    edit("rejected.txt", "ax", "a5")
    assert "not added again" in resubmit(flatmill, exit_code=1)
    edit("rejected-2.txt", "y", "6")
    resubmit(flatmill, name="rejected-2.txt")
    assert rows("stock") == [("a", None), ("b", None), ("c", 1)]


@pytest.mark.parametrize(("uses_line", "lines"), [(False, [(2,)]), (True, [(1,), (2,)])])
def test_a_parent_comes_again_only_for_children_that_refer_to_its_line(
    flatmill: Flatmill, uses_line: bool, lines: list
):
    job = BATCHES.replace('{ name = "id", start = 2, width = 1 }', '{ name = "id", value = "_line" }')
    first_run(flatmill, TO_DB + (job if uses_line else job.replace("batch.id", "0")), "\nBa\nEx\n")
    edit("rejected.txt", "x", "1")
    resubmit(flatmill)
    assert (rows("batch"), rows("entry")) == (lines, [(int(uses_line), 1)])


def test_the_envelopes_of_a_message_are_not_delivered_again(flatmill: Flatmill) -> None:
    tags = ["ISA", "GS", "ST", "SE", "GE", "IEA"]
    record = '[[record]]\nname = "{0}"\nsegment = "{0}"\nfields = [{{ name = "v", element = 1{1} }}]\n'
    types = [record.format(tag, "") for tag in tags] + [record.format("QTY", ', type = "integer"')]
    messages = "ST*850*0001~QTY*1~SE*3*0001~ST*850*0002~QTY*x~SE*3*0002~"
    text = f"{ISA}GS*PO*S*R*20250131*0930*1*X*004010~{messages}GE*2*1~IEA*1*000000001~"
    first_run(flatmill, TO_DB + 'input.format = "x12"\n' + "".join(types), text)
    edit("rejected.txt", "QTY*x", "QTY*2")
    edit("rejected.txt", "~", "~\r\n")
    resubmit(flatmill)
    assert ([len(rows(tag)) for tag in tags], rows("QTY")) == ([1, 1, 2, 2, 1, 1], [(1,), (2,)])


def test_nested_parents_are_known_when_indented_and_their_text_is_in_no_reason(flatmill: Flatmill) -> None:
    job = """input.format = "json"\ncleanse.document = "record"
        [[record]]\nname = "sale"\npath = "/"\nfields = [{ name = "id" }]
        [[record]]\nname = "item"\nparent = "sale"\npath = "items"\nfields = [{ name = "n", type = "integer" }]"""
    sales = [{"id": "secret", "items": [{"n": 1}, {"n": "x"}, {"n": 2}]}] * 2
    first_run(flatmill, TO_DB + job, json.dumps(sales, separators=(",", ":")))
    assert "secret" not in Path("rejected.txt.jsonl").read_text()
    corrected = json.loads(Path("rejected.txt").read_text().replace('"x"', "3"))
    Path("rejected.txt").write_text(json.dumps(corrected, indent=2))
    resubmit(flatmill)
    assert (rows("sale"), len(rows("item"))) == ([("secret",)] * 2, 6)


def test_a_whole_batch_must_balance_and_part_of_one_need_not(flatmill: Flatmill) -> None:
    total = TOTAL.replace("trailer", 'parent = "batch"\ntrailer')
    job = (
        TO_DB + 'errors.control_total.action = "discard"\n' + BATCHES.replace('"integer"', '"integer", max = 8') + total
    )
    first_run(flatmill, job.replace('sum = "n"', ""), "Ba\nE1\nT2\nBb\nE1\nE9\nT2\n")
    edit("rejected.txt", "E9", "E2")
    assert "control_total" in resubmit(flatmill, exit_code=1)
    assert rows("entry") == [("b", 1), ("b", 2)]
    edit("rejected-2.txt", "T2", "T1")
    resubmit(flatmill, name="rejected-2.txt")
    assert (rows("batch"), rows("entry")) == ([("a",), ("b",)], [("a", 1), ("b", 1), ("b", 2)])


def test_each_whole_file_must_balance(flatmill: Flatmill) -> None:
    Path("other.txt").write_text("Bb\nE3\nT4\n")
    first_run(
        flatmill, TO_DB + 'errors.control_total.action = "discard"\n' + BATCHES + TOTAL, "Ba\nE1\nT2\n", "other.txt"
    )
    edit("rejected.txt", "E1", "E2")
    said = flatmill.run("rejected*", "--resubmit", exit_code=1).stderr
    assert b"rejected-2.txt, line 3" in said
    assert rows("entry") == [("a", 2)]


def first_format(line: int, error: str = "unparsable_field", message: str = "", **more: object) -> str:
    reason = {"file": "in.txt", "line": line, "record": "entry", "field": None, "error": error, "value": None}
    return json.dumps({**reason, "message": message, **more}) + "\n"


def test_reasons_of_the_first_format_know_parents_and_whole_batches(flatmill: Flatmill) -> None:
    flatmill.job(
        TO_DB
        + 'errors.control_total.action = "discard"\n'
        + BATCHES
        + TOTAL.replace("trailer", 'parent = "batch"\ntrailer')
    )
    Path("rejected.txt").write_text("Ba\nE1\nBb\nE1\nT2\n")
    reasons = first_format(2, context=[{"line": 1, "text": "Ba   "}]) + first_format(9, "control_total")
    Path("rejected.txt.jsonl").write_text(reasons)
    assert "control_total" in resubmit(flatmill, exit_code=1)
    resubmit(flatmill, exit_code=2)
    assert (rows("batch"), rows("entry")) == ([], [("a", 1)])


def test_reasons_of_the_first_format_tell_parents_that_look_alike_apart(flatmill: Flatmill) -> None:
    note = """[[record]]\nname = "note"\nwhen = { start = 1, equals = "N" }
        parent = "entry"\nfields = [{ name = "n", width = 1 }]"""
    flatmill.job(TO_DB + BATCHES + note)
    Path("rejected.txt").write_text("Ba\nE5\nBb\nE5\nN\n")
    delivered = [{"line": 4, "text": "E5"}, {"line": 3, "text": "Bb"}]
    Path("rejected.txt.jsonl").write_text(
        first_format(1, record="batch") + first_format(5, record="note", context=delivered)
    )
    resubmit(flatmill)
    assert (rows("batch"), rows("entry"), rows("note")) == ([("a",)], [("a", 5)], [("N",)])


def test_reasons_of_the_first_format_know_a_parent_that_is_corrected_to_look_delivered(flatmill: Flatmill) -> None:
    flatmill.job(TO_DB + BATCHES)
    Path("rejected.txt").write_text("Ba\nE1\nBa\nE2\n")
    reasons = first_format(2, context=[{"line": 1, "text": "Ba"}]) + first_format(3, record="batch")
    Path("rejected.txt.jsonl").write_text(reasons)
    resubmit(flatmill)
    assert rows("batch") == [("a",)]


def test_a_corrected_parent_is_not_taken_for_one_that_was_removed(flatmill: Flatmill) -> None:
    first_run(flatmill, TO_DB + BATCHES.replace("width = 1 }", 'width = 1, one_of = ["a"] }', 1), "Ba\nEx\nB?\nE2\n")
    Path("rejected.txt").write_text("Ba\nE2\n")
    assert "no longer fits" in resubmit(flatmill, exit_code=3)


def test_no_type_is_left_out_of_a_file_that_goes_in_once(flatmill: Flatmill) -> None:
    first_run(flatmill, TO_DB + BATCHES, "Ba\nEx\n")
    edit("rejected.txt", "x", "1")
    assert "`entry` records would be left out" in resubmit(flatmill, "--record", "batch", exit_code=2)
    resubmit(flatmill, "--record", "entry")
    assert rows("entry") == [("a", 1)]


def test_only_the_rejects_of_the_last_load_join_a_replaced_table(flatmill: Flatmill) -> None:
    for _ in range(2):
        first_run(flatmill, 'output = { to = "s.db", mode = "replace" }\n' + STOCK, "a1\nbx\ncy\n")
    for name in ["rejected.txt", "rejected-2.txt"]:
        edit(name, "x", "2")
    assert "a later run has replaced" in resubmit(flatmill, exit_code=2)
    resubmit(flatmill, name="rejected-2.txt", exit_code=1)
    assert rows("stock") == [("a", 1), ("b", 2)]
    Path("in.txt").write_text("c3\n")
    flatmill.run("in.txt")
    resubmit(flatmill, name="rejected-3.txt", exit_code=2)


def test_a_rerun_that_stops_leaves_the_first_runs_rejects_as_they_were(flatmill: Flatmill) -> None:
    with closing(sqlite3.connect("s.db")) as database:
        database.execute("CREATE TABLE stock (item TEXT UNIQUE, n INTEGER)")
    first_run(flatmill, TO_DB + STOCK, "a1\nbx\n", "--rejects", "bad")
    flatmill.run("in.txt", "--rejects", "bad", exit_code=3)
    edit("bad", "x", "2")
    resubmit(flatmill, name="bad")
    assert b"resubmitted already" in flatmill.run("bad", exit_code=2).stderr
    assert rows("stock") == [("a", 1), ("b", 2)]


def test_a_successor_may_be_deleted_where_receipts_tell(flatmill: Flatmill) -> None:
    first_run(flatmill, TO_DB + STOCK, "ax\n")
    resubmit(flatmill, exit_code=1)
    for path in Path().glob("rejected-2*"):
        path.unlink()
    edit("rejected.txt", "x", "1")
    resubmit(flatmill, "-o", "-", exit_code=2)
    resubmit(flatmill)
    assert rows("stock") == [("a", 1)]


def test_each_of_several_files_names_its_own_newer_one(flatmill: Flatmill) -> None:
    flatmill.job(TO_DB + STOCK)
    for name in "ab":
        Path(name).write_text(f"{name}x\n")
        Path(f"{name}.jsonl").touch()
        os.utime(f"{name}.jsonl", (0, 0))
    flatmill.run("a", "b", "--resubmit", "--rejects", "bad/{input}", exit_code=1)
    assert resubmit(flatmill, name="b", exit_code=2).endswith("is in bad/b\n")


def test_several_files_that_gave_no_row_can_go_in_once_the_job_is_mended(flatmill: Flatmill) -> None:
    Path("other").write_text("bx\n")
    first_run(flatmill, TO_DB + 'rejects.to = "bad/{input}"\n' + STOCK, "ax\n", "other")
    flatmill.run("bad/in.txt", "bad/other", "--resubmit", exit_code=1)
    edit("job.toml", '"integer"', '"integer", null = ["x"]')
    flatmill.run("bad/in.txt", "bad/other-2", "--resubmit")
    for name in ["bad/in-2.txt", "bad/other"]:
        resubmit(flatmill, name=name, exit_code=2)
    assert rows("stock") == [("a", None), ("b", None)]


def test_a_load_is_over_once_any_of_its_tables_is_replaced(flatmill: Flatmill) -> None:
    first_run(flatmill, 'output = { to = "s.db", mode = "replace" }\n' + BATCHES, "Ba\nE1\nEx\n")
    for name in ["in.txt", "rejected.txt"]:
        edit(name, "x", "2")
    flatmill.run("in.txt", "--record", "entry")
    assert "a later run has replaced" in resubmit(flatmill, exit_code=2)
    assert rows("entry") == [("a", 1), ("a", 2)]


def test_a_file_with_delivered_parents_is_no_first_input_for_a_database(flatmill: Flatmill) -> None:
    first_run(flatmill, TO_DB + BATCHES, "Ba\nEx\n")
    edit("rejected.txt", "x", "1")
    assert b"add `--resubmit`" in flatmill.run("rejected.txt", exit_code=2).stderr
    assert flatmill.run("rejected.txt", "-o", "-", "--record", "batch").stdout == b"id\na\n"
    resubmit(flatmill)
    assert (rows("batch"), rows("entry")) == ([("a",)], [("a", 1)])


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_the_rejects_of_a_database_are_no_first_input_for_it(flatmill: Flatmill, mode: str) -> None:
    first_run(flatmill, f'{TO_DB}output.mode = "{mode}"\n{STOCK}', "a1\nbx\n")
    edit("rejected.txt", "x", "2")
    assert b"add `--resubmit`" in flatmill.run("rejected.txt", exit_code=2).stderr
    assert rows("stock") == [("a", 1)]


def test_a_file_and_its_successor_do_not_go_in_together(flatmill: Flatmill) -> None:
    first_run(flatmill, TO_DB + STOCK, "ax\n")
    resubmit(flatmill, exit_code=1)
    assert "only one of the two" in resubmit(flatmill, "rejected-2.txt", exit_code=2)


def test_nulls_beside_children_leave_a_parent_as_it_is_but_those_among_its_values_count(flatmill: Flatmill) -> None:
    sale = '{"id":"a","tags":[null,"t"],"e":[null,{"n":1},null,{"n":"x"},null]}'
    first_run(flatmill, TO_DB + nested("json", "/", "e"), f"[{sale}]")
    edit("rejected.txt", '"x"', "2")
    edit("rejected.txt", '[null,"t"]', '["t",null]')
    assert "no longer fits" in resubmit(flatmill, exit_code=3)
    edit("rejected.txt", '["t",null]', '[null,"t"]')
    resubmit(flatmill)
    assert (rows("batch"), rows("entry").count((2,))) == ([("a",)], 1)


def nested(format: str, parent: str, child: str) -> str:
    return f"""input.format = "{format}"\ncleanse.document = "record"
        [[record]]\nname = "batch"\npath = "{parent}"\nfields = [{{ name = "id" }}]
        [[record]]\nname = "entry"\nparent = "batch"\npath = "{child}"\nfields = [{{ name = "n", type = "integer" }}]"""


ROWS = """input = { format = "delimited", header = false }
    [[record]]\nname = "batch"\nwhen = { column = 1, equals = "B" }\nfields = [{ name = "id", column = 2 }]
    [[record]]\nname = "entry"\nparent = "batch"\nfields = [{ name = "n", column = 2, type = "integer" }]"""
# A job, an input, the same parent as a program may save it, and parents with another value.
PARENTS = {
    "fixed": (BATCHES.replace("width = 1 }", "width = 4 }", 1), "Ba 1 \nEx\n", "Ba 1\r\nEx", ["a1 ", "a  1", "a,1"]),
    "delimited": (ROWS, "B,a 1\nE,x\n", '"B","a 1"\r\n"E","x"', ["a1", "a  1", '"a,1"']),
    "json": (
        nested("json", "/", "e"),
        '[{"id":"a 1","e":[{"n":"x"}]}]',
        '[{ "id": "\\u0061 1", "e": [{"n": "x"}] }]',
        ["a1", "a  1", "a,1"],
    ),
    "xml": (
        nested("xml", "/b", "e"),
        '<b k="1"><id>a 1</id><e><n>x</n></e></b>',
        "<b\n k = '1'>\n <id>a 1</id>\n <e><n>x</n></e>\n</b>",
        ["a1", "a  1", "a,1"],
    ),
}


@pytest.mark.parametrize("format", PARENTS)
def test_a_delivered_parent_may_be_saved_anew_but_keeps_its_values(flatmill: Flatmill, format: str) -> None:
    job, text, saved, values = PARENTS[format]
    first_run(flatmill, TO_DB + job, text)
    for value in values:
        Path("rejected.txt").write_text(text.replace("a 1", value).replace("x", "2"))
        assert "no longer fits" in resubmit(flatmill, exit_code=3)
    Path("rejected.txt").write_bytes(saved.replace("x", "2").encode())
    resubmit(flatmill)
    assert (rows("batch"), [row[-1] for row in rows("entry")]) == ([("a 1",)], [2])
