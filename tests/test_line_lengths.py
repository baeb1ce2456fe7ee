"""Lines of the wrong length in long files, and on the second night."""

import json
from pathlib import Path

import pytest

JOB = """
[[record]]
fields = [
  { name = "amount", width = 6, type = "integer" },
  { name = "code", width = 4 },
  { name = "name", width = 8 },
]
"""


def lines_of_reasons(name="rejected.txt.jsonl"):
    return [json.loads(line)["line"] for line in Path(name).read_text().splitlines()]


@pytest.fixture(autouse=True)
def job(flatmill):
    Path("job.toml").write_text(JOB)


@pytest.mark.parametrize(("whole", "exit_code"), [(49, 0), (50, 1)])
def test_a_short_line_is_odd_if_fewer_than_one_in_fifty_is(flatmill, whole, exit_code):
    Path("in.txt").write_text("0001001001Annabell\n" * whole + "002001001Annabell\n")
    flatmill.run("in.txt", exit_code=exit_code)


def test_a_rare_line_that_lacks_its_last_field_is_whole(flatmill):
    Path("in.txt").write_text("0001001001Annabell\n" * 200 + "0002001001\n")
    assert flatmill.run("in.txt").stdout.endswith(b"\n200,1001,\n")


@pytest.mark.parametrize("threads", ["1", "3"])
def test_the_usual_length_of_the_start_holds_to_the_end(flatmill, threads):
    whole, lost = "0001001001Ann     \n", "002001001Bo      \n"
    Path("in.txt").write_text(lost + whole * 60_000 + lost * 20_000 + "0003001")
    done = flatmill.run("in.txt", "--threads", threads, exit_code=1)
    assert done.stdout == b"amount,code,name\n" + b"100,1001,Ann\n" * 60_000
    assert lines_of_reasons() == [1, *range(60_002, 80_003)]


class TestResubmitting:
    @pytest.fixture(autouse=True)
    def first_night(self, flatmill, job):
        whole = "0001001001Ann     \n"
        Path("in.txt").write_text(whole * 5 + "002001001Bo      \n003001001Cy      \n004001001Di      \n00050010")
        flatmill.run("in.txt", exit_code=1)

    def test_uncorrected_lines_do_not_vouch_for_each_other(self, flatmill):
        assert flatmill.run("rejected.txt", "--resubmit", exit_code=1).stdout == b"amount,code,name\n"
        assert flatmill.run("rejected-2.txt", "--resubmit", exit_code=1).stdout == b"amount,code,name\n"

    def test_a_corrected_line_is_not_outvoted(self, flatmill):
        Path("rejected.txt").write_text("0" + Path("rejected.txt").read_text())
        assert flatmill.run("rejected.txt", "--resubmit", exit_code=1).stdout == b"amount,code,name\n200,1001,Bo\n"

    def test_an_editor_that_strips_spaces_corrects_nothing_by_that(self, flatmill):
        Path("rejected.txt").write_text("0002001001Bo\n003001001Cy\n")
        assert flatmill.run("rejected.txt", "--resubmit", exit_code=1).stdout == b"amount,code,name\n200,1001,Bo\n"
        assert lines_of_reasons("rejected-2.txt.jsonl") == [2]

    def test_a_line_is_declared_whole_by_padding_it(self, flatmill):
        Path("rejected.txt").write_text("00050010".ljust(18) + "\n")
        assert flatmill.run("rejected.txt", "--resubmit").stdout == b"amount,code,name\n500,10,\n"


def test_a_lone_reject_that_loses_a_character_in_its_correction_is_rejected_again(flatmill):
    Path("in.txt").write_text("0001001001Ann     \n" * 3 + "0002x01001Bo      \n")
    flatmill.run("in.txt", exit_code=1)
    Path("rejected.txt").write_text("000201001Bo      \n")
    assert flatmill.run("rejected.txt", "--resubmit", exit_code=1).stdout == b"amount,code,name\n"
    Path("rejected-2.txt").write_text("0002001001Bo      \n")
    assert flatmill.run("rejected-2.txt", "--resubmit").stdout == b"amount,code,name\n200,1001,Bo\n"


@pytest.mark.parametrize("fault", ["Hx", "H9"], ids=["unparsable", "restricted"])
@pytest.mark.parametrize("sisters", [0, 40_000])
def test_an_odd_child_of_a_rejected_parent_is_still_odd_once_that_is_corrected(flatmill, fault, sisters):
    Path("job.toml").write_text("""
[[record]]
name = "head"
when = { start = 1, equals = "H" }
fields = [{ name = "batch", start = 2, width = 1, type = "integer", max = 5 }]
[[record]]
name = "pay"
parent = "head"
when = { start = 1, equals = "P" }
fields = [{ name = "amount", start = 2, width = 6, type = "integer" }, { name = "name", width = 9 }]
[output]
record = "pay"
""")
    whole = "P0001001Annabell\n"
    Path("in.txt").write_text("H1\n" + whole * 60 + f"{fault}\n" + whole * sisters + "P002001Annabell\n")
    flatmill.run("in.txt", exit_code=1)
    Path("rejected.txt").write_text(Path("rejected.txt").read_text().replace(fault, "H2"))
    done = flatmill.run("rejected.txt", "--resubmit", exit_code=1)
    assert done.stdout == b"amount,name\n" + b"100,1Annabell\n" * sisters


def test_an_odd_line_far_into_a_file_that_is_rejected_whole_is_still_odd(flatmill):
    Path("job.toml").write_text(JOB + '[cleanse]\ndocument = "file"\n')
    whole, lost = "0001001001Annabell\n", "002001001Annabell\n"
    Path("in.txt").write_text(lost + whole * 100_000 + lost.replace("2", "3"))
    flatmill.run("in.txt", exit_code=1)
    Path("rejected.txt").write_text("0" + Path("rejected.txt").read_text())
    assert flatmill.run("rejected.txt", "--resubmit", exit_code=1).stdout == b"amount,code,name\n"
