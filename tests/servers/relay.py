"""A loopback proxy in front of a test's server, which cuts connections on cue."""

import re
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Generic, TypeVar

from servers.s3 import Server
from servers.site import Site

# Whether to cut, given whether bytes go to the server, those bytes, and how many went that way on this connection.
# If it gives bytes, those are sent back in place of an answer first.
Cue = Callable[[bool, bytes, int], bool | bytes]
Served = TypeVar("Served", Site, Server)

PASSIVE = re.compile(rb"^(227 .*),(\d+),(\d+)\)")


class Relay(Generic[Served]):
    """Carries plain FTP's passive data connections too."""

    def __init__(self, site: Served, cue: Cue) -> None:
        self.cue = cue
        self.listeners: list[socket.socket] = []
        self.connections: list[socket.socket] = []
        self.site: Served = replace(site, port=self.listen(site.port))

    def listen(self, port: int) -> int:
        listener = socket.create_server(("127.0.0.1", 0))
        self.listeners.append(listener)
        threading.Thread(target=self.accept, args=(listener, port), daemon=True).start()
        return int(listener.getsockname()[1])

    def accept(self, listener: socket.socket, port: int) -> None:
        with suppress(OSError):
            while True:
                client, server = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                self.connections += [client, server]
                for end in (client, server):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                for way in [(client, server, True), (server, client, False)]:
                    threading.Thread(target=self.carry, args=way, daemon=True).start()

    def carry(self, source: socket.socket, target: socket.socket, upward: bool) -> None:
        total = 0
        with suppress(OSError):
            while data := source.recv(1 << 16):
                total += len(data)
                if verdict := self.cue(upward, data, total):
                    source.sendall(verdict if isinstance(verdict, bytes) else b"")
                    break
                target.sendall(PASSIVE.sub(self.redirect, data))
        hang_up([source, target])
        source.close()

    def redirect(self, reply: re.Match[bytes]) -> bytes:
        return b"%b,%d,%d)" % (reply[1], *divmod(self.listen(int(reply[2]) * 256 + int(reply[3])), 256))


def hang_up(sockets: list[socket.socket]) -> None:
    for each in list(sockets):
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)


@contextmanager
def relay(site: Served, cue: Cue = lambda upward, data, total: False) -> Iterator[Relay[Served]]:
    started = Relay(site, cue)
    try:
        yield started
    finally:
        hang_up(started.listeners + started.connections)
        for listener in started.listeners:
            listener.close()
