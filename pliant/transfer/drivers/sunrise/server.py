"""The Sunrise Toolbox server as a state machine: bytes and time go in, and bytes come out.

The real one has a reader thread, which answers some commands at once and leaves every line in a single slot, and a main
thread, which looks at that slot only while no motion occupies it.
"""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from pliant import poses
from pliant.arrays import Array, cross
from pliant.toolkit.move_time import minimum_jerk_time
from pliant.toolkit.profiles import minimum_jerk
from pliant.transfer.drivers.emulated_arm import EmulatedArm
from pliant.transfer.drivers.settings import EmulatorSettings, Fault, LagSettings
from pliant.transfer.drivers.sunrise import lag, protocol
from pliant.transfer.drivers.sunrise.protocol import DONE, JOINTS, NAK

_HOLDING_GAIN = 30.0
"""1/s with which the controller holds a pose or follows a motion of its own."""
_SERVO_UP = 0.1
"""Seconds from the reply to the start of the servo."""
_SHORTEST_MOVE = 0.2
"""Seconds that a point-to-point move takes at least, and for which it settles."""
_IMPEDANCE_PERIOD, _IMPEDANCE_SPEED = 0.03, 0.1
"""Impedance mode takes a target every so many seconds, and moves at this share of the speed limits."""
_LATE = 10.0
"""Seconds by which a fault delays a reply."""
_FRAGMENT_GAP = 0.0003
"""Seconds between the two pieces of a reply, under `emulator.fragments`."""
_LONGEST_LINE = 1 << 16
"""Bytes."""
_REPLY_FAULTS: tuple[Fault, ...] = ("split", "merged", "late", "garbled", "nak", "disconnect")
"""Each spoils one reply."""


