"""A PostgreSQL server of our own on loopback, and a proxy that cuts connections to it."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PASSWORD = "s3cr@t/p{a}ss?:%zz"
# `tls` may connect only with TLS, and `plain` only without.
RULES = """
local     all all             trust
hostssl   all tls   127.0.0.1/32 scram-sha-256
hostnossl all plain 127.0.0.1/32 scram-sha-256
host      all owner 127.0.0.1/32 scram-sha-256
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

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """A number with decimals comes as its text."""
        found = self.run(f"SELECT row_to_json(found) FROM ({sql}) found").split("\n")[:-1]
        pairs = (json.loads(row, parse_float=str, object_pairs_hook=list) for row in found)
        return [tuple(value for _, value in row) for row in pairs]


@contextmanager
def serve() -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as probe:
        server = Server(Path(scratch), probe.getsockname()[1])
        # PostgreSQL refuses to run as root.
        user = "nobody" if os.geteuid() == 0 else None
        if user:
            shutil.chown(scratch, user)

        def call(*command: str) -> None:
            subprocess.run(command, cwd=scratch, user=user, check=True, capture_output=True)

        def certify(name: str, more: str = "") -> None:
            key = f"-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout {name}.key"
            call(*f"openssl req -x509 {key} -subj /CN={name} -out {name}.crt {more}".split())

        certify("ca")
        certify("other")
        certify(
            "own", "-CA ca.crt -CAkey ca.key -addext subjectAltName=DNS:localhost -addext basicConstraints=CA:FALSE"
        )
        call(program("initdb"), "-Ddata", "-Uowner", "-EUTF8", "--no-locale", "--no-sync")
        (server.folder / "data/pg_hba.conf").write_text(RULES)
        options = (
            f"-h 127.0.0.1 -p {server.port} -k {scratch} --ssl=on --ssl_cert_file=../own.crt --ssl_key_file=../own.key"
        )
        probe.close()
        call(program("pg_ctl"), "start", "-Ddata", "-llog", "-o", options)
        try:
            server.run("CREATE USER tls SUPERUSER; CREATE USER plain SUPERUSER")
            server.run("".join(f"ALTER USER {name} PASSWORD '{PASSWORD}';" for name in ["owner", "tls", "plain"]))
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
