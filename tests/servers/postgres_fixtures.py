"""One PostgreSQL server for the whole test run, emptied for each test."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from servers.postgres import PASSWORD, Server, serve


@pytest.fixture(scope="session")
def postgres_server() -> Iterator[Server]:
    with serve() as server:
        yield server


@pytest.fixture
def pg(postgres_server: Server, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Server:
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    # No ~/.postgresql, ~/.pgpass or ~/.pg_service.conf.
    monkeypatch.setenv("HOME", str(tmp_path))
    postgres_server.run("SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return postgres_server
