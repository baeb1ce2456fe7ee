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
from ._shipped import ShippedJob

ROWS = 16_384


@dataclass
class Partition(InputPartition):
    # There are several only if `unique` compares their records.
    files: list[_files.File]
    # The bytes of its one file in which its lines start, or None for whole files.
    range: tuple[int, int] | None = None

    def rejects_name(self) -> str:
        """It is the same in every attempt, and sorts in input order."""
        first, *others = self.files
        start, end = self.range or (0, sum(file.size for file in self.files))
        part = f"and_{len(others)}_more_{_digest(others)}" if others else f"{start:015}"
        return f"{_label(first)}-{part}-{end}.txt"


def _label(file: _files.File) -> str:
    """How the names of a file's rejects start. The hash tells files of one name apart."""
    stem = re.sub(r"[^\w.-]", "_", posixpath.basename(file.path))[:50]
    return f"{stem}-{_digest([file])}"


def _digest(files: list[_files.File]) -> str:
    return hashlib.sha256("\0".join(file.name for file in files).encode()).hexdigest()[:12]


def check_rejects(folder: str, partitions: list[Partition]) -> None:
    """Refuses reject files of the same input in other partitions: with the new ones, they hold records twice."""
    names = {partition.rejects_name() for partition in partitions}
    inputs = {_label(file) for partition in partitions for file in partition.files}
    for name in _files.names(folder):
        plain = name.removesuffix(".pgp")
        if plain.endswith(".txt") and plain not in names and plain.rsplit("-", 2)[0] in inputs:
            raise JobError(
                f"`rejects` holds {name}, from when that input had another size or `split_size`, "
                "or was read with other files: "
                "move the earlier reject files away, or name another folder"
            )


@dataclass
class Task:
    shipped: ShippedJob
    columns: list[str] | None
    rejects: str | None

    def reader(self, job: _native.Job, sources: list[_native.Source], rejects: Path | None) -> _native.Reader:
        # Spark gives each task one core.
        reader = _native.Reader(job, sources, rejects, None, 1)
        return reader if self.columns is None else reader.select(self.columns)

    def read(self, partition: Partition) -> Iterator[pa.RecordBatch]:
        with contextlib.ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            job = self.shipped.job()
            if partition.range is None:
                sources = [_native.Source.alias(file.name, file.local(folder)) for file in partition.files]
            else:
                (file,) = partition.files
                opened = stack.enter_context(file.system.open_input_file(file.path))
                job, source = job.part(file.name, opened, file.size, *partition.range)
                sources = [source]
            rejects = None
            if self.rejects is not None:
                rejects = folder / "rejects" / (partition.rejects_name() + (".pgp" if job.can_encrypt else ""))
                rejects.parent.mkdir()
                # A task that stops publishes its rejects too.
                stack.callback(_files.publish, rejects.parent, self.rejects)
            stream = self.reader(job, sources, rejects).stream()
            stack.callback(stream.close)
            while batches := stream.take(ROWS):
                yield from map(_types.batch, pa.table(batches).combine_chunks().to_batches())
