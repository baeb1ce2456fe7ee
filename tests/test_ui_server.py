"""The routes of `flatmill ui`, and what it refuses to do."""

import gzip
import io
import json
import os
import socket
import subprocess
import zipfile
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
import pytest
from conftest import BINARY, Flatmill
from servers.page import PageServer, Start, members

JOB = """[[record]]
name = "item"
fields = [
  { name = "code", width = 4, min_length = 4, if_short = { prepend = "0" } },
  { name = "count", width = 3, type = "integer" },
]
"""
DATA = "1234 12\n  56  7\nébcd1x5\n".encode()
MANY = b"1234 12\n" * 200_000
ACH = Path(__file__).parents[1] / "examples/banks/payroll.ach"


def rows(result: Any, table: int = 0) -> list[tuple[int, list[str | None]]]:
    return [(row["line"], row["cells"]) for row in result["tables"][table]["rows"]]


def texts(text: Any) -> list[str]:
    return [line["text"] + line["end"] for line in text["lines"]]


def edited(ui: PageServer, toml: str, *operations: tuple[Any, ...]) -> str:
    spelt = [
        {"op": op, "path": path, **dict.fromkeys(["to" if op == "move" else "value"] * len(more), *more)}
        for op, path, *more in operations
    ]
    return str(ui.post("edit", toml=toml, operations=spelt)["toml"])


# Safety


def test_every_route_needs_the_token(ui: PageServer) -> None:
    for path in ["session", "files", "edit", "preview", "tests/2", "tests/2/clean", "downloads/2", "save", "none", ""]:
        for method in ["GET", "POST", "DELETE"]:
            assert ui.send(method, f"/api/{path}").status == 401
            assert ui.send(method, f"/api/{path}?token=x", Authorization=f"Bearer {ui.token[:-1]}").status == 401
    assert ui.send("GET", f"/api/session?token={ui.token}").status == 401
    assert "404" in ui.ask("GET", "none", status=404)["error"]


def test_each_server_has_its_own_token(start: Start) -> None:
    assert start().token != start().token


def test_other_hosts_and_origins_are_refused(ui: PageServer) -> None:
    token, own = f"Bearer {ui.token}", f"localhost:{ui.port}"
    for path in ["/", "/api/session"]:
        for host in [f"example.test:{ui.port}", f"localhost.example.test:{ui.port}", "127.0.0.1", ""]:
            assert ui.send("GET", path, Authorization=token, Host=host).status == 403
        for origin in ["http://example.test", "null", "http://127.0.0.1", f"https://127.0.0.1:{ui.port}"]:
            assert ui.send("GET", path, Authorization=token, Origin=origin).status == 403
        assert ui.send("GET", path, Authorization=token, Host=own, Origin=f"http://{own}").status == 200


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="needs Linux's list of sockets")
def test_it_listens_on_loopback_alone(ui: PageServer) -> None:
    sockets = [line.split() for table in Path("/proc/net").glob("tcp*") for line in table.read_text().splitlines()]
    listening = [row[1] for row in sockets if row[1].endswith(f":{ui.port:04X}") and row[3] == "0A"]
    assert listening == [f"0100007F:{ui.port:04X}"]


def test_a_taken_port_is_a_clear_error(flatmill: Flatmill) -> None:
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = flatmill.call("ui", "--no-open", "--port", str(taken.getsockname()[1]), exit_code=3)
    assert b"`--port 0`" in done.stderr


def test_the_page_is_served_under_a_strict_policy(ui: PageServer) -> None:
    folder = Path(__file__).parents[1] / "crates/flatmill-page/page"
    for path, kind in [("/", "text/html"), ("/page.js", "text/javascript"), ("/page.css", "text/css")]:
        reply = ui.send("GET", path)
        assert reply.body == (folder / (path[1:] or "index.html")).read_bytes()
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert (reply.headers.get_content_type(), reply.headers["X-Content-Type-Options"]) == (kind, "nosniff")
    assert ui.send("GET", "/../Cargo.toml").status == 404


