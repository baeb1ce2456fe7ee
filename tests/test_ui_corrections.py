"""Corrections on the page give what `flatmill run` gives on a file that was corrected by hand."""

import gzip
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pytest
from conftest import Flatmill
from servers.page import PageServer, Start, members

NUMBERS = '{ name = "id"%s }, { name = "a", type = "integer"%s }, { name = "b", type = "integer"%s }'
FIXED = f"[[record]]\nfields = [{NUMBERS % ((', width = 2',) * 3)}]\n"
NAMED = f"fields = [{NUMBERS % ('', '', '')}]\n"
ELEMENTS = f"fields = [{NUMBERS % (', element = 1', ', element = 2', ', element = 3')}]\n"
ISA = "ISA*00*          *00*          *ZZ*A              *ZZ*B              *250101*1200*U*00401*000000001*0*P*>~"

# In each, the second record has the bad cells `xx` and `yy`.
FORMATS = {
    "fixed": (FIXED, "r10102\nr2xxyy\nr30506\n"),
    "sliced": (
        f'preprocess.rules = [{{ rule = "remove_first", count = 2 }}, {{ rule = "slice", length = 6 }}]\n{FIXED}',
        "##r10102r2xxyyr30506",
    ),
    "delimited": (f'input.format = "delimited"\n[[record]]\n{NAMED}', 'id,a,b\r\nr1,1,2\r\n"r,2",xx,"yy"\r\nr3,5,6'),
    "xml": (
        f'input.format = "xml"\n[[record]]\npath = "/l/r"\n{NAMED}',
        "<l><r><id>1</id><a>1</a><b>2</b></r><r><id>2</id><a>xx</a><b>yy</b></r><r><id>3</id><a>5</a></r></l>",
    ),
    "json": (
        f'input.format = "json"\n[[record]]\npath = "/"\n{NAMED}',
        '[{"id": 1, "a": 1, "b": 2}, {"id": 2, "a": "xx", "b": "yy"}, {"id": 3, "a": 5}]',
    ),
    "x12": (
        f'input.format = "x12"\n[[record]]\nsegment = "PO1"\n{ELEMENTS}',
        f"{ISA}GS*PO*A*B*20250101*1200*1*X*004010~ST*850*0001~PO1*1*1*2~PO1*2*xx*yy~SE*4*0001~"
        "ST*850*0002~PO1*3*5*6~SE*3*0002~GE*2*1~IEA*1*000000001~",
    ),
}


def corrections(test: Any, **texts: str) -> list[Any]:
    problems = [problem for problem in test["result"]["rejects"] if problem["field"] in texts]
    assert len(problems) == len(texts)
    return [{"target": problem["target"], "text": texts[problem["field"]]} for problem in problems]


def clean(ui: PageServer, test: Any) -> bytes:
    return ui.download(f"tests/{test['id']}/clean", format="csv")


@pytest.mark.parametrize("format", FORMATS)
def test_corrected_cells_give_what_a_corrected_file_does(flatmill: Flatmill, ui: PageServer, format: str) -> None:
    job, data = FORMATS[format]
    flatmill.job(job)
    Path("right.txt").write_bytes(data.replace("xx", "33").replace("yy", "44").encode())
    wanted = flatmill.run("right.txt").stdout
    file = ui.upload(data.encode())
    first = ui.test(job, file)

    at_once = ui.test(job, file, corrections=corrections(first, a="33", b="44"))
    outcomes = [(each["refusal"], each["verdict"], each["value"]) for each in at_once["result"]["corrections"]]
    assert outcomes == [(None, "clean", "33"), (None, "clean", "44")]
    assert (clean(ui, at_once), at_once["result"]["hasRejectFile"]) == (wanted, False)

    half = ui.test(job, file, corrections=corrections(first, a="33"))
    assert half["result"]["corrections"][0]["verdict"] == "rejected"
    rejected = members(ui.download(f"tests/{half['id']}/rejects"))["rejected.txt"]
    assert b"33" in rejected and b"yy" in rejected and b"xx" not in rejected
    in_turn = ui.test(job, file, corrections=corrections(first, a="33") + corrections(half, b="44"))
    assert clean(ui, in_turn) == wanted


