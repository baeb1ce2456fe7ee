"""A MinIO server on loopback, and its buckets as a test sees them through botocore."""

import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import botocore.config
import botocore.exceptions
import botocore.session

MINIO = Path(__file__).resolve().parents[2] / "target/s3/bin/minio"
# Both hold `s3cr`, for which tests search each message.
KEY_ID = "s3cr-key-id"
SECRET_KEY = "s3cr/t+key"
REGION = "us-east-1"


@dataclass
class Server:
    port: int
    # Its certificate, if it speaks TLS.
    pem: Path | None = None

    def endpoint(self) -> str:
        return f"{'https' if self.pem else 'http'}://127.0.0.1:{self.port}"

    def environment(self) -> dict[str, str]:
        """All that flatmill needs to reach it."""
        trust = {"AWS_CA_BUNDLE": str(self.pem)} if self.pem else {}
        keys = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET_KEY}
        return {"AWS_ENDPOINT_URL": self.endpoint(), **keys, **trust}

    def connect(self, service: str) -> Any:
        return botocore.session.Session().create_client(
            service,
            REGION,
            endpoint_url=self.endpoint(),
            aws_access_key_id=KEY_ID,
            aws_secret_access_key=SECRET_KEY,
            verify=str(self.pem) if self.pem else True,
            config=botocore.config.Config(proxies={}, retries={"total_max_attempts": 1}, defaults_mode="legacy"),
        )

    @cached_property
    def client(self) -> Any:
        return self.connect("s3")

    def new_bucket(self) -> "Bucket":
        name = f"b-{uuid.uuid4().hex[:8]}"
        self.client.create_bucket(Bucket=name)
        return Bucket(self, name)

    def session(self, *actions: str) -> dict[str, str]:
        """The variables of temporary keys that allow only these actions, such as `GetObject`."""
        rule = {"Effect": "Allow", "Action": [f"s3:{action}" for action in actions], "Resource": ["arn:aws:s3:::*"]}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
        role = {"RoleArn": "arn:minio:iam:::role/any", "RoleSessionName": "test"}
        keys = self.connect("sts").assume_role(**role, Policy=policy, DurationSeconds=900)["Credentials"]
        return {
            "AWS_ACCESS_KEY_ID": keys["AccessKeyId"],
            "AWS_SECRET_ACCESS_KEY": keys["SecretAccessKey"],
            "AWS_SESSION_TOKEN": keys["SessionToken"],
        }

    def is_ready(self) -> bool:
        try:
            self.client.list_buckets()
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError):
            return False
        return True


@dataclass
class Bucket:
    server: Server
    name: str

    def url(self, key: str) -> str:
        return f"s3://{self.name}/{key}"

    def put(self, key: str, data: bytes) -> None:
        self.server.client.put_object(Bucket=self.name, Key=key, Body=data)

    def get(self, key: str) -> bytes:
        return bytes(self.server.client.get_object(Bucket=self.name, Key=key)["Body"].read())

    def rename(self, key: str, new_key: str) -> None:
        self.put(new_key, self.get(key))
        self.delete(key)

    def delete(self, key: str) -> None:
        self.server.client.delete_object(Bucket=self.name, Key=key)

    def listing(self, prefix: str = "") -> list[dict[str, Any]]:
        pages = self.server.client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=prefix)
        return [entry for page in pages for entry in page.get("Contents", [])]

    def keys(self, prefix: str = "") -> list[str]:
        return [entry["Key"] for entry in self.listing(prefix)]

    def files(self, prefix: str = "") -> dict[str, bytes]:
        return {key: self.get(key) for key in self.keys(prefix)}

    def uploads(self) -> list[str]:
        """The keys of the multipart uploads that were neither completed nor aborted."""

        def under(prefix: str) -> list[dict[str, str]]:
            return list(self.server.client.list_multipart_uploads(Bucket=self.name, Prefix=prefix).get("Uploads", []))

        # With no prefix MinIO lists those of all buckets, and with one only those of that very key.
        return sorted({upload["Key"] for upload in under("") if under(upload["Key"])})


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@contextmanager
def serve(pem: Path | None = None) -> Iterator[Server]:
    """With `pem` it speaks TLS. That is a certificate, with its key beside it as `NAME.key`."""
    with tempfile.TemporaryDirectory() as scratch:
        server = Server(free_port(), pem)
        if pem:
            shutil.copy(pem, f"{scratch}/public.crt")
            shutil.copy(pem.with_suffix(".key"), f"{scratch}/private.key")
        settings = {
            "HOME": scratch,
            "PATH": os.environ["PATH"],
            "MINIO_ROOT_USER": KEY_ID,
            "MINIO_ROOT_PASSWORD": SECRET_KEY,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
            "MINIO_API_ODIRECT": "off",
        }
        flags = ["--quiet", "--address", f"127.0.0.1:{server.port}", "--certs-dir", scratch]
        command = [str(MINIO), "server", *flags, f"{scratch}/data"]
        with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL) as process:
            try:
                deadline = time.monotonic() + 120
                while not server.is_ready():
                    assert process.poll() is None and time.monotonic() < deadline, "MinIO did not start"
                    time.sleep(0.05)
                yield server
            finally:
                process.kill()
