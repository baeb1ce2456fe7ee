"""A PostgreSQL server of our own on loopback, and a proxy that cuts connections to it."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from servers.certificates import certify, issued_by

PASSWORD = "s3cr@t/p{a}ss?:%zz"
# `tls` may connect only with TLS, and `plain` only without. `holder` needs a certificate that ca.crt signed.
# For the database `template1`, the server asks `owner` for the password as it is.
RULES = """
local     all plain           scram-sha-256
local     all all             trust
host      template1 owner 127.0.0.1/32 password
hostssl   all tls   127.0.0.1/32 scram-sha-256
hostnossl all plain 127.0.0.1/32 scram-sha-256
host      all owner 127.0.0.1/32 scram-sha-256
hostssl   all holder 127.0.0.1/32 cert
"""


def program(name: str) -> str:
    """Debian keeps the server's programs off the PATH."""
    return str(max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default=name))


@dataclass
class Server:
    """`folder` has ca.crt, which signed its certificate for the name localhost, and other.crt, which did not."""

    folder: Path
    port: int

    def url(self, query: str = "", user: str = "owner", host: str = "127.0.0.1", port: int = 0) -> str:
        return f"postgres://{user}@{host}:{port or self.port}/postgres" + (f"?{query}" if query else "")

    def psql(self) -> list[str]:
        return [
            program("psql"),
            "-XqAt",
            "-vON_ERROR_STOP=1",
            f"-h{self.folder}",
            f"-p{self.port}",
            "-Uowner",
            "postgres",
        ]

    def run(self, sql: str) -> str:
        return subprocess.run(self.psql(), input=sql, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout

    def show(self, certificate: Path) -> None:
        """Makes it show this certificate from now on."""
        for suffix in [".crt", ".key"]:
            (self.folder / f"own{suffix}").write_bytes(certificate.with_suffix(suffix).read_bytes())
        loaded = self.run("SELECT pg_conf_load_time()")
        self.run("SELECT pg_reload_conf()")
        while self.run("SELECT pg_conf_load_time()") == loaded:
            time.sleep(0.01)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """A number with decimals comes as its text."""
        found = self.run(f"SELECT row_to_json(found) FROM ({sql}) found").split("\n")[:-1]
        pairs = (json.loads(row, parse_float=str, object_pairs_hook=list) for row in found)
        return [tuple(value for _, value in row) for row in pairs]


@contextmanager
def serve(standby: bool = False, tls: bool = True) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as probe:
        server = Server(Path(scratch), probe.getsockname()[1])
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        authority = certify(server.folder, "ca", "ca")
        certify(server.folder, "other", "other")
        certify(server.folder, "own", "own", issued_by(authority, "DNS:localhost"))
        if user:
            for path in [server.folder, *server.folder.iterdir()]:
                shutil.chown(path, user)

        def call(*command: str) -> None:
            subprocess.run(command, cwd=scratch, user=user, check=True, capture_output=True)

        call(program("initdb"), "-Ddata", "-Uowner", "-EUTF8", "--no-locale", "--no-sync")
        (server.folder / "data/pg_hba.conf").write_text(RULES)
        files = "--ssl_cert_file=../own.crt --ssl_key_file=../own.key --ssl_ca_file=../ca.crt"
        options = f"-h 127.0.0.1 -p {server.port} -k {scratch} --ssl={tls} {files}"
        probe.close()
        call(program("pg_ctl"), "start", "-Ddata", "-llog", "-o", options)
        try:
            server.run("CREATE USER tls SUPERUSER; CREATE USER plain SUPERUSER; CREATE USER holder SUPERUSER")
            server.run("".join(f"ALTER USER {name} PASSWORD '{PASSWORD}';" for name in ["owner", "tls", "plain"]))
            if standby:
                (server.folder / "data/standby.signal").touch()
                call(program("pg_ctl"), "restart", "-Ddata", "-llog")
            yield server
        finally:
            call(program("pg_ctl"), "stop", "-Ddata", "-mimmediate")


@contextmanager
def cutting(server: Server, mark: bytes, deliver: bool = False) -> Iterator[str]:
    """A URL whose connection is cut when `mark` passes either way. With `deliver`, the server still gets it."""
    marked = threading.Event()

    def relay(source: socket.socket, target: socket.socket, is_answer: bool) -> None:
        seen = b""
        with suppress(OSError):
            while (chunk := source.recv(1 << 16)) and not (is_answer and marked.is_set()):
                seen = seen[-len(mark) :] + chunk
                if mark in seen:
                    marked.set()
                    if not deliver:
                        break
                target.sendall(chunk)
        for end in (source, target):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def carry() -> None:
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", server.port)) as upstream:
            answers = threading.Thread(target=relay, args=(upstream, client, True), daemon=True)
            answers.start()
            relay(client, upstream, False)
            answers.join()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=carry, daemon=True)
        thread.start()
        yield server.url("sslmode=disable", port=listener.getsockname()[1])
        thread.join(30)
        assert marked.is_set()