class EmulatedServer:
    def __init__(self, arm: EmulatedArm, settings: EmulatorSettings) -> None:
        self.arm = arm
        self.settings = settings
        self.time = 0.0
        self.outbox: deque[tuple[float, bytes]] = deque()
        """What the client is to get, in order, and from when."""
        self.closed = False
        """Whether the server has hung up."""
        self.ended = False
        """Whether that was because of `end`."""
        self.targets: list[tuple[float, Array]] = []
        """Every target that came while a servo had been asked for, and when."""

        self._time_constant = settings.time_constant or LagSettings().assumed
        self._pending_fault: Fault | None = settings.fault
        self._first_line_time: float | None = None
        self._buffer = b""
        self._slot = ""
        self._reader_alive = True
        self._streaming = False
        self._target = np.zeros(JOINTS)
        self._held = arm.joints.copy()
        self._speed_share = 0.0
        self._T_flange_tcp = np.eye(4)
        self._motion: Callable[[], Array] | None = None
        """What occupies the main thread. It gives the joints' wanted speed."""
        self._feedback: dict[str, Callable[[], Iterable[float]]] = {
            "jpJP_": lambda: arm.joints,
            "jpExT_": arm.external_torque,
            "jpMT_": lambda: arm.torque,
            "jpEEfP_": self._tcp_pose,
            "jpEEfFrelEEF_": self._force,
        }
        """What each of the commands that carry a target is answered with."""

    def advance(self, until: float) -> None:
        """Run the main thread and the arm up to this time."""
        while self.time + self.arm.timestep / 2 <= until:
            if self._motion is None and self._slot and not self.closed:
                self._run_slot()
            if self._due("contact") and self.arm.obstruct():
                self._pending_fault = None
            if self._motion is None:
                self.arm.move(_HOLDING_GAIN * (self._held - self.arm.joints))
            else:
                self.arm.move(self._motion())
            self.time += self.arm.timestep

    def feed(self, data: bytes) -> None:
        """Give the reader thread what the client has sent."""
        *lines, unfinished = (self._buffer + data).split(b"\n")
        self._buffer = unfinished[:_LONGEST_LINE]
        for line in lines:
            if self._first_line_time is None:
                self._first_line_time = self.time
            if self._reader_alive and not self.closed:
                self._read(line.decode("latin-1").removesuffix("\r"))

    def disconnect(self) -> None:
        """The client has gone, which makes the server execute a line that was cut off."""
        if self._buffer:
            self.feed(b"\n")
        self.arm.require_sound()

    @property
    def has_output(self) -> bool:
        return bool(self.outbox) and self.outbox[0][0] <= self.time

    def take_output(self) -> bytes:
        return self.outbox.popleft()[1]

    def _read(self, line: str) -> None:
        """The reader thread."""
        self._slot = ""
        command = line[: line.find("_") + 1]
        if command in ("jp_", "jf_") or command in self._feedback:
            self._read_target(command, _fields(line))
        elif line.startswith("getJointsPositions"):
            self._say(protocol.reply(self.arm.joints))
        elif line.startswith("stopDirectServoJoints"):
            self._streaming = False
            self._say(DONE)
        elif line.startswith(("blueOn", "blueOff")):
            self._say(DONE)
        elif line.startswith("end"):
            self._streaming = False
            self.closed = self.ended = True
        else:
            self._slot = line

    def _read_target(self, command: str, fields: list[str]) -> None:
        """A number that Java refuses kills the reader, with the joints before it already changed."""
        try:
            for joint, field in enumerate(fields[:JOINTS]):
                self._target[joint] = protocol.java_number(field)
        except ValueError:
            self._reader_alive = False
            return
        if self._streaming:
            self.targets.append((self.time, self._target.copy()))
        if command == "jp_":
            self._say(DONE)
        elif command in self._feedback:
            self._say(protocol.reply(self._feedback[command]()))

    def _run_slot(self) -> None:
        """The main thread. Any exception in it gives `nak`, and resets the TCP."""
        line, self._slot = self._slot, ""
        try:
            self._execute(line)
        except (ValueError, IndexError):
            self._T_flange_tcp = np.eye(4)
            self._say(NAK)

    def _execute(self, line: str) -> None:
        getters = {"Eef_force": self._force, "Eef_moment": self._moment, "Eef_pos": self._tcp_pose}
        if line in getters:
            self._say(protocol.reply(getters[line]()))
        elif line.startswith("Torques_ext_J"):
            self._say(protocol.reply(self.arm.external_torque()))
        elif line.startswith("Torques_m_J"):
            self._say(protocol.reply(self.arm.torque))
        elif line.startswith("TFtrans") and self.settings.fault != "old-server":
            self._set_tcp(_numbers(line))
        elif line.startswith("jRelVel"):
            self._speed_share = protocol.java_number(_fields(line)[0])
            self._say(DONE)
        elif line.startswith("doPTPinJS"):
            self._say(DONE)
            self._start_move()
        elif line.startswith("startDirectServoJoints"):
            self._say(DONE)
            self._start_servo()
        elif line.startswith("startSmartImpedneceJoints"):  # the server's own spelling
            _numbers(line)  # they must be numbers, though nothing here uses them
            self._say(DONE)
            self._start_impedance()

    def _set_tcp(self, values: list[float]) -> None:
        """Too few values end the application."""
        if len(values) == 6:
            self._T_flange_tcp = protocol.to_pose(np.array(values))
            self._say(DONE)
            return
        self._say(NAK)
        if len(values) < 6:
            self.closed = True

    def _in_range(self, joints: Array) -> bool:
        limits = self.arm.world.limits
        return not ((joints < limits.lower) | (joints > limits.upper) | np.isnan(joints)).any()

    def _finish(self, hold: Array, second_reply: bool = False) -> Array:
        """Free the main thread, and hold these joints. Returns the wanted speed, which is zero."""
        self._motion = None
        self._held = hold.copy()
        if second_reply:
            self._slot = ""
            self._say(DONE)
        return np.zeros(JOINTS)

    def _start_move(self) -> None:
        """Point to point. Nothing aborts it, not even `end`."""
        if not (0 < self._speed_share <= 1 and self._in_range(self._target)):
            raise ValueError("the controller refuses the motion")
        arm, began = self.arm, self.time
        start, goal = arm.joints.copy(), self._target.copy()
        limits = arm.world.limits
        needed = minimum_jerk_time(np.abs(goal - start), self._speed_share * limits.velocity, limits.acceleration)
        duration = max(needed, _SHORTEST_MOVE)

        def motion() -> Array:
            if self.time > began + duration + _SHORTEST_MOVE:
                return self._finish(goal, second_reply=True)
            times = self.time - began + np.array([[0], [arm.timestep]])
            now, then = start + minimum_jerk(times, duration) * (goal - start)
            return (then - now) / arm.timestep + _HOLDING_GAIN * (now - arm.joints)

        self._motion = motion

    def _start_servo(self) -> None:
        """A fault ends the servo without a word, and targets go on being acknowledged."""
        self._streaming = True
        up_time = self.time + _SERVO_UP
        fastest = self.arm.world.limits.velocity

        def motion() -> Array:
            joints = self.arm.joints
            if self.time < up_time:  # a target that comes this early is lost
                self._target[:] = joints
            velocity = lag.step(self._target - joints) / self._time_constant
            faulted = self._due("servo-stop") or not self._in_range(joints) or np.isnan(velocity).any()
            if faulted or not self._streaming:
                return self._finish(joints)
            return np.fmin(np.fmax(velocity, -fastest), fastest)

        self._motion = motion

    def _start_impedance(self) -> None:
        """Its replies, its pace and its stale first joint; but the arm does not yield."""
        self._streaming = True
        self._target[1:] = self.arm.joints[1:]
        goal, goal_time = self._target.copy(), self.time
        fastest = _IMPEDANCE_SPEED * self.arm.world.limits.velocity

        def motion() -> Array:
            nonlocal goal, goal_time
            if self.time >= goal_time + _IMPEDANCE_PERIOD:
                goal, goal_time = self._target.copy(), self.time
            if not self._streaming or not self._in_range(goal):
                return self._finish(self.arm.joints, second_reply=True)
            velocity = _HOLDING_GAIN * (goal - self.arm.joints)
            return np.fmin(np.fmax(velocity, -fastest), fastest)

        self._motion = motion

    def _tcp_pose(self) -> list[float]:
        return protocol.from_pose(self.arm.flange_pose() @ self._T_flange_tcp)

    def _force(self) -> Array:
        """On the robot and in the TCP's axes, unless a fault has it otherwise."""
        in_flange = self.arm.reading()
        if self._due("base-force"):
            return self.arm.flange_pose()[:3, :3] @ in_flange
        if self._due("nan"):
            return np.full(3, np.nan)
        in_tcp = in_flange @ self._T_flange_tcp[:3, :3]
        return -in_tcp if self._due("reversed-force") else in_tcp

    def _moment(self) -> Array:
        """On the robot, about the TCP and in its axes."""
        about_tcp = self.arm.moment() - cross(self._T_flange_tcp[:3, 3], self.arm.reading())
        return poses.inverse(self._T_flange_tcp)[:3, :3] @ about_tcp

    def _due(self, *faults: Fault) -> bool:
        """Whether one of these faults has been asked for, and its time has come."""
        if self._pending_fault not in faults or self._first_line_time is None:
            return False
        return self.time >= self._first_line_time + self.settings.fault_time

    def _say(self, text: str) -> None:
        if self.closed:
            return
        fault: Fault | None = None
        if self._due(*_REPLY_FAULTS):
            fault, self._pending_fault = self._pending_fault, None
        if fault == "disconnect":
            self.closed = True
            return
        for delay, piece in _pieces(f"{text}\n".encode(), fault, self.settings.fragments):
            self.outbox.append((self.time + delay, piece))


def _pieces(reply: bytes, fault: Fault | None, fragments: bool) -> list[tuple[float, bytes]]:
    """What the client gets of a reply, each piece with its delay in seconds."""
    middle = len(reply) // 2
    head, tail = reply[:middle], reply[middle:]
    if fault == "split":
        return [(0.0, head), (_LATE, tail)]
    if fault == "merged":
        return [(0.0, reply + reply)]
    if fault == "late":
        return [(_LATE, reply)]
    if fault == "garbled":
        return [(0.0, head + b"\xff?" + tail)]
    if fault == "nak":
        return [(0.0, f"{NAK}\n".encode()), (0.0, reply)]
    if fragments:
        return [(0.0, head), (_FRAGMENT_GAP, tail)]
    return [(0.0, reply)]


def _fields(line: str) -> list[str]:
    """What follows the command. Empty fields are skipped, so a missing value shifts the later ones."""
    return [field for field in line.split("_")[1:] if field]


def _numbers(line: str) -> list[float]:
    return [protocol.java_number(field) for field in _fields(line)]
