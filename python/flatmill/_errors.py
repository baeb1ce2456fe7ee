"""Exceptions, warnings and the report."""

from __future__ import annotations

import functools
import json
import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _problems

if TYPE_CHECKING:
    import pyarrow as pa


class _OptionalKeys(TypedDict, total=False):
    """A report has these only if they are not empty, and `added` and `updated` only after an upsert."""

    skipped: list[str]
    filtered_files: list[str]
    reject_sheets: list[str]
    added: int
    updated: int


class Report(_OptionalKeys):
    """What `--report` writes. In a finished run, `read = clean + discarded + filtered`."""

    status: Literal["clean", "rejected", "stopped", "unconfirmed"]
    read: int
    clean: int
    discarded: int
    filtered: int
    rejected: int
    repaired: int
    padded: int
    errors: dict[str, int]
    files: list[dict[str, Any]]
    reject_files: list[str]
    warnings: list[str]


class Error(Exception):
    """Any of flatmill's errors. `report` is the account of the run up to it, if one began."""

    def __init__(self, message: str, report: str | None = None) -> None:
        super().__init__(message)
        self.report: Report | None = json.loads(report) if report else None
        self._problem_lines: Callable[[], bytes] | None = None

    @functools.cached_property
    def problems(self) -> pa.Table | None:
        """Every problem that `write` or `write_fwf` found, as `Reading.problems` has them. Other calls give None."""
        return None if self._problem_lines is None else _problems.table(self._problem_lines())

    def __reduce__(self) -> tuple[Any, ...]:
        # Until they are asked for, the problems may wait in a file that another process cannot read.
        return type(self), self.args, {**vars(self), "problems": self.problems, "_problem_lines": None}


class JobError(Error, ValueError):
    """The job or the call is wrong. Nothing was read."""


class StoppedError(Error):
    """A `stop` action, `max_rejects`, or a failed input or output ended the run. No clean output was delivered."""


class UnconfirmedError(Error):
    """Delivery began and was not confirmed whole. The message says what to look at before a retry."""


class DiscardWarning(UserWarning):
    """Records were left out because of their problems."""


class InputWarning(UserWarning):
    """Something that is no record's problem deserves a look, such as a header line that reads as a record."""


def warn(warning: Warning) -> None:
    """Warns at the line that called the package. `warnings.warn` would not repeat a warning for a later reading."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    module = frame.f_globals.get("__name__", "<string>")
    warnings.warn_explicit(warning, type(warning), frame.f_code.co_filename, frame.f_lineno, module)


def tell(discarded: int, is_all: bool, first_problem: str | None, doubts: list[str]) -> None:
    """Gives a stream's warnings. The native module calls it, with `is_all` once the count of discards is final."""
    if discarded:
        count = "1 record was" if discarded == 1 else f"{discarded:,} records were"
        message = f"{count} discarded" + ("" if is_all else " so far")
        warn(DiscardWarning(f"{message}; the first problem: {first_problem}" if first_problem else message))
    for doubt in doubts:
        warn(InputWarning(doubt))
