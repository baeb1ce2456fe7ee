"""A run whose files are in a bucket. A relay halts it just before it gets the answer to a request."""

import re
import signal
from collections.abc import Iterable
from contextlib import ExitStack
from random import Random

from servers.relay import relay
from servers.s3 import Bucket

from weeks.runs import Ending, Run

REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /[^/]+/([^ ?]*)(\S*) HTTP/")
# About as many as one move takes.
MOST_REQUESTS = 12


class BucketRun(Run):
    """It halts whenever an object has appeared, which in a move is between the copy and the delete."""

    def __init__(
        self, bucket: Bucket, args: Iterable[object], watching: Iterable[str], reads: bool, variables: dict[str, str]
    ) -> None:
        self.bucket = bucket
        self.watched = list(watching)
        self.reads = reads
        self.halts_at_each_request = False
        self.is_due = False
        self.last_read = ""
        self.resources = ExitStack()
        between = self.resources.enter_context(relay(bucket.server, self.cue))
        super().__init__(args, self.watched, reads, {**variables, **between.site.environment()})

    def cue(self, upward: bool, data: bytes, total: int) -> bool:
        if upward and (request := REQUEST.match(data)):
            self.note_request(*(part.decode() for part in request.groups()))
        elif not upward and self.is_due:
            self.is_due = False
            self.process.send_signal(signal.SIGSTOP)
        return False

    def note_request(self, method: str, key: str, query: str) -> None:
        is_read = method == "GET" and not query
        is_completion = method == "POST" and query.startswith("?uploadId=")
        is_watched = key.split("/")[0] in self.watched and "/." not in key
        self.is_due = self.halts_at_each_request or (is_watched and (is_completion or (is_read and self.reads)))
        if is_read:
            self.last_read = key

    def edge_on(self, random: Random) -> None:
        self.halts_at_each_request = True
        self.step(random.randint(0, MOST_REQUESTS))
        self.halts_at_each_request = False

    def has_open(self, path: str) -> bool:
        return self.bucket.url(self.last_read) == path

    def release(self) -> None:
        self.watched = []
        self.is_due = False
        super().release()

    def end(self) -> Ending:
        with self.resources:
            return super().end()
