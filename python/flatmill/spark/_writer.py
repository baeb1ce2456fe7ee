"""Writes a frame as one file.

Parents, sequence numbers and totals depend on all the rows before them, so no task can write its part alone. Each task
stages its rows in Arrow's format, in a hidden folder beside the file. The driver then writes them in partition order.
"""

import contextlib
import posixpath
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pyarrow as pa
from pyarrow import fs
from pyspark.sql.datasource import DataSourceArrowWriter, WriterCommitMessage

from .. import _native
from .._errors import Error, JobError, StoppedError
from .._write import literal, write_sources
from . import _files
from ._shipped import ShippedJob
from ._store import store_for


@dataclass
class Part(WriterCommitMessage):
    """The file that one attempt of a task has staged. Spark commits one attempt of each task."""

    path: str
    rows: int


@dataclass
class Layout:
    """Holds all that the job needs, since the commit runs in another process."""

    shipped: ShippedJob
    max_rejects: str | None
    encoding: str | None

    def write(self, batches: pa.RecordBatchReader, output: Path, rejects: str | None = None) -> None:
        job = self.shipped.job()
        job = job if self.max_rejects is None else job.with_max_rejects(self.max_rejects)
        job = job if self.encoding is None else job.with_encoding(self.encoding)
        source = _native.Source.frame("<DataFrame>", batches, False)
        write_sources(job, [source], literal(str(output)), {"rejects": rejects})


@dataclass
class Writer(DataSourceArrowWriter):
    layout: Layout
    schema: pa.Schema
    path: str
    overwrites: bool
    rejects: str | None
    id: str = field(default_factory=lambda: uuid.uuid4().hex)

    def check(self) -> None:
        """Refuses a wrong path, column or option before Spark runs the query."""
        self._check_path()
        if self.layout.shipped.job().has_recipients:
            why = "Spark's tasks store their rows unencrypted until the file is written"
            raise JobError(f"the job has `recipients` in [pgp], and {why}: use `flatmill.write` instead")
        with tempfile.TemporaryDirectory() as folder:
            try:
                self.layout.write(self.schema.empty_table().to_reader(), Path(folder, "output"))
            except Error as error:
                # What is found once the writing has begun may only be due to the lack of rows.
                if error.report is None:
                    raise

    def _check_path(self) -> None:
        system, path = _files.locate(self.path)
        found = system.get_file_info(path).type
        if found == fs.FileType.Directory:
            raise JobError(f"{path} is a folder, and flatmill writes one file: give `save` that file's path")
        if found != fs.FileType.NotFound and not self.overwrites:
            raise JobError(f'{path} exists, and a written file is never added to: use .mode("overwrite") to replace it')

    def _staging(self) -> tuple[fs.FileSystem, str]:
        system, path = _files.locate(self.path)
        return system, posixpath.join(posixpath.dirname(path), f".flatmill-{self.id}")

    def write(self, iterator: Iterator[pa.RecordBatch]) -> Part:
        system, folder = self._staging()
        system.create_dir(folder)
        part = Part(posixpath.join(folder, uuid.uuid4().hex), 0)
        options = pa.ipc.IpcWriteOptions(compression="lz4")
        with system.open_output_stream(part.path) as file, pa.ipc.new_stream(file, self.schema, options=options) as out:
            for batch in iterator:
                out.write_batch(batch.cast(self.schema))
                part.rows += batch.num_rows
        return part

    def _batches(self, messages: list[WriterCommitMessage | None]) -> Iterator[pa.RecordBatch]:
        """Spark gives the messages in the order of the partitions."""
        system, _ = self._staging()
        for part in messages:
            assert isinstance(part, Part)
            if not system.get_file_info(part.path).is_file:
                advice = "save to a file system that the driver and all executors share"
                raise StoppedError(f"the driver does not find {part.path}, which a task wrote: {advice}")
            rows = 0
            with system.open_input_stream(part.path) as file:
                for batch in pa.ipc.open_stream(file):
                    rows += batch.num_rows
                    yield batch
            if rows != part.rows:
                raise StoppedError(f"{part.path} has {rows:,} rows, and its task wrote {part.rows:,}")

    def commit(self, messages: list[WriterCommitMessage | None]) -> None:
        system, path = _files.locate(self.path)
        folder, name = posixpath.split(path)
        with contextlib.ExitStack() as stack:
            stack.callback(self.abort, messages)
            output = Path(stack.enter_context(tempfile.TemporaryDirectory()), name)
            local_rejects = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            rejects = literal(str(local_rejects / name)) + "-{timestamp}.arrow"
            try:
                self.layout.write(
                    pa.RecordBatchReader.from_batches(self.schema, self._batches(messages)), output, rejects
                )
            finally:
                # They go first, so that no file is ever there without the rows that it lacks.
                if self.rejects is not None:
                    _files.publish(local_rejects, self.rejects)
            self._check_path()
            _native.publish_files([output], store_for(system), folder)

    def abort(self, messages: list[WriterCommitMessage | None]) -> None:
        system, folder = self._staging()
        # A failure to tidy up must not hide how the writing ended.
        with contextlib.suppress(OSError):
            system.delete_dir(folder)
