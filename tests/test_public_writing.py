"""Public files are read to JSON Lines, written again and read back. The files are kept outside the repository."""

import re
from pathlib import Path

import pytest
from conftest import Flatmill
from test_public_cobrix import BIG, COBRIX, LITTLE

DATA = COBRIX.parent
ZENGIN = Path(__file__).resolve().parents[1] / "examples/zengin/job.toml"
# The job refuses these, or rejects some of their records.
INVALID_NACHA = [
    "20110729A-invalid",
    "20110805A",
    "iat-invalidBatchControl",
    "nonascii",
    "nonascii-utf8",
    "ppd-debit-fixedLengthInvalid",
    "return-no-batch-controls",
    "return-no-file-header-control",
]
# These are read, but their values break a rule of the scheme, so they are not written.
UNWRITTEN_NACHA = {
    "20180716-IAT-A17-A18": "line 20: this is a debit, and its batch has the service class 220",
    "cor-example": "line 4: the trace number must be that of its entry",
    "extended-ascii": "line 15: the line may hold only ASCII",
    "FISERV-ZEROFILE-PIMRET825324_032720_110221": "the destination must be a routing number with a right check digit",
    "ppd-debit-invalid-entryDetail-checkDigit": "the routing number must be 9 digits with a right check digit",
    "skip-validation": "the destination must be given",
}
# These break a rule that writing puts right.
MENDED_NACHA = {
    "long-line": "line 3: the line must be 94 characters long",
    "ppd-debit": "line 1: the line must be 94 characters long",
    "return-PPD-custom-reason-code": "line 1: the line must be 94 characters long",
    "short-line": "line 5: the line must be 94 characters long",
}
# The blank that writing fills in each of these, and its value then.
FILLED_NACHA = {
    "iat-credit": ("company_id", "123456789"),
    "iat-mixedDebitCredit": ("company_id", "123456789"),
}
READ_NACHA = sorted(path for path in (DATA / "nacha").glob("*.ach") if path.stem not in INVALID_NACHA)

pytestmark = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")


def written_again(flatmill, job, path, filled=None):
    """The bytes that the file's rows are written as, once they have read back equal but for a `filled` blank."""
    flatmill.call("run", job, path, "-o", "rows.jsonl")
    flatmill.call("write", job, "rows.jsonl", "-o", "written")
    rows = Path("rows.jsonl").read_bytes()
    if filled:
        name, value = filled
        rows = rows.replace(f'"{name}":null'.encode(), f'"{name}":"{value}"'.encode())
    assert flatmill.call("run", job, "written", "--strict", "--to", "jsonl").stdout == rows != b""
    return Path("written").read_bytes()


def cobol_job(flatmill, copybook, encoding="cp037", framing="", **swaps):
    [layout] = COBRIX.glob(copybook)
    job = flatmill.call("import", layout, "--encoding", encoding).stdout.decode()
    for old, new in swaps.items():
        job = job.replace(old, new)
    flatmill.job(re.sub(r"(?m)^record_length.*", framing, job) if framing else job)
    return "job.toml"


@pytest.mark.parametrize("path", [it for it in READ_NACHA if it.stem not in UNWRITTEN_NACHA], ids=lambda it: it.stem)
def test_nacha(flatmill: Flatmill, path):
    lines = written_again(flatmill, "nacha", path, FILLED_NACHA.get(path.stem)).decode().splitlines()
    assert {len(line) for line in lines} == {94} and len(lines) % 10 == 0
    if path.stem in MENDED_NACHA:
        assert MENDED_NACHA[path.stem] in flatmill.call("check", "nacha", path, "--strict", exit_code=3).stderr.decode()
    else:
        flatmill.call("check", "nacha", path, "--strict")


@pytest.mark.parametrize("name", UNWRITTEN_NACHA)
def test_nacha_that_breaks_a_rule_is_not_written(flatmill: Flatmill, name):
    flatmill.call("run", "nacha", DATA / f"nacha/{name}.ach", "-o", "rows.jsonl")
    done = flatmill.call("write", "nacha", "rows.jsonl", exit_code=3)
    assert UNWRITTEN_NACHA[name] in done.stderr.decode() and done.stdout == b""


@pytest.mark.parametrize(
    ("job", "name", "is_same"),
    [
        ("aba", "aba/mjec-3-records.aba", True),
        ("aba", "aba/sample_aba.txt", False),
        (ZENGIN, "zengin/kyash-sample.txt", False),
        (ZENGIN, "zengin/sougou-furikomi.txt", False),
        ("ghcn-daily", "ghcn/RSM00030710.dly", True),
    ],
)
def test_other_layouts(flatmill: Flatmill, job, name, is_same):
    written, original = written_again(flatmill, job, DATA / name), (DATA / name).read_bytes()
    assert (written == original) == is_same
    assert written.translate(None, b" \r\n") == original.translate(None, b" \r\n\x1a")


@pytest.mark.parametrize(
    ("copybook", "data", "options"),
    [
        ("test3/*.cob", "test3/*.dat", {}),
        ("test4/*.cob", "test4/*.dat", {"encoding": "latin1", "framing": LITTLE}),
        ("test5/test5_*.cob", "test5/*SEP30*", {"framing": LITTLE}),
        ("test5/test5_*.cob", "test5/*FEB02*", {"framing": BIG}),
        ("test6/*.cob", "test6/*.dat", {"ibm_float": "ieee"}),
        ("test13b/*.cob", "test13b/*.dat", {"framing": BIG + "\nheader_bytes = 100\nfooter_bytes = 120"}),
        ("test17/*.cob", "test17/*.dat", {"framing": LITTLE}),
        (
            "test19/*.cob",
            "test19/*.dat",
            {"[[record]]": '[errors]\nunparsable_field = { action = "null" }\n[[record]]'},
        ),
    ],
)
def test_cobrix(flatmill: Flatmill, copybook, data, options):
    [path] = COBRIX.glob(data)
    written_again(flatmill, cobol_job(flatmill, copybook, **options), path)


def test_views_of_a_table_byte_for_byte(flatmill: Flatmill):
    [path] = COBRIX.glob("test1/*.bin")
    assert written_again(flatmill, cobol_job(flatmill, "test1/*.cob"), path) == path.read_bytes()


def test_texts_of_random_bytes_are_refused(flatmill: Flatmill):
    [path] = COBRIX.glob("test9/*.dat")
    flatmill.call("run", cobol_job(flatmill, "test9/*.cob"), path, "-o", "rows.jsonl")
    said = flatmill.call("write", "job.toml", "rows.jsonl", exit_code=3).stderr.decode().split("\n")
    problems = [line for line in said if line.startswith("processing_error")]
    assert problems and all('"company_name_np"' in line and " holds a " in line for line in problems)
