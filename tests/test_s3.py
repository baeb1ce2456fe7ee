"""Inputs, outputs, rejects and lists in the buckets of a real S3 server."""

import gzip
import io
import json
import os
import shlex
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from bucket_jobs import MANY, RECORD, at_request, says, through, watching
from conftest import Flatmill
from pgp_jobs import CSV, GOOD, send, write_job
from servers.certificates import certify
from servers.s3 import Bucket, serve

ODD_NAMES = [" a b ", "a+b", "100%", "%41", "#1", "a&b=c", "é日本", "a@b:c", "<x>'\"", "a?b*", "~", "${X}", "{input}"]


@pytest.fixture(autouse=True)
def job(flatmill: Flatmill) -> None:
    flatmill.job(RECORD)


def test_a_nightly_job_twice(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(watching(bucket, bucket.url("out/{input}.csv")))
    before = {"in/": b"", "in/.hidden": b"9\n", "in/empty/": b"", "in/sub/c.txt": b"9\n", "done/a.txt": b"earlier"}
    for key, data in {**before, "in/a.txt": b"1\r\nx\r\n", "in/none.txt": b"", "out/a.txt.csv": b"old"}.items():
        bucket.put(key, data)
    said = says(flatmill, exit_code=1)
    files = bucket.files()
    assert json.loads(files.pop("bad/a.txt.jsonl"))["file"] == bucket.url("in/a.txt")
    moved = {"done/a-2.txt": b"1\r\nx\r\n", "done/none.txt": b"", "bad/a.txt": b"x\r\n"}
    outputs = {"out/a.txt.csv": b"old", "out/a-2.txt.csv": b"n\n1\n", "out/none.txt.csv": b"n\n"}
    assert files == {**before, **moved, **outputs}

    says(flatmill, exit_code=0)
    assert set(bucket.keys()) == {*files, "bad/a.txt.jsonl"}
    bucket.put("bad/a.txt", b"2\r\n")
    [command] = [line[line.index("flatmill run") :] for line in said.splitlines() if "--resubmit" in line]
    flatmill.call(*shlex.split(command)[1:])
    assert sorted(bucket.files("out/").values()) == [b"n\n", b"n\n1\n", b"n\n2\n", b"old"]
    assert bucket.uploads() == []


def test_odd_keys_are_read_and_moved(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(watching(bucket, "out.csv"))
    inputs = {name: b"%d\n" % number for number, name in enumerate(ODD_NAMES)}
    for name, data in inputs.items():
        bucket.put(f"in/{name}", data)
    flatmill.run()
    assert sorted(map(int, Path("out.csv").read_text().split()[1:])) == list(range(len(ODD_NAMES)))
    assert bucket.files() == {f"done/{name}": data for name, data in inputs.items()}
    for typed, name in [("%2541", "%41"), ("a+b", "a+b"), ("#1", "#1"), ("a@b:c", "a@b:c"), ("a?b*", "a?b*")]:
        assert flatmill.run(bucket.url(f"done/{typed}"), "-o", "-").stdout == b"n\n" + inputs[name]


@pytest.mark.parametrize("name", ["a\nb", "a\x01b", "a\\b"])
def test_a_key_that_no_path_can_name_stops_only_a_glob_that_matches_it(flatmill, bucket: Bucket, name: str) -> None:
    bucket.put(f"in/{name}.txt", b"1\n")
    bucket.put("in/a.dat", b"2\n")
    assert "rename it" in says(flatmill, bucket.url("in/*.txt"))
    assert flatmill.run(bucket.url("in/*.dat")).stdout == b"n\n2\n"


def test_a_glob_goes_through_folders(flatmill: Flatmill, bucket: Bucket) -> None:
    for number, key in enumerate(["a.txt", "x/a.txt", "x/y/a.txt", "x/y/b.txt", "x/.c"]):
        bucket.put(key, b"%d\n" % number)
    for glob, rows in [
        ("*", "0"),
        ("*/a.txt", "1"),
        ("**/a.txt", "012"),
        ("x/**", "123"),
        ("x/*/[b]*", "3"),
        ("x/.*", "4"),
    ]:
        assert flatmill.run(bucket.url(glob)).stdout.decode().split() == ["n", *rows], glob
    assert "it is a folder" in says(flatmill, bucket.url("x"))
    assert "no such object" in says(flatmill, bucket.url("z"))
    assert "out of the bucket" in says(flatmill, bucket.url("../z"))
    for folder in ["x", "new/", ""]:
        assert "it is a folder" in says(flatmill, "-", "--to", "csv", "-o", bucket.url(folder))


def test_a_listing_of_two_pages(flatmill: Flatmill, bucket: Bucket) -> None:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: bucket.put(f"in/{number:04}.txt", b"%d\n" % number), range(1002)))
    requests: list[None] = []
    with through(bucket, at_request("GET|HEAD", lambda: requests.append(None))) as variables:
        assert flatmill.run(bucket.url("in/?000.txt"), env={**os.environ, **variables}).stdout == b"n\n0\n1000\n"
    assert len(requests) < 15

    with through(bucket, at_request(r"GET \S*continuation-token")) as variables:
        said = says(flatmill, bucket.url("in/?000.txt"), "-o", "out.csv", **variables)
    assert "page 2 of its listing failed" in said
    assert not Path("out.csv").exists()

    # This glob needs only one page, but the search for a killed run's inputs needs both.
    flatmill.job('input.move_to = "done"\n' + RECORD)
    with through(bucket, at_request(r"GET \S*continuation-token")) as variables:
        assert "page 2" in says(flatmill, bucket.url("in/1*"), "-o", "out.csv", **variables)


