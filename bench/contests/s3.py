"""From one object to another, on the tests' S3 server."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from rig import HERE, Contest, Rig, Trial, job

sys.path.append(str(HERE.parent / "tests"))
from servers.s3 import serve

MEGABYTES = 1000


@contextmanager
def bucket_to_bucket(rig: Rig) -> Iterator[Contest]:
    """Its input has the same size in every run of the benchmark, since its peak of memory is a promise."""
    rig = replace(rig, megabytes=MEGABYTES)
    path = rig.folder / "s3.toml"
    path.write_text(job("payments"))
    with serve() as server, rig.workload("payments").open("rb") as source:
        bucket = server.new_bucket()
        server.client.put_object(Bucket=bucket.name, Key="in.txt", Body=source)
        variables = [f"{name}={value}" for name, value in server.environment().items()]
        run = [rig.binary, "run", "-q", str(path), bucket.url("in.txt"), "-o", bucket.url("out.csv")]
        ours = Trial(["env", "-i", *variables, *run], rig.folder / "none", before=lambda: bucket.delete("out.csv"))
        yield Contest(ours, "the plain path, on a disk", rig.plain())
