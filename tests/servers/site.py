"""What a test knows of a file server."""

import os
from dataclasses import dataclass
from pathlib import Path

# Tests pass it as ${SECRET}.
PASSWORD = "s3cr@t/%41#:?x={y}"
# What a server's command needs in front for the modes of files to bind it, as they do not bind root.
BOUND_BY_MODES = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search"] if os.geteuid() == 0 else []


@dataclass
class Site:
    scheme: str
    credentials: str
    port: int
    root: Path
    # What a URL's path needs in front to reach the root.
    prefix: str = ""

    def url(self, path: str) -> str:
        return f"{self.scheme}://{self.credentials}@127.0.0.1:{self.port}/{self.prefix}{path}"

    def put(self, path: str, data: bytes) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(data)

    def rename(self, path: str, new_path: str) -> None:
        (self.root / path).replace(self.root / new_path)

    def files(self, folder: str = "") -> dict[str, bytes]:
        paths = (self.root / folder).rglob("*")
        return {str(path.relative_to(self.root)): path.read_bytes() for path in paths if path.is_file()}
