"""Writing tables in a job's layout."""

import contextlib
import io
import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from typing import Any, Protocol, TypeAlias

from . import _given, _native
from ._errors import DiscardWarning, Error, InputWarning, JobError, Report, UnconfirmedError, warn


class Writable(Protocol):
    def write(self, data: bytes, /) -> Any: ...


Target: TypeAlias = _given.Path | Writable


def write(
    job: _given.Job,
    frame: _given.Sources,
    path: Target,
    *,
    record: str | None = None,
    set: Mapping[str, object] | None = None,
    max_rejects: int | str | None = None,
    rejects: _given.Path | None = None,
    reject_sheet: _given.Path | None = None,
    encoding: str | None = None,
    report: _given.Path | None = None,
    repairs: _given.Path | None = None,
    sheet: str | None = None,
    query: str | None = None,
    table_encoding: str | None = None,
    threads: int | None = None,
    resubmit: bool = False,
) -> Report:
    """Writes a table in the layout of `job`, as `flatmill write` does, and returns the report.

    `frame` is a pandas or Polars frame, any Arrow stream, a table's path, or a list of them. `path` is a path, a URL
    or a binary file object. `record` is the rows' record type, and `set` gives values to the job's `[params]` and to
    fields that have no column. The job's strict rules always apply.

    If any row cannot be written, nothing is, and the `problems` of the `StoppedError` has them all. `max_rejects`, a
    count or a share such as "5%", lets the other rows be written. Those left out then go to a reject file.
    """
    with _given.reporting_refusal(report):
        loaded = _given.with_values(_given.job(job, record), set)
        loaded = loaded if max_rejects is None else loaded.with_max_rejects(str(max_rejects))
        loaded = loaded if encoding is None else loaded.with_encoding(encoding)
        if frame is None:
            raise TypeError("`frame` is a data frame, an Arrow stream or a table's path, not None")
        sources = _given.sources(frame)
    paths = dict(rejects=rejects, reject_sheet=reject_sheet, report=report, repairs=repairs)
    settings = {**paths, "threads": threads, "resubmit": resubmit}
    return write_sources(loaded, sources, path, settings, dict(query=query, sheet=sheet, encoding=table_encoding))


def write_sources(
    job: _native.Job,
    sources: list[_native.Source],
    path: Target,
    settings: Mapping[str, object],
    table: Mapping[str, object] | None = None,
) -> Report:
    """`settings` and `table` need only the keys that are wanted."""
    unset = dict(format=None, rejects=None, reject_sheet=None, report=None, repairs=None, threads=None, resubmit=False)
    table = table or dict(query=None, sheet=None, encoding=None)
    problems = _native.Problems()
    with _output(path, job.has_recipients) as output:
        try:
            text = _native.write(job, sources, {**unset, **settings, "output": output}, table, problems)
        except Error as error:
            error.args = (_listing(_with_arguments(str(error)), problems, error.report),)
            error._problem_lines = problems.lines
            raise
    outcome: Report = json.loads(text)
    if count := outcome["discarded"]:
        rows = "1 row was" if count == 1 else f"{count:,} rows were"
        kept = "".join(f"; see {name}" for name in outcome["reject_files"][:1])
        warn(DiscardWarning(_listing(f"{rows} left out{kept}", problems, outcome)))
    for doubt in outcome["warnings"]:
        warn(InputWarning(doubt))
    return outcome


def _with_arguments(message: str) -> str:
    """The engine's advice names the command's flags, and here each is an argument or an option."""
    flag = r"`--(max-rejects|record|set|query|sheet|table-encoding|resubmit)`"
    return re.sub(flag, lambda found: f"`{found[1].replace('-', '_')}`", message)


def _listing(message: str, problems: _native.Problems, report: Report | None) -> str:
    """Adds the first problems to a message, a line for each."""
    first = problems.first()
    more = sum(report["errors"].values()) - len(first) if report else 0
    lines = [each for each in first if each not in message] + [f"and {more:,} more"] * (more > 0)
    return "\n  ".join([message, *lines])


def literal(path: str) -> str:
    """A path in which the engine sees no word such as `{timestamp}`."""
    return path.replace("{", "{{")


@contextlib.contextmanager
def _output(target: Target, is_encrypted: bool) -> Iterator[_given.Path]:
    """The path for the engine. A file object cannot take anything back, so it gets a copy of the finished file."""
    if isinstance(target, str | os.PathLike):
        yield target
        return
    if isinstance(target, io.TextIOBase):
        raise JobError(f'{_given.name(target)} takes text, but the job does the encoding: open it with "wb"')
    if not hasattr(target, "write"):
        raise TypeError(f"`path` is a path or a binary file object, not {type(target).__name__}")
    with tempfile.TemporaryDirectory() as folder:
        finished = os.path.join(folder, "output.pgp" if is_encrypted else "output")
        yield literal(finished)
        try:
            _copy(finished, target)
        except Exception as cause:
            raise UnconfirmedError(f"{_given.name(target)} may hold only a part of the file: {cause}") from cause


def _copy(path: str, target: Writable) -> None:
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            while chunk:
                # A raw file may take a part, or nothing if it does not block. Others may give no count.
                count = target.write(chunk)
                if count == 0 or count is None and isinstance(target, io.RawIOBase):
                    raise BlockingIOError("it takes no more bytes")
                chunk = chunk[count:] if type(count) is int else b""
    if hasattr(target, "flush"):
        target.flush()
