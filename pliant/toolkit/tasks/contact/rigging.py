"""Putting a robot at a contact task, with an M and a B that keep it from bouncing."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.scene import Scene
from pliant.models.world import World
from pliant.toolkit.control.admittance import Admittance, AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop, Stability, tuned
from pliant.toolkit.tasks.contact.arm_control import torque_gains
from pliant.toolkit.tasks.contact.plant import Configure
from pliant.toolkit.tasks.contact.simulation import Rig, SimulationSettings
from pliant.toolkit.tasks.contact.task import ContactTask

_DRAWS = 200
"""How many random scenes are drawn to find the stiffest of a task's range."""


def stiffest(world: World, scenes: Sequence[Configure]) -> float:
    """The stiffest thing that the tool meets in any of `scenes`, in N/m."""
    scene = Scene(world.spec.copy())
    found = []
    for configure in scenes:
        configure(scene)
        found.append(scene.stiffest())
    return max(found)


def loop_of(world: World, simulation: SimulationSettings, servo: ServoSettings) -> Loop:
    """The linear model of the simulated robot's position loop, at the longest step that it is run with."""
    gains = torque_gains(world)
    if gains is None:
        return Loop.of_servo(servo)
    period = max(simulation.timestep, simulation.training_timestep)
    return Loop(period, substeps=1, gains=gains, delay=0, feeds_velocity=True)


def rig_up(
    task: ContactTask,
    world: World,
    forced: AdmittanceSettings,
    simulation: SimulationSettings,
    servo: ServoSettings,
    posture: Array | None = None,
    randomize: bool = False,
) -> tuple[Rig, Stability]:
    """A rig whose M and B suit the stiffest of the task's scenes, and its stability on those to be simulated.

    It raises if one of those would bounce.
    """
    rng = np.random.default_rng(0)
    nominal = stiffest(world, [task.configure])
    expected = max(nominal, stiffest(world, [task.randomized(rng).configure for _ in range(_DRAWS)]))
    if not nominal:
        raise InputError(
            f'The scene of {task.section} has nothing to touch. Mark a geom with <numeric name="contact/GEOM" '
            'data="N/m N·s/m"/>, or put a site named "latch" behind a slide with a stiffness.'
        )
    loop = loop_of(world, simulation, servo)
    untuned = Admittance.of(forced, len(task.axes), task.start_stiffness)
    admittance = tuned(loop, untuned, forced, expected)
    stability = Stability.of(loop, admittance, expected if randomize else nominal)
    stability.require()
    return Rig(world, admittance, simulation, servo, posture), stability