def test_a_large_file_passes_through_no_local_file(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job('cleanse.document = "file"\n' + RECORD)
    bucket.put("in.txt", MANY)
    says(flatmill, bucket.url("in.txt"), "-o", bucket.url("out.csv"), exit_code=0, TMPDIR="missing")
    assert bucket.get("out.csv") == b"n\n" + MANY


def test_packed_files_and_tables(flatmill: Flatmill, bucket: Bucket) -> None:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.txt", MANY[:900_000])
        archive.writestr("b.txt", "1\n")
    bucket.put("in.zip", packed.getvalue())
    bucket.put("in.gz", gzip.compress(b"2\n"))
    numbers = [*map(int, MANY[:900_000].split()), 1, 2]
    flatmill.run(bucket.url("in.zip"), bucket.url("in.gz"), "-o", bucket.url("out.parquet"))
    assert pq.read_table(pa.BufferReader(bucket.get("out.parquet")))["n"].to_pylist() == numbers

    table = '[[record]]\nfields = [{ name = "n", type = "integer" }]'
    flatmill.job(f'input.format = "parquet"\n{table}')
    flatmill.run(bucket.url("out.parquet"), "-o", bucket.url("out.xlsx"))
    flatmill.job(f'input.format = "xlsx"\n{table}')
    assert list(map(int, flatmill.run(bucket.url("out.xlsx")).stdout.split()[1:])) == numbers


def test_a_damaged_file_is_rejected_whole(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(watching(bucket, "out.csv", 'cleanse.document = "file"'))
    cut = gzip.compress(MANY[:90_000])[:-9]
    bucket.put("in/a.gz", cut)
    bucket.put("in/b.txt", b"1\n")
    flatmill.run(exit_code=1)
    assert Path("out.csv").read_text() == "n\n1\n"
    assert bucket.get("bad/a.gz") == bucket.get("done/a.gz") == cut


def test_a_list_a_sheet_and_a_report(flatmill: Flatmill, bucket: Bucket) -> None:
    bucket.put("codes.csv", b"code\nA\n")
    flatmill.job(f"""
        rejects = {{ to = "{bucket.url("bad.txt")}", sheet = "{bucket.url("bad.xlsx")}" }}
        lookup = [{{ name = "codes", path = "{bucket.url("codes.csv")}", key = "code" }}]
        record = [{{ fields = [{{ name = "code", width = 1, lookup = "codes" }}] }}]""")
    for text in [b"A\nB\n", b"A\nC\n"]:
        assert flatmill.run("-", "--report", bucket.url("report.json"), input=text, exit_code=1).stdout == b"code\nA\n"
    assert json.loads(bucket.get("report.json"))["rejected"] == 1
    assert "C" in list(openpyxl.load_workbook(io.BytesIO(bucket.get("bad.xlsx"))).active.values)[1]
    older = {Path(key).suffix: data for key, data in bucket.files("bad-").items()}
    assert (sorted(older), older[".txt"]) == ([".jsonl", ".txt", ".xlsx"], b"B\n")
    assert bucket.keys(".flatmill") == bucket.uploads() == []


def test_many_outputs_wait_to_be_published(flatmill: Flatmill, bucket: Bucket) -> None:
    for number in range(60):
        Path(f"{number}.txt").write_text(f"{number}\n")
    flatmill.run("*.txt", "-o", bucket.url("{input}.csv"))
    assert bucket.files() == {f"{number}.txt.csv": b"n\n%d\n" % number for number in range(60)}


def test_a_role_that_may_only_write_or_only_read(flatmill: Flatmill, bucket: Bucket) -> None:
    says(flatmill, "-", "-o", bucket.url("a.csv"), exit_code=0, **bucket.server.session("PutObject"))
    reader = bucket.server.session("GetObject")
    assert "1 rejected" in says(flatmill, bucket.url("a.csv"), exit_code=1, **reader)
    assert "AccessDenied" in says(flatmill, bucket.url("*.csv"), **reader)
    assert "AccessDenied" in says(flatmill, "-", "-o", bucket.url("b.csv"), **reader)


def test_a_server_with_a_certificate_of_its_own(flatmill: Flatmill, bucket: Bucket, tmp_path: Path) -> None:
    """The variable for S3 alone comes before the general one, which leads to the other server."""
    with serve(certify(tmp_path, "server", "test", "-addext subjectAltName=IP:127.0.0.1")) as server:
        secure = server.new_bucket()
        endpoint = {"AWS_ENDPOINT_URL_S3": server.endpoint()}
        write = ["-", "-o", secure.url("a.csv")]
        assert "AWS_CA_BUNDLE" in says(flatmill, *write, **endpoint)
        assert "holds no certificate" in says(flatmill, *write, **endpoint, AWS_CA_BUNDLE="job.toml")
        assert "cannot read the certificate" in says(flatmill, *write, **endpoint, AWS_CA_BUNDLE="missing.pem")
        says(flatmill, *write, exit_code=0, **endpoint, AWS_CA_BUNDLE=str(server.pem))
        assert secure.files() == {"a.csv": b"n\n1\n"}


def test_a_lake_takes_each_file_once(flatmill: Flatmill, bucket: Bucket) -> None:
    flatmill.job(f"""
        input = {{ path = "{bucket.url("in/*")}", once = true }}
        output = {{ to = "{bucket.url("lake")}", format = "parquet", partition_by = ["town"] }}
        record = [{{ fields = [{{ name = "town", width = 3 }}, {{ name = "n", width = 1, type = "integer" }}] }}]""")
    for name, text in [("a", b"a:b1\nRye2\n"), ("b", b"Rye3\n"), ("c", b"Rye3\n")]:
        bucket.put(f"in/{name}", text)
        flatmill.run()
    tables = {key: pq.read_table(pa.BufferReader(data)) for key, data in bucket.files("lake/town=").items()}
    rows = sorted((key.split("/")[1], n) for key, table in tables.items() for n in table["n"].to_pylist())
    assert rows == [("town=Rye", 2), ("town=Rye", 3), ("town=a%3Ab", 1)]
    assert bucket.uploads() == []


def test_encrypted_files_in_a_bucket(flatmill: Flatmill, bucket: Bucket, gpg) -> None:
    paths = watching(bucket, bucket.url("out/{input}.csv.pgp")).removesuffix(RECORD)
    write_job(flatmill, gpg, "secret_key", "signer", "recipients", more=paths)
    for _ in range(2):
        bucket.put("in/a.txt.pgp", send(gpg, "sent.pgp", GOOD + b"screwsxyz\n"))
        flatmill.run(exit_code=1)
    outputs = bucket.files("out/").values()
    assert [gpg.read(data, by="us-25519", to=["partner-25519"]) for data in outputs] == [CSV, CSV]
    assert len(bucket.keys("bad/")) == 4
    assert not any(b"screws" in data for data in bucket.files().values())
