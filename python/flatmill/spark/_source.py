"""What runs on the driver: options, the schema, the partitions and the writer."""

import difflib
import functools
import inspect
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql.datasource import DataSource, DataSourceReader, DataSourceWriter, InputPartition
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from .. import _native
from .._errors import JobError
from . import _files, _types
from ._partition import Partition, Task, check_rejects
from ._shipped import ShippedJob
from ._writer import Layout, Writer

READ_OPTIONS = ["job", "record", "columns", "set.NAME", "strict", "split_size", "rejects"]
WRITE_OPTIONS = ["job", "record", "set.FIELD", "max_rejects", "rejects", "encoding"]
SPLIT_SIZE = 128 << 20
MOST_PARTITIONS = 1_000_000
# The first releases of Spark 4 take no zone, and always use UTC.
NEEDS_ZONE = "timezone" in inspect.signature(to_arrow_schema).parameters


class FlatmillSource(DataSource):
    @classmethod
    def name(cls) -> str:
        return "flatmill"

    @functools.cached_property
    def _task(self) -> Task:
        """Spark keeps this object with the frame, so all its queries have the lists and the date of `load`."""
        options, values = _checked(self.options, READ_OPTIONS)
        _split_size(options)
        columns = [name.strip() for name in options["columns"].split(",")] if "columns" in options else None
        rejects = _files.absolute(options["rejects"]) if "rejects" in options else None
        shipped = ShippedJob.load(options["job"], options.get("record"), values, _is_strict(options), writes=False)
        return Task(shipped, columns, rejects)

    def schema(self) -> StructType:
        return _schema(self._task)

    def reader(self, schema: StructType) -> DataSourceReader:
        task = self._task
        if [(each.name, each.dataType) for each in schema] != [(each.name, each.dataType) for each in _schema(task)]:
            raise JobError("the job gives the schema: leave `schema` out, and use the option `columns` or a cast")
        paths = json.loads(self.options.get("paths", "[]")) + ([self.options["path"]] if "path" in self.options else [])
        if not paths:
            raise JobError("no input: give `load` a file, a folder or a glob")
        return _Reader(task, paths, _split_size(self.options))

    def writer(self, schema: StructType, overwrite: bool) -> DataSourceWriter:
        options, values = _checked(self.options, WRITE_OPTIONS)
        if "path" not in options:
            raise JobError("no output: give `save` the path of a file")
        if options.get("max_rejects", "0") != "0" and "rejects" not in options:
            raise JobError("`max_rejects` needs the option `rejects`, a folder for the rows that are left out")
        shipped = ShippedJob.load(options["job"], options.get("record"), values, is_strict=True, writes=True)
        layout = Layout(shipped, options.get("max_rejects"), options.get("encoding"))
        rejects = _files.absolute(options["rejects"]) if "rejects" in options else None
        columns = to_arrow_schema(schema, timezone="UTC") if NEEDS_ZONE else to_arrow_schema(schema)
        writer = Writer(layout, columns, _files.absolute(options["path"]), overwrite, rejects)
        writer.check()
        return writer


def _checked(given: Mapping[str, str], known: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """The options, and apart from them the values of those that start with `set.`."""
    values = {key[len("set.") :]: text for key, text in given.items() if key.lower().startswith("set.")}
    options = {key.lower(): text for key, text in given.items() if not key.lower().startswith("set.")}
    for key in options:
        if key not in [*known, "path", "paths"]:
            near = "".join(f"; did you mean `{word}`?" for word in difflib.get_close_matches(key, known, 1))
            raise JobError(f"unknown option `{key}`" + (near or f"; expected {', '.join(known)}"))
    if "job" not in options:
        raise JobError('name a job file or a built-in layout with .option("job", …)')
    return options, values


def _is_strict(options: Mapping[str, str]) -> bool:
    text = options.get("strict", "false")
    if text.lower() not in ("true", "false"):
        raise JobError(f"`strict` is true or false, not {text!r}")
    return text.lower() == "true"


def _split_size(options: Mapping[str, str]) -> int:
    text = options.get("split_size", str(SPLIT_SIZE))
    if not text.isdecimal() or int(text) == 0:
        raise JobError(f"`split_size` is a number of bytes, 1 or more, not {text!r}")
    return int(text)


def _schema(task: Task) -> StructType:
    schema = _types.schema(pa.schema(task.reader(task.shipped.job(), [], None)))
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


@dataclass
class _Reader(DataSourceReader):
    task: Task
    paths: list[str]
    split_size: int

    def partitions(self) -> list[Partition]:
        job = self.task.shipped.job()
        # A file that several paths name is read once.
        files = list({file.name: file for path in self.paths for file in _files.find(path)}.values())
        partitions = [Partition(files)] if job.compares_files() else self._divided(job, files)
        if self.task.rejects is not None:
            check_rejects(self.task.rejects, partitions)
        return partitions

    def _divided(self, job: _native.Job, files: list[_files.File]) -> list[Partition]:
        partitions: list[Partition] = []
        for file in files:
            count = -(-file.size // self.split_size) if job.splits(file.path) else 1
            if len(partitions) + count > MOST_PARTITIONS:
                raise JobError(f"the input has more than {MOST_PARTITIONS:,} partitions: raise `split_size`")
            if count <= 1:
                partitions.append(Partition([file]))
            else:
                # Of equal sizes, so that no task is left to finish alone.
                partitions += [
                    Partition([file], (file.size * n // count, file.size * (n + 1) // count)) for n in range(count)
                ]
        return partitions

    def read(self, partition: InputPartition) -> Iterator[pa.RecordBatch]:
        assert isinstance(partition, Partition)
        return self.task.read(partition)
