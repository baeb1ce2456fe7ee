"""pyftpdlib on loopback, in a process of its own, since it changes the working folder."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from servers.certificates import certify, with_key
from servers.site import BOUND_BY_MODES, PASSWORD, Site


def certificate(folder: Path, name: str = "IP:127.0.0.1") -> Path:
    """A self-signed certificate, followed by its key."""
    extensions = f"-addext subjectAltName={name} -addext basicConstraints=critical,CA:FALSE"
    return with_key(certify(folder, "server", "test", extensions, "-newkey ed25519"))


@contextmanager
def ftp_server(root: Path, pem: Path | None = None, quirk: str = "", port: int = 0) -> Iterator[Site]:
    """With `pem` it insists on TLS, and on data connections that resume a session."""
    root.mkdir()
    start = BOUND_BY_MODES if quirk in ("modes", "terse") else []
    command = [*start, sys.executable, "-m", "servers.ftp", str(root), str(pem or ""), quirk, str(port)]
    with subprocess.Popen(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout
            yield Site("ftps" if pem else "ftp", "partner:${SECRET}", int(process.stdout.readline()), root)
        finally:
            process.kill()


def serve(root: str, pem: str, quirk: str, port: str) -> None:
    from OpenSSL import SSL
    from OpenSSL._util import lib
    from pyftpdlib.authorizers import DummyAuthorizer
    from pyftpdlib.handlers import FTPHandler, TLS_DTPHandler, TLS_FTPHandler
    from pyftpdlib.servers import FTPServer

    def insist_on_reuse(data: Any) -> None:
        if not lib.SSL_session_reused(data.socket._ssl):
            data.cmd_channel.close()

    def rename_only_to_new(control: Any, path: str) -> None:
        control.respond("550 File exists.") if Path(path).exists() else rename(control, path)

    def respond_tersely(control: Any, reply: str, **options: Any) -> None:
        """Like vsftpd, which gives no cause."""
        respond(control, "550 Failed." if reply.startswith("550") else reply, **options)

    def list_even_unread(control: Any, path: str) -> None:
        if os.access(path, os.R_OK):
            list_names(control, path)
        else:
            control.completion = "226 Transfer done (but failed to open directory)."
            control.push_dtp_data(b"", cmd="NLST")

    def list_three(control: Any, path: str) -> None:
        """Like Pure-FTPd at its limit."""
        names = sorted(os.listdir(path))
        cut = "226-Options: -a\r\n226-Output truncated to 3 matches\r\n226 Done."
        control.completion = cut if len(names) > 3 else f'226 Successfully transferred "{path}"'
        control.push_dtp_data("".join(f"{name}\r\n" for name in names[:3]).encode(), cmd="NLST")

    def complete(control: Any, reply: str, **options: Any) -> None:
        if reply.startswith("226"):
            reply = vars(control).pop("completion", reply)
        if reply.startswith("226") and quirk == "cuts late":
            control.call_later(0.1, respond, control, reply)
        else:
            (respond_tersely if quirk == "terse" else respond)(control, reply, **options)

    def shake_hands_first(control: Any) -> None:
        control.secure_connection(control.ssl_context)

    respond, list_names = FTPHandler.respond, FTPHandler.ftp_NLST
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
    if quirk == "implicit":
        handler.handle, handler.handle_ssl_established = shake_hands_first, FTPHandler.handle
    if quirk == "TLS 1.2":
        handler.get_ssl_context().set_max_proto_version(SSL.TLS1_2_VERSION)
    if quirk == "always UTF-8":
        handler.ftp_OPTS = lambda control, line: control.respond("202 No need to ask.")
    if quirk == "plain":
        handler.ftp_RNTO = rename_only_to_new
        del handler.proto_cmds["SIZE"]
    if quirk in ("terse", "cuts", "cuts late"):
        handler.respond = complete
        handler.ftp_NLST = list_even_unread if quirk == "terse" else list_three
    logging.basicConfig(level=logging.ERROR)
    server = FTPServer(("127.0.0.1", int(port)), handler)
    print(server.address[1], flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve(*sys.argv[1:])
