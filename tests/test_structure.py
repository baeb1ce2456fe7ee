"""The code has the structure that docs/architecture.md describes."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest
from rust_imports import Crate

ROOT = Path(__file__).parent.parent
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
CRATES = sorted(folder.name for folder in (ROOT / "crates").iterdir())


def first_cells(heading):
    """For each row of the table whose first column has this heading, the names in that column."""
    table = ARCHITECTURE.split(f"\n| {heading} |")[1].split("\n\n")[0]
    return [re.findall(r"`([\w-]+)`", row.split("|")[1]) for row in table.splitlines()[2:]]


def circle_in(source_folder):
    try:
        TopologicalSorter(Crate(source_folder).imports()).prepare()
    except CycleError as error:
        return ["::".join(module) for module in error.args[1]]
    return []


@pytest.mark.parametrize("crate", CRATES)
def test_no_files_import_each_other_in_a_circle(crate):
    assert circle_in(ROOT / "crates" / crate / "src") == []


def test_a_circle_is_found_through_a_name_that_is_passed_on(tmp_path):
    (tmp_path / "lib.rs").write_text("mod a;\nmod b;\npub use a::A;\npub use b::B;\n")
    (tmp_path / "a.rs").write_text("use crate::{B, b::{self}};\npub struct A(B);\n")
    (tmp_path / "b.rs").write_text("pub struct B;\n")
    assert circle_in(tmp_path) == []
    (tmp_path / "b.rs").write_text("pub struct B(Box<super::A>);\n")
    assert set(circle_in(tmp_path)) == {"a", "b"}


def test_the_cores_modules_import_only_from_the_rows_above():
    row_of = {name: row for row, names in enumerate(first_cells("Modules")) for name in names}
    imports = Crate(ROOT / "crates/flatmill-core/src").imports()
    assert set(row_of) == {module[0] for module in imports if module}
    across = [(module, other) for module, others in imports.items() for other in others if other[0] != module[0]]
    assert across
    assert [(module, other) for module, other in across if row_of[other[0]] >= row_of[module[0]]] == []


def test_every_crate_is_listed():
    assert sorted(name for [name] in first_cells("Crate")) == CRATES


def test_the_terms_are_names_in_the_code():
    code = "".join(file.read_text(encoding="utf-8") for file in ROOT.glob("crates/*/src/**/*.rs"))
    defined = set(re.findall(r"\b(?:struct|enum|trait) (\w+)", code))
    assert set(re.findall(r"`([A-Z][a-z]\w*)`", ARCHITECTURE)) - defined == set()


def test_the_files_that_it_names_exist():
    files = [file for folder in ("crates", "tests", "ui/src", "bench") for file in (ROOT / folder).rglob("*")]
    known = [f"/{file.relative_to(ROOT).as_posix()}" for file in files]
    named = re.findall(r"`([\w/-]+\.(?:rs|py|ts)|[\w-]+/[\w/-]+/)`", ARCHITECTURE)
    assert named
    assert [name for name in named if not any(path.endswith(f"/{name.rstrip('/')}") for path in known)] == []
