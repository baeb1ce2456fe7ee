"""Lists, parameters, strict rules, other faults, sheets and sensitive values, through the page's server."""

import csv
import io
import json
import os
import socket
from datetime import date
from pathlib import Path
from typing import Any

import openpyxl
import pytest
from conftest import Flatmill
from servers.page import PageServer, Start, members

JOB = """[input]
format = "delimited"

[params]
most = 50

[[lookup]]
name = "depots"
path = "depots.csv"
key = "code"

[[record]]
unique = ["id"]
checks = [{ test = "n <= params.most", message = "too many" }]
fields = [
  { name = "id" },
  { name = "depot", lookup = "depots" },
  { name = "n", type = "integer", strict = { max = 5 } },
  { name = "town", value = "lookup('depots', depot, 'town')" },
]
"""
DEPOTS = "code,town\n01,Hull\n02,York\n"
DATA = b"id,depot,n\na,01,1\nb,07,2\nc,02,9\n"
LAYOUT = """[[lookup]]
name = "depots"
path = "depots.csv"
key = "code"

[[record]]
fields = [{ name = "id", width = 2 }, { name = "depot", width = 2, lookup = "depots" }]
"""
MAPPING = '[input]\nformat = "delimited"\n[[record]]\nfields = [{ name = "id" }, { name = "depot" }]\n'
ACCOUNT = "31926819"
SET = {
    "file_header.immediate_destination": "021000021",
    "file_header.immediate_origin": "1234567890",
    "file_header.creation_date": "2025-02-01",
    "batch.company_name": "ACME",
    "batch.company_id": "1234567890",
    "batch.entry_description": "PAYROLL",
    "batch.effective_date": "2025-02-03",
    "batch.sec_code": "PPD",
}


