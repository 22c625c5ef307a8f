"""An arm set up for one reaching task: its control law, its motors, its goals and how far it is from them."""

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
from pliant.toolkit.tasks.reaching.assumptions import assumptions_of
from pliant.toolkit.tasks.reaching.control_law import JOINTS, ReachingLaw
from pliant.toolkit.tasks.reaching.guard import Guard
from pliant.toolkit.tasks.reaching.settings import KINDS, ReachSettings
from pliant.toolkit.tasks.reaching.shapes import FreePoses, build_guard, colliding_only

_SPEED_SHARE, _ACCELERATION_SHARE, _RANGE_SHARE = 0.92, 0.8, 0.99
"""How much of each limit the targets may use: the arm overshoots them a little."""
_TORQUE_SHARE = 0.7
"""Of a motor's torque, for accelerating. The rest is for gravity and for the pull of the other joints."""
_GAP_DECELERATION, _GAP_LEVER = 1.0, 0.15
"""The guard counts on braking at so many m/s², or on what a gentle stand-in gives at a lever of so many metres."""
_ENDLESS = 100.0
"""Radians that a joint without a range may turn each way."""
_BANDWIDTH = 20.0
"""In rad/s. By default the heaviest joint is critically damped at this frequency."""
_INERTIA_POSES = 32
_SLOW_JOINT = 2.0
"""In rad/s. An arm with a slower joint gets longer episodes."""
_SECONDS, _SECONDS_IF_SLOW, _SECONDS_AT_STAND_IN = 4, 6, 8
"""Of an episode: enough to cross a joint's range and settle."""
_PARKING_LEAD = 0.3
"""Seconds before the end of a usual episode from which an arm may be parked."""
_PARKING_SHARE = 0.95
"""Of the tolerance, so that noise does not carry a parked arm outside it."""
_SOLVER_ITERATIONS, _LINE_SEARCH_ITERATIONS = 4, 8
"""Few, since contacts are rare, and MJX pays for every iteration."""


class Goals(NamedTuple):
    goal: Array
    """(count, joint) or (count, 4, 4), as the law takes it."""
    joints: Array
    """(count, solution, joint) that are free of collisions and meet the goal. The first is the one it came from."""


