"""A file system of `pyarrow.fs` as a store for the engine's globs and publishing."""

import posixpath
import uuid

from pyarrow import fs


class Store:
    """A `_native.FileSystem`, for one search or one publishing."""

    def __init__(self, system: fs.FileSystem) -> None:
        self.system = system
        # A listing describes each entry, which saves a request for each on an object store.
        self.known: dict[str, fs.FileInfo] = {}

    def _info(self, path: str) -> fs.FileInfo:
        if path not in self.known:
            self.known[path] = self.system.get_file_info(path)
        return self.known[path]

    def file_size(self, path: str) -> int | None:
        info = self._info(path)
        return info.size if info.is_file else None

    def is_folder(self, path: str) -> bool:
        return bool(self._info(path).type == fs.FileType.Directory)

    def names(self, folder: str) -> list[str]:
        if not self.is_folder(folder):
            return []
        entries = self.system.get_file_info(fs.FileSelector(folder))
        self.known.update({entry.path: entry for entry in entries})
        return [entry.base_name for entry in entries]

    def upload_beside(self, local: str, path: str) -> str:
        folder = posixpath.dirname(path)
        hidden = posixpath.join(folder, f".{uuid.uuid4().hex}")
        self.system.create_dir(folder)
        fs.copy_files(local, hidden, source_filesystem=fs.LocalFileSystem(), destination_filesystem=self.system)
        return hidden

    def replace(self, hidden: str, path: str) -> None:
        self.system.move(hidden, path)

    def remove(self, path: str) -> None:
        self.system.delete_file(path)


def store_for(system: fs.FileSystem) -> Store | None:
    """None for the local disk, for which the engine has a store of its own."""
    return None if isinstance(system, fs.LocalFileSystem) else Store(system)
