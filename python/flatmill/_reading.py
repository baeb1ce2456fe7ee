"""A job's clean records as an Arrow stream."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from . import _given, _native, _problems
from ._errors import Report

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa

_UNREAD = "it has not been read to its end yet: call `to_arrow()`, or give it to pyarrow, Polars or DuckDB"


def read(
    job: _given.Job,
    source: _given.Sources | None = None,
    *,
    record: str | None = None,
    columns: Sequence[str] | None = None,
    set: Mapping[str, object] | None = None,
    strict: bool = False,
    rejects: _given.Path | None = None,
    reject_sheet: _given.Path | None = None,
    threads: int | None = None,
) -> Reading:
    """Checks `job` now, and reads `source` when the result is used.

    `job` is a path, a built-in name or a dict. `source` is a path, a glob, a URL, bytes, a binary file object, a
    data frame or any other Arrow stream, or a list of them; by default the job's `path`. `record` picks one of several
    record types. `columns` picks from its columns, and changes no verdict. `set` gives values to the job's
    `[params]`, and `strict` applies its strict rules too. `rejects` names a reject file, and `reject_sheet` a sheet to
    send back; no other file is written.
    """
    loaded = _given.with_choices(_given.job(job, record, source), set, strict)
    return Reading(loaded, _given.sources(source), columns, rejects, reject_sheet, threads)


class Reading:
    """Clean records, which pyarrow, Polars, pandas and DuckDB take directly. Get one from `read` or `read_fwf`.

    Each use reads the source, the job's lists and the date anew, so one over a file object can be used only once.
    """

    def __init__(
        self,
        job: _native.Job,
        sources: list[_native.Source],
        columns: Sequence[str] | None = None,
        rejects: _given.Path | None = None,
        reject_sheet: _given.Path | None = None,
        threads: int | None = None,
        *,
        floats: bool = False,
    ) -> None:
        reader = _native.Reader(job, sources, rejects, reject_sheet, threads)
        self._job = job
        self._exact = reader if columns is None else reader.select(_given.names(columns))
        self._reader = self._exact.with_floats() if floats else self._exact

    def __arrow_c_schema__(self) -> object:
        return self._reader.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._reader.capsule()

    def to_arrow(self) -> pa.Table:
        import pyarrow as pa

        return pa.table(self._reader.stream().take(None))

    def to_polars(self) -> pl.DataFrame:
        """Quicker than `polars.DataFrame(reading)`, since all threads put the texts into Polars' own form."""
        import polars as pl

        return pl.DataFrame(self._reader.with_views().stream().take(None))

    def to_pandas(self, *, exact: bool = False) -> pd.DataFrame:
        """A frame with pandas' own types. Integers are `Int64`, which has nulls.

        A decimal column becomes floats or integers, unless that would lose a digit of one of its values. Such a column
        holds `decimal.Decimal` objects, and with `exact` every decimal column does.
        """
        import pyarrow as pa

        from . import _pandas

        batches = self._exact.stream().take(None)
        if exact:
            return _pandas.frame(pa.table(batches))
        return _pandas.frame(_pandas.with_integers(pa.table(batches.with_floats())))

    @property
    def schema(self) -> pa.Schema:
        import pyarrow as pa

        return pa.schema(self)

    @property
    def job(self) -> str:
        """The job as TOML. Save one that `read_fwf` inferred, to read later files in the same way."""
        return self._job.text

    @property
    def report(self) -> Report:
        """The counts of the last use that reached the end or was stopped."""
        text = self._reader.report()
        if text is None:
            raise RuntimeError(f"there is no report, as {_UNREAD}")
        report: Report = json.loads(text)
        return report

    @property
    def problems(self) -> pa.Table:
        """Every problem of that use, in input order: file, line, record, field, error, value and message.

        `others` lists the further faults of a rejected record, each with those same keys.
        """
        lines = self._reader.problems()
        if lines is None:
            raise RuntimeError(f"the problems are not known, as {_UNREAD}")
        return _problems.table(lines)
