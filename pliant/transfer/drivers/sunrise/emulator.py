"""The Sunrise Toolbox server as a state machine: bytes and time go in, and bytes come out.

The real one has a reader thread, which answers some commands at once and leaves every line in a single slot, and a main
thread, which looks at that slot only while no motion occupies it.
"""

from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from pliant import poses
from pliant.arrays import Array, cross
from pliant.toolkit.profiles import minimum_jerk
from pliant.transfer.drivers.emulated_arm import EmulatedArm
from pliant.transfer.drivers.sunrise import lag, protocol
from pliant.transfer.drivers.sunrise.protocol import DONE, JOINTS, NAK
from pliant.transfer.playback.settings import EmulatorSettings

_HOLDING = 30.0
"""1/s: the gain with which the controller holds a pose or follows a motion of its own."""
_SERVO_UP, _SHORTEST_MOVE, _IMPEDANCE_PERIOD, _LATE = 0.1, 0.2, 0.03, 10.0
_LONGEST_LINE = 1 << 16


class Emulator:
    def __init__(self, arm: EmulatedArm, settings: EmulatorSettings, time_constant: float) -> None:
        self.arm, self.settings, self._time_constant = arm, settings, time_constant
        self.time = 0.0
        self.outbox: deque[tuple[float, bytes]] = deque()
        """What the client is to get, in order, and from when."""
        self.closed = self.ended = False
        """Whether the server has hung up; and whether that was because of `end`."""
        self.targets: list[tuple[float, Array]] = []
        """Every target that came while a servo had been asked for, and when."""
        self._buffer, self._slot, self._reading = b"", "", True
        self._first_line: float | None = None
        self._fault = settings.fault
        self._target, self._held, self._speed = np.zeros(JOINTS), arm.joints.copy(), 0.0
        self._T_flange_tcp, self._streaming = np.eye(4), False
        self._motion: Callable[[], Array] | None = None
        """What occupies the main thread. It gives the joints' wanted speed."""
        self._getters: dict[str, Callable[[], Iterable[float]]] = {
            "jpJP_": lambda: arm.joints,
            "jpExT_": arm.external_torque,
            "jpMT_": lambda: arm.torque,
            "jpEEfP_": lambda: protocol.from_pose(arm.flange_pose() @ self._T_flange_tcp),
            "jpEEfFrelEEF_": self._force,
        }

    def advance(self, until: float) -> None:
        while self.time + self.arm.timestep / 2 <= until:
            if self._motion is None and self._slot and not self.closed:
                line, self._slot = self._slot, ""
                self._main(line)
            if self._due("contact") and self.arm.obstruct():
                self._fault = None
            self.arm.move(self._motion() if self._motion else _HOLDING * (self._held - self.arm.joints))
            self.time += self.arm.timestep

    def feed(self, data: bytes) -> None:
        """Nothing stands for a disconnect, which makes the server execute a line that was cut off."""
        *lines, self._buffer = (self._buffer + (data or b"\n" * bool(self._buffer))).split(b"\n")
        self._buffer = self._buffer[:_LONGEST_LINE]
        for line in lines:
            if self._first_line is None:
                self._first_line = self.time
            if self._reading and not self.closed:
                self._read(line.decode("latin-1").removesuffix("\r"))

    def _read(self, line: str) -> None:
        self._slot, command = "", line[: line.find("_") + 1]
        if command in ("jp_", "jf_", *self._getters):
            self._reading = self._take_target(_fields(line))
            if self._reading and command != "jf_":
                self._say(DONE if command == "jp_" else protocol.reply(self._getters[command]()))
        elif line.startswith("getJointsPositions"):
            self._say(protocol.reply(self.arm.joints))
        elif line.startswith(("stopDirectServoJoints", "blueOn", "blueOff")):
            self._streaming &= line.startswith("blue")
            self._say(DONE)
        elif line.startswith("end"):
            self._streaming, self.closed, self.ended = False, True, True
        else:
            self._slot = line

    def _take_target(self, fields: list[str]) -> bool:
        """A number that Java refuses kills the reader, with the joints before it already changed."""
        try:
            for joint, field in enumerate(fields[:JOINTS]):
                self._target[joint] = protocol.java_number(field)
        except ValueError:
            return False
        if self._streaming:
            self.targets.append((self.time, self._target.copy()))
        return True

    def _main(self, line: str) -> None:
        getters = {"Eef_force": self._force, "Eef_moment": self._moment, "Eef_pos": self._getters["jpEEfP_"]}
        try:
            if line in getters:
                self._say(protocol.reply(getters[line]()))
            elif line.startswith(("Torques_ext_J", "Torques_m_J")):
                self._say(protocol.reply(self._getters["jpExT_" if "ext" in line[:11] else "jpMT_"]()))
            elif line.startswith("TFtrans") and self.settings.fault != "old-server":
                self._set_tcp([protocol.java_number(field) for field in _fields(line)])
            elif line.startswith("jRelVel"):
                self._speed = protocol.java_number(_fields(line)[0])
                self._say(DONE)
            elif line.startswith("doPTPinJS"):
                self._say(DONE)
                self._start_move()
            elif line.startswith("startDirectServoJoints"):
                self._say(DONE)
                self._start_servo()
            elif line.startswith("startSmartImpedneceJoints"):  # the server's own spelling
                for field in _fields(line):
                    protocol.java_number(field)
                self._say(DONE)
                self._start_impedance()
        except (ValueError, IndexError):
            self._T_flange_tcp = np.eye(4)
            self._say(NAK)

    def _set_tcp(self, values: list[float]) -> None:
        if len(values) == 6:
            self._T_flange_tcp = protocol.to_pose(np.array(values))
        self._say(DONE if len(values) == 6 else NAK)
        self.closed |= len(values) < 6

    def _in_range(self, joints: Array) -> bool:
        limits = self.arm.world.limits
        return not ((joints < limits.lower) | (joints > limits.upper) | np.isnan(joints)).any()

    def _finish(self, at: Array | None = None, second_reply: bool = False) -> Array:
        self._motion, self._held = None, self.arm.joints.copy() if at is None else at
        if second_reply:
            self._slot = ""
            self._say(DONE)
        return np.zeros(JOINTS)

    def _start_move(self) -> None:
        """Point to point. Nothing aborts it, not even `end`."""
        if not (0 < self._speed <= 1 and self._in_range(self._target)):
            raise ValueError("the controller refuses the motion")
        start, goal, began, limits = self.arm.joints.copy(), self._target.copy(), self.time, self.arm.world.limits
        span, step = np.abs(goal - start), self.arm.timestep
        needs = [1.875 * span / (self._speed * limits.velocity), np.sqrt(5.8 * span / limits.acceleration)]
        duration = float(np.nanmax(np.append(needs, _SHORTEST_MOVE)))

        def motion() -> Array:
            if self.time > began + duration + _SHORTEST_MOVE:
                return self._finish(goal, second_reply=True)
            now, then = start + minimum_jerk(self.time - began + np.array([[0], [step]]), duration) * (goal - start)
            return (then - now) / step + _HOLDING * (now - self.arm.joints)

        self._motion = motion

    def _start_servo(self) -> None:
        """A fault ends the servo without a word, and targets go on being acknowledged."""
        up, fastest, self._streaming = self.time + _SERVO_UP, self.arm.world.limits.velocity, True

        def motion() -> Array:
            joints = self.arm.joints
            if self.time < up:  # a target that comes this early is lost
                self._target[:] = joints
            velocity = lag.step(self._target - joints) / self._time_constant
            if not self._streaming or self._due("servo-stop") or not self._in_range(joints + 0 * velocity):
                return self._finish()
            return np.fmin(np.fmax(velocity, -fastest), fastest)

        self._motion = motion

    def _start_impedance(self) -> None:
        """Its replies, its pace and its stale first joint; but the arm does not yield."""
        self._target[1:], self._streaming = self.arm.joints[1:], True
        goal, taken, fastest = self._target.copy(), self.time, 0.1 * self.arm.world.limits.velocity

        def motion() -> Array:
            nonlocal goal, taken
            if self.time >= taken + _IMPEDANCE_PERIOD:
                goal, taken = self._target.copy(), self.time
            if not self._streaming or not self._in_range(goal):
                return self._finish(second_reply=True)
            return np.fmin(np.fmax(_HOLDING * (goal - self.arm.joints), -fastest), fastest)

        self._motion = motion

    def _force(self) -> Array:
        force = self.arm.reading()
        if self._due("base-force"):
            return self.arm.flange_pose()[:3, :3] @ force
        return (
            force
            @ self._T_flange_tcp[:3, :3]
            * (np.nan if self._due("nan") else -1 if self._due("reversed-force") else 1)
        )

    def _moment(self) -> Array:
        about_tcp = self.arm.moment() - cross(self._T_flange_tcp[:3, 3], self.arm.reading())
        return poses.inverse(self._T_flange_tcp)[:3, :3] @ about_tcp

    def _due(self, *faults: str) -> bool:
        started = self._first_line
        return self._fault in faults and started is not None and self.time >= started + self.settings.fault_time

    def _say(self, text: str) -> None:
        if self.closed:
            return
        data = f"{text}\n".encode()
        head, tail = data[: len(data) // 2], data[len(data) // 2 :]
        pieces = [(0.0, head), (0.0003, tail)] if self.settings.fragments else [(0.0, data)]
        if self._due("split", "merged", "late", "garbled", "nak", "disconnect"):
            pieces = {
                "split": [(0.0, head), (_LATE, tail)],
                "merged": [(0.0, data + data)],
                "late": [(_LATE, data)],
                "garbled": [(0.0, head + b"\xff?" + tail)],
                "nak": [(0.0, f"{NAK}\n".encode()), (0.0, data)],
            }.get(str(self._fault), [])
            self.closed, self._fault = self._fault == "disconnect", None
        self.outbox.extend((self.time + delay, piece) for delay, piece in pieces)


def _fields(line: str) -> list[str]:
    """Empty fields are skipped, so a missing value shifts the later ones."""
    return [field for field in line.split("_")[1:] if field]