def saved(start: Start, files: dict[str, str]) -> PageServer:
    """A server for `jobs/job.toml`, with the files in that folder."""
    for name, text in files.items():
        Path("jobs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("jobs", name).write_text(text)
    return start("jobs/job.toml")


def given(ui: PageServer, text: str = DEPOTS, **source: str) -> list[Any]:
    return [{"path": "depots.csv", **source, "file": ui.upload(text.encode(), "mine.csv")}]


def rows(result: Any) -> list[list[str]]:
    return [row["cells"] for row in result["tables"][0]["rows"]]


def sheet_rows(sheet: bytes, format: str) -> list[list[str]]:
    if format == "csv":
        return list(csv.reader(io.StringIO(sheet.decode("utf-8-sig"))))
    return [[str(cell or "") for cell in row] for row in openpyxl.load_workbook(io.BytesIO(sheet)).worksheets[0].values]


@pytest.mark.parametrize("is_uploaded", [False, True])
def test_a_list_serves_the_preview_the_test_and_a_correction(start: Start, is_uploaded: bool) -> None:
    ui = start() if is_uploaded else saved(start, {"job.toml": JOB, "depots.csv": DEPOTS})
    lists = given(ui) if is_uploaded else []
    assert rows(ui.preview(JOB, DATA, lists=lists)) == [["a", "01", "1", "Hull"], ["c", "02", "9", "York"]]
    file = ui.upload(DATA)
    [problem] = ui.test(JOB, file, lists=lists)["result"]["rejects"]
    test = ui.test(JOB, file, lists=lists, corrections=[{"target": problem["target"], "text": "02"}])
    clean = ui.download(f"tests/{test['id']}/clean", format="csv")
    assert clean == b"id,depot,n,town\na,01,1,Hull\nb,02,2,York\nc,02,9,York\n"


def test_a_list_is_read_again_only_when_its_file_has_changed(start: Start) -> None:
    ui = saved(start, {"job.toml": JOB, "depots.csv": DEPOTS})
    test = ui.test(JOB, ui.upload(DATA))
    path = Path("jobs/depots.csv")
    before = path.stat()
    path.write_text(DEPOTS.replace("Hull", "Bath"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rows(ui.preview(JOB.replace("50", "51"), DATA))[0][3] == "Hull"
    assert not ui.ask("GET", f"tests/{test['id']}")["isOutdated"]

    path.write_text(DEPOTS.replace("Hull", "Leeds"))
    assert rows(ui.preview(JOB, DATA))[0][3] == "Leeds"
    assert ui.ask("GET", f"tests/{test['id']}")["isOutdated"]
    for part in ["clean", "sheet"]:
        assert "depots.csv has changed" in ui.post(f"tests/{test['id']}/{part}", 422, format="csv")["error"]


def test_a_list_that_only_the_page_names_is_read_once_the_job_is_saved(start: Start) -> None:
    ui = saved(start, {"job.toml": MAPPING, "depots.csv": DEPOTS})
    file = ui.upload(DATA)
    for error in [ui.preview(JOB, DATA)["error"], ui.post("check", toml=JOB)["listError"]]:
        assert "once the job that names it is saved" in error["message"] and error["path"] == ["lookup", 0, "path"]
    assert "is saved" in ui.post("tests", 422, toml=JOB, file=file)["error"]
    assert "is saved" in ui.post("write", 422, toml=LAYOUT, table=file)["error"]
    ui.post("save", toml=JOB, overwrite=True)
    assert len(rows(ui.preview(JOB, DATA))) == 2


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ({"path": "${LIST}"}, "expands no"),
        ({"path": "-"}, "no standard input"),
        ({"path": "depots.csv", "query": "SELECT 1"}, "opens no database"),
        ({"path": "dep*.csv"}, "no plain file"),
    ],
)
def test_even_a_saved_list_must_be_a_plain_file(start: Start, source: dict[str, str], why: str) -> None:
    job = JOB.replace('path = "depots.csv"', "\n".join(f'{key} = "{value}"' for key, value in source.items()))
    Path("job.toml").write_text(job)
    Path("depots.csv").write_text(DEPOTS)
    ui = start("job.toml", LIST="depots.csv")
    assert why in ui.preview(job, DATA)["error"]["message"]
    assert len(rows(ui.preview(job, DATA, lists=given(ui, **source)))) == 2


def test_a_list_on_a_server_is_not_fetched_and_its_password_is_hidden(start: Start) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        job = JOB.replace("depots.csv", f"ftp://me:sesame@127.0.0.1:{server.getsockname()[1]}/depots.csv")
        ui = saved(start, {"job.toml": job})
        shown = ui.ask("GET", "session")["toml"]
        assert shown == job.replace("sesame", "*hidden-1*")
        assert "opens no URL" in ui.preview(shown, DATA)["error"]["message"]
        assert "opens no URL" in ui.post("check", toml=shown)["listError"]["message"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("code,town\n01,Hull\n01,York\n", "stands twice in mine.csv, on line 2 and on line 3"),
        ("code,towns\n01,Hull\n", 'mine.csv has no column "town"'),
        ("code,town\n01,Hull,more\n", "mine.csv, line 2"),
    ],
)
def test_a_list_s_error_is_at_its_table_and_names_the_upload(ui: PageServer, text: str, why: str) -> None:
    error = ui.post("check", toml=JOB, lists=given(ui, text))["listError"]
    assert why in error["message"] and os.sep not in error["message"]
    assert error["path"] == ["lookup", 0, "path"]


def test_an_upload_does_not_hide_that_a_run_would_lack_the_list(start: Start) -> None:
    job = JOB.replace("[input]", '[input]\npath = "in.csv"')
    ui = saved(start, {"job.toml": job, "in.csv": DATA.decode()})
    check = ui.post("check", toml=job, lists=given(ui))
    assert check["listError"] is None and check["refusal"]["path"] == ["lookup", 0, "path"]


