"""What runs on an executor."""

import contextlib
import hashlib
import posixpath
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyspark.sql.datasource import InputPartition

from .. import _native
from .._errors import JobError
from . import _files, _types

ROWS = 16_384


@dataclass
class Partition(InputPartition):
    file: _files.File
    # The bytes in which its lines start, or None for the whole file.
    range: tuple[int, int] | None

    def rejects_name(self) -> str:
        """It is the same in every attempt, and sorts in input order. The hash tells files of one name apart."""
        stem = re.sub(r"[^\w.-]", "_", posixpath.basename(self.file.path))[:50]
        digest = hashlib.sha256(self.file.name.encode()).hexdigest()[:12]
        start, end = self.range or (0, self.file.size)
        return f"{stem}-{digest}-{start:015}-{end}.txt"


def check_rejects(folder: str, partitions: list[Partition]) -> None:
    """Refuses reject files of the same input in other partitions: with the new ones, they hold records twice."""
    names = {partition.rejects_name() for partition in partitions}
    inputs = {name.rsplit("-", 2)[0] for name in names}
    for name in _files.names(folder):
        if name.endswith(".txt") and name not in names and name.rsplit("-", 2)[0] in inputs:
            raise JobError(
                f"`rejects` holds {name}, from when that input had another size or `split_size`: "
                "move the earlier reject files away, or name another folder"
            )


@dataclass
class Task:
    text: str
    record: str | None
    columns: list[str] | None
    rejects: str | None

    def job(self) -> _native.Job:
        job = _native.Job.parse(self.text)
        return job if self.record is None else job.with_records([self.record])

    def reader(self, job: _native.Job, sources: list[_native.Source], rejects: Path | None) -> _native.Reader:
        # Spark gives each task one core.
        reader = _native.Reader(job, sources, rejects, 1)
        return reader if self.columns is None else reader.select(self.columns)

    def read(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            job = self.job()
            file = partition.file
            if partition.range is None:
                source = _native.Source.alias(file.name, file.local(folder))
            else:
                opened = stack.enter_context(file.system.open_input_file(file.path))
                job, source = job.part(file.name, opened, file.size, *partition.range)
            rejects = None
            if self.rejects is not None:
                rejects = folder / "rejects" / partition.rejects_name()
                rejects.parent.mkdir()
                # A task that stops publishes its rejects too.
                stack.callback(_files.publish, rejects.parent, self.rejects)
            stream = self.reader(job, [source], rejects).stream()
            stack.callback(stream.close)
            while batches := stream.take(ROWS):
                yield from map(_types.batch, pa.table(batches).combine_chunks().to_batches())
