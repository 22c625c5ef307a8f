"""The two ways to reach the emulated server: in this process on a simulated clock, and over TCP in real time."""

import select
import socket
import time
from collections.abc import Callable
from contextlib import suppress

from pliant.transfer.drivers.driver import Driver, DriverSetup
from pliant.transfer.drivers.emulated_arm import EmulatedArm
from pliant.transfer.drivers.link import Link, listen
from pliant.transfer.drivers.settings import EmulatorSettings
from pliant.transfer.drivers.sunrise.server import EmulatedServer

_POLL = 0.001
"""Seconds between two looks at the socket, as in the real server's servo loop."""
_LARGEST_READ = 1 << 16
"""Bytes."""


class SimulatedLink:
    """A `Link` on which time passes only by waiting."""

    def __init__(self, emulator: EmulatedServer) -> None:
        self.emulator = emulator
        self._now = emulator.time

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
        emulator = self.emulator
        deadline = self._now + timeout
        while not emulator.has_output:
            if emulator.closed:
                return b""
            if self._now >= deadline:
                raise TimeoutError
            self.wait_until(self._now + emulator.arm.timestep)
        return emulator.take_output()

    def close(self) -> None:
        self.emulator.disconnect()


class SunriseEmulator(EmulatedServer):
    """The server as an `Emulator`. `driver` makes a driver from a link to it."""

    def __init__(
        self, arm: EmulatedArm, settings: EmulatorSettings, driver: Callable[[Link, DriverSetup], Driver]
    ) -> None:
        super().__init__(arm, settings)
        self._driver = driver

    def connect(self, setup: DriverSetup) -> Driver:
        return self._driver(SimulatedLink(self), setup)

    def serve(self, port: int, listening: Callable[[int], None]) -> None:
        """After a client that leaves without `end`, others can connect and are never answered.

        A connection that closes before its first byte, as a check whether the port is open does, does not count.
        """
        with listen(port) as listener:
            listening(listener.getsockname()[1])
            deadline = time.monotonic() + self.settings.wait
            while _readable(listener, max(deadline - time.monotonic(), 0)):
                with listener.accept()[0] as connection, suppress(OSError):
                    if not connection.recv(1, socket.MSG_PEEK):
                        continue
                    self._converse(connection)
                self.disconnect()
                if not self.closed:
                    time.sleep(self.settings.wait)
                return

    def _converse(self, connection: socket.socket) -> None:
        """Like the real server, it does not turn Nagle's algorithm off."""
        began = time.perf_counter() - self.time
        while not self.closed:
            has_input = _readable(connection, _POLL)
            self.advance(time.perf_counter() - began)
            if has_input:
                data = connection.recv(_LARGEST_READ)
                if not data:
                    return
                self.feed(data)
            while self.has_output:
                connection.sendall(self.take_output())


def _readable(endpoint: socket.socket, timeout: float) -> bool:
    return bool(select.select([endpoint], [], [], timeout)[0])