def test_places_in_the_text_are_never_acted_on(start: Start) -> None:
    ui = start(SECRET="expanded")
    Path("other.txt").write_bytes(b"9999999\n")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        for path, to in [("other.txt", "${SECRET}.db"), (f"ftp://{address}/${{UNSET}}", f"postgres://{address}/x")]:
            job = f'input = {{ path = "{path}", move_to = "done", once = true }}\n'
            job += f'output.to = "{to}"\nrejects.to = "${{SECRET}}.txt"\n{JOB}'
            assert len(rows(ui.preview(job, DATA))) == 2
            test = ui.test(job, ui.upload(DATA))
            assert ui.download(f"tests/{test['id']}/clean", format="csv") == b"code,count\n1234,12\n0056,7\n"
        query = f'[input]\nformat = "database"\npath = "postgres://{address}/x"\nquery = "select 1"\n'
        query += '[[record]]\nfields = [{ name = "a" }]\n'
        assert "opens no database" in ui.post("tests", 422, toml=query, file=ui.upload(DATA))["error"]
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert sorted(os.listdir()) == ["other.txt", "tmp"]


def test_only_the_starting_jobs_plain_input_is_offered(flatmill: Flatmill, start: Start) -> None:
    for name in ["in.txt", "other.txt"]:
        Path(name).write_bytes(DATA)
    for path in ["${NAME}", "*.txt", "-", "tmp", "missing.txt"]:
        flatmill.job(f'input.path = "{path}"\n{JOB}')
        assert start("job.toml", NAME="in.txt").ask("GET", "session")["input"] is None
    flatmill.job(f'input.path = "in.txt"\n{JOB}')
    ui = start("job.toml")
    ui.post("preview", toml=f'input.path = "other.txt"\n{JOB}', file=ui.upload(DATA))
    assert ui.ask("GET", "session")["input"]["name"] == "in.txt"
    ui.post("save", toml=f'input.path = "other.txt"\n{JOB}', overwrite=True)
    own = ui.ask("GET", "session")["input"]
    assert (own["name"], own["size"]) == ("other.txt", len(DATA))
    ui.ask("DELETE", f"files/{own['id']}")
    assert ui.post("preview", toml=JOB, file=own["id"])["counts"]["read"] == 3


def test_uploads_stay_in_a_private_folder_that_goes_at_exit(ui: PageServer) -> None:
    assert ui.ask("POST", "files?name=../../out.txt", DATA)["name"] == "out.txt"
    gone = ui.upload(MANY)
    ui.ask("DELETE", f"files/{gone}")
    ui.post("preview", 404, toml=JOB, file=gone)
    [folder] = Path("tmp").iterdir()
    assert [file.read_bytes() for file in folder.rglob("*") if file.is_file()] == [DATA]
    assert folder.stat().st_mode & 0o077 == 0
    ui.process.terminate()
    assert (ui.process.wait(30), os.listdir("tmp"), os.listdir()) == (0, [], ["tmp"])


def test_save_writes_only_the_named_job_and_minds_other_editors(flatmill: Flatmill, start: Start) -> None:
    for ui in [start(), start("nacha")]:
        assert ui.ask("GET", "session")["path"] is None
        assert "download" in ui.post("save", 422, toml=JOB)["error"]
    ui = start("job.toml")
    assert ui.ask("GET", "session")["toml"] is None
    ui.post("save", 422, toml=JOB, path="other.toml")
    first = ui.post("save", toml=JOB)["version"]
    second = ui.post("save", toml=JOB + "# ours\n", version=first)["version"]
    for stale in [first, None]:
        ui.post("save", 409, toml=JOB, version=stale)
    flatmill.job("# theirs\n")
    assert "changed on disk" in ui.post("save", 409, toml=JOB, version=second)["error"]
    assert Path("job.toml").read_text() == "# theirs\n"
    ui.post("save", toml=JOB, overwrite=True)
    assert (Path("job.toml").read_text(), sorted(os.listdir())) == (JOB, ["job.toml", "tmp"])