def test_a_correction_far_into_a_packed_file_changes_one_record(ui: PageServer) -> None:
    good = b"r10102\n" * 300_000
    file = ui.upload(gzip.compress(good + b"r2xx04\n" + good + b"r2xx04\n"), "in.gz")
    target = ui.test(FIXED, file)["result"]["rejects"][0]["target"]
    test = ui.test(FIXED, file, corrections=[{"target": target, "text": "3"}])
    assert clean(ui, test) == b"id,a,b\n" + b"r1,1,2\n" * 300_000 + b"r2,3,4\n" + b"r1,1,2\n" * 300_000
    assert [problem["line"] for problem in test["result"]["rejects"]] == [600_002]


def test_a_correction_that_would_spoil_other_cells_or_meet_another_record_is_refused(ui: PageServer) -> None:
    file = ui.upload(b"r10102\nr2xx04\n")
    first = ui.test(FIXED, file)
    tried = [
        (FIXED, file, "123"),
        (FIXED, file, "1\n"),
        (FIXED, ui.upload(b"r10102\nr9xx04\n"), "3"),
        (f'preprocess.rules = [{{ rule = "uppercase" }}]\n{FIXED}', file, "3"),
    ]
    for job, other, text in tried:
        test = ui.test(job, other, corrections=corrections(first, a=text))
        assert test["result"]["corrections"][0]["refusal"], (job, text)
        assert test["result"]["report"]["clean"] == 1
        ui.post(f"tests/{test['id']}/clean", 422, format="csv")


def test_a_downloaded_reject_file_is_read_as_resubmit_reads_it(flatmill: Flatmill, ui: PageServer) -> None:
    job = f'preprocess.rules = [{{ rule = "remove_first", count = 2 }}]\n{FIXED}'
    flatmill.job(job)
    first = ui.test(job, ui.upload(b"##r1xx02\nr20304\n"))
    archive = ui.download(f"tests/{first['id']}/rejects")
    again = ui.ask("POST", "files?name=in-rejected.zip", archive)
    assert (again["name"], again["isRejects"], again["hasReasons"]) == ("rejected.txt", True, True)
    test = ui.test(job, again["id"], corrections=corrections(ui.test(job, again["id"]), a="1"))

    for name, content in members(archive).items():
        Path(name).write_bytes(content.replace(b"r1xx", b"r101") if name == "rejected.txt" else content)
    assert clean(ui, test) == flatmill.run("rejected.txt", "--resubmit").stdout == b"id,a,b\nr1,1,2\n"


def test_a_reject_file_beside_the_job_is_told_by_its_reasons_and_is_left_unmarked(
    flatmill: Flatmill, start: Start
) -> None:
    job = f'rejects.to = "back.dat"\ninput.header_lines = 1\n{FIXED}'
    flatmill.job(job)
    Path("in.txt").write_bytes(b"TOP\nr1xx02\nr20304\n")
    flatmill.run("in.txt", exit_code=1)
    Path("back.dat").write_bytes(Path("back.dat").read_bytes().replace(b"xx", b"01"))
    reasons = Path("back.dat.jsonl").read_bytes()
    ui = start("job.toml")
    file = ui.ask("POST", "files?name=back.dat", Path("back.dat").read_bytes())
    assert (file["isRejects"], file["hasReasons"]) == (True, True)
    assert clean(ui, ui.test(job, file["id"])) == clean(ui, ui.test(job, file["id"])) == b"id,a,b\nr1,1,2\n"
    assert Path("back.dat.jsonl").read_bytes() == reasons


def corrected(ui: PageServer, job: str, data: bytes, text: str, whole_line: bool = False) -> Any:
    """The test after a correction of the first problem."""
    file = ui.upload(data)
    target = ui.test(job, file)["result"]["rejects"][0]["target"]
    return ui.test(job, file, corrections=[{"target": target | ({"cell": None} if whole_line else {}), "text": text}])


def stored(keys: str) -> str:
    return (
        f'[input]\nencoding = "cp037"\nrecord_length = 2\n[[record]]\nfields = [{{ name = "n", width = 2, {keys} }}]\n'
    )


BINARY = stored('type = "integer", storage = "binary", max = 100')
PACKED = stored('type = "decimal", scale = 1, storage = "packed"')
JSON = 'input.format = "json"\n[[record]]\npath = "/"\nfields = [{ name = "n", type = "integer", required = true }%s]\n'


