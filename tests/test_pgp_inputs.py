"""Inputs that GnuPG has encrypted or signed, whole and damaged."""

import bz2
import gzip
import io
import lzma
import random
import sqlite3
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pgp_jobs import CSV, GOOD, RECORD, files, send, write_job
from seeds import SEED
from servers.gnupg import KINDS, PASSPHRASE

LONG = b"".join(b"%06d%3d\n" % (number, number % 1000) for number in range(200_000))
LONG_AGO = ("--faked-system-time", "20200101T000000!")


def zipped(data):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("inner.txt", data)
    return out.getvalue()


def refusal(flatmill, message, name="in.pgp", exit_code=3):
    """Not one row may come out, even to standard output."""
    Path(name).write_bytes(message)
    done = flatmill.run(name, exit_code=exit_code)
    assert done.stdout in (b"", b"item,count\n") and files() == {name}
    assert PASSPHRASE.encode() not in done.stderr and b"panicked" not in done.stderr
    return done.stderr.decode()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("in.txt.pgp", []),
        ("in.GPG", ["--compress-algo", "none", "--cipher-algo", "AES128"]),
        ("in.asc", ["--armor", "--compress-algo", "bzip2"]),
        ("in.pgp", ["--armor", "--textmode", "--compress-algo", "zip", "--digest-algo", "SHA512"]),
        ("IN.DAT", ["--throw-keyids"]),
    ],
)
def test_a_message_is_decrypted_and_verified(flatmill, gpg, kind, name, options):
    write_job(flatmill, gpg, "secret_key", "signer", kind=kind)
    message = send(gpg, name, GOOD, *options, kind=kind)
    assert flatmill.run(name).stdout == CSV
    assert flatmill.run("-", input=message).stdout == CSV


