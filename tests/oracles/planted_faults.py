"""Faults of every kind, each planted 1% or 1 mm past its limit with MuJoCo's own functions, and their clean twins."""

from dataclasses import replace

import mujoco
import numpy as np

from pliant.models.robot import load_robot
from pliant.models.tool import ROD, load_tool
from pliant.models.world import TIP, assemble
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check
from tests.inputs import RATE

KINDS = ("position", "velocity", "acceleration", "torque", "cell", "between samples", "self")
CLEARANCE = 0.005


def world_with(cell=None):
    return assemble(load_robot("iiwa14"), load_tool(ROD), cell)


def judge(world, motion):
    return check(world, motion, CollisionModel(world, CLEARANCE))


def inverse_dynamics(world, joints, force):
    """The oracle for torque: MuJoCo's own, sample by sample, on central differences."""
    data, J, torques = mujoco.MjData(world.model), np.zeros((3, world.size)), []
    for before, now, after, load in zip(joints, joints[1:], joints[2:], force[1:], strict=False):
        data.qpos, data.qvel, data.qacc = now, (after - before) * RATE / 2, (after - 2 * now + before) * RATE**2
        mujoco.mj_inverse(world.model, data)
        mujoco.mj_jacSite(world.model, data, J, None, world.model.site(TIP).id)
        torques.append(data.qfrc_inverse + data.qfrc_constraint + J.T @ load)
    return np.array(torques)


def distance(world, joints, first, second):
    """The oracle for clearance: the least over configurations, and over geoms whose names begin so."""
    model, data, least = world.model, mujoco.MjData(world.model), np.inf
    solid = [geom for geom in range(model.ngeom) if model.geom_contype[geom]]
    a, b = ([geom for geom in solid if model.geom(geom).name.startswith(start)] for start in (first, second))
    for data.qpos in joints:
        mujoco.mj_kinematics(model, data)
        least = min(least, *(mujoco.mj_geomDistance(model, data, i, j, 1, None) for i in a for j in b))
    return least


def bisected(function, wanted, low, high):
    """Where a function that rises from `low` to `high` takes the value `wanted`."""
    for _ in range(22):
        middle = (low + high) / 2
        low, high = (middle, high) if function(middle) < wanted else (low, middle)
    return high


def plant(kind, rng):
    """(joint, make): `make(faulty)` is a (world, motion) that is just past a limit of that kind, or just inside."""
    world, t = world_with(), np.arange(140) / RATE
    limits, joint = world.limits, int(rng.integers(7))
    rest = world.home + rng.uniform(-0.3, 0.3, 7)
    only, sign, at = np.eye(7)[joint], rng.choice([-1, 1]), rng.uniform(0.3, 0.5)
    bump = np.exp(-(((t - at) / 0.15) ** 2))[:, None]

    def share(faulty):
        return 1.01 if faulty else 0.99

    def position(faulty):
        upright = np.where(only, sign * (share(faulty) * limits.upper - 0.06), [0, 0.1, 0, -0.5, 0, 0.3, 0])
        if joint == 1:
            upright[3] = sign * 1.2  # the forearm rises clear of the floor
        return world, Trajectory(t, upright + sign * 0.06 * only * bump / bump.max())

    def velocity(faulty):
        longer = np.arange(280) / RATE
        speed = sign * share(faulty) * limits.velocity * only * np.sin(np.pi * longer / longer[-1])[:, None] ** 2
        joints = np.cumsum(speed, 0) / RATE
        return world, Trajectory(longer, rest * 0.3 + joints - joints.mean(axis=0))

    def acceleration(faulty):
        joints = np.tile(rest, (len(t), 1))
        joints[round(at * RATE)] += sign * only * share(faulty) * limits.acceleration / (2 * RATE**2)
        return world, Trajectory(t, joints)

    swaying, push = rest + 0.05 * bump * rng.uniform(-1, 1, 7), bump * rng.normal(size=3)
    unloaded = inverse_dynamics(world, swaying, 0 * push) if kind == "torque" else None

    def torque(faulty):
        per_newton = inverse_dynamics(world, swaying, push) - unloaded
        size = bisected(
            lambda size: np.abs((unloaded + size * per_newton) / limits.torque).max(), share(faulty), 0, 2e4
        )
        return world, Trajectory(t, swaying, size * push)

    def cell(faulty):
        sweep = rest - 0.4 * np.cos(np.linspace(0, np.pi, 161))[:, None] * np.eye(7)[0]
        tip = world.posed(sweep[rng_sample]).site(TIP).xpos
        shape = f'<geom name="thing" type="{form}" size="0.01 0.015 0.02" pos="0 0 0"/>'
        placed = world_with(f"<mujoco><worldbody>{shape}</worldbody></mujoco>")

        def gap(drop):
            placed.spec.geom("cell/thing").pos = placed.model.geom("cell/thing").pos = tip - [0, 0, drop]
            placed.model.geom("cell/thing").sameframe = 0
            return distance(placed, sweep[rng_sample - 25 : rng_sample + 25], ("robot/", "tool/"), "cell/thing")

        gap(bisected(gap, CLEARANCE + (-0.001 if faulty else 0.001), 0, 0.1))
        every = 160 if kind == "between samples" else 1
        return replace(placed, model=placed.spec.compile()), Trajectory(np.arange(161)[::every] / 100, sweep[::every])

    def own(faulty):
        def gap(joints):
            return distance(world, [joints], ("robot/base", "robot/link1"), ("robot/link6", "robot/link7", "tool/"))

        folded = next(q for q in bent if gap(q) < 0)
        opening = -np.sign(folded) * [0, 1, 0, 1, 0, 1, 0]
        size = bisected(lambda size: gap(folded + size * opening), CLEARANCE + (-0.001 if faulty else 0.001), 0, 0.5)
        floorless = world_with(
            '<mujoco><worldbody><geom name="floor" size="1" contype="0" conaffinity="0"/></worldbody></mujoco>'
        )
        return floorless, Trajectory(t, folded + opening * (size + 0.05 * (1 - bump / bump.max())))

    rng_sample, form = int(rng.integers(50, 110)), rng.choice(["sphere", "box", "capsule", "cylinder"])
    bent = limits.draw(rng, (2000,), 0.95) * [1, 0, 0.1, 0, 0.1, 0, 1] + rng.uniform(0.6, 1, (2000, 7)) * [
        0,
        2,
        0,
        -2.05,
        0,
        2,
        0,
    ]
    make = {"position": position, "velocity": velocity, "acceleration": acceleration, "torque": torque, "self": own}
    return world.joints[joint] if kind in KINDS[:3] else None, make.get(kind, cell)


def caught_and_passed(kind, seed):
    joint, make = plant(kind, np.random.default_rng([3, seed]))
    found = judge(*make(True)).violations
    wanted = kind if kind in KINDS[:4] else "collision"
    return any(v.kind == wanted and joint in (None, v.joint) for v in found), judge(*make(False)).ok
