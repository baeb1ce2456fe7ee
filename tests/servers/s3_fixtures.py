"""One S3 server for the whole test run, and a new bucket for each test."""

from collections.abc import Iterator

import pytest

from servers.s3 import MINIO, Bucket, Server, serve


@pytest.fixture(scope="session")
def s3_server() -> Iterator[Server]:
    if not MINIO.exists():
        pytest.skip("the S3 tests need MinIO, which ./test installs if micromamba is there")
    with serve() as server:
        yield server


@pytest.fixture
def bucket(s3_server: Server, monkeypatch: pytest.MonkeyPatch) -> Bucket:
    """An empty bucket, which the environment lets flatmill reach."""
    for name, value in s3_server.environment().items():
        monkeypatch.setenv(name, value)
    return s3_server.new_bucket()
