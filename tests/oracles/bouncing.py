"""The stiffness at which the iiwa starts to bounce on a wall in MuJoCo, as a multiple of the predicted one."""

from dataclasses import dataclass

import numpy as np

from pliant import poses
from pliant.toolkit.control.admittance import Admittance
from pliant.toolkit.control.stability import Loop
from pliant.toolkit.kinematics import POSE, Chain
from pliant.toolkit.profiles import minimum_jerk
from pliant.toolkit.tasks.catalogue import task_named
from pliant.toolkit.tasks.contact.simulation import Rig, Simulation, SimulationSettings
from pliant.toolkit.tasks.contact.wall import Wall
from pliant.workflows.options import Target
from pliant.workflows.skills import ChosenRobot, configure

FACTORS = np.array([0.5, 1.0, 1.04, 1.08, 1.12, 1.16, 1.2, 1.25, 1.33, 1.6])


@dataclass(frozen=True)
class Press(Wall):
    """From touching the wall, the reference moves so that B e' + K e is a step of 20 N."""

    B: float = 100.0
    K: float = 500.0

    def reference(self, t):
        x = 0.6 + 20 / self.K * (1 - np.exp(-self.K / self.B * t)) + 20 / self.stiffness * minimum_jerk(t, 0.1)
        return np.stack([x, 0 * t, 0.4 + 0 * t], axis=-1)


def placed_iiwa():
    """The iiwa with its tool on the wall's face."""
    task, options = configure(task_named("wall"), {})
    world = task.world(ChosenRobot(Target("iiwa14", base="-0.25,0,0"), options))
    chain = Chain.of(world).on(world.base)
    joints = np.array([0, 0.3, 0, -1.9, 0, -0.6, 0])
    for _ in range(30):
        joints = chain.newton(joints, poses.pointing([1, 0, 0], [0.6, 0, 0.4]), POSE)
    return world, joints


def onset(world, joints, mass, damping, K, servo):
    """(predicted, factor): the least of FACTORS at which the force's ringing grows, or contact is lost."""
    predicted = Loop.of_servo(servo).stiffest(mass, damping, (K,))
    admittance = Admittance(np.array([mass]), np.array([damping]), K, (K / 2, 2 * K))
    scenes = [Press(min(predicted, 1e6), B=damping, K=K)] * len(FACTORS)
    posture = np.tile(joints, (round(4 * servo.rate_hz) + 1, 1))
    simulation = Simulation(scenes[0], Rig(world, admittance, SimulationSettings(), servo, posture), len(FACTORS))

    def stiffened(factor):
        return lambda scene: setattr(scene.numeric("contact/wall"), "data", [factor * predicted, 3])

    simulation.reset(scenes, configure=[stiffened(factor) for factor in FACTORS])
    force = simulation.run().force[..., 0]
    # The second difference leaves the ringing and removes the slow creep.
    quarters = np.array_split(force, 4, axis=1)
    early, last = (np.ptp(np.diff(part, 2, axis=1), axis=1) for part in quarters[1::2])
    bounces = ((last > early) & (last > 1e-4)) | (quarters[3].min(axis=1) < 1e-6)
    return predicted, FACTORS[bounces].min(initial=np.inf)
