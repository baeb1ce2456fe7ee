"""What runs on the driver: options, the schema and the partitions."""

import difflib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from .. import _given, _native
from .._errors import JobError
from . import _files, _types
from ._partition import Partition, Task, check_rejects

OPTIONS = ["job", "record", "columns", "split_size", "rejects", "path", "paths"]
SPLIT_SIZE = 128 << 20
MOST_PARTITIONS = 1_000_000


class FlatmillSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "flatmill"

    def schema(self) -> StructType:
        return _schema(_task(self.options))

    def reader(self, schema: StructType) -> DataSourceReader:
        task = _task(self.options)
        if [(each.name, each.dataType) for each in schema] != [(each.name, each.dataType) for each in _schema(task)]:
            raise JobError("the job gives the schema: leave `schema` out, and use the option `columns` or a cast")
        paths = json.loads(self.options.get("paths", "[]")) + ([self.options["path"]] if "path" in self.options else [])
        if not paths:
            raise JobError("no input: give `load` a file, a folder or a glob")
        return _Reader(task, paths, _split_size(self.options))


def _task(options: Mapping[str, str]) -> Task:
    """Holds the job's text, so that executors need no job file."""
    for key in options:
        if key.lower() not in OPTIONS:
            near = "".join(f"; did you mean `{word}`?" for word in difflib.get_close_matches(key.lower(), OPTIONS, 1))
            raise JobError(f"unknown option `{key}`" + (near or f"; expected {', '.join(OPTIONS[:-2])}"))
    if "job" not in options:
        raise JobError('name a job file or a built-in layout with .option("job", …)')
    _split_size(options)
    columns = [name.strip() for name in options["columns"].split(",")] if "columns" in options else None
    rejects = _files.absolute(options["rejects"]) if "rejects" in options else None
    return Task(_given.job(options["job"]).text, options.get("record"), columns, rejects)


def _split_size(options: Mapping[str, str]) -> int:
    text = options.get("split_size", str(SPLIT_SIZE))
    if not text.isdecimal() or int(text) == 0:
        raise JobError(f"`split_size` is a number of bytes, 1 or more, not {text!r}")
    return int(text)


def _schema(task: Task) -> StructType:
    schema = _types.schema(pa.schema(task.reader(task.job(), [], None)))
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


@dataclass
class _Reader(DataSourceReader):
    task: Task
    paths: list[str]
    split_size: int

    def partitions(self) -> list[Partition]:
        job: _native.Job = self.task.job()
        partitions: list[Partition] = []
        # A file that several paths name is read once.
        files = {file.name: file for path in self.paths for file in _files.find(path)}
        for file in files.values():
            count = -(-file.size // self.split_size) if job.splits(file.path) else 1
            if len(partitions) + count > MOST_PARTITIONS:
                raise JobError(f"the input has more than {MOST_PARTITIONS:,} partitions: raise `split_size`")
            if count <= 1:
                partitions.append(Partition(file, None))
            else:
                # Of equal sizes, so that no task is left to finish alone.
                partitions += [
                    Partition(file, (file.size * n // count, file.size * (n + 1) // count)) for n in range(count)
                ]
        if self.task.rejects is not None:
            check_rejects(self.task.rejects, partitions)
        return partitions

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        assert isinstance(partition, Partition)
        return self.task.read(partition)
