"""SFTP on loopback: OpenSSH for keys, and AsyncSSH for passwords, which OpenSSH takes only from system accounts."""

import asyncio
import getpass
import os
import socket
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from stat import S_IRUSR, S_IXUSR
from typing import Any

import asyncssh

from servers.site import BOUND_BY_MODES, PASSWORD, Site


def new_key(path: Path, kind: str = "ed25519", passphrase: str = "") -> str:
    """Writes a private key, and gives the public one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-a", "1", "-N", passphrase, "-C", "", "-f", path], check=True)
    return path.with_suffix(".pub").read_text().strip()


@contextmanager
def openssh(root: Path, home: Path, modes: bool = False, settings: str = "") -> Iterator[Site]:
    """Lets in the keys in `home`/.ssh/authorized_keys. Gives that user a key, and the second of its own two."""
    root.mkdir()
    ssh = home / ".ssh"
    user_key = new_key(ssh / "id_ed25519")
    (ssh / "authorized_keys").write_text(user_key + "\n")
    new_key(home / "first_host")
    (ssh / "known_hosts").write_text(f"[127.0.0.1]:* {new_key(home / 'second_host', 'ecdsa')}\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (home / "sshd_config").write_text(f"""
        ListenAddress 127.0.0.1:{port}
        HostKey {home}/first_host
        HostKey {home}/second_host
        AuthorizedKeysFile {ssh}/authorized_keys
        AuthenticationMethods publickey
        DisableForwarding yes
        PidFile none
        StrictModes no
        Subsystem sftp internal-sftp -d {root}
        ForceCommand internal-sftp -d {root}
        {settings}
    """)
    command = [*(BOUND_BY_MODES if modes else []), "/usr/sbin/sshd", "-De", "-f", str(home / "sshd_config")]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            assert process.stderr
            first = process.stderr.readline()
            assert b"listening" in first, first
            yield Site("sftp", getpass.getuser(), port, root, "~/")
        finally:
            process.kill()


@contextmanager
def ssh_agent(*keys: Path, confirm: bool = False) -> Iterator[str]:
    """The socket of an agent that holds these keys. With `confirm` it signs nothing, since it has no one to ask."""
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        env = {"PATH": os.environ["PATH"], "SSH_AUTH_SOCK": f"{folder}/agent", "SSH_ASKPASS": "false"}
        command = ["ssh-agent", "-D", "-a", env["SSH_AUTH_SOCK"]]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=env) as process:
            try:
                assert process.stdout and process.stdout.readline()
                subprocess.run(["ssh-add", "-qc" if confirm else "-q", *keys], env=env, check=True)
                yield env["SSH_AUTH_SOCK"]
            finally:
                process.terminate()


class Doorkeeper(asyncssh.SSHServer):
    def password_auth_supported(self) -> bool:
        return True

    def validate_password(self, username: str, password: str) -> bool:
        return (username, password) == ("partner", PASSWORD)


class ShortReads(asyncssh.SFTPServer):
    def read(self, file_obj: object, offset: int, size: int) -> Any:
        return super().read(file_obj, offset, min(size, 20_000))


class Terse(asyncssh.SFTPServer):
    """Says "no such file" where a folder's mode forbids the way, or the listing."""

    def require(self, path: bytes, mode: int) -> None:
        folder = Path(self.map_path(path).decode())
        if folder.is_dir() and not folder.stat().st_mode & mode:
            raise asyncssh.SFTPNoSuchFile("No such file")

    def stat(self, path: bytes) -> Any:
        parts = path.split(b"/")
        for count in range(1, len(parts)):
            self.require(b"/".join(parts[:count]), S_IXUSR)
        return super().stat(path)

    def scandir(self, path: bytes) -> Any:
        self.require(path, S_IRUSR)
        return super().scandir(path)


class Secretive(Terse):
    """Tells nothing of a folder that cannot be entered, though it lists its name."""

    def stat(self, path: bytes) -> Any:
        return super().stat(path + b"/" if Path(self.map_path(path).decode()).is_dir() else path)

    def lstat(self, path: bytes) -> Any:
        self.require(path, S_IXUSR)
        return super().lstat(path)

    async def scandir(self, path: bytes) -> Any:
        self.require(path, S_IRUSR)
        for entry in Path(self.map_path(path).decode()).iterdir():
            yield asyncssh.SFTPName(entry.name.encode())


@contextmanager
def password_server(root: Path, home: Path, quirk: str) -> Iterator[Site]:
    """Asks for the password either plainly or by keyboard-interactive prompts."""
    prompts = quirk == "prompts"
    files = {"terse": Terse, "secretive": Secretive}.get(quirk, ShortReads)
    root.mkdir()
    (home / ".ssh").mkdir(parents=True)
    (home / ".ssh/known_hosts").write_text(f"[127.0.0.1]:* {new_key(home / 'host')}\n")

    async def listen() -> asyncssh.SSHAcceptor:
        return await asyncssh.listen(
            "127.0.0.1",
            0,
            server_factory=Doorkeeper,
            server_host_keys=[home / "host"],
            password_auth=not prompts,
            kbdint_auth=prompts,
            sftp_factory=lambda channel: files(channel, chroot=bytes(root)),
        )

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(listen())
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        yield Site("sftp", "partner:${SECRET}", server.get_port(), root)
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
