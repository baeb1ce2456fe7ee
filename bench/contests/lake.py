"""A lake whose rows come for its 10,000 partitions in no order."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import duckdb
import numpy as np
from rig import HERE, Contest, Rig, Trial, job

from .checks import digits, payments_with

# Where a payment's branch starts.
BRANCH = 22


def writing(lake: Path, trial: Trial) -> Trial:
    """The same trial, which begins without the lake. A trial's `output` can only be a file."""
    return replace(trial, output=lake.with_suffix(".none"), before=lambda: shutil.rmtree(lake, ignore_errors=True))


def totals(lake: Path) -> list[tuple[object, ...]]:
    rows = f"read_parquet('{lake}/*/*.parquet', hive_types = {{branch: VARCHAR}})"
    return duckdb.execute(f"SELECT branch, count(*), sum(amount) FROM {rows} GROUP BY ALL ORDER BY ALL").fetchall()


@contextmanager
def ten_thousand_partitions(rig: Rig) -> Iterator[Contest]:
    """DuckDB has the same rows as Parquet, and syncs no file. Both lakes must have the same totals for each branch."""
    chance = np.random.default_rng(1)
    source = payments_with(rig, "branches.txt", BRANCH, lambda count: digits(chance.integers(10_000, size=count), 4))
    one_file = rig.run("table", job("payments"), source, "table.parquet")
    table = rig.made("branches.parquet", lambda path: (one_file.timed(), one_file.output.rename(path)))
    ours = rig.run("lake", 'output.partition_by = ["branch"]\n' + job("payments"), source, "our-lake")
    their_lake = rig.folder / "their-lake"
    other = Trial([sys.executable, HERE / "duckdb_lake.py", table, their_lake], their_lake)
    yield Contest(writing(ours.output, ours), "DuckDB, from Parquet", writing(their_lake, other))
    if totals(ours.output) != totals(their_lake):
        sys.exit("the two lakes have different rows")
