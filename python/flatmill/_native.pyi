"""The engine, built from crates/flatmill-python. It may change in any release."""

import os
from collections.abc import Mapping, Sequence
from typing import Protocol, TypeAlias, final, type_check_only

_Path: TypeAlias = str | os.PathLike[str]

VERSION: str

@final
class Job:
    @staticmethod
    def load(path: _Path) -> Job: ...
    @staticmethod
    def parse(text: str) -> Job: ...
    def with_records(self, names: list[str]) -> Job: ...
    def with_value(self, field: str, value: str) -> Job: ...
    def with_max_rejects(self, limit: str) -> Job: ...
    def with_encoding(self, name: str) -> Job: ...
    def with_strict_rules(self) -> Job: ...
    def outside_values(self, writes: bool) -> tuple[list[bytes], int]:
        """Reads each list as an Arrow stream, and the date as days since 1970."""

    def with_shipped(self, lists: list[bytes], today: int) -> Job:
        """With what `outside_values` gave for the same job. Its runs read no list and no clock."""

    def param_names(self) -> list[str]: ...
    def in_folder(self, folder: str) -> Job: ...
    @property
    def folder(self) -> os.PathLike[str]:
        """What its own paths are relative to."""

    @property
    def has_recipients(self) -> bool: ...
    @property
    def can_encrypt(self) -> bool:
        """Whether its `[pgp]` has a key to which rejects can be encrypted."""

    def compares_files(self) -> bool:
        """Whether a record can be the duplicate of one in another file."""

    def splits(self, path: str) -> bool: ...
    def part(self, name: str, file: object, size: int, start: int, end: int) -> tuple[Job, Source]:
        """The job and source for the lines of a seekable file that start in a range of its bytes."""

    @property
    def text(self) -> str: ...

@final
class Source:
    @staticmethod
    def path(path: _Path) -> Source: ...
    @staticmethod
    def alias(name: str, path: _Path) -> Source:
        """Exactly this local file, under another name."""

    @staticmethod
    def data(bytes: bytes) -> Source: ...
    @staticmethod
    def file(name: str, file: object) -> Source: ...
    @staticmethod
    def frame(name: str, frame: object, is_reusable: bool) -> Source:
        """An object with `__arrow_c_stream__`. Unless it is reusable, a second reading is refused."""

@final
class Batches:
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...
    def with_floats(self) -> Batches:
        """With floats for each decimal column that loses no digit by it."""

    def __bool__(self) -> bool: ...

@final
class Stream:
    def take(self, rows: int | None) -> Batches:
        """At least so many rows, unless the input ends first; with None, all."""

    def close(self) -> None: ...

@final
class Reader:
    def __new__(
        cls, job: Job, sources: list[Source], rejects: _Path | None, reject_sheet: _Path | None, threads: int | None
    ) -> Reader: ...
    def select(self, names: list[str]) -> Reader: ...
    def with_views(self) -> Reader: ...
    def with_floats(self) -> Reader:
        """As `Batches.with_floats`. It reads the sources once if a decimal column has more than 15 digits."""

    def __arrow_c_schema__(self) -> object: ...
    def capsule(self) -> object: ...
    def stream(self) -> Stream: ...
    def report(self) -> str | None: ...
    def problems(self) -> bytes | None: ...

@final
class Problems:
    """Takes the problems of one `write`."""

    def first(self) -> list[str]:
        """The messages of the first few."""

    def lines(self) -> bytes:
        """All of them, as JSON Lines."""

@type_check_only
class FileSystem(Protocol):
    """What the engine needs to use a file system as a store. Where a function takes None, that is the local disk."""

    def file_size(self, path: str) -> int | None: ...
    def is_folder(self, path: str) -> bool: ...
    def names(self, folder: str) -> list[str]:
        """All that a folder holds; nothing, if it is no folder."""

    def upload_beside(self, local: str, path: str) -> str:
        """Copies a local file to a new hidden name in the folder of `path`, and gives the copy's path."""

    def replace(self, hidden: str, path: str) -> None: ...
    def remove(self, path: str) -> None: ...

def find_files(system: FileSystem | None, path: str) -> list[tuple[str, int]]:
    """The path and size of each file that a path, a folder or a glob names, sorted."""

def publish_files(files: Sequence[_Path], system: FileSystem | None, folder: str) -> None:
    """Copies local files into a folder. Each appears whole, in their order, and replaces the file of its name."""

def command(arguments: list[str]) -> int: ...
def report_refusal(path: _Path) -> None: ...
def run(job: Job, sources: list[Source], settings: Mapping[str, object]) -> str: ...
def write(
    job: Job, sources: list[Source], settings: Mapping[str, object], table: Mapping[str, object], problems: Problems
) -> str: ...
def measure(
    name: str,
    frame: object,
    copy: _Path | None,
    finds_widths: bool,
    date_format: str | None,
    datetime_format: str | None,
) -> list[tuple[str, str, int | None, int]]:
    """Each column's name, the `type` and `scale` of its field, and the characters of its widest value.

    `copy` names a file that gets the rows as an Arrow stream.
    """

def infer(source: Source, columns: Mapping[str, object] | None, encoding: str | None) -> tuple[str, list[str], Source]:
    """A job, its warnings, and a source that gives the same text again."""
