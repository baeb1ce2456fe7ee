"""What `flatmill generate` prints: the JSON Schema, completions and the man page."""

import json
import re
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import BINARY
from jsonschema import Draft7Validator
from run_cases import content

ROOT = Path(__file__).resolve().parents[1]


def printed(*args: str) -> str:
    return subprocess.check_output([BINARY, *args], encoding="utf-8")


@pytest.fixture(scope="module")
def schema() -> Any:
    return json.loads(printed("generate", "schema"))


def violations(schema: Any, job: str) -> list[str]:
    # Editors give a TOML date to a schema as text.
    data = json.loads(json.dumps(tomllib.loads(job), default=str))
    return [error.message for error in Draft7Validator(schema).iter_errors(data)]


def valid_jobs() -> Iterator[tuple[str, str]]:
    for path in [*ROOT.glob("examples/*/*.toml"), *ROOT.glob("crates/flatmill/layouts/*.toml")]:
        yield str(path), path.read_text(encoding="utf-8")
    for path in ROOT.glob("tests/cases/*.toml"):
        for case in tomllib.loads(path.read_text(encoding="utf-8"))["case"]:
            if "job" in case and case.get("exit") != 2:
                yield f"{path.stem}: {case['name']}", content(case["job"]).decode("utf-8-sig")


def test_every_valid_job_fits_the_schema(schema: Any) -> None:
    Draft7Validator.check_schema(schema)
    jobs = list(valid_jobs())
    assert len(jobs) > 100
    assert [(name, found) for name, job in jobs if (found := violations(schema, job))] == []


@pytest.mark.parametrize(
    ("job", "right", "wrong"),
    [
        ('%s = "a"', "name", "nmae"),
        ("[input]\n%s = 1", "header_lines", "head_lines"),
        ('[[record]]\nfields = [{ name = "a", %s = 4 }]', "width", "widht"),
        ('[record]\nfields = [{ fields = [{ if_short = { %s = "0" } }] }]', "prepend", "prefix"),
        ('[cleanse]\ndocument = { %s = "a" }', "key", "keys"),
        ('[[record]]\nfields = [{ type = "%s" }]', "integer", "int"),
        ("[[record]]\nfields = [{ width = %s }]", '"rest"', '"4"'),
        ('[output]\ncompression = "%s"', "uncompressed", "rar"),
    ],
)
def test_a_misspelt_key_or_value_fails(schema: Any, job: str, right: str, wrong: str) -> None:
    assert not violations(schema, job % right)
    assert violations(schema, job % wrong)


def keys(node: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(node, dict):
        yield from node.get("properties", {}).items()
        node = list(node.values())
    if isinstance(node, list):
        for inner in node:
            yield from keys(inner)


def test_each_key_has_one_line_of_description(schema: Any) -> None:
    found = list(keys(schema))
    assert {"width", "where", "key"} <= dict(found).keys()
    lacking = [name for name, key in found if not re.fullmatch(r".+\.", key.get("description", ""))]
    assert not lacking, "give each a one-line doc comment in flatmill-core's job module"


def test_the_schema_has_the_declared_defaults(schema: Any) -> None:
    tables = schema["definitions"]
    assert tables["Input"]["properties"]["max_line_length"]["default"] == 65536
    assert tables["Field"]["properties"]["type"]["default"] == "string"
    assert tables["Errors"]["properties"]["long_line"]["default"] == {"action": "stop"}
    for table in tables.values():
        for name, key in table.get("properties", {}).items():
            if "default" in key:
                assert Draft7Validator({**key, "definitions": tables}).is_valid(key["default"]), name


def test_the_schema_offers_no_null(schema: Any) -> None:
    assert not Draft7Validator(schema).is_valid({"name": None})
    assert not Draft7Validator(schema).is_valid({"output": {"mode": None}})


@pytest.mark.parametrize(("typed", "offered"), [("ch", "check"), ("run --resu", "--resubmit"), ("layouts na", "nacha")])
def test_bash_completes(typed: str, offered: str) -> None:
    ask = f"""COMP_WORDS=(flatmill {typed}); COMP_CWORD={len(typed.split())}
        _flatmill flatmill "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}" """
    assert subprocess.check_output(["bash"], input=printed("generate", "bash") + ask, text=True).split() == [offered]


@pytest.mark.parametrize(
    ("what", "mark"),
    [
        ("zsh", "#compdef flatmill"),
        ("fish", "complete -c flatmill"),
        ("powershell", "Register-ArgumentCompleter"),
        ("man", ".TH flatmill 1"),
    ],
)
def test_every_command_and_flag_is_there(what: str, mark: str) -> None:
    text = printed("generate", what).replace("\\-", "-")
    commands = re.findall(r"^  ([a-z]+) ", printed("--help"), re.M)
    commands.remove("help")
    flags = [flag for name in commands for flag in re.findall(r"^ +(?:-\w, )?--(\S+)", printed(name, "-h"), re.M)]
    assert "max-rejects" in flags
    assert [word for word in [mark, *commands, *flags] if word not in text] == []
