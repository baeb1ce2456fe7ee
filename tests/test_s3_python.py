"""The Python package on a real S3 server."""

import flatmill
import pyarrow as pa
from bucket_jobs import RECORD
from servers.s3 import Bucket


def test_reading_and_writing(bucket: Bucket, tmp_path) -> None:
    job = tmp_path / "job.toml"
    job.write_text(RECORD)
    flatmill.write(job, pa.table({"n": [1, 2]}), bucket.url("in/a.txt"))
    assert bucket.get("in/a.txt").split() == [b"1", b"2"]
    bucket.put("in/b.txt", b"3\nx\n")
    reading = flatmill.read(job, bucket.url("in/*.txt"), rejects=bucket.url("bad.txt"))
    assert pa.table(reading)["n"].to_pylist() == [1, 2, 3]
    assert bucket.get("bad.txt") == b"x\n"