def test_a_layout_s_list_lies_beside_the_layout(start: Start) -> None:
    job = f'{MAPPING}[cleanse]\nmax_rejects = 1\n[output]\nlayout = "bank/layout.toml"\n'
    ui = saved(start, {"job.toml": job, "bank/layout.toml": LAYOUT, "bank/depots.csv": DEPOTS})
    assert [problem["line"] for problem in ui.preview(job, DATA)["problems"]] == [3]
    test = ui.test(job, ui.upload(DATA))
    assert ui.download(f"tests/{test['id']}/clean", format="fixed") == b"a 01\nc 02\n"
    assert sheet_rows(ui.download(f"tests/{test['id']}/sheet", format="csv"), "csv")[1][2] == "rejected.txt"

    Path("jobs/bank/layout.toml").write_text(LAYOUT.replace("depots.csv", "${LIST}"))
    assert "expands no" in ui.post("tests", 422, toml=job, file=ui.upload(DATA))["error"]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_table_is_written_with_a_list_and_its_bad_rows_get_a_sheet(ui: PageServer, format: str) -> None:
    call = {"toml": LAYOUT, "table": ui.upload(b"id,depot\na,01\nb,07\n", "t.csv"), "lists": given(ui)}
    assert ui.download("write/file", **call, maxRejects="1") == b"a 01\n"
    _, row = sheet_rows(ui.download("write/sheet", **call, rejectSheet=format), format)
    assert row[0] == "t.csv" and row[2] in members(ui.download("write/rejects", **call)) and "07" in row[4]


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_test_s_sheet_is_the_command_s(flatmill: Flatmill, start: Start, format: str) -> None:
    job = f'{JOB}[rejects]\nsheet = "own.{format}"\n'
    flatmill.job(job)
    Path("depots.csv").write_text(DEPOTS)
    Path("in.txt").write_bytes(DATA)
    odd = Path('tmp/R&D "1" <{x}>').absolute()
    ui = start("job.toml")
    odd.mkdir()
    for server in [ui, start("job.toml", TMPDIR=str(odd))]:
        test = server.test(job, server.upload(DATA))
        sheet = sheet_rows(server.download(f"tests/{test['id']}/sheet", format=format), format)
        server.download(f"tests/{test['id']}/clean", format="csv")
        assert not Path(f"own.{format}").exists()
        flatmill.run("in.txt", exit_code=1)
        assert sheet == sheet_rows(Path(f"own.{format}").read_bytes(), format) and sheet[1][2] == "rejected.txt"
        for name in [f"own.{format}", "rejected.txt", "rejected.txt.jsonl"]:
            Path(name).unlink()


def test_strict_rules_apply_when_asked_for_also_to_the_downloads(ui: PageServer) -> None:
    lists = given(ui)
    assert [ui.post("check", toml=job)["hasStrictRules"] for job in [JOB, MAPPING]] == [True, False]
    assert [len(rows(ui.preview(JOB, DATA, lists=lists, strict=strict))) for strict in [False, True]] == [2, 1]
    test = ui.test(JOB, ui.upload(DATA), lists=lists, strict=True)
    assert ui.download(f"tests/{test['id']}/clean", format="csv") == b"id,depot,n,town\na,01,1,Hull\n"
    error = ui.post("edit", toml=JOB.replace("max = 5", 'max = "five"'))["error"]
    assert error["path"][:4] == ["record", 0, "fields", 2]


def test_each_fault_of_a_record_is_listed_once_and_can_be_corrected(ui: PageServer) -> None:
    job = """input.format = "delimited"
[[record]]
fields = [{ name = "a", max_length = 1 }, { name = "b", type = "integer" }, { name = "c", one_of = ["y"] },
  { name = "d", type = "date" }]
"""
    data = b"a,b,c,d\nxx,xx,xx,xx\n"
    file = ui.upload(data)
    result = ui.test(job, file)["result"]
    for problems in [result["rejects"], ui.preview(job, data)["problems"], result["fields"]]:
        assert sorted(problem["field"] for problem in problems) == list("abcd")
    right = {"a": "x", "b": "1", "c": "y", "d": "2025-01-31"}
    made = [{"target": problem["target"], "text": right[problem["field"]]} for problem in result["rejects"]]
    assert rows(ui.test(job, file, corrections=made)["result"]) == [list(right.values())]