def test_passwords_stay_off_the_page_and_in_the_file(flatmill: Flatmill, start: Start) -> None:
    job = "input.path = ['ftp://me:${WORD}@a.test/x', 'ftp://me:sesame@a.test/y']\n"
    job += f'output.to = "postgres://a.test/x?password=ses\'ame" # ftp://me:sesame@b.test\n{JOB}'
    flatmill.job(job)
    ui = start("job.toml")
    session = ui.ask("GET", "session")
    shown = session["toml"]
    assert "ses" not in shown and "${WORD}" in shown
    ui.post("save", toml=edited(ui, shown, ("set", ["record", 0, "name"], "part")), version=session["version"])
    assert Path("job.toml").read_text() == job.replace("item", "part")


def test_a_draft_outlasts_its_server_and_keeps_passwords_off_the_page(flatmill: Flatmill, start: Start) -> None:
    job = f'output.to = "postgres://me:sesame@a.test/x"\n{JOB}'
    flatmill.job(job)
    first = start("job.toml")
    session = first.ask("GET", "session")
    history = {"steps": [{"text": session["toml"]}]}
    unsaved = {"toml": session["toml"] + "# more\n", "version": session["version"], "history": history}
    first.post("drafts", id=1, draft=unsaved)
    first.close()
    assert start("other.toml").ask("GET", "session")["draft"] is None
    second = start("job.toml")
    draft = second.ask("GET", "session")["draft"]
    assert "sesame" not in str(draft) and draft["history"] == history
    second.post("save", toml=draft["toml"], version=draft["version"])
    assert Path("job.toml").read_text() == job + "# more\n"
    second.post("drafts", id=2, draft=None, replaces=draft["id"])
    assert second.ask("GET", "session")["draft"] is None


