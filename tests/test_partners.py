"""Connecting to servers as partners have them: their own certificates, implicit TLS, few algorithms, an SSH agent."""

import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import Flatmill
from servers.certificates import CURVE, certify, certify_for_year, issued_by, with_key
from servers.ftp import ftp_server
from servers.site import PASSWORD, Site
from servers.ssh import new_key, openssh, ssh_agent

ALLOWED = Path("home/.ssh/authorized_keys")


@pytest.fixture(autouse=True)
def job(flatmill: Flatmill, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SECRET", PASSWORD)
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    flatmill.job('record.fields = [{ name = "n", width = 1, type = "integer" }]')


@contextmanager
def ftps(certificate: Path, quirk: str = "", port: int = 0) -> Iterator[Site]:
    with ftp_server(Path("served").resolve(), with_key(certificate), quirk, port) as site:
        yield site


@pytest.fixture
def sftp(tmp_path: Path) -> Iterator[Site]:
    with openssh(tmp_path / "served", tmp_path / "home") as site:
        yield site


def round_trip(flatmill: Flatmill, site: Site, query: str = "") -> None:
    """Lists, downloads and uploads."""
    site.put("in.txt", b"7\n")
    flatmill.run(site.url(f"*.txt{query}"), "-o", site.url(f"out.csv{query}"))
    assert site.files()["out.csv"] == b"n\n7\n"
    (site.root / "out.csv").unlink()


def refusal(flatmill: Flatmill, site: Site, query: str = "") -> str:
    site.put("in.txt", b"7\n")
    done = flatmill.run(site.url(f"in.txt{query}"), exit_code=3)
    assert b"7" not in done.stdout and b"s3cr" not in done.stderr
    return done.stderr.decode()


@pytest.mark.parametrize(
    ("name", "more", "key", "quirk"),
    [
        ("127.0.0.1", "", "-newkey rsa:2048", ""),
        ("127.0.0.1", "", "-newkey rsa:2048", "TLS 1.2"),
        ("partner", "-addext subjectAltName=IP:127.0.0.1", CURVE, "TLS 1.2"),
    ],
)
def test_a_self_signed_certificate_is_trusted_once_it_is_named(flatmill, tmp_path, monkeypatch, name, more, key, quirk):
    certify(tmp_path, "twin", name, more, key)
    with ftps(certify(tmp_path, "partner", name, more, key), quirk) as site:
        assert "the system does not trust its issuer" in refusal(flatmill, site)
        assert "twin.crt holds neither" in refusal(flatmill, site, "?certificate=twin.crt")
        round_trip(flatmill, site, "?certificate=partner.crt")
        monkeypatch.setenv("SSL_CERT_FILE", "twin.crt")
        assert "SSL_CERT_FILE names holds neither" in refusal(flatmill, site)
        monkeypatch.setenv("SSL_CERT_FILE", "partner.crt")
        round_trip(flatmill, site)
        assert "twin.crt holds neither" in refusal(flatmill, site, "?certificate=twin.crt")


@pytest.mark.parametrize(("name", "more"), [("partner", ""), ("127.0.0.1", "-addext subjectAltName=IP:127.0.0.9")])
def test_only_the_urls_own_certificate_may_have_another_name(flatmill, tmp_path, monkeypatch, name, more):
    with ftps(certify(tmp_path, "partner", name, more)) as site:
        monkeypatch.setenv("SSL_CERT_FILE", "partner.crt")
        assert "not valid for name" in refusal(flatmill, site)
        round_trip(flatmill, site, "?certificate=partner.crt")


@pytest.mark.parametrize("name", ["127.0.0.1", "127.0.0.9"])
def test_a_named_issuer_vouches_only_for_the_name(flatmill, tmp_path, name):
    issuer = certify(tmp_path, "issuer", "issuer")
    with ftps(certify(tmp_path, "partner", "partner", issued_by(issuer, f"IP:{name}"))) as site:
        if name == "127.0.0.1":
            round_trip(flatmill, site, "?certificate=issuer.crt")
        else:
            assert "not valid for name" in refusal(flatmill, site, "?certificate=issuer.crt")


@pytest.mark.parametrize(("year", "why"), [(2001, "renew it"), (2201, "clock")])
def test_a_named_certificate_must_be_in_date(flatmill, tmp_path, monkeypatch, year, why):
    with ftps(certify_for_year(tmp_path, "partner", "127.0.0.1", year)) as site:
        assert why in refusal(flatmill, site, "?certificate=partner.crt")
        monkeypatch.setenv("SSL_CERT_FILE", "partner.crt")
        assert why in refusal(flatmill, site)


def test_a_bad_certificate_file_is_named(flatmill, tmp_path):
    with ftps(certify(tmp_path, "partner", "partner")) as site:
        assert "cannot read the certificate absent.crt" in refusal(flatmill, site, "?certificate=absent.crt")
        assert "partner.key holds no certificate" in refusal(flatmill, site, "?certificate=partner.key")
        assert "tls=explicit" in refusal(flatmill, site, "?certificate=partner.crt&tls=implicit&timeout=1")


def test_implicit_tls_on_any_port(flatmill, tmp_path):
    with ftps(certify(tmp_path, "partner", "partner"), "implicit") as site:
        round_trip(flatmill, site, "?certificate=partner.crt&tls=implicit")
        assert "does not trust" in refusal(flatmill, site, "?tls=implicit")
        assert "tls=implicit" in refusal(flatmill, site, "?certificate=partner.crt&timeout=1")


def test_port_990_and_implicit_tls_imply_each_other(flatmill, tmp_path):
    try:
        socket.create_server(("127.0.0.1", 990)).close()
    except OSError:
        pytest.skip("port 990 is taken, or needs root")
    with ftps(certify(tmp_path, "partner", "partner"), "implicit", 990) as site:
        round_trip(flatmill, site, "?certificate=partner.crt")
        without_port = site.url("in.txt?certificate=partner.crt&tls=implicit").replace(":990", "")
        assert flatmill.run(without_port).stdout == b"n\n7\n"
        assert "in time" in refusal(flatmill, site, "?certificate=partner.crt&tls=explicit&timeout=1")


@pytest.mark.parametrize(
    "settings",
    [
        *[f"KexAlgorithms ecdh-sha2-nistp{bits}" for bits in [256, 384, 521]],
        *[f"KexAlgorithms diffie-hellman-group{group}-sha512" for group in [16, 18]],
        "Ciphers aes128-gcm@openssh.com",
    ],
)
def test_a_server_with_one_algorithm(flatmill, tmp_path, settings):
    with openssh(tmp_path / "served", tmp_path / "home", settings=settings) as site:
        round_trip(flatmill, site)


def test_a_server_with_only_a_weak_algorithm_is_refused(flatmill, tmp_path):
    with openssh(tmp_path / "served", tmp_path / "home", settings="KexAlgorithms diffie-hellman-group1-sha1") as site:
        assert "diffie-hellman-group1-sha1" in refusal(flatmill, site)


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_the_agent_signs(flatmill, sftp, monkeypatch, kind):
    ALLOWED.write_text(new_key(Path("held"), kind) + "\n")
    new_key(Path("other"))
    assert "refused the login" in refusal(flatmill, sftp)
    with ssh_agent(Path("other"), Path("held")) as agent:
        Path("held").unlink()
        monkeypatch.setenv("SSH_AUTH_SOCK", agent)
        round_trip(flatmill, sftp)
        assert "refused the login" in refusal(flatmill, sftp, "?key=other")


def test_an_agent_with_more_keys_than_tries(flatmill, sftp, monkeypatch):
    keys = [Path(f"key{number}") for number in range(10)]
    last = [new_key(key) for key in keys][-1]
    with ssh_agent(*keys) as agent:
        monkeypatch.setenv("SSH_AUTH_SOCK", agent)
        round_trip(flatmill, sftp)
        ALLOWED.write_text(last + "\n")
        assert "key=FILE.pub" in refusal(flatmill, sftp)
        round_trip(flatmill, sftp, "?key=key9.pub")

        lock(keys[-1])
        round_trip(flatmill, sftp, "?key=key9")
        keys[-1].rename("home/.ssh/id_ed25519")
        round_trip(flatmill, sftp)
        new_key(Path("unheld"))
        assert "only a public key; no SSH agent holds it" in refusal(flatmill, sftp, "?key=unheld.pub")


def lock(key: Path) -> None:
    subprocess.run(["ssh-keygen", "-p", "-a", "1", "-N", PASSWORD, "-f", key], check=True, capture_output=True)


def test_an_agent_that_does_not_sign(flatmill, sftp, monkeypatch):
    ALLOWED.write_text(new_key(Path("held")) + "\n")
    with ssh_agent(Path("held"), confirm=True) as agent:
        monkeypatch.setenv("SSH_AUTH_SOCK", agent)
        assert "did not sign with the key SHA256:" in refusal(flatmill, sftp)


@pytest.mark.parametrize("state", ["missing", "dead", "silent"])
def test_a_broken_agent_matters_only_if_it_is_needed(flatmill, sftp, monkeypatch, state):
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent")
    with socket.socket(socket.AF_UNIX) as agent:
        if state != "missing":
            agent.bind("agent")
        if state == "silent":
            agent.listen()
        round_trip(flatmill, sftp)
        ALLOWED.write_text("")
        assert "cannot use the SSH agent" in refusal(flatmill, sftp)