def test_the_preview_has_the_date_and_the_parameters_and_finds_duplicates(ui: PageServer) -> None:
    job = """params.word = "hi"
[[record]]
unique = ["id"]
fields = [{ name = "id", width = 1 }, { name = "on", value = "current_date" }, { name = "w", value = "params.word" }]
"""
    first = date.today()
    preview = ui.preview(job, b"a\na\n")
    assert rows(preview) in [[["a", str(day), "hi"]] for day in [first, date.today()]]
    assert [problem["error"] for problem in preview["problems"]] == ["duplicate"]


def test_a_parameter_keeps_its_type_through_an_edit(ui: PageServer) -> None:
    job = "[params]\nn = 1_000 # Pence.\nday = 2025-01-31\nword = '2025-01-31'\nok = true\n"
    params = ui.post("edit", toml=job)["job"]["params"]
    assert [value["$type"] for value in params.values()] == ["number", "date", "text", "boolean"]

    def edited(path: list[str], value: Any) -> str:
        return str(ui.post("edit", toml=job, operations=[{"op": "set", "path": path, "value": value}])["toml"])

    assert edited(["params"], params) == job
    assert edited(["params", "n"], {"$type": "text", "$text": "1000"}) == job.replace("1_000", '"1000"')
    assert edited(["params", "n"], {"$type": "number", "$text": "2.50"}) == job.replace("1_000", "2.50")
    assert edited(["params", "word"], params["day"]) == job.replace("'", "")


def without_targets(problems: list[Any]) -> str:
    return json.dumps([{**problem, "target": None} for problem in problems])


def test_a_damaged_bank_line_is_masked_but_corrected_from_its_own_text(ui: PageServer) -> None:
    nacha = ui.ask("GET", "layouts/nacha")["toml"]
    table = ui.upload(f"transaction_code,routing_number,account,amount,name\n22,021000021,{ACCOUNT},5,Al\n".encode())
    sound = ui.download("write/file", toml=nacha, table=table, set=list(SET.items())).decode()
    line = sound.splitlines()[2]
    damaged = f"4{line[1:]}"
    data = sound.replace(line, damaged).encode()
    preview = ui.preview(nacha, data)
    assert preview["problems"] and ACCOUNT not in json.dumps(preview["problems"])
    assert preview["raw"]["lines"][2]["text"] == damaged

    file = ui.upload(data)
    problems = ui.test(nacha, file)["result"]["rejects"]
    target = next(problem["target"] for problem in problems if problem["line"] == 3)
    assert ACCOUNT not in without_targets(problems) and target["text"] == damaged and target["isSensitive"]
    result = ui.test(nacha, file, corrections=[{"target": {**target, "cell": None}, "text": line}])["result"]
    assert result["report"]["status"] == "clean" and ACCOUNT in json.dumps(result["tables"])


def test_a_sensitive_cell_is_corrected_from_its_own_text(ui: PageServer) -> None:
    job = 'input.format = "delimited"\n[[record]]\nfields = [{ name = "card", checksum = "luhn", sensitive = true }]\n'
    [problem] = ui.test(job, ui.upload(b"card\n79927398710\n"))["result"]["rejects"]
    assert problem["value"] == "*******8710" and "7992" not in without_targets([problem])
    assert problem["target"]["cell"]["text"] == "79927398710" and problem["target"]["cell"]["isSensitive"]


def test_a_value_that_only_the_layout_masks_is_never_corrected_from_stars(ui: PageServer) -> None:
    fields = ", ".join(
        f'{{ name = "{name}" }}' for name in ["transaction_code", "routing_number", "account", "amount", "name"]
    )
    values = ", ".join(f'"{name}" = "{value}"' for name, value in SET.items())
    job = f'input.format = "delimited"\n[[record]]\nfields = [{fields}]\n'
    job += f'[output]\nlayout = "nacha"\nset = {{ {values} }}\n'
    data = f"transaction_code,routing_number,account,amount,name\n22,021000021,{ACCOUNT * 3},5,Al\n".encode()
    [problem, *_] = ui.test(job, ui.upload(data))["result"]["rejects"]
    assert ACCOUNT not in problem["message"]
    assert "*" not in json.dumps(problem["target"]) and ACCOUNT * 3 in problem["target"]["text"]
