"""The jobs, results and database in released/, which no later release may read differently."""

import json
import os
import shutil
import sqlite3
import tomllib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from conftest import Flatmill
from run_cases import holds, json_lines

RELEASED = Path(__file__).parent / "released"
# The keys of a reason that a later release may put in another way. Files that have them are resubmitted below.
RESTATED = ["message", "context"]
JOBS = sorted(path.parent.name for path in RELEASED.glob("*/job.toml"))


@pytest.fixture(autouse=True)
def passphrase(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PGP_PASSPHRASE", "only for tests")


def enter(name: str) -> None:
    shutil.copytree(RELEASED, "released")
    os.chdir(f"released/{name}")


def query(database: str | Path, sql: str) -> list[Any]:
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(sql).fetchall()


def lasting(reason: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in reason.items() if key not in RESTATED}
    return kept | ({"others": [lasting(other) for other in kept["others"]]} if "others" in kept else {})


def tables(database: Path) -> list[Any]:
    # flatmill's own tables may grow.
    selects = ["sql FROM sqlite_schema WHERE tbl_name = 'reading'", "* FROM reading", "hash, name FROM _flatmill_files"]
    return [query(database, f"SELECT {select}") for select in selects]


@pytest.mark.parametrize("name", JOBS)
def test_a_job_gives_its_results(flatmill: Flatmill, name: str) -> None:
    enter(name)
    report = json.loads(Path("results/report.json").read_bytes())
    flatmill.run("--report", "report.json", "--repairs", "repairs.jsonl", exit_code=int(report["rejected"] > 0))
    for wanted in (path for path in Path("results").rglob("*") if path.is_file()):
        found = wanted.relative_to("results")
        if found.name == "report.json":
            assert holds(json.loads(found.read_bytes()), report), found.read_text()
        elif found.name in ["bad.txt.jsonl", "repairs.jsonl"]:
            lines = [lasting(line) for line in json_lines(wanted.read_bytes())]
            assert holds(json_lines(found.read_bytes()), lines), found.read_text()
        elif found.suffix == ".db":
            assert tables(found) == tables(wanted)
        else:
            assert found.read_bytes() == wanted.read_bytes(), found


def test_the_database_skips_its_file_and_takes_a_new_one(flatmill: Flatmill) -> None:
    enter("readings")
    shutil.copy("results/meters.db", ".")
    Path("day-2.txt").write_text("009202603020700 300075231  N\n")
    assert b"day-1.txt" in flatmill.run().stderr
    assert query("meters.db", "SELECT * FROM reading") == [
        ("007", "2026-03-01", "06:30:00", 1, "12.50", 230.5, 1),
        ("008", "2026-03-01", "06:45:00", 2, None, 229.0, 0),
        ("009", "2026-03-02", "07:00:00", 3, "0.75", 231.0, 0),
    ]
    assert query("meters.db", "SELECT name FROM _flatmill_files ORDER BY name") == [("day-1.txt",), ("day-2.txt",)]


def test_the_lake_skips_its_file_and_takes_a_new_one_beside_it(flatmill: Flatmill) -> None:
    enter("lake")
    flatmill.run()
    found = sorted((str(path.parent), path.read_text()) for path in Path("sales").rglob("*.csv"))
    assert found == [
        ("sales/shop=New%20York/day=2026-03-01", "count\n12\n"),
        ("sales/shop=New%20York/day=2026-03-01", "count\n7\n"),
        ("sales/shop=__HIVE_DEFAULT_PARTITION__/day=2026-03-01", "count\n5\n"),
    ]


def test_a_reject_file_is_resubmitted_once_and_without_its_parent(flatmill: Flatmill) -> None:
    enter("orders")
    rejects = Path("results/bad.txt")
    rejects.write_bytes(rejects.read_bytes().replace(b"2.50900{", b"2.50010{"))
    rows = json_lines(flatmill.run(rejects, "--resubmit", "-o", "-", "--to", "jsonl").stdout)
    assert [(row["_record"], row["order_id"], row["sku"]) for row in rows] == [("item", "0012", "EF33")]
    flatmill.run(rejects, "--resubmit", "-o", "-", "--to", "jsonl", exit_code=2)


def test_a_stored_duplicate_is_still_one(flatmill: Flatmill) -> None:
    enter("desk")
    done = flatmill.run("results/bad.txt", "--resubmit", "-o", "-", exit_code=1)
    assert b"the same iban and amount as wages.csv, line 2" in done.stderr


def test_encrypted_rejects_and_their_reasons_are_read_again(flatmill: Flatmill) -> None:
    enter("encrypted")
    done = flatmill.run("stored/bad.txt.pgp", "--resubmit", "-o", "-", exit_code=1)
    assert b"xyz" in done.stderr and b"no reasons file" not in done.stderr
    flatmill.run("stored/bad.txt.pgp", "--resubmit", "-o", "-", exit_code=2)


def used(schema: Any, node: Any, table: str, value: Any) -> Iterator[tuple[str, str]]:
    """The keys in `value`, each with the name of the schema's definition that has it."""
    if "$ref" in node:
        table = node["$ref"].rpartition("/")[2]
        node = schema["definitions"][table]
    for choice in node.get("anyOf", []) + node.get("allOf", []):
        yield from used(schema, choice, table, value)
    if isinstance(value, list) and "items" in node:
        for item in value:
            yield from used(schema, node["items"], table, item)
    if isinstance(value, dict) and "properties" in node:
        for key, inner in value.items():
            yield table, key
            yield from used(schema, node["properties"][key], table, inner)


def test_the_jobs_use_every_key(flatmill: Flatmill) -> None:
    schema = json.loads(flatmill.call("generate", "schema").stdout)
    keys = {
        (table, key)
        for table, node in {"job": schema, **schema["definitions"]}.items()
        for choice in [node, *node.get("anyOf", [])]
        for key in choice.get("properties", {})
    }
    jobs = [tomllib.loads((RELEASED / name / "job.toml").read_text(encoding="utf-8")) for name in JOBS]
    assert {key for job in jobs for key in used(schema, schema, "job", job)} == keys
