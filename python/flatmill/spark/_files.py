"""The inputs, the output and the reject folder, on any file system that `pyarrow.fs` opens."""

import os
import posixpath
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs

from .. import _native
from .._errors import StoppedError
from ._store import Store, store_for


@dataclass
class File:
    system: fs.FileSystem
    path: str
    # For messages and `_file`: without credentials.
    name: str
    size: int

    def local(self, folder: Path) -> str:
        """Its own path or that of a copy in `folder`. A zip, or a job that reads a file twice, needs a local file."""
        if isinstance(self.system, fs.LocalFileSystem):
            return self.path
        copy = str(folder / f"{uuid.uuid4().hex}{posixpath.splitext(self.path)[1]}")
        fs.copy_files(self.path, copy, source_filesystem=self.system, destination_filesystem=fs.LocalFileSystem())
        return copy


def absolute(written: str) -> str:
    """Makes a local path absolute, since an executor has another working folder."""
    return written if re.match(r"\w{2,}:/", written) else Path(os.path.abspath(written)).as_posix()


def locate(written: str) -> tuple[fs.FileSystem, str]:
    written = absolute(written)
    if not re.match(r"\w{2,}:/", written):
        return fs.LocalFileSystem(), written
    system, path = fs.FileSystem.from_uri(written)
    return system, path


def find(written: str) -> list[File]:
    """The files that a path or glob names, by name. A folder stands for those in it, but for `_` and `.` files."""
    system, pattern = locate(written)
    server = re.match(r"(\w+://)(?:[^/]*@)?([^/?]*)", written)

    def name(path: str) -> str:
        if server is None or isinstance(system, fs.LocalFileSystem):
            return path
        # A bucket is part of the path, and a server is not.
        return f"{server[1]}{server[2] if path.startswith('/') else ''}{path}"

    found = _native.find_files(store_for(system), pattern)
    if not found:
        raise StoppedError(f"no file matches {name(pattern)}")
    paths = [(path.replace(os.sep, "/"), size) for path, size in found]
    return [File(system, path, name(path), size) for path, size in paths]


def names(written: str) -> list[str]:
    """What a folder holds, if there is one."""
    system, folder = locate(written)
    return sorted(Store(system).names(folder))


def publish(local: Path, written: str) -> None:
    """Copies the reject files and reasons in `local` to a folder, where they replace an earlier attempt's."""
    system, folder = locate(written)
    files = [file for file in local.iterdir() if not file.name.startswith(".")]
    # The reasons go first, so that no reject file is ever there without them.
    files.sort(key=lambda file: (file.suffix != ".jsonl", file.name))
    _native.publish_files(files, store_for(system), folder)
