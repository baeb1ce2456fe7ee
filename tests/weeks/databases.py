"""Reads back all the rows that a week has delivered so far."""

import shutil
import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from typing import Protocol

from servers.postgres import Server

from weeks.formats import PARENTS
from weeks.records import Row

COLUMNS = "under, code, amount, name"


class Database(Protocol):
    def url(self) -> str: ...

    def rows(self) -> Counter[Row]: ...


class Sqlite:
    def url(self) -> str:
        return "db/week.db"

    def rows(self) -> Counter[Row]:
        """Reads a copy, so that the journal of a killed run is left for the next run to find."""
        with tempfile.TemporaryDirectory() as scratch:
            shutil.copytree("db", f"{scratch}/db")
            with closing(sqlite3.connect(f"{scratch}/{self.url()}")) as database:
                tables = [name for (name,) in database.execute("SELECT name FROM sqlite_schema") if name in PARENTS]
                queries = [f"SELECT '{table}', {COLUMNS} FROM {table}" for table in tables]
                return Counter(row for query in queries for row in database.execute(query))


class Postgres:
    def __init__(self, server: Server) -> None:
        self.server = server
        server.run("SET client_min_messages = error; DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    def url(self) -> str:
        """Its socket needs no password, whose hashing is most of a run's time in a debug build."""
        return self.server.url(f"host={self.server.folder}")

    def rows(self) -> Counter[Row]:
        """Waits first for the server to end any transaction of a killed run, which it may still commit."""
        printed = self.server.run(f"""
            DO $$ BEGIN
              WHILE EXISTS (
                SELECT FROM pg_stat_activity
                WHERE backend_type = 'client backend' AND pid <> pg_backend_pid() AND xact_start IS NOT NULL
              ) LOOP
                PERFORM pg_sleep(0.005), pg_stat_clear_snapshot();
              END LOOP;
            END $$;
            SELECT format('SELECT %L, {COLUMNS} FROM %I', tablename, tablename)
            FROM pg_tables WHERE tablename IN {tuple(PARENTS)} \\gexec
            """)
        cells = (line.split("|") for line in printed.splitlines())
        return Counter((table, under, int(code), int(amount), name) for table, under, code, amount, name in cells)
