#!/usr/bin/env python3
"""Fill fuzz/corpus from the cases, so that each fuzz target starts from samples that reach its parser."""

import hashlib
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from run_cases import Case, content

ROOT = Path(__file__).parent.parent
TARGETS = {"x12": "edi", "edifact": "edi", "xml": "xml_json", "json": "xml_json"}
Sample = tuple[str, bytes, bytes]


def from_case(case: Case) -> Iterator[Sample]:
    data, given = content(case.get("input", "")), case.get("given", {})
    match case.get("job_from", case.get("args")):
        case ["import", name, *_] if name in given:
            layout = content(given[name])
            yield "copybooks" if re.search(rb"(?i)\bpic", layout) else "importers", layout, data
        case ["infer", *_]:
            yield "importers", b"", data
    if "job" not in case:
        return
    job = content(case["job"])
    kind = re.search(rb'format = "(x12|edifact|xml|json)"', job)
    target = TARGETS[kind[1].decode()] if kind else "framing"
    for each in [data, *map(content, given.values())]:
        yield target, job, each
        if b"[output]" not in job:
            yield target, job + b'\n[output]\nformat = "source"\n', each
    if b"rules" in job:
        yield "rules", job, data
    yield "importers", b"", data


def from_unit_tests(path: str) -> list[str]:
    """The string literals of a file of Rust tests."""
    return re.findall(r'"((?:[^"\\\n]|\\.)+)"', (ROOT / "crates/flatmill-core/src" / path).read_text(encoding="utf-8"))


def samples() -> Iterator[Sample]:
    for path in ROOT.glob("tests/cases/*.toml"):
        for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]:
            yield from from_case(case)
    for path in ROOT.glob("crates/flatmill-import/tests/layouts/*"):
        yield "importers", path.read_bytes(), b""
    for text in from_unit_tests("expr/tests.rs"):
        yield "expressions", text.encode(), b""
    texts = from_unit_tests("value/date/tests.rs")
    for at, text in enumerate(texts):
        if re.search("yy|HH|mm", text):
            yield "dates", text.encode(), "\n".join(texts[at + 1 : at + 6]).encode()


def write(target: str, sample: bytes) -> None:
    folder = ROOT / "fuzz/corpus" / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / hashlib.sha1(sample).hexdigest()).write_bytes(sample)


if __name__ == "__main__":
    for target, text, data in samples():
        write(target, text + b"\xff" + data)
    for kind in range(24):
        for width in (3, 7, 19):
            write("numbers", bytes([kind, width, 2, 0]) + b"12\n-1.5\n(3)\n1e3\n12J\n\0\0\x12\x3d" + b"9" * 19)
