"""Files, wherever `pyarrow.fs` finds them."""

import fnmatch
import os
import posixpath
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

from pyarrow import fs

from .._errors import StoppedError

WILD = re.compile(r"[*?\[]")


@dataclass
class File:
    system: fs.FileSystem
    path: str
    # For messages and `_file`: without credentials.
    name: str
    size: int

    def local(self, folder: Path) -> str:
        """Its own path or that of a copy in `folder`, since an archive or a late verdict needs more than a stream."""
        if isinstance(self.system, fs.LocalFileSystem):
            return self.path
        copy = str(folder / f"input{posixpath.splitext(self.path)[1]}")
        fs.copy_files(self.path, copy, source_filesystem=self.system, destination_filesystem=fs.LocalFileSystem())
        return copy


def absolute(written: str) -> str:
    """An executor has another working folder."""
    return written if re.match(r"\w{2,}:/", written) else Path(os.path.abspath(written)).as_posix()


def _open(written: str) -> tuple[fs.FileSystem, str]:
    written = absolute(written)
    if not re.match(r"\w{2,}:/", written):
        return fs.LocalFileSystem(), written
    system, path = fs.FileSystem.from_uri(written)
    return system, path


def find(written: str) -> list[File]:
    """The files that a path or glob names, by name. A folder stands for those in it, but for `_` and `.` files."""
    system, pattern = _open(written)
    server = re.match(r"(\w+://)(?:[^/]*@)?([^/?]*)", written)

    def name(path: str) -> str:
        if server is None or isinstance(system, fs.LocalFileSystem):
            return path
        # A bucket is part of the path, and a server is not.
        return f"{server[1]}{server[2] if path.startswith('/') else ''}{path}"

    found = []
    for info in _matches(system, pattern):
        found += [info] if info.is_file else [each for each in _inside(system, info.path) if each.is_file]
    if not found:
        raise StoppedError(f"no file matches {name(pattern)}")
    return [File(system, info.path, name(info.path), info.size) for info in found]


def _matches(system: fs.FileSystem, pattern: str) -> list[fs.FileInfo]:
    info = system.get_file_info(pattern)
    if info.type != fs.FileType.NotFound:
        return [info]
    if not WILD.search(pattern):
        return []
    above, last = posixpath.split(pattern.rstrip("/"))
    folders = [folder.path for folder in _matches(system, above) if not folder.is_file]
    inside = (each for folder in folders for each in _inside(system, folder, hidden=last.startswith((".", "_"))))
    return [each for each in inside if fnmatch.fnmatchcase(each.base_name, last)]


def _inside(system: fs.FileSystem, folder: str, hidden: bool = False) -> list[fs.FileInfo]:
    infos = system.get_file_info(fs.FileSelector(folder))
    return sorted((each for each in infos if hidden or not each.base_name.startswith((".", "_"))), key=lambda i: i.path)


def names(written: str) -> list[str]:
    """What a folder holds, if there is one."""
    system, folder = _open(written)
    return sorted(each.base_name for each in system.get_file_info(fs.FileSelector(folder, allow_not_found=True)))


def publish(local: Path, written: str) -> None:
    """Copies each file in `local` to a folder, where it appears whole and replaces an earlier attempt's."""
    system, folder = _open(written)
    for file in sorted(each for each in local.iterdir() if not each.name.startswith(".")):
        system.create_dir(folder)
        staged = posixpath.join(folder, f".{uuid.uuid4().hex}")
        fs.copy_files(str(file), staged, source_filesystem=fs.LocalFileSystem(), destination_filesystem=system)
        system.move(staged, posixpath.join(folder, file.name))
