"""What the tests of S3 share: a job, a run that shows no secret, and faults on the way to the server."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from conftest import Flatmill
from servers.relay import Cue, relay
from servers.s3 import Bucket

RECORD = '[[record]]\nfields = [{ name = "n", width = 8, type = "integer", align = "left" }]\n'
# A line is its own CSV row. There are enough for three parts of an upload.
MANY = b"".join(b"%d\n" % n for n in range(10_000_000, 12_000_000))


def watching(bucket: Bucket, output: str, more: str = "") -> str:
    """A job that clears an inbox in the bucket."""
    return f"""
        input = {{ path = "{bucket.url("in/*")}", move_to = "../done", if_none = "ok" }}
        output.to = "{output}"
        rejects.to = "{bucket.url("bad/{input}")}"
        {more}
        {RECORD}"""


def says(flatmill: Flatmill, *args: str, exit_code: int = 3, **variables: str) -> str:
    """The messages of a run with these further variables."""
    environment = {**os.environ, **variables}
    said = flatmill.run(*args, exit_code=exit_code, input=b"1\n", env=environment).stderr.decode()
    secrets = [environment.get(f"AWS_{name}") for name in ["ACCESS_KEY_ID", "SECRET_ACCESS_KEY", "SESSION_TOKEN"]]
    assert not any(secret in said for secret in secrets if secret)
    assert "Signature=" not in said
    return said


@contextmanager
def through(bucket: Bucket, cue: Cue) -> Iterator[dict[str, str]]:
    """The variables with which a run goes through a relay, and soon gives up."""
    with relay(bucket.server, cue) as between:
        yield {**between.site.environment(), "AWS_MAX_ATTEMPTS": "3"}


def at_request(pattern: str, act: Callable[[], bool | bytes | None] = lambda: True, times: int = 1000) -> Cue:
    """Calls `act` before the first few requests whose head matches. What that gives is the cue's answer."""
    seen: list[bytes] = []

    def cue(upward: bool, data: bytes, total: int) -> bool | bytes:
        if not upward or len(seen) >= times or not re.match(pattern.encode(), data, re.DOTALL):
            return False
        seen.append(data)
        return act() or False

    return cue


def at_answer(pattern: str, act: Callable[[], bool | None] = lambda: True, times: int = 1) -> Cue:
    """The same, once the server has done what was asked, and before the run hears of it."""
    due: list[None] = []
    watch = at_request(pattern, lambda: due.append(None), times)

    def cue(upward: bool, data: bytes, total: int) -> bool | bytes:
        if upward or not due:
            return watch(upward, data, total)
        due.clear()
        return act() or False

    return cue


def refusal(status: str, code: str, more: str = "") -> bytes:
    """An answer that Amazon gives, and that MinIO cannot be brought to give."""
    body = f"<Error><Code>{code}</Code><Message>Not now.</Message>{more}</Error>"
    return f"HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