def joint_inertias(world: World) -> Array:
    """(pose, joint): the diagonal of the mass matrix in some poses."""
    data = world.posed()
    index, _ = mass_matrix_index(world.model, world.size)
    diagonals = []
    for joints in world.limits.draw(np.random.default_rng(0), (_INERTIA_POSES,)):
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
        self.name = name
        self.world = world
        self.settings = settings
        self.fixed = KINDS[name].fixed
        self.period = 1 / settings.rate

        self.chain = Chain.of(world)
        if self.fixed == AXIS:  # the hand's x becomes the chain's z, which is the axis that `Chain` aligns
            self.chain = self.chain.then(Chain(poses.turn([0, 1, 0], np.pi / 2)[None], np.zeros(0, bool)))

        inertia = joint_inertias(world)
        heaviest = inertia.mean(0).max()
        self.gains = settings.kp or _BANDWIDTH**2 * heaviest, settings.kd or 2 * _BANDWIDTH * heaviest
        """kp and kd, common to all joints."""

        self.tolerance = np.array([settings.position_tolerance, np.radians(settings.angle_tolerance_deg)])
        """On the two `errors`."""
        if self.fixed == JOINTS:
            self.tolerance = np.array([np.inf, np.radians(settings.joint_tolerance_deg)])
        self.periods = round((settings.duration or self._usual_duration()) * settings.rate)
        """In an episode."""

        guard, self.pairs = build_guard(world, self.chain, settings.margin)
        self.law = self._law(guard, inertia.max(0))

    def _law(self, guard: Guard, inertia: Array) -> ReachingLaw:
        limits, settings = self.world.limits, self.settings
        room = np.minimum(_RANGE_SHARE * limits.half_range, _ENDLESS)
        park_time = settings.park or self._usual_duration() - _PARKING_LEAD
        stand_ins = self._acceleration_stand_ins()
        allowed = _ACCELERATION_SHARE * np.fmin(limits.acceleration, stand_ins)
        return ReachingLaw(
            self.chain,
            guard,
            self.fixed,
            lower=limits.middle - room,
            upper=limits.middle + room,
            speed=_SPEED_SHARE * self._speed_limits(),
            acceleration=np.fmin(allowed, self._acceleration_by_motor(inertia)),
            gap_deceleration=min(_GAP_DECELERATION, _GAP_LEVER * stand_ins.min()),
            period=self.period,
            smoothing=settings.smoothing,
            tolerance=_PARKING_SHARE * self.tolerance,
            park_after=round(park_time * settings.rate),
        )

    def _speed_limits(self) -> Array:
        """(joint,), with the stand-in for each that is unknown."""
        return np.nan_to_num(self.world.limits.velocity, nan=assumptions_of(self.world).speed)

    def _usual_duration(self) -> int:
        """The seconds in an episode, unless they are set."""
        is_slow = self._speed_limits() < _SLOW_JOINT
        if (is_slow & np.isnan(self.world.limits.velocity)).any():
            return _SECONDS_AT_STAND_IN
        return _SECONDS_IF_SLOW if is_slow.any() else _SECONDS

    def _acceleration_by_motor(self, inertia: Array) -> Array:
        """(joint,): what each motor can give to `inertia`, or NaN if its torque limit is unknown."""
        damping = self.gains[1] * self.period / self.settings.substeps  # to an implicit integrator it is inertia
        return _TORQUE_SHARE * self.world.limits.torque / (inertia + damping)

    def _acceleration_stand_ins(self) -> Array:
        """(joint,): what stands in for each acceleration limit, and infinity where nothing need.

        That is the model's `reaching_acceleration`, if it has one. Otherwise a motor's torque is bound enough.
        """
        limits, assumed = self.world.limits, assumptions_of(self.world)
        needed = np.isnan(limits.acceleration)
        tuned = mjcf.numeric(self.world.model, "robot/reaching_acceleration")
        if tuned is not None:
            if tuned.shape != (1,) or not 0 < tuned[0] < np.inf:
                raise InputError(f"The reaching_acceleration of {self.world.robot} is {tuned}. Give one value above 0.")
            return np.where(needed, tuned, np.inf)
        if assumed.torque_suffices:
            needed &= ~np.isfinite(limits.torque)
        return np.where(needed, assumed.acceleration, np.inf)

    @cached_property
    def collisions(self) -> FreePoses:
        return FreePoses(self.world, self.pairs)

    def model(self, substeps: int) -> mujoco.MjModel:
        """The arm with a PD motor and gravity compensation on every joint, which together obey the torque limits."""
        world = self.world
        spec = colliding_only(world.placed_spec(), self.pairs)
        spec.option.timestep = self.period / substeps
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_WARMSTART.value  # a step depends on the state alone
        spec.option.iterations = _SOLVER_ITERATIONS
        spec.option.ls_iterations = _LINE_SEARCH_ITERATIONS
        for body in spec.bodies[1:]:
            moves = world.model.body_dofnum[world.model.body(body.name).weldid[0]] > 0
            body.gravcomp = float(moves)
        for name, torque in zip(world.joints, world.limits.torque, strict=True):
            joint = spec.joint(f"robot/{name}")
            joint.actgravcomp = True
            if np.isfinite(torque):
                joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_TRUE
                joint.actfrcrange = [-torque, torque]
            motor = spec.add_actuator(name=name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
            motor.set_to_position(kp=self.gains[0], kv=self.gains[1])
        return mjcf.build(spec, "robot")

    @cached_property
    def fixed_goal(self) -> Array:
        """Of `reach-fixed`: the arm's home, or a drawn pose if that is in collision or at a limit."""
        home = self.world.home
        within_range = ((self.law.lower < home) & (home < self.law.upper)).all()
        if within_range and self.collisions.free(home):
            return home
        return self.collisions.draw(np.random.default_rng(0), 1)[0]

    def draw_goals(self, rng: np.random.Generator, count: int) -> Goals:
        """Goals that the arm can meet, each with the one joint pose that it came from."""
        is_fixed = KINDS[self.name].has_own_goal
        joints = np.tile(self.fixed_goal, (count, 1)) if is_fixed else self.collisions.draw(rng, count)
        goal = self.goal_at(joints)
        if self.name == "reach-object":  # the object may be turned in any way
            goal = poses.pose(goal[:, :3, 3], rng.normal(size=(count, 4)))
        elif self.name == "reach-align":  # or about its own length
            goal = goal @ poses.turn([0, 0, 1], rng.uniform(-np.pi, np.pi, count))
        return Goals(goal, joints[:, None])

    def goal_at(self, joints: Array) -> Array:
        """A goal that these joints (count, joint) meet."""
        if self.fixed == JOINTS:
            return joints
        tool = self.chain.forward(joints)
        return poses.pose(tool[:, :3, 3]) if self.name == "reach-point" else tool

    def pose_of(self, goal: Array) -> Array:
        """(count, 4, 4): where each goal lies."""
        return self.chain.forward(goal) if self.fixed == JOINTS else goal

    def errors(self, q: Array, goal: Array) -> Array:
        """(count, 2): the tool's distance from the goal, and the angle that is left to it or to the worst joint."""
        chain, xp = self.chain, namespace(q)
        if self.fixed == JOINTS:
            apart = chain.forward(q)[:, :3, 3] - chain.forward(goal)[:, :3, 3]
            return xp.stack([norm(apart), xp.abs(goal - q).max(-1)], -1)
        error, _ = chain.residual(q, goal, self.fixed)
        return xp.stack([norm(error[:, :3]), norm(error[:, 3:])], -1)

    def way(self, q: Array, goals: Goals) -> Array:
        """(count, joint) from `q` to whichever of the goal's solutions is soonest reached."""
        ways = goals.joints - q[:, None]
        nearest = norm(ways / self.law.speed).argmin(-1)
        return namespace(ways).take_along_axis(ways, nearest[:, None, None], 1)[:, 0]
