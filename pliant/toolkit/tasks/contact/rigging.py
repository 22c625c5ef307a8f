"""Putting a robot at a contact task, with an M and a B that keep it from bouncing."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models.world import Scene, World
from pliant.toolkit.control.admittance import Admittance, AdmittanceSettings
from pliant.toolkit.control.servo import ServoSettings
from pliant.toolkit.control.stability import Loop, Stability, tuned
from pliant.toolkit.tasks.contact.plant import Configure
from pliant.toolkit.tasks.contact.simulation import Rig, SimulationSettings, torque_gains
from pliant.toolkit.tasks.contact.task import ContactTask


def stiffest(world: World, scenes: Sequence[Configure]) -> float:
    scene, found = Scene(world.spec.copy()), []
    for configure in scenes:
        configure(scene)
        found.append(scene.stiffest())
    return max(found)


def loop_of(world: World, simulation: SimulationSettings, servo: ServoSettings) -> Loop:
    gains = torque_gains(world)
    if gains is None:
        return Loop.of_servo(servo)
    return Loop(max(simulation.timestep, simulation.training_timestep), 1, gains, 0, True)


def rig_up(
    task: ContactTask,
    world: World,
    forced: AdmittanceSettings,
    simulation: SimulationSettings,
    servo: ServoSettings,
    posture: Array | None = None,
    randomize: bool = False,
) -> tuple[Rig, Stability]:
    """M and B suit the stiffest of the task's scenes. Raises if a scene that will be simulated would bounce."""
    rng, loop = np.random.default_rng(0), loop_of(world, simulation, servo)
    nominal = stiffest(world, [task.configure])
    expected = max(nominal, stiffest(world, [task.randomized(rng).configure for _ in range(200)]))
    if not nominal:
        raise InputError(
            f'The scene of {task.section} has nothing to touch. Mark a geom with <numeric name="contact/GEOM" '
            'data="N/m N·s/m"/>, or put a site named "latch" behind a slide with a stiffness.'
        )
    admittance = tuned(loop, Admittance.of(forced, len(task.axes), task.start_stiffness), forced, expected)
    stability = Stability.of(loop, admittance, expected if randomize else nominal)
    stability.require()
    return Rig(world, admittance, simulation, servo, posture), stability
