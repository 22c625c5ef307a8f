"""The client of the Sunrise Toolbox. It keeps one request in flight, and believes no reply that is not well formed.

Replies carry no label, so after a single bad one no later reply can be trusted. And the server leaves Nagle's algorithm
on: of two requests sent together, the second reply would wait some 40 ms for our acknowledgement of the first.
"""

from contextlib import suppress

import numpy as np

from pliant.arrays import Array
from pliant.transfer.drivers.driver import LinkError
from pliant.transfer.drivers.link import Link
from pliant.transfer.drivers.sunrise import protocol

PATIENCE = 2.0
"""Seconds to wait for a reply while the arm is at rest."""
_LONGEST_REPLY = 1000
"""Bytes."""
_QUOTED = 80
"""Characters of a bad reply that a message shows."""
_LARGEST_READING = 1e9
_CONNECTED, _SLOT_CLEARED, _SERVO_UP, _SERVO_DOWN = 1.0, 0.05, 0.5, 0.3
"""Seconds that the server needs after it has answered: it replies first and acts afterwards."""


class _SilenceError(LinkError):
    """No whole reply came in time."""


class Client:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._buffer = b""
        self.servo_started = False

    def greet(self) -> None:
        """Make the flange the point that the robot reports on. Servers before 1.7 ignore this, and stream no force."""
        self._pause(_CONNECTED)
        try:
            self._command("TFtrans_0_0_0_0_0_0")
        except _SilenceError:
            raise LinkError(
                "The server does not answer TFtrans. It is older than Sunrise Toolbox 1.7, or an earlier client left "
                "it stuck. Install 1.7, or restart it."
            ) from None

    def joints(self, timeout: float = PATIENCE) -> Array:
        """The measured joints."""
        joints = self._numbers("getJointsPositions", protocol.JOINTS, "joint position", timeout)
        if np.abs(joints).max() > 2 * np.pi:
            raise LinkError(f"The robot's reply is garbled: {joints} are no joint angles. Check the network.")
        return joints

    def flange(self) -> Array:
        """The flange's pose in the robot's base. The server answers this only while no servo runs."""
        values = self._numbers("Eef_pos", 6, "flange pose", PATIENCE)
        self._pause(_SLOT_CLEARED)
        return protocol.to_pose(values)

    def start_servo(self) -> None:
        self.servo_started = True
        self._command("startDirectServoJoints")
        self._pause(_SERVO_UP)

    def send_target(self, target: Array, timeout: float) -> Array:
        """Send a target. Returns the raw force, from before the arm has reacted to it."""
        return self._numbers(protocol.request("jpEEfFrelEEF", target), 3, "force", timeout)

    def send_blind(self, target: Array) -> None:
        """Send a target that draws no reply."""
        self._send(protocol.request("jf", target))

    def close(self) -> bool:
        """Stop the servo and end the application, whatever has happened. Returns whether the server hung up."""
        hung_up = False
        with suppress(LinkError, OSError):
            if self.servo_started:
                self._send("stopDirectServoJoints")
                self._pause(_SERVO_DOWN)
            self._send("end")
            deadline = self._link.now() + PATIENCE
            while not hung_up and self._link.now() < deadline:  # closing on unread replies could discard `end`
                hung_up = not self._link.receive(deadline - self._link.now())
        self._link.close()
        return hung_up

    def _pause(self, seconds: float) -> None:
        self._link.wait_until(self._link.now() + seconds)

    def _command(self, line: str) -> None:
        answer = self._ask(line, PATIENCE)
        if answer != protocol.DONE:
            raise LinkError(f"The robot's reply to {_name(line)} is garbled: {answer[:_QUOTED]!r}. Check the network.")
        self._pause(_SLOT_CLEARED)

    def _numbers(self, line: str, count: int, what: str, timeout: float) -> Array:
        """The `count` numbers with which the server answers `line`. `what` names them in a message."""
        answer = self._ask(line, timeout)
        try:
            values = protocol.read_reply(answer, count)
        except ValueError:
            raise LinkError(
                f"The robot's reply to {_name(line)} is garbled: {answer[:_QUOTED]!r} is no {what}. Check the network."
            ) from None
        if not (np.abs(values) < _LARGEST_READING).all():
            raise LinkError(f"The robot's {what} reading is not a usable number: {answer[:_QUOTED]}. See the pendant.")
        return values

    def _send(self, line: str) -> None:
        try:
            self._link.send(f"{line}\n".encode())  # in one piece: the server would execute half a line
        except OSError as error:
            raise _lost(error) from None

    def _ask(self, line: str, timeout: float) -> str:
        """Send a line. Returns the one line that answers it."""
        self._send(line)
        self._receive_reply(line, timeout)
        first, _, self._buffer = self._buffer.partition(b"\n")
        answer = first.decode("ascii", "replace").strip()
        surplus = self._buffer.decode("ascii", "replace").strip()
        if protocol.NAK in (answer, surplus):
            raise LinkError(
                f"The robot answered nak to {_name(line)}: its controller raised an error. See the pendant."
            )
        if self._buffer:
            raise LinkError(
                f"Two replies came merged in answer to one {_name(line)}, so replies are out of step with requests. "
                "Restart the server."
            )
        return answer

    def _receive_reply(self, line: str, timeout: float) -> None:
        """Fill the buffer until it holds the end of the reply to `line`, or more than any reply."""
        deadline = self._link.now() + timeout
        while b"\n" not in self._buffer and len(self._buffer) < _LONGEST_REPLY:
            try:
                piece = self._link.receive(deadline - self._link.now())
            except TimeoutError:
                state = "was split, and its rest is late" if self._buffer else "is late"
                raise _SilenceError(
                    f"The robot's reply to {_name(line)} {state}: over {1000 * timeout:g} ms. Check the network."
                ) from None
            except OSError as error:
                raise _lost(error) from None
            if not piece:
                raise _lost("the robot disconnected")
            self._buffer += piece


def _name(line: str) -> str:
    """The command in a line, without its numbers."""
    return line if line.startswith("Eef") else line.partition("_")[0]


def _lost(cause: object) -> LinkError:
    return LinkError(f"The connection was lost ({cause}). The arm goes to its last target, and stays there.")
