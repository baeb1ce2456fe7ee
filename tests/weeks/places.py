"""Where the inbox, the archive and the named reject files of a week are: on the disk, or in a bucket."""

import json
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from servers.s3 import Bucket

from weeks.bucket_runs import BucketRun
from weeks.runs import Run


@dataclass(frozen=True)
class Object:
    """It has those methods of `Path` that a week needs."""

    bucket: Bucket = field(compare=False)
    key: str
    # What tells it from a later one of its name, if it comes from a listing.
    version: Hashable = field(default=None, compare=False)

    def __str__(self) -> str:
        return self.bucket.url(self.key)

    @property
    def name(self) -> str:
        return Path(self.key).name

    def with_name(self, name: str) -> "Object":
        return replace(self, key=str(Path(self.key).with_name(name)), version=None)

    def exists(self) -> bool:
        return self.key in self.bucket.keys(self.key)

    def read_bytes(self) -> bytes:
        return self.bucket.get(self.key)

    def write_bytes(self, data: bytes) -> None:
        self.bucket.put(self.key, data)

    def unlink(self) -> None:
        self.bucket.delete(self.key)


File = Path | Object


def version_of(file: File) -> Hashable:
    if isinstance(file, Path):
        return file.stat().st_ino, file.stat().st_mtime_ns
    return file.version or objects_in(file.bucket, file.key)[0].version


def objects_in(bucket: Bucket, prefix: str = "") -> list[Object]:
    return [Object(bucket, each["Key"], (each["ETag"], each["LastModified"])) for each in bucket.listing(prefix)]


def temporary_folder(name: str) -> dict[str, str]:
    return {"TMPDIR": str(Path(name).resolve())}


class Place:
    """The working folder."""

    # How many seconds a run may go on beside a halted one, whose locks it may be waiting for.
    head_start = 0.15

    def file(self, path: str) -> File:
        return Path(path)

    def files_in(self, *patterns: str) -> list[File]:
        paths = sorted(path for pattern in patterns for path in Path().glob(pattern))
        return [path for path in paths if not path.name.startswith(".")]

    def put_whole(self, file: File, data: bytes) -> None:
        part = Path("sender/part")
        part.write_bytes(data)
        part.replace(str(file))

    def run(self, *args: object, watching: Iterable[str] = (), reads: bool = False, tmp: str = "tmp") -> Run:
        return Run(args, watching, reads, temporary_folder(tmp))


class InBucket(Place):
    """People's desks and the default reject file are still in the working folder."""

    head_start = 0.5

    def __init__(self, bucket: Bucket) -> None:
        self.bucket = bucket

    def file(self, path: str) -> File:
        return Object(self.bucket, path)

    def files_in(self, *patterns: str) -> list[File]:
        """An object that a halted or killed run has copied, but not yet deleted, counts only under its new name."""
        objects = objects_in(self.bucket)
        notes = [json.loads(each.read_bytes()) for each in objects if each.name.startswith(".flatmill-move-")]
        keys = {each.key for each in objects}
        moved = {note["original"]["name"] for note in notes if self.has_only_to_delete(note, keys)}
        visible = [each for each in objects if not each.name.startswith(".") and each.key not in moved]
        matching = [each for each in visible if any(fnmatch(each.key, pattern) for pattern in patterns)]
        return [*super().files_in(*patterns), *matching]

    def has_only_to_delete(self, note: dict[str, dict[str, Any]], keys: set[str]) -> bool:
        original = note["original"]["name"]
        if not {original, note["copy"]["key"]["name"]} <= keys:
            return False
        return bool(self.bucket.listing(original)[0]["ETag"] == note["version"]["etag"])

    def put_whole(self, file: File, data: bytes) -> None:
        file.write_bytes(data)

    def run(self, *args: object, watching: Iterable[str] = (), reads: bool = False, tmp: str = "tmp") -> Run:
        if not watching:
            return super().run(*args, tmp=tmp)
        return BucketRun(self.bucket, args, watching, reads, temporary_folder(tmp))
