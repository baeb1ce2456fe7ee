"""A job as a Polars source."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from . import _given, _native

if TYPE_CHECKING:
    import polars as pl

_ROWS = 100_000


def _check_version(version: str) -> None:
    """These versions panic when a sort with a limit is pushed down to a source that is written in Python."""
    if re.match(r"1\.(39|4[0-3])\.", version):
        raise ImportError(
            f"Polars {version} panics on queries such as `scan_polars(...).sort(...).head(...)`: "
            'run `pip install "polars>=1.44.1"`, or use `read(...).to_polars()`'
        )


def scan_polars(
    job: _given.Job,
    source: _given.Sources | None = None,
    *,
    record: str | None = None,
    set: Mapping[str, object] | None = None,
    strict: bool = False,
    rejects: _given.Path | None = None,
    reject_sheet: _given.Path | None = None,
    threads: int | None = None,
) -> pl.LazyFrame:
    """A lazy frame that reads `source` each time it is collected. The arguments are those of `read`."""
    import polars as pl
    from polars.io.plugins import register_io_source

    _check_version(pl.__version__)
    loaded = _given.with_choices(_given.job(job, record, source), set, strict)
    reader = _native.Reader(loaded, _given.sources(source), rejects, reject_sheet, threads).with_views()
    schema = pl.Schema(reader)

    def frames(columns: list[str] | None, test: pl.Expr | None, most: int | None, _: object) -> Iterator[pl.DataFrame]:
        wanted = schema.names() if columns is None else columns
        tested = [] if test is None else test.meta.root_names()
        # A frame with no columns would lose its height.
        stream = reader.select(list(dict.fromkeys(wanted + tested)) or schema.names()[:1]).stream()
        # Polars passes a limit down only if it applies before the filter.
        while most != 0 and (batches := stream.take(min(most or _ROWS, _ROWS))):
            frame = pl.DataFrame(batches)
            if most is not None:
                frame = frame.head(most)
                most -= frame.height
            frame = frame if test is None else frame.filter(test)
            yield frame.drop(name for name in frame.columns if name not in wanted)

    return register_io_source(frames, schema=schema)
