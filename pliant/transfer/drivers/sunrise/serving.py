"""The two ways to reach the emulator: in this process on a simulated clock, and over TCP on loopback in real time."""

import select
import socket
import time
from contextlib import suppress

from pliant.errors import InputError
from pliant.transfer.drivers.sunrise.emulator import Emulator

LOOPBACK = "127.0.0.1"
_POLL = 0.001


class SimulatedLink:
    """A `Link` on which time passes only by waiting."""

    def __init__(self, emulator: Emulator) -> None:
        self.emulator, self._now = emulator, emulator.time

    def now(self) -> float:
        return self._now

    def wait_until(self, moment: float) -> None:
        self._now = max(self._now, moment)
        self.emulator.advance(self._now)

    def send(self, data: bytes) -> None:
        if self.emulator.closed:
            raise BrokenPipeError("the peer has closed the connection")
        self.emulator.feed(data)

    def receive(self, timeout: float) -> bytes:
        emulator, deadline = self.emulator, self._now + timeout
        while not (emulator.outbox and emulator.outbox[0][0] <= emulator.time):
            if emulator.closed:
                return b""
            if self._now >= deadline:
                raise TimeoutError
            self.wait_until(self._now + emulator.arm.timestep)
        return emulator.outbox.popleft()[1]

    def close(self) -> None:
        self.emulator.feed(b"")
        self.emulator.arm.require_sound()


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None


def serve(emulator: Emulator, listener: socket.socket) -> None:
    """Serve one client. After one that leaves without `end`, others can connect and are never answered.

    A connection that closes before its first byte, as a check whether the port is open does, does not count.
    """
    patience = emulator.settings.wait
    deadline = time.monotonic() + patience
    while select.select([listener], [], [], max(deadline - time.monotonic(), 0))[0]:
        with listener.accept()[0] as connection, suppress(OSError):
            if not connection.recv(1, socket.MSG_PEEK):
                continue
            _converse(emulator, connection)
        emulator.feed(b"")
        emulator.arm.require_sound()
        if not emulator.closed:
            time.sleep(patience)
        return


def _converse(emulator: Emulator, connection: socket.socket) -> None:
    """Like the real server, it does not turn Nagle's algorithm off."""
    began = time.perf_counter() - emulator.time
    while not emulator.closed:
        readable = select.select([connection], [], [], _POLL)[0]
        emulator.advance(time.perf_counter() - began)
        if readable:
            if not (data := connection.recv(1 << 16)):
                return
            emulator.feed(data)
        while emulator.outbox and emulator.outbox[0][0] <= emulator.time:
            connection.sendall(emulator.outbox.popleft()[1])
