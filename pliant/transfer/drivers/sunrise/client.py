"""The client of the Sunrise Toolbox. It keeps one request in flight, and believes no reply that is not well formed.

Replies carry no label, so after a single bad one no later reply can be trusted. And the server leaves Nagle's algorithm
on: of two requests sent together, the second reply would wait some 40 ms for our acknowledgement of the first.
"""

from contextlib import suppress

import numpy as np

from pliant.arrays import Array
from pliant.errors import PliantError
from pliant.transfer.drivers.link import Link
from pliant.transfer.drivers.sunrise import protocol

_PATIENCE = 2.0
"""Seconds to wait for a reply while the arm is at rest."""
_LONGEST = 1000
"""Bytes in a reply."""
_CONNECTED, _SLOT_CLEARED, _SERVO_UP, _SERVO_DOWN = 1.0, 0.05, 0.5, 0.3
"""Seconds that the server needs after it has answered: it replies first and acts afterwards."""


class Stop(PliantError):
    """Playback cannot go on. The message names the cause."""


class LinkError(Stop):
    """The robot's replies can no longer be trusted."""


class _Silence(LinkError):
    pass


class Client:
    def __init__(self, link: Link) -> None:
        self.link = link
        self._buffer, self._servoing = b"", False

    def greet(self) -> None:
        """Make the flange the point that the robot reports on. Servers before 1.7 ignore this, and stream no force."""
        self._pause(_CONNECTED)
        try:
            self._command("TFtrans_0_0_0_0_0_0")
        except _Silence:
            raise LinkError(
                "The server does not answer TFtrans. It is older than Sunrise Toolbox 1.7, or an earlier client left "
                "it stuck. Install 1.7, or restart it."
            ) from None

    def joints(self, timeout: float = _PATIENCE) -> Array:
        joints = self._numbers("getJointsPositions", protocol.JOINTS, "joint position", timeout)
        if np.abs(joints).max() > 2 * np.pi:
            raise LinkError(f"The robot's reply is garbled: {joints} are no joint angles. Check the network.")
        return joints

    def flange(self) -> Array:
        """Its pose in the robot's base."""
        values = self._numbers("Eef_pos", 6, "flange pose", _PATIENCE)
        self._pause(_SLOT_CLEARED)
        return protocol.to_pose(values)

    def start_servo(self) -> None:
        self._servoing = True
        self._command("startDirectServoJoints")
        self._pause(_SERVO_UP)

    def exchange(self, target: Array, timeout: float) -> tuple[Array, Array]:
        """Send a target. Returns the joints and the raw force, both from before the arm has reacted to it."""
        force = self._numbers(protocol.request("jpEEfFrelEEF", target), 3, "force", timeout)
        return self.joints(timeout), force

    def send_blind(self, target: Array) -> None:
        """Send a target that draws no reply."""
        self._send(protocol.request("jf", target))

    def close(self) -> bool:
        """Stop the servo and end the application, whatever has happened. Returns whether the server hung up."""
        ended = False
        with suppress(LinkError, OSError):
            if self._servoing:
                self._send("stopDirectServoJoints")
                self._pause(_SERVO_DOWN)
            self._send("end")
            deadline = self.link.now() + _PATIENCE
            while not ended and self.link.now() < deadline:  # closing on unread replies could discard `end`
                ended = not self.link.receive(deadline - self.link.now())
        self.link.close()
        return ended

    def _pause(self, seconds: float) -> None:
        self.link.wait_until(self.link.now() + seconds)

    def _command(self, line: str) -> None:
        if (answer := self._ask(line, _PATIENCE)) != protocol.DONE:
            raise LinkError(f"The robot's reply to {_name(line)} is garbled: {answer[:80]!r}. Check the network.")
        self._pause(_SLOT_CLEARED)

    def _numbers(self, line: str, count: int, what: str, timeout: float) -> Array:
        answer = self._ask(line, timeout)
        try:
            *fields, rest = answer.split("_")
            values = np.array([protocol.java_number(field) for field in fields])
            if rest or len(values) != count:
                raise ValueError(answer)
        except ValueError:
            raise LinkError(
                f"The robot's reply to {_name(line)} is garbled: {answer[:80]!r} is no {what}. Check the network."
            ) from None
        if not (np.abs(values) < 1e9).all():
            raise LinkError(f"The robot's {what} reading is not a usable number: {answer[:80]}. See the pendant.")
        return values

    def _send(self, line: str) -> None:
        try:
            self.link.send(f"{line}\n".encode())  # in one piece: the server would execute half a line
        except OSError as error:
            raise _lost(error) from None

    def _ask(self, line: str, timeout: float) -> str:
        self._send(line)
        deadline = self.link.now() + timeout
        while b"\n" not in self._buffer and len(self._buffer) < _LONGEST:
            try:
                piece = self.link.receive(deadline - self.link.now())
            except TimeoutError:
                state = "was split, and its rest is late" if self._buffer else "is late"
                raise _Silence(
                    f"The robot's reply to {_name(line)} {state}: over {1000 * timeout:g} ms. Check the network."
                ) from None
            except OSError as error:
                raise _lost(error) from None
            if not piece:
                raise _lost("the robot disconnected")
            self._buffer += piece
        first, _, self._buffer = self._buffer.partition(b"\n")
        answer = first.decode("ascii", "replace").strip()
        if protocol.NAK in (answer, self._buffer.decode("ascii", "replace").strip()):
            raise LinkError(
                f"The robot answered nak to {_name(line)}: its controller raised an error. See the pendant."
            )
        if self._buffer:
            raise LinkError(
                f"Two replies came merged in answer to one {_name(line)}, so replies are out of step with requests. "
                "Restart the server."
            )
        return answer


def _name(line: str) -> str:
    return line if line.startswith("Eef") else line.partition("_")[0]


def _lost(cause: object) -> LinkError:
    return LinkError(f"The connection was lost ({cause}). The arm goes to its last target, and stays there.")
