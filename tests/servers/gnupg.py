"""GnuPG with a key ring of its own, which plays the partner and the operator."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PASSPHRASE = "tulip 7 wörds"
# The algorithms of a primary key and of the subkey that encrypts.
KINDS = {"rsa": ("rsa2048", "rsa2048"), "25519": ("ed25519", "cv25519")}


class GnuPG:
    """Each key has a name, such as `us-rsa`, and the passphrase `PASSPHRASE`."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.fingerprints: dict[str, str] = {}
        (home / "gpg-agent.conf").write_text("s2k-count 65536\n")
        (home / "gpg.conf").write_text("batch\nyes\ndisable-dirmngr\npinentry-mode loopback\ntrust-model always\n")

    def command(self) -> list[str]:
        return ["gpg", "--homedir", str(self.home), "--passphrase", PASSPHRASE]

    def call(self, *args: str, input: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([*self.command(), "--status-fd", "2", *args], input=input, capture_output=True)

    def output(self, *args: str, input: bytes = b"") -> bytes:
        done = self.call(*args, input=input)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def create(self, name: str, *options: str, usage: str = "sign", lifetime: str = "never") -> str:
        """The name ends in the kind of key. It gives the fingerprint."""
        primary, subkey = KINDS[name.rsplit("-", 1)[1]]
        done = self.call(*options, "--quick-generate-key", f"<{name}@example.com>", primary, usage, lifetime)
        fingerprint = done.stderr.decode().split("KEY_CREATED P ")[1].split()[0]
        self.output(*options, "--quick-add-key", fingerprint, subkey, "encr", lifetime)
        self.fingerprints[name] = fingerprint
        return fingerprint

    def key(self, name: str) -> str:
        return self.fingerprints.get(name) or self.create(name)

    def public_file(self, name: str) -> str:
        """Exports a key into the working folder, with armour, and gives the file's name."""
        Path(f"{name}.pub").write_bytes(self.output("--armor", "--export", self.key(name)))
        return f"{name}.pub"

    def secret_file(self, name: str) -> str:
        Path(f"{name}.key").write_bytes(self.output("--export-secret-keys", self.key(name)))
        return f"{name}.key"

    def message(self, data: bytes, *options: str, to: str | None, by: str | None) -> bytes:
        encrypt = ["--encrypt", "--recipient", self.key(to)] if to else []
        sign = ["--sign", "--local-user", self.key(by)] if by else []
        return self.output(*options, *encrypt, *sign, input=data)

    def read(self, message: bytes, *, by: str | None, to: list[str]) -> bytes:
        """Decrypts a message, which must be signed by and encrypted to exactly these keys."""
        done = self.call("--decrypt", input=message)
        assert done.returncode == 0, done.stderr.decode()
        status = [line.split() for line in done.stderr.decode().splitlines() if line.startswith("[GNUPG:]")]
        assert [words[-1] for words in status if words[1] == "VALIDSIG"] == ([self.key(by)] if by else [])
        readers = [words[2] for words in status if words[1] == "ENC_TO"]
        listings = [self.output("--with-colons", "--list-keys", self.key(name)).decode() for name in to]
        assert len(readers) == len(to) and all(any(reader in keys for reader in readers) for keys in listings)
        return done.stdout


@contextmanager
def key_ring() -> Iterator[GnuPG]:
    # The agent's socket needs a short path.
    with tempfile.TemporaryDirectory(prefix="gpg") as home:
        try:
            yield GnuPG(Path(home))
        finally:
            subprocess.run(["gpgconf", "--homedir", home, "--kill", "all"], check=True)
