"""A running `flatmill ui`, and a client of its routes."""

import io
import json
import re
import subprocess
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes


class PageServer:
    def __init__(self, binary: Path, *args: str, env: dict[str, str] | None = None) -> None:
        command: list[str | Path] = [binary, "ui", *args, "--port", "0", "--no-open"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env, text=True)
        assert self.process.stdout
        address = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=(\w{32,})\n", self.process.stdout.readline())
        assert address
        self.port, self.token = int(address[1]), address[2]

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate(timeout=30)

    def send(self, method: str, path: str, body: bytes | IO[bytes] | None = None, **headers: str) -> Reply:
        """Has no token, unless it is given one."""
        connection = HTTPConnection("127.0.0.1", self.port, timeout=120, blocksize=1 << 20)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json", **headers})
            reply = connection.getresponse()
            return Reply(reply.status, reply.headers, reply.read())
        finally:
            connection.close()

    def ask(self, method: str, path: str, body: bytes | IO[bytes] | None = None, status: int = 200) -> Any:
        reply = self.send(method, f"/api/{path}", body, Authorization=f"Bearer {self.token}")
        assert reply.status == status, reply.body
        return json.loads(reply.body)

    def post(self, path: str, status: int = 200, /, **body: Any) -> Any:
        return self.ask("POST", path, json.dumps(body).encode(), status)

    def upload(self, data: bytes | IO[bytes], name: str = "in.txt") -> int:
        return int(self.ask("POST", f"files?name={quote(name)}", data)["id"])

    def preview(self, toml: str, data: bytes, **more: Any) -> Any:
        return self.post("preview", toml=toml, file=self.upload(data), **more)

    def test(self, toml: str, file: int, **more: Any) -> Any:
        """Waits for its end."""
        test = self.post("tests", toml=toml, file=file, **more)
        while test["state"] == "running":
            time.sleep(0.01)
            test = self.ask("GET", f"tests/{test['id']}")
        return test

    def download(self, path: str, /, **body: Any) -> bytes:
        reply = self.send("GET", f"{self.post(path, **body)['url']}?token={self.token}")
        assert reply.status == 200 and reply.headers["Content-Disposition"].startswith("attachment"), reply.body
        return reply.body


Start = Callable[..., PageServer]


def members(archive: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(archive)) as files:
        return {name: files.read(name) for name in files.namelist()}