def test_armour_as_windows_saves_it(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key", "signer")
    message = send(gpg, "in.asc", GOOD, "--armor")
    Path("in.asc").write_bytes(b"\xef\xbb\xbf\r\n" + message.replace(b"\n", b"\r\n") + b"\r\n\x1a")
    assert flatmill.run("in.asc").stdout == CSV


@pytest.mark.parametrize(
    ("extension", "pack"), [("gz", gzip.compress), ("bz2", bz2.compress), ("xz", lzma.compress), ("zip", zipped)]
)
def test_packing_may_lie_inside_whether_the_name_says_so_or_not(flatmill, gpg, extension, pack):
    write_job(flatmill, gpg, "secret_key", "signer")
    for name in [f"in.{extension}.pgp", "in.pgp"]:
        send(gpg, name, pack(GOOD))
        assert flatmill.run(name).stdout == CSV


def test_a_file_may_be_signed_and_encrypted_in_two_steps(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key", "signer")
    signing, encrypting = {"to": None, "by": "partner-25519"}, {"to": "us-25519", "by": None}
    for first, second in [(signing, encrypting), (encrypting, signing)]:
        assert flatmill.run("-", input=gpg.message(gpg.message(GOOD, **first), **second)).stdout == CSV
    assert "it is not signed" in refusal(flatmill, gpg.message(gpg.message(GOOD, **encrypting), **encrypting))


@pytest.mark.parametrize("algorithm", ["zip", "zlib", "bzip2", "none"])
def test_signed_messages_that_are_joined_or_cut_deliver_nothing(flatmill, gpg, algorithm):
    write_job(flatmill, gpg, "secret_key", "signer")
    for text in [GOOD, LONG[:300_000]]:
        message = gpg.message(text, "--compress-algo", algorithm, to=None, by="partner-25519")
        encrypted = gpg.message(message * 2, "--no-literal", "--compress-algo", "none", to="us-25519", by=None)
        assert "something follows" in refusal(flatmill, message * 2)
        assert "something follows" in refusal(flatmill, encrypted)
        assert "cut short" in refusal(flatmill, message[:-9])


def test_a_table_and_a_list_may_be_encrypted(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key", "signer")
    keys = Path("job.toml").read_text().removesuffix(RECORD)
    flatmill.job(f"""
        input.format = "parquet"
        lookup = {{ name = "items", path = "items.csv.gpg", key = "item" }}
        record = {{ fields = [{{ name = "item" }}, {{ name = "size", value = "lookup('items', item, 'size')" }}] }}
        {keys}""")
    table = io.BytesIO()
    pq.write_table(pa.table({"item": ["nuts"]}), table)
    send(gpg, "in.parquet.pgp", table.getvalue())
    Path("items.csv.gpg").write_bytes(gpg.message(b"item,size\nnuts,M8\n", to="us-25519", by=None))
    assert flatmill.run("in.parquet.pgp").stdout == b"item,size\nnuts,M8\n"


def test_a_signer_alone_verifies_and_a_secret_key_alone_takes_any_file(flatmill, gpg):
    write_job(flatmill, gpg, "signer")
    Path("signed.gpg").write_bytes(gpg.message(GOOD, to=None, by="partner-25519"))
    assert flatmill.run("signed.gpg").stdout == CSV
    write_job(flatmill, gpg, "secret_key")
    Path("unsigned.gpg").write_bytes(gpg.message(GOOD, to="us-25519", by=None))
    Path("plain.asc").write_bytes(GOOD)
    assert [flatmill.run(name).stdout for name in ["signed.gpg", "unsigned.gpg", "plain.asc"]] == [CSV] * 3


def test_keys_may_be_changed_over_and_may_sign_with_a_subkey(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key", "signer")
    gpg.output("--quick-add-key", gpg.create("next-25519", usage="cert"), "ed25519", "sign", "never")
    with open("partner-25519.pub", "ab") as file:
        file.write(Path(gpg.public_file("next-25519")).read_bytes())
    with open("us-25519.key", "ab") as file:
        file.write(gpg.output("--export-secret-subkeys", gpg.key("us-rsa")))
    send(gpg, "old.pgp", GOOD)
    Path("new.pgp").write_bytes(gpg.message(GOOD, to="us-rsa", by="next-25519"))
    assert [flatmill.run(name).stdout for name in ["old.pgp", "new.pgp"]] == [CSV] * 2


def test_a_file_that_is_encrypted_anew_is_loaded_once(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key", "signer", more="input.once = true")
    assert send(gpg, "a.pgp", GOOD) != send(gpg, "b.pgp", GOOD)
    flatmill.run("a.pgp", "-o", "out.db")
    flatmill.run("b.pgp", "-o", "out.db")
    assert sqlite3.connect("out.db").execute("SELECT count(*) FROM stock").fetchone() == (2,)


@pytest.mark.parametrize(
    ("to", "by", "options", "words"),
    [
        ("stranger-25519", "partner-25519", [], "the key is wrong: it is encrypted to"),
        ("us-25519", "stranger-25519", [], "which is not the job's `signer`"),
        ("us-25519", "us-25519", [], "which is not the job's `signer`"),
        ("us-25519", None, [], "it is not signed"),
        ("us-25519", "partner-25519", ["--rfc2440", "--cipher-algo", "3DES"], "without an integrity check"),
        (None, None, ["--symmetric", "--s2k-count", "65536"], "a shared password"),
        (None, None, ["--clearsign"], "--clearsign"),
    ],
)
def test_a_message_with_the_wrong_keys_delivers_nothing(flatmill, gpg, to, by, options, words):
    write_job(flatmill, gpg, "secret_key", "signer")
    assert words in refusal(flatmill, gpg.message(GOOD, *options, to=to, by=by))


@pytest.mark.parametrize(("name", "words"), [("in.txt", "names a `signer`"), ("in.pgp", "not a PGP message")])
def test_a_plain_file_does_not_get_past_the_signer(flatmill, gpg, name, words):
    write_job(flatmill, gpg, "secret_key", "signer")
    assert words in refusal(flatmill, GOOD, name)


@pytest.mark.parametrize("kind", KINDS)
def test_a_bad_signature_delivers_nothing(flatmill, gpg, kind):
    write_job(flatmill, gpg, "secret_key", "signer", kind=kind)
    signed = gpg.message(LONG, "--compress-algo", "none", to=None, by=f"partner-{kind}")
    changed = signed.replace(b"199999999", b"199999998")
    encrypted = gpg.message(changed, "--no-literal", "--compress-algo", "none", to=f"us-{kind}", by=None)
    assert "its signature is bad" in refusal(flatmill, changed)
    assert "its signature is bad" in refusal(flatmill, encrypted)


def test_a_signer_whose_key_is_expired_or_revoked_is_refused(flatmill, gpg):
    gpg.create("expired-25519", *LONG_AGO, lifetime="1d")
    flatmill.job(f'pgp.signer = "{gpg.public_file("expired-25519")}"\n{RECORD}')
    assert "which has expired" in refusal(flatmill, gpg.message(GOOD, *LONG_AGO, to=None, by="expired-25519"))

    message = gpg.message(GOOD, to=None, by="revoked-25519")
    revocation = (gpg.home / "openpgp-revocs.d" / f"{gpg.key('revoked-25519')}.rev").read_bytes()
    gpg.output("--import", input=revocation.replace(b":-----BEGIN", b"-----BEGIN"))
    flatmill.job(f'pgp.signer = "{gpg.public_file("revoked-25519")}"\n{RECORD}')
    assert "which is revoked" in refusal(flatmill, message)

    for name, words in [("expired-25519", "has expired"), ("revoked-25519", "is revoked")]:
        flatmill.job(f'pgp.recipients = "{name}.pub"\n{RECORD}')
        assert words in refusal(flatmill, GOOD, exit_code=2)


@pytest.mark.parametrize("options", [[], ["--compress-algo", "none"], ["--armor"]], ids=str)
def test_a_changed_cut_or_doubled_message_delivers_nothing(flatmill, gpg, options):
    write_job(flatmill, gpg, "secret_key")
    message = send(gpg, "in.pgp", LONG, *options)
    at = message.index(b"A", len(message) - 5000)
    assert "has been changed" in refusal(flatmill, message[:at] + b"B" + message[at + 1 :])
    for end in [len(message) // 2, len(message) - 7]:
        assert "is cut short" in refusal(flatmill, message[:end])
    assert "something follows" in refusal(flatmill, message * 2)
    assert "is empty" in refusal(flatmill, b"")


def test_no_damage_to_a_message_gives_other_rows(flatmill, gpg):
    write_job(flatmill, gpg, "secret_key", "signer")
    chance = random.Random(SEED)
    for options in [[], ["--armor"]]:
        message = send(gpg, "in.pgp", GOOD, *options)
        for _ in range(40):
            at = chance.randrange(len(message))
            rest = chance.choice(
                [b"", message[at + 1 :], bytes([message[at] ^ 1 << chance.randrange(8)]) + message[at + 1 :]]
            )
            Path("in.pgp").write_bytes(message[:at] + rest)
            done = flatmill.run("in.pgp", exit_code=None)
            assert (done.returncode, done.stdout) in [(0, CSV), (3, b""), (3, b"item,count\n")], done.stderr


def test_one_bad_message_leaves_the_night_undelivered_and_unmoved(flatmill, gpg):
    more = 'input = { path = "inbox/*", move_to = "done" }\noutput.to = "out.csv"\ncleanse.document = "file"'
    write_job(flatmill, gpg, "secret_key", "signer", more=more)
    send(gpg, "inbox/a.pgp", GOOD)
    Path("inbox/b.pgp").write_bytes(send(gpg, "inbox/b.pgp", GOOD)[:-1])
    assert b"inbox/b.pgp" in flatmill.run(exit_code=3).stderr
    assert files() == {"inbox/a.pgp", "inbox/b.pgp"}


@pytest.mark.parametrize(
    ("old", "new", "variable", "words"),
    [
        ("", "", "hunter2", "the passphrase is wrong"),
        ("", "", None, "PGP_PASSPHRASE"),
        ("${PGP_PASSPHRASE}", "hunter2", None, "comes from the environment"),
        ("${PGP_PASSPHRASE}", "hunter2${X}", None, "comes from the environment"),
        ('"${PGP_PASSPHRASE}"', "20250131", None, "comes from the environment"),
        ('passphrase = "${PGP_PASSPHRASE}"', 'password = "hunter2"', None, "`passphrase`"),
        ('passphrase = "${PGP_PASSPHRASE}"', "", None, "it is locked"),
        ("us-25519.key", "partner-25519.pub", PASSPHRASE, "only public keys"),
        ("us-25519.key", "job.toml", PASSPHRASE, "not a whole PGP key"),
        ("us-25519.key", "missing.key", PASSPHRASE, "missing.key"),
        ("us-25519.key", "${PGP_PASSPHRASE}", "-----BEGIN PGP PRIVATE KEY BLOCK----- hunter2", "not the key"),
    ],
)
def test_a_key_that_cannot_be_used_is_refused_at_once(flatmill, gpg, monkeypatch, old, new, variable, words):
    write_job(flatmill, gpg, "secret_key", "signer")
    flatmill.job(Path("job.toml").read_text().replace(old, new))
    monkeypatch.setenv("PGP_PASSPHRASE", variable) if variable else monkeypatch.delenv("PGP_PASSPHRASE")
    message = refusal(flatmill, send(gpg, "in.pgp", GOOD), exit_code=2)
    assert words in message and "hunter2" not in message and "20250131" not in message


def test_a_job_without_keys_says_what_it_needs(flatmill, gpg):
    flatmill.job(RECORD)
    assert "`secret_key` in [pgp]" in refusal(flatmill, send(gpg, "in.pgp", GOOD))
