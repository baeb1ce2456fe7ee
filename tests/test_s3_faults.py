"""Wrong settings, refusals and cut connections on the way to a real S3 server, which deliver nothing."""

import gzip
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from bucket_jobs import MANY, RECORD, at_answer, at_request, refusal, says, through, watching
from conftest import Flatmill
from servers.s3 import KEY_ID, Bucket, free_port

COMPLETION = r"POST \S*uploadId="
SECOND_PART = r"PUT \S*partNumber=2"
LATER_RANGE = r"GET .*range: bytes=\d{6}-"


@pytest.fixture(autouse=True)
def job(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(RECORD)
    bucket.put("out.csv", b"old")


def is_as_it_was(bucket: Bucket) -> bool:
    return bucket.get("out.csv") == b"old" and not bucket.uploads()


def each_use(bucket: Bucket) -> list[list[str]]:
    return [[bucket.url("out.csv")], [bucket.url("*.csv")], ["-", "-o", bucket.url("out.csv")]]


@pytest.mark.parametrize(
    ("name", "value", "exit_code", "why"),
    [
        ("AWS_SECRET_ACCESS_KEY", "hush", 3, "the secret in AWS_SECRET_ACCESS_KEY is wrong"),
        ("AWS_ACCESS_KEY_ID", "hush", 3, "does not know the key"),
        ("AWS_SESSION_TOKEN", "hush", 3, "AWS_SESSION_TOKEN is not theirs"),
        ("AWS_SECRET_ACCESS_KEY", "hush\r", 2, "control character"),
        ("AWS_SSE_KMS_KEY_ID", "other", 2, "AWS_SSE_KMS_KEY_ID must be unset"),
        ("AWS_REGION", "a/b", 2, "the name of a region"),
        ("AWS_MAX_ATTEMPTS", "0", 2, "from 1 up"),
        ("AWS_ENDPOINT_URL_S3", "127.0.0.1:1", 2, "AWS_ENDPOINT_URL_S3 is a URL"),
    ],
)
def test_a_wrong_variable(flatmill: Flatmill, bucket: Bucket, name, value, exit_code, why) -> None:
    for args in each_use(bucket):
        assert why in says(flatmill, *args, exit_code=exit_code, **{name: value})
    assert is_as_it_was(bucket)


@pytest.mark.parametrize("url", ["s3://a:hush/hush@b/c", "s3://b/c?secret=hush", "s3:///hush", "s3://*/hush"])
def test_a_malformed_url_is_refused_unquoted(flatmill: Flatmill, url: str) -> None:
    said = says(flatmill, url, exit_code=2)
    assert "s3://" in said and "hush" not in said


def test_a_missing_bucket_is_no_empty_inbox(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job('input.if_none = "ok"\n' + RECORD)
    for args in each_use(Bucket(bucket.server, "missing")):
        assert "no such bucket" in says(flatmill, *args)


def test_an_unreachable_endpoint_fails_promptly(flatmill: Flatmill, bucket: Bucket) -> None:
    endpoint = f"http://127.0.0.1:{free_port()}"
    started = time.monotonic()
    for args in each_use(bucket):
        assert f"{endpoint} cannot be reached" in says(flatmill, *args, AWS_ENDPOINT_URL=endpoint)
    assert time.monotonic() - started < 15


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (refusal("400 Bad Request", "ExpiredToken", f"<Token-0>{KEY_ID}</Token-0>"), "credentials have expired"),
        (refusal("400 Bad Request", "AuthorizationHeaderMalformed", "<Region>eu-1</Region>"), "AWS_REGION=eu-1"),
        (refusal("200 OK", "InternalError"), "Not now (InternalError)"),
        (refusal("403 Forbidden", KEY_ID), "(***)"),
    ],
    ids=["expired", "region", "late failure", "echo"],
)
def test_a_refusal_at_the_last_step(flatmill: Flatmill, bucket: Bucket, answer: bytes, why: str) -> None:
    with through(bucket, at_request(COMPLETION, lambda: answer)) as variables:
        assert why in says(flatmill, "-", "-o", bucket.url("out.csv"), **variables)
    assert is_as_it_was(bucket)


