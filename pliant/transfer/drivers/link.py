"""A driver's way to the outside world: a clock, and a byte stream on that clock. Here they are real."""

import socket
import time
from typing import Protocol

from pliant.errors import InputError, PliantError

LOOPBACK = "127.0.0.1"
"""The only address on which an emulator listens."""
_SPIN = 0.0015
"""The last seconds before a deadline are spent awake, since a sleep may overrun by that much."""
_CONNECT_TIMEOUT, _SEND_TIMEOUT = 5.0, 0.5
"""Seconds."""
_SHORTEST_TIMEOUT = 1e-4
"""Seconds. A timeout of zero would make the socket non-blocking, which raises another error."""
_HIGHEST_PORT = 65535


class DriverClock(Protocol):
    def now(self) -> float:
        """Seconds from any fixed moment."""
        ...

    def wait_until(self, moment: float) -> None: ...


class Link(DriverClock, Protocol):
    def send(self, data: bytes) -> None:
        """Raises OSError if the connection is gone."""

    def receive(self, timeout: float) -> bytes:
        """Whatever has arrived, or nothing if the peer has closed. Raises TimeoutError."""
        ...

    def close(self) -> None: ...


def require_port(port: int | None, least: int = 1) -> None:
    """None stands for the robot's own port."""
    if port is not None and not least <= port <= _HIGHEST_PORT:
        raise InputError(
            f"The port is {port}. Choose one from {least} to {_HIGHEST_PORT}, or leave it out for the robot's own."
        )


class WallClock:
    def now(self) -> float:
        return time.perf_counter()

    def wait_until(self, moment: float) -> None:
        asleep = moment - self.now() - _SPIN
        if asleep > 0:
            time.sleep(asleep)
        while self.now() < moment:
            pass


class SocketLink(WallClock):
    """A TCP connection. `remedy` is for the message if it cannot be made."""

    def __init__(self, host: str, port: int, remedy: str) -> None:
        try:
            self._socket = socket.create_connection((host, port), _CONNECT_TIMEOUT)
        except (OSError, UnicodeError) as error:
            raise PliantError(f"Cannot connect to {host}, port {port}: {error}. {remedy}") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def send(self, data: bytes) -> None:
        self._socket.settimeout(_SEND_TIMEOUT)
        self._socket.sendall(data)

    def receive(self, timeout: float) -> bytes:
        self._socket.settimeout(max(timeout, _SHORTEST_TIMEOUT))
        return self._socket.recv(4096)

    def close(self) -> None:
        self._socket.close()


def listen(port: int) -> socket.socket:
    """A socket that listens on loopback. Port 0 takes a free one."""
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
