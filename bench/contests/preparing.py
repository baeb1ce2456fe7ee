"""Pre-processing, expressions, headers and SQLite."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rig import Contest, Rig, Trial, job
from workloads import PAYMENTS

SLICE = '{ rule = "slice", length = 120 }'


def unbroken(rig: Rig, copies: int) -> Path:
    def make(path: Path) -> None:
        path.write_bytes(rig.workload("payments").read_bytes().replace(b"\r\n", b"") * copies)

    return rig.made(f"unbroken-{copies}.txt", make)


@contextmanager
def sliced(rig: Rig) -> Iterator[Contest]:
    text = f"[preprocess]\nrules = [{SLICE}]\n{job('payments')}"
    yield Contest(rig.run("slice", text, unbroken(rig, 1)), "the plain path", rig.plain())


@contextmanager
def four_rules(rig: Rig) -> Iterator[Contest]:
    rules = [
        '{ rule = "remove_first", count = 120 }',
        '{ rule = "replace", old = ", Inc", new = " Inc." }',
        SLICE,
        '{ rule = "remove_lines_starting_with", text = "#" }',
    ]
    source = unbroken(rig, 2)
    yield rig.by_byte(
        rig.run("rules", f"[preprocess]\nrules = [{', '.join(rules)}]\n{job('payments')}", source), source
    )


@contextmanager
def filtered(rig: Rig) -> Iterator[Contest]:
    text = job("payments", computed='{ name = "total", value = "amount * quantity" }') + 'filter = "amount > 0"\n'
    yield Contest(rig.run("filter", text, rig.workload("payments")), "the plain path", rig.plain())


@contextmanager
def headers(rig: Rig) -> Iterator[Contest]:
    with rig.workload("payments").open("rb") as payments:
        start = payments.read(1 << 20)
    small = rig.made("small.txt", lambda path: path.write_bytes(start[:1220]))

    def make(path: Path) -> None:
        path.write_bytes(start)
        os.truncate(path, 10 * rig.megabytes * 10**6)

    large = rig.made("large.txt", make)
    text = '[[header]]\nname = "first"\nfields = [{ name = "id", line = 1, start = 1, width = 12 }]\n'
    yield Contest(rig.run("headers", text, large), "ten lines", rig.run("headers", text, small))


@contextmanager
def sqlite(rig: Rig) -> Iterator[Contest]:
    ours = rig.run("plain", job("payments"), rig.workload("payments"), "out.db")
    columns = ", ".join(f"{c.name} {'INTEGER' if c.type == 'integer' else 'TEXT'}" for c in PAYMENTS)
    script = [f"CREATE TABLE record ({columns})", f".import --csv --skip 1 {rig.payments_csv()} record"]
    yield Contest(ours, "sqlite3 .import", Trial(["sqlite3", ours.output, *script], ours.output))
