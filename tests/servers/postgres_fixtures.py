"""One PostgreSQL server for the whole test run, emptied for each test."""

import os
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
    for name in [name for name in os.environ if name.startswith("PG")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    # No ~/.postgresql/root.crt.
    monkeypatch.setenv("HOME", str(tmp_path))
    postgres_server.run("SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return postgres_server
