"""Jobs and sources, from the forms that callers give them in."""

import contextlib
import datetime
import decimal
import io
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, cast

from . import _frames, _native
from ._errors import JobError
from ._spelling import spelled


class File(Protocol):
    def read(self, size: int, /) -> Any: ...


Path: TypeAlias = str | os.PathLike[str]
Job: TypeAlias = Path | Mapping[str, Any]
Source: TypeAlias = Path | bytes | bytearray | memoryview | File | _frames.Frame
Sources: TypeAlias = Source | Sequence[Source]


def job(given: Job, record: str | Sequence[str] | None = None, inputs: Sources | None = None) -> _native.Job:
    """A dict that names no format reads frames if its `inputs` are frames."""
    if isinstance(given, Mapping):
        first = inputs[0] if isinstance(inputs, list | tuple) and inputs else inputs
        if _frames.is_frame(first) and isinstance(keys := given.get("input") or {}, Mapping):
            given = {**given, "input": {"format": "arrow", **keys}}
        if isinstance(params := given.get("params"), Mapping):
            given = {**given, "params": {name: _param(value, name) for name, value in params.items()}}
        loaded = _native.Job.parse("".join(f"{pair}\n" for pair in _pairs(given)))
    elif isinstance(given, str) and "\n" in given:
        raise JobError("a job is a path, a built-in name or a dict; `tomllib.loads` makes a dict of a job's text")
    else:
        loaded = _native.Job.load(given)
    return loaded if record is None else loaded.with_records(names(record))


def with_choices(job: _native.Job, values: Mapping[str, object] | None, is_strict: bool) -> _native.Job:
    """Applies `set` and `strict`."""
    return with_values(job.with_strict_rules() if is_strict else job, values)


def with_values(job: _native.Job, values: Mapping[str, object] | None, prefix: str = "") -> _native.Job:
    """Applies `set`. A dict in it holds the fields of one record type, as a table does in TOML."""
    if values is not None and not isinstance(values, Mapping):
        raise JobError("`set` is a dict from the names of parameters or fields to their values")
    for name, value in (values or {}).items():
        if isinstance(value, Mapping):
            job = with_values(job, value, f"{prefix}{name}.")
        else:
            job = job.with_value(f"{prefix}{name}", spelled(value, f"{prefix}{name} in `set`"))
    return job


@contextlib.contextmanager
def reporting_refusal(report: Path | None) -> Iterator[None]:
    """Replaces an older report if the call is refused before the engine can do that."""
    try:
        yield
    except JobError:
        if report is not None:
            _native.report_refusal(report)
        raise


def names(given: str | Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


class _Bare(str):
    """A text that goes into TOML without quotes."""


def _param(value: object, name: str) -> object:
    """A parameter has the type of its TOML value, so a decimal or a date must not be quoted here."""
    if isinstance(value, decimal.Decimal | datetime.date | datetime.time):
        return _Bare(spelled(value, f"{name} in `params`"))
    return value


def _pairs(table: Mapping[str, Any]) -> list[str]:
    return [f"{_toml(str(key))} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value: object) -> str:
    """A list's tables get a line each, so that a refusal quotes only the one concerned."""
    match value:
        case _Bare():
            return value
        case Mapping():
            return "{ " + ", ".join(_pairs(value)) + " }"
        case list() | tuple():
            gap = "\n" if any(isinstance(item, Mapping) for item in value) else ""
            return "[" + ", ".join(gap + _toml(item) for item in value) + gap + "]"
        case str() | bool() | int() | float():
            return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
        case os.PathLike():
            return _toml(os.fsdecode(value))
        case decimal.Decimal():
            return _toml(f"{value:f}")
        case datetime.date() | datetime.time():
            return _toml(str(value))
        case _ if hasattr(value, "tolist"):
            return _toml(value.tolist())
    raise JobError(f"a job holds texts, numbers, booleans, lists and dicts, not {type(value).__name__}")


def sources(given: Sources | None) -> list[_native.Source]:
    """None leaves it to the job's `path`."""
    if given is None:
        return []
    if isinstance(given, (str, bytes, bytearray, memoryview)) or not isinstance(given, Sequence):
        return [source(given)]
    if not given:
        raise JobError("the list of sources is empty")
    return [source(each) for each in cast(Sequence[Source], given)]


def source(given: Source) -> _native.Source:
    if _frames.is_frame(given):
        return _native.Source.frame(_frames.name(given), _frames.stream(given), _frames.is_reusable(given))
    if isinstance(given, str) and given == "-":
        return _native.Source.file("-", io.FileIO(0, closefd=False))
    if isinstance(given, str | os.PathLike):
        return _native.Source.path(given)
    if isinstance(given, bytes | bytearray | memoryview):
        return _native.Source.data(bytes(given))
    if isinstance(given, io.TextIOBase):
        raise JobError(f'{name(given)} gives text, but the job does the decoding: open it with "rb", or give bytes')
    if not hasattr(given, "read"):
        raise TypeError(f"a source is a path, a glob, bytes, a file object or a data frame, not {type(given).__name__}")
    return _native.Source.file(name(given), given)


def name(file: object) -> str:
    """What messages call a file object."""
    own = getattr(file, "name", None)
    return own.encode(errors="replace").decode() if isinstance(own, str) and own else "<file>"
