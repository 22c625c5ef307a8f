"""The driver for a KUKA iiwa that runs the Sunrise Toolbox 1.7 server."""

from typing import Self

import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.models.world import World
from pliant.toolkit.control.controller import RobotState
from pliant.transfer.drivers.driver import Driver, DriverSetup, Emulator, LinkError, Stop
from pliant.transfer.drivers.emulated_arm import EmulatedArm
from pliant.transfer.drivers.link import Link, SocketLink
from pliant.transfer.drivers.sensing import Flange
from pliant.transfer.drivers.settings import EmulatorSettings
from pliant.transfer.drivers.sunrise import protocol
from pliant.transfer.drivers.sunrise.client import PATIENCE, Client
from pliant.transfer.drivers.sunrise.serving import SunriseEmulator
from pliant.transfer.drivers.sunrise.servo import LimitedServo

_SAME_PLACE, _SAME_TURN = 0.003, np.radians(0.5)
"""How well the robot's own flange pose must agree with the model's, in metres and radians."""
_HOW_TO_CONNECT = "Start MatlabToolboxServer on the pendant, or `pliant emulate`; it waits 60 s for one client."


class SunriseDriver(Driver):
    """The server gives no speeds and streams no moment: speeds are differences, and the moment is zero."""

    name = "The Sunrise Toolbox"
    arms = f"an iiwa, with {protocol.JOINTS} hinges"
    robots = ("iiwa14", "iiwa7")
    port = protocol.PORT
    rate_hz = 175
    rate_range_hz = (100, 500)
    has_emulator = True
    servo_model = LimitedServo

    def __init__(self, link: Link, setup: DriverSetup) -> None:
        self.clock = link
        self.raw_force = np.zeros(3)
        self._client = Client(link)
        self._setup = setup
        self._flange = Flange.of(setup.world)
        self._state: RobotState | None = None
        self._streaming = False
        """Whether a target has been sent since the last stop."""
        self._blind = False
        """Whether a bad reply has made all later ones worthless."""

    @classmethod
    def drives(cls, world: World) -> bool:
        return world.size == protocol.JOINTS and not world.slides.any()

    @classmethod
    def connect(cls, host: str, port: int, setup: DriverSetup) -> Self:
        return cls(SocketLink(host, port, _HOW_TO_CONNECT), setup)

    @classmethod
    def emulator(cls, arm: EmulatedArm, settings: EmulatorSettings) -> Emulator:
        return SunriseEmulator(arm, settings, cls)

    def identify(self) -> None:
        """No command names the robot, but its flange pose tells the model and the flange."""
        world = self._setup.world
        self._client.greet()
        joints = self._client.joints()
        reported = self._client.flange()
        expected = poses.inverse(world.base) @ self._flange.chain.forward(joints)

        apart = norm(reported[:3, 3] - expected[:3, 3])
        half_turn_cosine = poses.quaternion(poses.inverse(expected) @ reported)[0]
        turned = 2 * np.arccos(min(half_turn_cosine, 1))
        if not (apart <= _SAME_PLACE and turned <= _SAME_TURN):
            raise Stop(
                f"Wrong robot: its flange is {1000 * apart:.1f} mm and {np.degrees(turned):.1f}° from where the "
                f"plan's {world.robot} has it. Transfer again with the right --robot and robot.flange (126 or 152)."
            )

    def read(self) -> RobotState:
        """The force is the one that came with the reply to the latest target, and zero before the first."""
        if self._blind and self._state is not None:
            return self._state._replace(status="stale")
        try:
            joints = self._client.joints(self._setup.timeout if self._streaming else PATIENCE)
        except LinkError:
            self._blind = True
            raise
        self._state = self._state_at(joints)
        return self._state

    def _state_at(self, joints: Array) -> RobotState:
        now, before = self.clock.now(), self._state
        point, force = self._flange.sense(joints, self.raw_force, self._setup.sensor)
        wrench = np.zeros(6)
        if before is None:
            return RobotState(now, joints, np.zeros_like(joints), wrench, point, np.zeros(3))
        wrench[:3] = force if self._streaming else before.wrench[:3]
        elapsed = max(now - before.time, self._setup.period)
        speeds = (joints - before.joints) / elapsed
        return RobotState(now, joints, speeds, wrench, point, (point - before.tool_point) / elapsed)

    def start(self) -> None:
        if self._blind:
            raise LinkError("The robot's replies can no longer be trusted, so the arm is moved no further.")
        if not self._client.servo_started:
            self._client.start_servo()

    def command(self, joints: Array) -> None:
        self._streaming = True
        if self._blind:
            self._client.send_blind(joints)
            return
        try:
            self.raw_force = self._client.send_target(joints, self._setup.timeout)
        except LinkError:
            self._blind = True
            raise

    def stop(self) -> None:
        """The server has no watchdog: its servo holds the last target by itself, and so it is left running.

        Stopping it would leave the arm short of that target, and starting again would take half a second.
        """
        self._streaming = False

    def close(self) -> str | None:
        if self._client.close():
            return None
        return "The server has not confirmed its end: stop it on the pendant."
