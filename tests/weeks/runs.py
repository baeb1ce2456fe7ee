"""A run of flatmill that can be halted at an exact point.

Linux can send a signal whenever a file in a folder is read, made, renamed or deleted. With SIGSTOP as that signal, a
run halts after each such call. So a kill can be aimed between two steps of delivery, however busy the machine is.
"""

import fcntl
import os
import signal
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from random import Random

from conftest import BINARY


@dataclass
class Ending:
    """A signal gives a negative code."""

    code: int
    said: str

    @property
    def has_delivered(self) -> bool:
        return self.code in (0, 1)


class Run:
    def __init__(self, args: Iterable[object], watching: Iterable[str], reads: bool, variables: dict[str, str]) -> None:
        """It halts after each change in the folders of `watching`, and with `reads` after each read too."""
        # The shell holds the run back until its folders are watched.
        command = ["sh", "-c", 'read go; exec "$@"', "sh", str(BINARY), "run", "job.toml", *map(str, args)]
        environment = {**os.environ, **variables}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, env=environment)
        self.folders = [os.open(folder, os.O_RDONLY) for folder in watching]
        events = fcntl.DN_CREATE | fcntl.DN_RENAME | fcntl.DN_DELETE | (fcntl.DN_ACCESS if reads else 0)
        for folder in self.folders:
            fcntl.fcntl(folder, fcntl.F_SETOWN, self.process.pid)
            fcntl.fcntl(folder, fcntl.F_SETSIG, signal.SIGSTOP)
            fcntl.fcntl(folder, fcntl.F_NOTIFY, events | fcntl.DN_MULTISHOT)
        self.is_halted = False
        assert self.process.stdin
        self.process.stdin.write(b"\n")
        self.process.stdin.flush()

    def step(self, count: int = 1) -> bool:
        """Lets it go on until it has halted `count` times. False if it has ended."""
        for _ in range(count):
            if self.is_halted:
                os.kill(self.process.pid, signal.SIGCONT)
            change = os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
            self.is_halted = change is not None and change.si_code == os.CLD_STOPPED
        return self.is_halted

    def step_until(self, is_there: Callable[[], object]) -> bool:
        while self.step():
            if is_there():
                return True
        return False

    def edge_on(self, random: Random) -> None:
        """Lets it go a part of the way to its next halt. On a disk a change is one call, which has no parts."""

    def has_open(self, path: str) -> bool:
        return any(link.resolve() == Path(path).resolve() for link in Path(f"/proc/{self.process.pid}/fd").iterdir())

    def release(self) -> None:
        """Lets it go on, never to halt again."""
        while self.folders:
            os.close(self.folders.pop())
        self.process.send_signal(signal.SIGCONT)

    def give_time(self, seconds: float) -> None:
        """Waits for its end, but no longer than that."""
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(seconds)

    def end(self) -> Ending:
        self.release()
        try:
            said = self.process.communicate(timeout=120)[1]
        finally:
            self.process.kill()
        return Ending(self.process.returncode, said.decode())
