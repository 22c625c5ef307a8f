"""An arm set up for one reaching task: its controller, its motors, its goals and how far it is from them."""

from functools import cached_property
from typing import NamedTuple

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, namespace, norm
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.world import World
from pliant.toolkit.kinematics import AXIS, Chain
from pliant.toolkit.physics import mass_matrix_index
from pliant.toolkit.tasks.reaching.controller import JOINTS, Controller
from pliant.toolkit.tasks.reaching.settings import KINDS, ReachSettings
from pliant.toolkit.tasks.reaching.shapes import Collisions, build_guard, colliding_only

_USUAL_SPEED, _USUAL_ACCELERATION = 2.0, 30.0
"""What the controller keeps to where the arm states no limit."""
_SPEED_SHARE, _ACCELERATION_SHARE, _RANGE_SHARE = 0.92, 0.8, 0.99
"""How much of each limit the targets may use: the arm overshoots them a little."""


class Goals(NamedTuple):
    goal: Array
    """(count, joint) or (count, 4, 4), as the controller takes it."""
    joints: Array
    """(count, solution, joint) that are free of collisions and meet the goal. The first is the one it came from."""


def joint_inertias(world: World) -> Array:
    """(pose, joint): the diagonal of the mass matrix in some poses."""
    data, diagonals = world.posed(), []
    index, _ = mass_matrix_index(world.model, world.size)
    for joints in world.limits.draw(np.random.default_rng(0), (32,)):
        data.qpos[:] = joints
        mujoco.mj_fwdPosition(world.model, data)
        diagonals.append(data.M[index.diagonal()])
    return np.array(diagonals)


class ReachingArm:
    """The base is at the origin, on the floor. The task frame is the goal: the object or marker hangs from it."""

    def __init__(self, name: str, world: World, settings: ReachSettings) -> None:
        if mjcf.numeric(world.model, "robot/masses_unknown") is not None:
            raise InputError(f"{world.robot} has no masses, so it cannot be simulated. Give each link an <inertial>.")
        if np.isinf(world.limits.half_range[world.slides]).any():
            raise InputError(f"A slide of {world.robot} has no range to draw goals from. Set limits.lower and .upper.")
        self.name, self.world, self.settings = name, world, settings
        self.fixed, self.period = KINDS[name].fixed, 1 / settings.rate
        chain, limits, inertia = Chain.of(world), world.limits, joint_inertias(world)
        if self.fixed == AXIS:  # the hand's x becomes the chain's z, which is the axis that `Chain` aligns
            chain = chain.then(Chain(poses.turn([0, 1, 0], np.pi / 2)[None], np.zeros(0, bool)))
        guard, self.pairs = build_guard(world, chain, settings.margin)
        heaviest = inertia.mean(0).max()
        self.gains = settings.kp or 400 * heaviest, settings.kd or 40 * heaviest
        """By default the heaviest joint is critically damped at 20 rad/s."""

        speed = np.nan_to_num(limits.velocity, nan=_USUAL_SPEED)
        allowed = _ACCELERATION_SHARE * np.nan_to_num(limits.acceleration, nan=_USUAL_ACCELERATION)
        # The motors should not saturate; and to an implicit integrator, damping weighs like inertia.
        possible = 0.7 * limits.torque / (inertia.max(0) + self.gains[1] * self.period / settings.substeps)
        room = np.minimum(_RANGE_SHARE * limits.half_range, 100.0)
        bounds = limits.middle - room, limits.middle + room, _SPEED_SHARE * speed, np.fmin(allowed, possible)
        usual = 6 if speed.min() < 2 else 4
        self.periods = round((settings.duration or usual) * settings.rate)
        by_joint = self.fixed == JOINTS
        angle = np.radians(settings.joint_tolerance_deg if by_joint else settings.angle_tolerance_deg)
        self.tolerance = np.array([np.inf if by_joint else settings.position_tolerance, angle])
        """On the two `errors`."""
        parking = 0.95 * self.tolerance, round((settings.park or usual - 0.3) * settings.rate)
        self.controller = Controller(chain, guard, self.fixed, *bounds, self.period, settings.smoothing, *parking)

    @cached_property
    def collisions(self) -> Collisions:
        return Collisions(self.world, self.pairs)

    def model(self, substeps: int) -> mujoco.MjModel:
        """With a PD motor and gravity compensation on every joint, which together obey the torque limits."""
        world, limits = self.world, self.world.limits
        spec = colliding_only(world, self.pairs)
        spec.option.timestep, spec.option.integrator = self.period / substeps, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_WARMSTART.value  # a step depends on the state alone
        spec.option.iterations, spec.option.ls_iterations = 4, 8
        for body in spec.bodies[1:]:
            body.gravcomp = float(world.model.body_dofnum[world.model.body(body.name).weldid[0]] > 0)
        for name, torque in zip(world.joints, limits.torque, strict=True):
            joint = spec.joint(f"robot/{name}")
            joint.actgravcomp = True
            if np.isfinite(torque):
                joint.actfrclimited, joint.actfrcrange = mujoco.mjtLimited.mjLIMITED_TRUE, [-torque, torque]
            motor = spec.add_actuator(name=name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            motor.set_to_position(kp=self.gains[0], kv=self.gains[1])
        return mjcf.build(spec, "robot")

    @cached_property
    def fixed_goal(self) -> Array:
        """Of `reach-fixed`: the arm's home, or a drawn pose if that is in collision or at a limit."""
        home, controller = self.world.home, self.controller
        usable = self.collisions.free(home) and ((controller.lower < home) & (home < controller.upper)).all()
        return home if usable else self.collisions.draw(np.random.default_rng(0), 1)[0]

    def draw_goals(self, rng: np.random.Generator, count: int) -> Goals:
        fixed = self.name == "reach-fixed"
        joints = np.tile(self.fixed_goal, (count, 1)) if fixed else self.collisions.draw(rng, count)
        goal = self.goal_at(joints)
        if self.name == "reach-object":
            goal = poses.pose(goal[:, :3, 3], rng.normal(size=(count, 4)))
        elif self.name == "reach-align":
            goal = goal @ poses.turn([0, 0, 1], rng.uniform(-np.pi, np.pi, count))
        return Goals(goal, joints[:, None])

    def goal_at(self, joints: Array) -> Array:
        """A goal that these joints (count, joint) meet."""
        if self.fixed == JOINTS:
            return joints
        tool = self.controller.chain.forward(joints)
        return poses.pose(tool[:, :3, 3]) if self.name == "reach-point" else tool

    def pose_of(self, goal: Array) -> Array:
        """(count, 4, 4): where each goal lies."""
        return self.controller.chain.forward(goal) if self.fixed == JOINTS else goal

    def errors(self, q: Array, goal: Array) -> Array:
        """(count, 2): the tool's distance from the goal, and the angle that is left to it or to the worst joint."""
        chain, xp = self.controller.chain, namespace(q)
        if self.fixed == JOINTS:
            apart = chain.forward(q)[:, :3, 3] - chain.forward(goal)[:, :3, 3]
            return xp.stack([norm(apart), xp.abs(goal - q).max(-1)], -1)
        error, _ = chain.residual(q, goal, self.fixed)
        return xp.stack([norm(error[:, :3]), norm(error[:, 3:])], -1)

    def way(self, q: Array, goals: Goals) -> Array:
        """(count, joint) from `q` to whichever of the goal's solutions is soonest reached."""
        ways = goals.joints - q[:, None]
        nearest = norm(ways / self.controller.speed).argmin(-1)
        return namespace(ways).take_along_axis(ways, nearest[:, None, None], 1)[:, 0]