@pytest.mark.parametrize(
    ("keys", "key"),
    [
        ('input.path = "in.txt"', None),
        ("", ["input", "path"]),
        ('input.path = "missing.txt"', ["input", "path"]),
        ('input.path = "in.txt"\noutput.to = "in.txt"', ["output", "to"]),
        ('input.path = "in.txt"\noutput.to = "out.what"', ["output", "to"]),
        ('input.path = "in.txt"\nrejects.to = "in.txt"', ["rejects", "to"]),
    ],
)
def test_the_check_refuses_just_what_run_does(flatmill: Flatmill, start: Start, keys: str, key: Any) -> None:
    Path("in.txt").write_bytes(b"1234 12\n")
    flatmill.job(f"{keys}\n{JOB}")
    refusal = start("job.toml").post("check", toml=f"{keys}\n{JOB}")["refusal"]
    assert sorted(os.listdir()) == ["in.txt", "job.toml", "tmp"]
    assert (refusal and refusal["path"]) == key
    done = subprocess.run([BINARY, "run", "job.toml"], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    assert refusal["message"] in done.stderr if refusal else done.returncode == 0


# Starting


def test_the_catalogues_are_the_engines(ui: PageServer) -> None:
    catalogue = ui.ask("GET", "session")["catalogue"]
    assert "UTF-8" in catalogue["encodings"] and "copybook" in catalogue["imports"]
    for layout in catalogue["layouts"]:
        assert layout["title"] in ui.ask("GET", f"layouts/{layout['name']}")["toml"]
    ui.ask("GET", "layouts/none", status=404)


def test_infer_and_import_give_what_the_commands_print(flatmill: Flatmill, ui: PageServer) -> None:
    copybook = b"       01 ITEM.\n          05 CODE PIC X(4).\n          05 QTY PIC 9(3).\n"
    for route, data in [("infer", b"bolts  12\nnuts    7\n"), ("import", copybook)]:
        Path("in.txt").write_bytes(data)
        assert ui.post(route, file=ui.upload(data))["toml"] == flatmill.call(route, "in.txt").stdout.decode()
        assert "empty" in ui.post(route, 422, file=ui.upload(b""))["error"]


@pytest.mark.parametrize(
    ("format", "data"),
    [
        ("xml", b'<?xml version="1.0" encoding="ISO-8859-1"?><r><o>\xe9</o></r>'),
        ("json", '\ufeff[{"a": 1}]'.encode("utf-16-le")),
        ("x12", b"ISA*00* *00* *ZZ*A*ZZ*B*250101*1200*U*00401*1*0*P*>~GS*PO*A*B~"),
        ("edifact", b"UNB+UNOA:2+A+B'QTY+21:5'"),
    ],
)
def test_of_a_structured_file_the_format_is_guessed(ui: PageServer, format: str, data: bytes) -> None:
    assert ui.post("infer", file=ui.upload(data))["toml"] == f'[input]\nformat = "{format}"\n'


def test_a_wrong_encoding_is_not_taken_for_a_format(ui: PageServer) -> None:
    for start in [b"[2025-01-01] ", b"<1> ", b"ID ", b"USA "]:
        assert "encoding" in ui.post("infer", 422, file=ui.upload((start + b"caf\xe9\n") * 3))["error"]


# Editing

COMMENTED = """# About it all

[[record]] # the first
name = "a"   # its name
mystery = 1
fields = [ # in order
  # keys
  { name = "x",  width = 1 }, # about x
  { name = "yy", width = 2 }  # about y
]

# Above b
[[record]]
name = "b"

[[record.fields]]
name = "z" # about z

[output]
to = "out.csv"
# The end
"""


def test_a_new_job_is_tidy(ui: PageServer) -> None:
    assert edited(
        ui,
        "",
        ("insert", ["record", 0], {"name": "item"}),
        ("insert", ["record", 0, "fields", 0], {"name": "b", "width": 2}),
        ("insert", ["record", 0, "fields", 0], {"name": "a", "width": 1}),
        ("set", ["record", 0, "fields", 1, "if_empty", "default"], "x"),
        ("set", ["preprocess"], {"enabled": False, "rules": [{"rule": "slice", "length": 3}]}),
        ("set", ["input", "line_separator"], "\r\n"),
        ("set", ["name"], "New"),
        ("remove", ["cleanse", "document"]),
    ) == (
        'name = "New"\n\n[input]\nline_separator = "\\r\\n"\n\n'
        '[preprocess]\nenabled = false\nrules = [\n  { rule = "slice", length = 3 },\n]\n\n'
        '[[record]]\nname = "item"\nfields = [\n  { name = "a", width = 1 },\n'
        '  { name = "b", width = 2, if_empty = { default = "x" } },\n]\n'
    )


@pytest.mark.parametrize(
    ("operation", "old", "new"),
    [
        (("set", ["record", 0, "name"], "c"), '"a" ', '"c" '),
        (("set", ["name"], "N"), "all\n", 'all\n\nname = "N"\n'),
        (("set", ["input", "header_lines"], 1), "all\n", "all\n\n[input]\nheader_lines = 1\n"),
        (("set", ["record", 0, "fields", 0, "required"], True), "width = 1 }", "width = 1, required = true }"),
        (("remove", ["record", 0, "fields", 0, "width"]), '"x",  width = 1', '"x"'),
        (("remove", ["record", 1, "fields", 0, "width"]), "", ""),
        (("set", ["record", 1, "fields"], [{"name": "w"}]), '"z"', '"w"'),
        (("insert", ["record", 2], {"name": "c"}), "[output]", '[[record]]\nname = "c"\n\n[output]'),
        (("insert", ["record", 1], {"name": "c"}), "# Above b", '[[record]]\nname = "c"\n\n# Above b'),
        (("insert", ["record", 0, "fields", 2], {"name": "n"}), "}  # about y", '},  # about y\n  { name = "n" },'),
        (
            ("remove", ["record", 0, "fields", 0]),
            '{ name = "x",  width = 1 }, # about x\n  { name = "yy", width = 2 }',
            '{ name = "yy", width = 2 },',
        ),
        (
            ("move", ["record", 0, "fields", 1], 0),
            '# keys\n  { name = "x",  width = 1 }, # about x\n  { name = "yy", width = 2 }  # about y',
            '{ name = "yy", width = 2 },  # about y\n  # keys\n  { name = "x",  width = 1 }, # about x',
        ),
    ],
)
def test_an_edit_changes_nothing_else(ui: PageServer, operation: tuple[Any, ...], old: str, new: str) -> None:
    for end in ["\n", "\r\n"]:
        assert edited(ui, COMMENTED.replace("\n", end), operation) == COMMENTED.replace(old, new).replace("\n", end)


def test_a_record_moves_with_its_comments_and_tables(ui: PageServer) -> None:
    title, a, b, z, rest = COMMENTED.split("\n\n")
    assert edited(ui, COMMENTED, ("move", ["record", 0], 1)) == "\n\n".join([title, b, z, a, rest])


def test_a_wrong_operation_is_refused(ui: PageServer) -> None:
    for path in [[], ["record", 5], ["record", 0, "name"], ["record", 0, "name", "x", 0], ["a"] * 1000]:
        assert ui.post("edit", 422, toml=JOB, operations=[{"op": "insert", "path": path, "value": {}}])["error"]
    assert "not TOML" in ui.post("edit", 422, toml="[", operations=[{"op": "remove", "path": ["a"]}])["error"]


@pytest.mark.parametrize(
    ("old", "new", "marked", "key"),
    [
        ("width = 3", "width = 0", "0", "width"),
        ("width = 3", "widht = 3", "widht", "widht"),
        ('"count", width = 3, type = "integer"', '"é", width = 3, type = "intger"', '"intger"', "type"),
    ],
)
def test_an_error_has_its_line_columns_and_path(ui: PageServer, old: str, new: str, marked: str, key: str) -> None:
    answer = ui.post("edit", toml=JOB.replace(old, new), operations=[])
    error = answer["error"]
    assert answer["toml"].splitlines()[error["line"] - 1][slice(*error["mark"])] == marked
    assert error["path"] == ["record", 0, "fields", 1, key]
    assert list(answer["job"]["record"][0]) == ["name", "fields"]


# The preview


def test_a_preview_has_rows_repairs_and_marked_problems(ui: PageServer) -> None:
    header = '[[header]]\nname = "h"\nfields = [{ name = "day", line = 1, start = 2, width = 2 }]\n'
    preview = ui.preview(f"input = {{ header_lines = 1, footer_lines = 1 }}\n{header}{JOB}", b"H07\n" + DATA + b"T")
    assert rows(preview) == [(2, ["1234", "12"]), (3, ["0056", "7"])]
    assert preview["headerValues"] == [{"header": "h", "field": "day", "value": "07"}]
    assert [line["role"] for line in preview["prepared"]["lines"]] == ["header", *["record"] * 3, "footer"]
    assert [(each["line"], each["value"], each["repaired"]) for each in preview["repairs"]] == [(3, "56", "0056")]
    [problem] = preview["problems"]
    assert (problem["line"], problem["text"][slice(*problem["mark"])]) == (4, "1x5")
    assert (preview["whole"], preview["counts"]["clean"], preview["counts"]["rejected"]) == (True, 2, 1)


def test_raw_text_tells_its_characters_apart(ui: PageServer) -> None:
    raw = ui.preview("", b"\xef\xbb\xbfa\t\0\r\n\xef\xbf\xbd\xff\nlast")["raw"]
    assert texts(raw) == ["a\t\0\r\n", "\ufffd\ufffd\n", "last"]
    assert [line["bad"] for line in raw["lines"]] == [[], [{"at": 1, "hex": "FF"}], []]


def test_where_columns_are_bytes_a_line_has_them(ui: PageServer) -> None:
    job = 'input.unit = "bytes"\npreprocess.rules = [{ rule = "remove_nul" }]'
    preview = ui.preview(job, "é日".encode() + b"\xff!\n", rule=0)
    [line], [before] = preview["prepared"]["lines"], preview["rule"]["before"]["lines"]
    assert (line["text"], line["hex"], line["bad"]) == ("é日\ufffd!", "C3A9 E697A5 FF 21", [{"at": 5, "hex": "FF"}])
    assert (before["hex"], before["bad"]) == (None, [{"at": 2, "hex": "FF"}])


def test_records_behind_descriptors_are_the_lines(ui: PageServer) -> None:
    job = """
    input = { encoding = "latin1", record_length = "rdw", header_bytes = 2 }
    record = [{ fields = [{ name = "n", width = 2, type = "integer", storage = "binary" }, { name = "s", width = 2 }] }]
    """
    records = b"\0\x08\0\0\0\nab" + b"\0\x07\0\0\x01\0c"
    preview = ui.preview(job, b"##" + records * 100_000)
    lines = preview["prepared"]["lines"]
    assert [(line["hex"], line["role"]) for line in lines] == [("00 0A 61 62", "record"), ("01 00 63", "record")] * 100
    assert (preview["stop"], rows(preview)[:2]) == (None, [(1, ["10", "ab"]), (2, ["256", "c"])])
    preview = ui.preview(job, b"##" + records + b"no\nmore")
    assert "descriptor" in preview["stop"] and texts(preview["raw"])[2:] == ["no\nmore"]


def test_a_half_built_job_still_shows_text_and_positions(ui: PageServer) -> None:
    job = """
    input = { encoding = "cp037", mystery = 1 }
    preprocess.rules = [{ rule = "remove_first", count = 2 }, { rule = "slice", length = 3 }, { rule = "insert" }]
    [[record]]
    fields = [{ width = 2, type = "?" }, { value = "1" }, { skip = 1, width = 2, repeat = 3 }, { width = 1 }]
    """
    preview = ui.preview(job, "##abcdef".encode("cp037"), rule=1)
    assert preview["error"]
    assert (texts(preview["rule"]["before"]), texts(preview["rule"]["after"])) == (["abcdef"], ["abc\r\n", "def\r\n"])
    places = [(field["start"], field["width"]) for field in ui.post("edit", toml=job)["positions"]["record"][0]]
    assert places == [(1, 2), (None, None), (4, 6), (10, 1)]


FOOTED = """
input.footer_lines = 1
total = [{ stated = "end.count", of = ["item"] }]
header = [{ name = "end", fields = [{ name = "count", line = -1, width = 6, type = "integer", required = true }] }]
"""


@pytest.mark.parametrize("more", ["", 'cleanse.document = "file"\n', 'preprocess.rules = [{ rule = "uppercase" }]\n'])
def test_the_cut_is_not_taken_for_the_end(ui: PageServer, more: str) -> None:
    preview = ui.preview(FOOTED + more + JOB, MANY + b"200000\n")
    assert (preview["error"], preview["stop"], preview["problems"], preview["whole"]) == (None, None, [], False)
    assert len(rows(preview)) == len(preview["raw"]["lines"]) == 200
    assert [each["value"] for each in preview["headerValues"]] == ([] if "rules" in more else ["200000"])


def test_a_cut_inside_a_record_is_no_problem(ui: PageServer) -> None:
    job = 'record = [{ name = "item", fields = [{ name = "n", width = 30000, type = "integer" }] }]\n'
    data = b"7".rjust(30000) * 50
    for more, text in [("input.record_length = 30000\n", data), (FOOTED, data.replace(b"7", b"7\n") + b"50\n")]:
        preview = ui.preview(more + job, text)
        assert (preview["stop"], preview["problems"]) == (None, [])
        assert {cells[0] for _, cells in rows(preview)} == {"7"}
    preview = ui.preview(job, data)
    assert "`slice`" in preview["stop"] and preview["raw"]["lines"][0]["cut"]


def test_a_true_wrong_total_is_shown(ui: PageServer) -> None:
    assert "control_total" in ui.preview(FOOTED + JOB, DATA + b"9\n")["stop"]


def test_other_formats_offer_what_they_hold(ui: PageServer) -> None:
    def found(format: str, data: bytes) -> Any:
        return ui.preview(f'input.format = "{format}"', data)["found"]

    table = found("delimited", b'Report\nid;"a;b"\n1;2,5\n2;3\n')
    assert [(each["name"], each["sample"]) for each in table["headings"]] == [("id", "1"), ("a;b", "2,5")]
    paths = found("json", b'{"o": [{"id": 1.50, "t": ["a"]}, {"id": 2}], "cut": "')["paths"]
    assert [(each["path"], each["count"], each["repeats"], each["sample"]) for each in paths] == [
        ("/", 1, False, None),
        ("/o", 2, True, None),
        ("/o/id", 2, False, "1.50"),
        ("/o/t", 1, True, "a"),
    ]
    declaration = b'<?xml version="1.0" encoding="ISO-8859-1"?>'
    paths = found("xml", declaration + b'<n:r xmlns:n="u"><o id="1"><t>\xe9&amp;b</t></o><o/><cut')["paths"]
    assert [(each["path"], each["repeats"], each["sample"]) for each in paths] == [
        ("/r", False, None),
        ("/r/o", True, None),
        ("/r/o/@id", False, "1"),
        ("/r/o/t", False, "é&b"),
    ]
    segments = found("edifact", b"UNB+UNOA:2+A+B'QTY+21:5?+'QTY+21:6'UN")["segments"]
    assert segments[1:] == [{"segment": "QTY", "count": 2, "elements": [["21", "5+"]]}]


@pytest.mark.parametrize(
    ("format", "path", "opening", "record"),
    [("json", "/", b"[", b'{"n": 7},'), ("xml", "/r/o", b"<r>", b"<o><n>7</n></o>")],
)
def test_a_cut_tree_is_not_truncated(ui: PageServer, format: str, path: str, opening: bytes, record: bytes) -> None:
    job = f'input.format = "{format}"\nrecord = [{{ path = "{path}", fields = [{{ name = "n" }}] }}]'
    preview = ui.preview(job, opening + record.ljust(20000) * 100)
    assert (preview["stop"], preview["problems"], rows(preview)[0]) == (None, [], (1, ["7"]))


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_any_lines_of_a_text_can_be_had(ui: PageServer, end: str, encoding: str) -> None:
    data = ("".join(f"é{number}{end}" for number in range(1, 50_001)) + end).encode(encoding)
    job = 'preprocess.rules = [{ rule = "uppercase" }]'
    for file in [ui.upload(data), ui.upload(gzip.compress(data), "in.gz")]:
        for stage, letter in [("raw", "é"), ("prepared", "É")]:
            for first in [1, 31_234, 49_801]:
                some = ui.post("lines", toml=job, file=file, stage=stage, first=first)
                assert texts(some) == [f"{letter}{number}{end}" for number in range(first, first + 200)]
                assert (some["lines"][0]["number"], some["count"], some["lastFilled"]) == (first, 50_001, 50_000)


# The test


def test_a_test_gives_what_run_does(flatmill: Flatmill, ui: PageServer) -> None:
    data = gzip.compress(DATA * 300)
    flatmill.job(JOB)
    Path("in.txt.gz").write_bytes(data)
    clean = flatmill.run("in.txt.gz", exit_code=1).stdout
    test = ui.test(JOB, ui.upload(data, "in.txt.gz"))
    result, path = test["result"], f"tests/{test['id']}"
    assert (test["done"], test["read"], result["report"]["status"]) == (len(data), 900, "rejected")
    assert [(each["field"], each["problems"], each["repairs"]) for each in result["fields"]] == [
        ("code", 0, 300),
        ("count", 300, 0),
    ]
    assert len(rows(result)) == len(result["repairs"]) == 200
    assert [each["text"][slice(*each["mark"])] for each in result["rejects"]] == ["1x5"] * 200
    assert ui.download(f"{path}/clean", format="csv") == clean
    assert members(ui.download(f"{path}/rejects"))["rejected.txt"] == Path("rejected.txt").read_bytes()
    assert (
        pq.read_table(io.BytesIO(ui.download(f"{path}/clean", format="parquet")))["count"].to_pylist() == [12, 7] * 300
    )
    assert ui.download("job", toml=JOB) == JOB.encode()


def test_each_record_type_is_a_download(flatmill: Flatmill, ui: PageServer) -> None:
    test = ui.test(ui.ask("GET", "layouts/nacha")["toml"], ui.upload(ACH.read_bytes()))
    path = f"tests/{test['id']}"
    entries = flatmill.call("run", "nacha", ACH, "--record", "entry").stdout
    assert ui.download(f"{path}/clean", format="csv", record="entry") == entries
    assert "entry" in ui.post(f"{path}/clean", 422, format="csv")["error"]
    book = zipfile.ZipFile(io.BytesIO(ui.download(f"{path}/clean", format="xlsx")))
    assert book.read("xl/workbook.xml").count(b"<sheet ") == len(test["result"]["tables"]) > 1
    ui.post(f"{path}/clean", 422, format="sqlite")
    ui.post(f"{path}/rejects", 404)


def test_a_download_takes_the_output_keys_that_suit_it_and_is_fetched_once(ui: PageServer) -> None:
    job = f'output = {{ to = "out.csv.gz", delimiter = ";", escape_formulas = true, date_format = "yyyyMMdd" }}\n{JOB}'
    path = f"tests/{ui.test(job, ui.upload(DATA))['id']}/clean"
    starts = {"csv": b"code;count\n", "parquet": b"PAR1", "xlsx": b"PK"}
    assert {format: ui.download(path, format=format)[: len(start)] for format, start in starts.items()} == starts
    url = f"{ui.post(path, format='csv')['url']}?token={ui.token}"
    assert [ui.send("GET", url).status for _ in range(2)] == [200, 404]


def test_a_stopped_test_has_rejects_and_no_clean_data(ui: PageServer) -> None:
    test = ui.test(f'cleanse.max_rejects = "5%"\n{JOB}', ui.upload(DATA))
    assert "max_rejects" in test["result"]["stop"] and test["result"]["report"]["status"] == "stopped"
    assert members(ui.download(f"tests/{test['id']}/rejects"))["rejected.txt"] == "ébcd1x5\n".encode()
    ui.post(f"tests/{test['id']}/clean", 422, format="csv")


def test_a_test_can_be_cancelled_or_replaced(ui: PageServer) -> None:
    endless = ui.upload(gzip.compress(MANY) * 5000, "in.gz")
    first = ui.post("tests", toml=JOB, file=endless)["id"]
    second = ui.post("tests", toml=JOB, file=endless, replaces=first)["id"]
    ui.ask("GET", f"tests/{first}", status=404)
    test = ui.ask("DELETE", f"tests/{second}")
    assert (test["state"], test["result"]) == ("cancelled", None) and test["done"] < test["size"]


def test_a_test_rejects_a_damaged_document_whole_as_the_command_does(flatmill: Flatmill, ui: PageServer) -> None:
    job, data = f'cleanse.document = "file"\n{JOB}', gzip.compress(MANY)[:-20]
    flatmill.job(job)
    Path("in.txt.gz").write_bytes(data)
    flatmill.run("in.txt.gz", "--report", "report.json", exit_code=1)
    test = ui.test(job, ui.upload(data, "in.txt.gz"))
    assert test["result"]["report"] == {**json.loads(Path("report.json").read_text()), "reject_files": []}
    assert (test["result"]["stop"], len(test["result"]["rejects"])) == (None, 1)
    assert (
        members(ui.download(f"tests/{test['id']}/rejects"))["rejected.txt"] == Path("rejected.txt").read_bytes() == data
    )


def test_an_archive_whose_files_need_a_reject_file_each_gives_them_all(flatmill: Flatmill, ui: PageServer) -> None:
    flatmill.job(JOB)
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("a.txt", DATA)
        archive.writestr("b.txt", DATA.decode().encode("utf-16"))
    flatmill.run("in.zip", exit_code=1)
    test = ui.test(JOB, ui.upload(Path("in.zip").read_bytes(), "in.zip"))
    rejects = members(ui.download(f"tests/{test['id']}/rejects"))
    assert list(rejects) == ["rejected.txt", "rejected.txt.jsonl", "rejected-2.txt", "rejected-2.txt.jsonl"]
    assert all(rejects[name] == Path(name).read_bytes() for name in ["rejected.txt", "rejected-2.txt"])


def test_a_brace_in_the_temporary_folders_name_is_plain_text(flatmill: Flatmill, tmp_path: Path) -> None:
    (tmp_path / "{input}").mkdir()
    ui = PageServer(BINARY, env={**os.environ, "TMPDIR": str(tmp_path / "{input}")})
    try:
        path = f"tests/{ui.test(JOB, ui.upload(DATA))['id']}"
        assert members(ui.download(f"{path}/rejects"))["rejected.txt"] == "ébcd1x5\n".encode()
        assert ui.download(f"{path}/clean", format="csv").startswith(b"code,count\n")
    finally:
        ui.close()
