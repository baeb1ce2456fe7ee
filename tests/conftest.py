"""Runs the flatmill binary named by FLATMILL, each test in an empty working folder."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from seeds import SEED
from servers.page import PageServer, Start

pytest_plugins = ["servers.gnupg_fixtures", "servers.postgres_fixtures", "servers.s3_fixtures"]

BINARY = Path(os.environ.get("FLATMILL", Path(__file__).parents[1] / "target/debug/flatmill")).resolve()

os.environ["SPARK_CONF_DIR"] = str(Path(__file__).resolve().parent / "servers/spark")

# A test that reaches S3 gives the endpoint and the keys itself, and no client may look for others.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if terminalreporter.stats.get("failed"):
        terminalreporter.write_line(f"FLATMILL_SEED={SEED} repeats this run's random cases.")


class Flatmill:
    """Calls `flatmill run job.toml`; keyword options go to subprocess."""

    def job(self, text: str) -> None:
        Path("job.toml").write_text(text, encoding="utf-8")

    def start(self, *args: str | Path, **options: Any) -> subprocess.Popen[bytes]:
        return subprocess.Popen([BINARY, "run", "job.toml", *args], **options)

    def run(self, *args: str | Path, exit_code: int = 0, **options: Any) -> subprocess.CompletedProcess[bytes]:
        return self.call("run", "job.toml", *args, exit_code=exit_code, **options)

    def call(self, *args: str | Path, exit_code: int | None = 0, **options: Any) -> subprocess.CompletedProcess[bytes]:
        """Any other command. With no `exit_code`, any will do."""
        done = subprocess.run([BINARY, *args], capture_output=True, timeout=120, **options)
        assert exit_code in {None, done.returncode}, done.stderr.decode(errors="replace")
        return done


@pytest.fixture
def flatmill(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Flatmill:
    monkeypatch.chdir(tmp_path)
    return Flatmill()


@pytest.fixture
def start(flatmill: Flatmill, tmp_path: Path, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Start]:
    """Starts `flatmill ui` with some arguments and variables. The servers of one test share their drafts."""
    servers: list[PageServer] = []
    (tmp_path / "tmp").mkdir()
    folders = {"TMPDIR": str(tmp_path / "tmp"), "XDG_STATE_HOME": str(tmp_path_factory.mktemp("state"))}

    def begin(*args: str, **env: str) -> PageServer:
        servers.append(PageServer(BINARY, *args, env={**os.environ, **folders, **env}))
        return servers[-1]

    yield begin
    for server in servers:
        server.close()


@pytest.fixture
def ui(start: Start) -> PageServer:
    return start()