def test_passing_faults_are_outlasted(flatmill: Flatmill, bucket: Bucket) -> None:
    bucket.put("in.txt", MANY)
    cuts = []

    def cut_in_the_middle(upward: bool, data: bytes, total: int) -> bool:
        is_due = total > 3 << 20 and cuts.count(upward) < 2
        cuts.extend([upward] * is_due)
        return is_due

    busy = at_request("HEAD", lambda: refusal("503 Slow Down", "SlowDown"), times=2)
    with through(bucket, lambda *passing: busy(*passing) or cut_in_the_middle(*passing)) as variables:
        says(flatmill, bucket.url("in.txt"), "-o", bucket.url("out.csv"), exit_code=0, **variables)
    assert sorted(cuts) == [False, False, True, True]
    assert bucket.get("out.csv") == b"n\n" + MANY


def test_a_cut_upload_or_download(flatmill: Flatmill, bucket: Bucket) -> None:
    bucket.put("in.txt", MANY)
    for why, cue in [
        ("the upload was cut", at_request(SECOND_PART)),
        ("the download was cut", at_request(LATER_RANGE)),
    ]:
        with through(bucket, cue) as variables:
            assert why in says(flatmill, bucket.url("in.txt"), "-o", bucket.url("out.csv"), **variables)
        assert is_as_it_was(bucket)


@pytest.mark.parametrize("name", ["a.txt", "a.gz"])
def test_a_cut_download_is_not_taken_for_a_damaged_file(flatmill: Flatmill, bucket: Bucket, name: str) -> None:
    flatmill.job(watching(bucket, "out.csv", 'cleanse.document = "file"'))
    bucket.put(f"in/{name}", gzip.compress(MANY[:1_800_000], 0) if name == "a.gz" else MANY[:1_800_000])
    with through(bucket, at_request(LATER_RANGE, times=3)) as variables:
        assert "the download was cut" in says(flatmill, **variables)
    assert bucket.keys() == [f"in/{name}", "out.csv"]


def test_an_object_that_is_replaced_while_it_is_read(flatmill: Flatmill, bucket: Bucket) -> None:
    bucket.put("in.txt", MANY[:1_800_000])
    with through(bucket, at_request(LATER_RANGE, lambda: bucket.put("in.txt", MANY[-1_800_000:]), 1)) as variables:
        assert "replaced" in says(flatmill, bucket.url("in.txt"), "-o", bucket.url("out.csv"), **variables)
    assert is_as_it_was(bucket)


def test_a_completion_whose_answer_is_lost(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(watching(bucket, bucket.url("out/{input}.csv")))
    bucket.put("in/a.txt", b"1\n")
    with through(bucket, at_answer(COMPLETION, times=1000)) as variables:
        says(flatmill, exit_code=0, **variables)
    assert bucket.files() == {"done/a.txt": b"1\n", "out/a.txt.csv": b"n\n1\n", "out.csv": b"old"}


def test_a_completion_after_which_the_store_is_gone(flatmill: Flatmill, bucket: Bucket) -> None:
    is_gone = threading.Event()
    watch = at_answer(COMPLETION, is_gone.set)
    with through(bucket, lambda *passing: watch(*passing) or is_gone.is_set()) as variables:
        assert "not confirmed" in says(flatmill, "-", "-o", bucket.url("out.csv"), exit_code=4, **variables)
    assert bucket.get("out.csv") == b"n\n1\n"


def test_a_new_output_never_replaces_another_runs(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(watching(bucket, bucket.url("out/{input}.csv")))
    bucket.put("in/a.txt", b"1\n")
    with through(
        bucket, at_request(r"POST \S*csv\?uploadId", lambda: bucket.put("out/a.txt.csv", b"other"))
    ) as variables:
        assert "just taken its name" in says(flatmill, **variables)
    flatmill.run()
    assert bucket.files("out/") == {"out/a.txt.csv": b"other", "out/a-2.txt.csv": b"n\n1\n"}


def test_a_stop_aborts_the_upload(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job('errors.unparsable_field = { action = "stop" }\n' + RECORD)
    Path("in.txt").write_bytes(MANY + b"1234567x\n")
    says(flatmill, "in.txt", "-o", bucket.url("out.csv"))
    assert is_as_it_was(bucket)


@pytest.mark.parametrize("goes_on", [True, False], ids=["busy", "waiting"])
def test_ctrl_c_aborts_the_upload(flatmill: Flatmill, bucket: Bucket, goes_on: bool) -> None:
    with flatmill.start("-", "-o", bucket.url("out.csv"), stdin=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(MANY)
        assert bucket.uploads() == ["out.csv"]
        run.send_signal(signal.SIGINT)
        if goes_on:
            run.communicate(MANY)
        assert run.wait(60) == 130
    assert is_as_it_was(bucket)
