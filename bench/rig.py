"""What the benchmarks share: jobs for the workloads, generated inputs, and timed processes."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from workloads import WORKLOADS, Column

HERE = Path(__file__).parent


def field(column: Column, positional: bool = True, more: str = "") -> str:
    keys = [f'name = "{column.name}"']
    if positional:
        keys += [f"start = {column.start}", f"width = {column.width}"]
    if column.type != "text":
        keys.append(f'type = "{column.type}"')
    if column.type == "decimal":
        keys.append(f"scale = {column.scale}" + (", implied = true" if positional else ""))
    if column.type == "date" and positional:
        keys.append('format = "yyyyMMdd"')
    if column.null:
        keys.append(f'null = ["{column.null}"]')
    return "{ " + ", ".join(filter(None, [*keys, more])) + " }"


def job(workload: str, positional: bool = True, more: Mapping[str, str] | None = None, computed: str = "") -> str:
    """A workload's record. Without positions, it reads the spellings of a CSV output. `more` has keys by field."""
    fields = [field(c, positional, (more or {}).get(c.name, "")) for c in WORKLOADS[workload].columns]
    return "[[record]]\nfields = [\n" + "".join(f"  {line},\n" for line in [*fields, computed] if line) + "]\n"


@dataclass
class Trial:
    """A whole process, which writes `output`."""

    command: Sequence[str | Path]
    output: Path
    exit: int = 0
    before: Callable[[], object] = lambda: None

    def timed(self) -> tuple[float, float]:
        """Wall seconds and peak megabytes of one run."""
        self.output.unlink(missing_ok=True)
        self.before()
        # Or one run would pay for writing back the last one's output.
        os.sync()
        peak = self.output.with_name("peak.txt")
        # A child's peak counts its parent's, so a small parent stands in between.
        command = ["/usr/bin/time", "-qf%M", "-o", peak, *self.command]
        start = time.perf_counter()
        status = subprocess.run(command, check=False).returncode
        seconds = time.perf_counter() - start
        if status != self.exit:
            sys.exit(f"exit {status}: {' '.join(map(str, self.command))}")
        return seconds, int(peak.read_text()) / 1024


@dataclass
class Contest:
    ours: Trial
    beside: str
    other: Trial
    # What the ratio of their times is multiplied by, to compare inputs of different sizes byte for byte.
    weight: float = 1


@dataclass
class Rig:
    binary: str
    folder: Path
    megabytes: int

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """A generated file, made on first use."""
        path = self.folder / f"{self.megabytes}-{name}"
        if not path.exists():
            part = path.with_name(f"part-{path.name}")
            make(part)
            part.rename(path)
        return path

    def workload(self, name: str) -> Path:
        command: list[str | Path] = [sys.executable, HERE / "gen.py", name, str(self.megabytes)]
        return self.made(f"{name}.txt", lambda path: subprocess.run([*command, path], check=True))

    def run(self, name: str, text: str, source: Path, output: str = "out.csv", flags: Sequence[str] = ()) -> Trial:
        """flatmill with this job."""
        path, out = self.folder / f"{name}.toml", self.folder / output
        path.write_text(text)
        rejects = self.folder / "rejected.txt"
        return Trial([self.binary, "run", "-q", path, source, "-o", out, "--rejects", rejects, *flags], out)

    def plain(self) -> Trial:
        return self.run("plain", job("payments"), self.workload("payments"))

    def payments_csv(self) -> Path:
        """The plain path's output."""
        plain = self.plain()
        return self.made("payments.csv", lambda path: (plain.timed(), plain.output.rename(path)))

    def by_byte(self, ours: Trial, source: Path) -> Contest:
        weight = self.workload("payments").stat().st_size / source.stat().st_size
        return Contest(ours, "the plain path, byte for byte", self.plain(), weight)
