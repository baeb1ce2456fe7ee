"""Loading PostgreSQL, on the tests' server."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rig import HERE, Contest, Rig, Trial, job

sys.path.append(str(HERE.parent / "tests"))
from servers.postgres import serve


@contextmanager
def copy(rig: Rig) -> Iterator[Contest]:
    path, unused = rig.folder / "postgres.toml", rig.folder / "none"
    path.write_text(job("payments"))
    with serve() as server:

        def empty() -> None:
            server.run("TRUNCATE record; CHECKPOINT")

        # Both sides use the Unix socket, and the table that this first run creates.
        url = f"postgres://owner@/postgres?host={server.folder}&port={server.port}"
        ours = Trial([rig.binary, "run", "-q", path, rig.workload("payments"), "-o", url], unused)
        ours.timed()
        ours.before = empty
        psql = [*server.psql(), "-c", rf"\copy record FROM '{rig.payments_csv()}' (FORMAT csv, HEADER)"]
        yield Contest(ours, r"psql \copy", Trial(psql, unused, before=empty))
