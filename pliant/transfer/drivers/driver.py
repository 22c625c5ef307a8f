"""The Driver type: all that playback knows of a make of robot.

A make is one folder with a subclass of `Driver` and one of `ServoModel`, and one line in `registry.py`.

A connected driver is in one of two states. From `start()` to `stop()` its servo is *waiting*: it must get a target in
every period, and some robots abort if one is missed. At all other times the arm *holds* its place by itself, for as
long as it takes. Only the playback loop calls `start()` and `stop()`, and between the two it runs nothing but a
controller, the guards and the brake. So all planning happens while the arm holds.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

from pliant.arrays import Array
from pliant.errors import InputError, PliantError
from pliant.models.world import World
from pliant.toolkit.control.controller import RobotState
from pliant.transfer.drivers.emulated_arm import EmulatedArm
from pliant.transfer.drivers.link import DriverClock
from pliant.transfer.drivers.servo_model import ServoModel
from pliant.transfer.drivers.settings import EmulatorSettings, SensorSettings


class Stop(PliantError):
    """Playback cannot go on. The message names the cause."""


class LinkError(Stop):
    """The robot's replies can no longer be trusted."""


@dataclass(frozen=True, eq=False)
class DriverSetup:
    """What a driver is told of the playback that it serves."""

    world: World
    period: float
    """Seconds from one target to the next."""
    timeout: float
    """Seconds for which a reply may be awaited while the arm moves."""
    sensor: SensorSettings


class Emulator(Protocol):
    """A make's protocol in front of the emulated arm."""

    arm: EmulatedArm
    time: float
    """Seconds that the arm has been simulated for."""
    ended: bool
    """Whether a client has come, and left in good order."""
    targets: list[tuple[float, Array]]
    """Every target that the servo was sent, and when."""

    def connect(self, setup: DriverSetup) -> "Driver":
        """A driver that reaches this emulator within the process, on a simulated clock."""
        ...

    def serve(self, port: int, listening: Callable[[int], None]) -> None:
        """Serve one client on loopback, in real time. `listening` is given the port, once that is open."""


class Driver(ABC):
    """One connection to a robot. The class itself says what is known of the make before there is a connection.

    Any method may raise `Stop`, with a message for the operator. A failed connection must become a `LinkError`.
    """

    name: ClassVar[str]
    """Of the protocol, as a sentence begins with it."""
    arms: ClassVar[str]
    """The arms that it drives, in words."""
    robots: ClassVar[tuple[str, ...]]
    """The built-in ones among them."""
    port: ClassVar[int]
    """On which the robot listens by default."""
    rate_hz: ClassVar[float]
    """At which targets are usually sent."""
    rate_range_hz: ClassVar[tuple[float, float]]
    """The lowest and the highest rate at which they can be."""
    servo_model: ClassVar[type[ServoModel]]
    has_emulator: ClassVar[bool] = False
    """Whether it overrides `emulator`."""

    clock: DriverClock
    """On which the deadlines lie."""
    raw_force: Array
    """(3,): the latest force reading as the robot gave it, for the log."""

    @classmethod
    @abstractmethod
    def drives(cls, world: World) -> bool:
        """Whether this driver is for the arm in `world`."""

    @classmethod
    @abstractmethod
    def connect(cls, host: str, port: int, setup: DriverSetup) -> Self:
        """A driver that is connected to the robot at this address. It has moved nothing."""

    @classmethod
    def emulator(cls, arm: EmulatedArm, settings: EmulatorSettings) -> Emulator:
        """The make's protocol in front of `arm`."""
        raise InputError(f"{cls.name} has no emulator. Rehearse on the simulated servo, without --via emulator.")

    @abstractmethod
    def identify(self) -> None:
        """Greet the robot, and raise unless it is the one in the setup's world. This is called first, once."""

    @abstractmethod
    def read(self) -> RobotState:
        """The robot's state now, whether its servo waits or holds.

        The time is the clock's. The wrench is without the tool's weight, and not zeroed. Once a `LinkError` has been
        raised, this returns the last good state, marked `stale`.
        """

    @abstractmethod
    def start(self) -> None:
        """Make the servo wait for targets, the first of which will be the last one so far, or the arm's own joints."""

    @abstractmethod
    def command(self, joints: Array) -> None:
        """Send one target. After a `LinkError` it is still sent if it can be, so that the arm can be braked."""

    @abstractmethod
    def stop(self) -> None:
        """Leave the arm holding by itself. The targets have come to rest. This does not raise."""

    @abstractmethod
    def close(self) -> str | None:
        """End the connection, whatever has happened. Returns what the operator must still do, if anything."""