@pytest.mark.parametrize(
    ("job", "data", "shown", "text", "wanted"),
    [
        (BINARY, b"\x01\x00", "256", "0050", b"n\n50\n"),
        (PACKED, b"\x12\x34", "", "-12.5", b"n\n-12.5\n"),
        (JSON % "", b'[{"n": [1, 2]}]', None, "5", b"n\n5\n"),
        (JSON % ', { name = "m", path = "n" }, { name = "o" }', b'[{"n": ""}]', "", "5", b"n,m,o\n5,5,\n"),
    ],
)
def test_a_cell_is_read_as_it_was_typed(
    ui: PageServer, job: str, data: bytes, shown: str | None, text: str, wanted: bytes
) -> None:
    cell = ui.test(job, ui.upload(data))["result"]["rejects"][0]["target"]["cell"]
    assert shown in (None, cell["text"])
    assert clean(ui, corrected(ui, job, data, text)) == wanted


CSV = FORMATS["delimited"][0]
HEADER = '[[header]]\nname = "h"\nfields = [{ name = "v", line = %d, width = 4 }]\n'
QUALIFIED = FORMATS["x12"][0] + '[[record]]\nname = "other"\nsegment = "PO1"\nwhen = { element = 2, equals = "7" }\n'
OVERLAPPING = FIXED.replace("}]", '}, { name = "all", start = 1, width = 6 }]')


@pytest.mark.parametrize(
    ("job", "data", "text", "whole_line", "why"),
    [
        (PACKED, b"\x12\x34", "125C", False, "no number that the field can hold"),
        (PACKED, b"\x12\x34", "1234", False, "no number that the field can hold"),
        (CSV, b"id,a,b\nr,x,1\n", 'r,1,"2', True, "not closed"),
        (CSV, b"id,a,b\n,x,\n", "", False, "blank line"),
        (f'input.line_separator = "|"\n{FIXED}', b"r1xx02|", "1|", False, "line_separator"),
        (f"input.max_line_length = 6\n{FIXED}", b"r1xx02\n", "r10102 ", True, "max_line_length"),
        (OVERLAPPING, b"r1xx02\n", "", False, "as it was"),
        (FIXED + HEADER % 1, b"r1xx02\nr20304\n", "1", False, "a header reads"),
        pytest.param(FIXED + HEADER % -1, b"r10102\n" * 200_000 + b"r2xx04\n", "1", False, "a header reads", id="end"),
        (QUALIFIED + ELEMENTS, FORMATS["x12"][1].encode(), "7", False, "`when`"),
    ],
)
def test_a_correction_that_a_file_would_give_in_another_way_is_refused(
    ui: PageServer, job: str, data: bytes, text: str, whole_line: bool, why: str
) -> None:
    assert why in corrected(ui, job, data, text, whole_line)["result"]["corrections"][0]["refusal"]


def test_a_value_with_a_line_break_is_not_offered_for_retyping(ui: PageServer) -> None:
    assert ui.test(CSV, ui.upload(b'id,a,b\nr,"1\n2",3\n'))["result"]["rejects"][0]["target"] is None


@pytest.mark.parametrize(
    ("to", "name", "data", "wanted"),
    [
        ("bad/{input}", "in.txt", b"r2xx04\n", (True, True, None)),
        ("bad/{input}", "in.txt", b"r20304\n", (False, False, "mayBeRejects")),
        ("bad/{input}", "other.txt", b"r20304\n", (False, False, None)),
        ("bad/{input}", "rejected (1).txt", b"r20304\n", (True, False, None)),
        ("bad/orders.txt", "orders-20250101.txt", b"r20304\n", (False, False, "mayBeRejects")),
        ("{input}.bad", "day-2.txt.bad", b"r20304\n", (False, False, "mayBeRejects")),
    ],
)
def test_an_upload_is_a_reject_file_only_if_that_is_sure(
    flatmill: Flatmill, ui: PageServer, to: str, name: str, data: bytes, wanted: tuple[Any, ...]
) -> None:
    flatmill.job(f'rejects.to = "{to}"\n{FIXED}')
    Path("in.txt").write_bytes(b"r10102\nr2xx04\n")
    flatmill.run("in.txt", exit_code=1)
    file = ui.ask("POST", f"files?{urlencode({'name': name, 'rejects': to})}", data)
    assert (file["isRejects"], file["hasReasons"], file["doubt"]) == wanted
