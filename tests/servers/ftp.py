"""pyftpdlib on loopback, in a process of its own, since it changes the working folder."""

import logging
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from servers.site import PASSWORD, Site


def certificate(folder: Path, name: str = "IP:127.0.0.1") -> Path:
    """A self-signed certificate, followed by its key."""
    request = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=test", "-keyout", "-"]
    extensions = ["-addext", f"subjectAltName={name}", "-addext", "basicConstraints=critical,CA:FALSE"]
    path = folder / "server.pem"
    path.write_bytes(subprocess.run([*request, *extensions], check=True, capture_output=True).stdout)
    return path


@contextmanager
def ftp_server(root: Path, pem: Path | None = None, quirk: str = "") -> Iterator[Site]:
    """With `pem` it insists on TLS, and on data connections that resume a session."""
    root.mkdir()
    command = [sys.executable, "-m", "servers.ftp", str(root), str(pem or ""), quirk]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield Site("ftps" if pem else "ftp", "partner:${SECRET}", int(process.stdout.readline()), root)
        finally:
            process.kill()


def serve(root: str, pem: str, quirk: str) -> None:
    from OpenSSL._util import lib
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler, TLS_DTPHandler, TLS_FTPHandler
    from pyftpdlib.servers import FTPServer

    def insist_on_reuse(data: Any) -> None:
        if not lib.SSL_session_reused(data.socket._ssl):
            data.cmd_channel.close()

    def rename_only_to_new(control: Any, path: str) -> None:
        control.respond("550 File exists.") if Path(path).exists() else rename(control, path)

    handler, rename = TLS_FTPHandler if pem else FTPHandler, FTPHandler.ftp_RNTO
    handler.authorizer = DummyAuthorizer()
    handler.authorizer.add_user("partner", PASSWORD, root, perm="elrw" if quirk == "no renaming" else "elrdfmw")
    handler.auth_failed_timeout = 0
    # Nothing listens there: a client must keep to the host that it called.
    handler.masquerade_address = "127.0.0.2"
    if pem:
        handler.certfile = pem
        handler.tls_control_required = handler.tls_data_required = True
        TLS_DTPHandler.handle_ssl_established = insist_on_reuse
    if quirk == "always UTF-8":
        handler.ftp_OPTS = lambda control, line: control.respond("202 No need to ask.")
    if quirk == "plain":
        handler.ftp_RNTO = rename_only_to_new
        del handler.proto_cmds["SIZE"]
    logging.basicConfig(level=logging.ERROR)
    server = FTPServer(("127.0.0.1", 0), handler)
    print(server.address[1], flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(*sys.argv[1:])
