"""Loading PostgreSQL, on the tests' server."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rig import HERE, Contest, Rig, Trial, job
from workloads import PAYMENTS

sys.path.append(str(HERE.parent / "tests"))
from servers.postgres import Server, serve

KEY = "payment_id"


def load(rig: Rig, server: Server, output: str = "") -> Trial:
    """Both sides use the Unix socket, and the table that a first run of this creates."""
    path = rig.folder / "postgres.toml"
    path.write_text(f"{job('payments')}[output]\n{output}")
    url = f"postgres://owner@/postgres?host={server.folder}&port={server.port}"
    ours = Trial([rig.binary, "run", "-q", path, rig.workload("payments"), "-o", url], rig.folder / "none")
    ours.timed()
    return ours


def copy_to(table: str, rig: Rig) -> str:
    return rf"\copy {table} FROM '{rig.payments_csv()}' (FORMAT csv, HEADER)"


@contextmanager
def copy(rig: Rig) -> Iterator[Contest]:
    with serve() as server:
        ours = load(rig, server)
        ours.before = lambda: server.run("TRUNCATE record; CHECKPOINT")
        psql = [*server.psql(), "-c", copy_to("record", rig)]
        yield Contest(ours, r"psql \copy", Trial(psql, ours.output, before=ours.before))


@contextmanager
def upsert(rig: Rig) -> Iterator[Contest]:
    """Every other record updates a row, and the rest add one."""
    with serve() as server:
        ours = load(rig, server, f'mode = "upsert"\nkey = "{KEY}"\n')
        server.run(f"CREATE UNLOGGED TABLE half AS SELECT * FROM record WHERE {KEY}::bigint / 7 % 2 = 0")
        server.run("ALTER TABLE record SET (autovacuum_enabled = false)")
        refill = "TRUNCATE record; INSERT INTO record TABLE half; VACUUM ANALYZE record; CHECKPOINT"
        ours.before = lambda: server.run(refill)
        updates = ", ".join(f"{column.name} = excluded.{column.name}" for column in PAYMENTS if column.name != KEY)
        steps = [
            "CREATE TEMP TABLE staging (LIKE record)",
            copy_to("staging", rig),
            f"INSERT INTO record TABLE staging ON CONFLICT ({KEY}) DO UPDATE SET {updates}",
        ]
        psql = [*server.psql(), "--single-transaction", *(f"-c{step}" for step in steps)]
        yield Contest(ours, r"psql \copy and ON CONFLICT", Trial(psql, ours.output, before=ours.before))
