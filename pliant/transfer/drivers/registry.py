"""Which driver is for which robot."""

from pkgutil import resolve_name

from pliant.errors import InputError
from pliant.models.world import World
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop
from pliant.transfer.drivers.driver import Driver
from pliant.transfer.drivers.settings import LagSettings

DRIVERS = [
    "pliant.transfer.drivers.sunrise.driver:SunriseDriver",
]
"""One line for each make. The first that drives an arm is taken."""


def drivers() -> list[type[Driver]]:
    return [resolve_name(name) for name in DRIVERS]


def find_driver(world: World) -> type[Driver] | None:
    """The driver for the arm in `world`, if there is one."""
    return next((driver for driver in drivers() if driver.drives(world)), None)


def driver_for(world: World) -> type[Driver]:
    """The driver for the arm in `world`. Raises if there is none."""
    driver = find_driver(world)
    if driver is None:
        driven = "; ".join(f"{each.name} drives {each.arms}" for each in drivers())
        robots = " or ".join(robot for each in drivers() for robot in each.robots)
        raise InputError(
            f"{driven}; {world.robot} is another kind of arm. Transfer to {robots}, or use `pliant export`."
        )
    return driver


def stability_loop(lag: LagSettings, servo: ServoSettings, world: World | None = None) -> Loop:
    """The position loop in which `play` runs an admittance: that of the arm's driver, or else of the first one."""
    driver = None if world is None else find_driver(world)
    if driver is None:
        driver = drivers()[0]
    return driver.servo_model(lag, servo).loop()
