"""What playback needs of the outside world: a clock and a byte stream. Here they are real."""

import socket
import time
from typing import Protocol

from pliant.errors import InputError, PliantError

_SPIN = 0.0015
"""The last seconds before a deadline are spent awake, since a sleep may overrun by that much."""
_CONNECTING, _SENDING = 5.0, 0.5


class Link(Protocol):
    def now(self) -> float: ...

    def wait_until(self, moment: float) -> None: ...

    def send(self, data: bytes) -> None:
        """Raises OSError if the connection is gone."""

    def receive(self, timeout: float) -> bytes:
        """Whatever has arrived, or nothing if the peer has closed. Raises TimeoutError."""
        ...

    def close(self) -> None: ...


def require_port(port: int, least: int = 1) -> None:
    if not least <= port <= 65535:
        raise InputError(f"The port is {port}. Choose one from {least} to 65535; the robot listens on 30001.")


class SocketLink:
    def __init__(self, host: str, port: int) -> None:
        try:
            self._socket = socket.create_connection((host, port), _CONNECTING)
        except (OSError, UnicodeError) as error:
            raise PliantError(
                f"Cannot connect to {host}, port {port}: {error}. Start MatlabToolboxServer on the pendant, or "
                "`pliant emulate`; it waits 60 s for one client."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def now(self) -> float:
        return time.perf_counter()

    def wait_until(self, moment: float) -> None:
        if (asleep := moment - self.now() - _SPIN) > 0:
            time.sleep(asleep)
        while self.now() < moment:
            pass

    def send(self, data: bytes) -> None:
        self._socket.settimeout(_SENDING)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        self._socket.settimeout(max(timeout, 1e-4))
        return self._socket.recv(4096)

    def close(self) -> None:
        self._socket.close()
