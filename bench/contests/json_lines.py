"""JSON Lines input."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rig import Contest, Rig, job

from .cleansing import CHECKS


@contextmanager
def payments(rig: Rig) -> Iterator[Contest]:
    def make(path: Path) -> None:
        trial = rig.run("plain", job("payments"), rig.workload("payments"), "out.jsonl")
        trial.timed()
        trial.output.rename(path)

    source = rig.made("payments.jsonl", make)
    text = '[input]\nformat = "json"\n' + job("payments", positional=False, more=CHECKS) + 'path = "/"\n'
    yield rig.by_byte(rig.run("json", text, source), source)
