"""What a plan expects to touch: a surface, or a latch. Each knows how it is probed, judged and backed out of."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.models.scene import LATCH, Scene
from pliant.models.world import World
from pliant.toolkit.control.controller import RobotState
from pliant.transfer.drivers.driver import Stop
from pliant.transfer.plan import Plan
from pliant.transfer.playback.backing_out import BACKING_DISTANCE, way_along, way_back
from pliant.transfer.playback.probe import Probe, ProbingArm, probe_line
from pliant.transfer.playback.segments import SegmentPlanner
from pliant.transfer.playback.settings import ProbeSettings
from pliant.transfer.playback.spring import Spring, delayed, fit_line

PRESSING = 0.5
"""Newtons of planned force that count."""
_NEAR = 0.005
"""Metres. A tool point that is planned to come this near to a surface is taken to touch it."""
_ON_SURFACE = 1e-7
"""Metres from a surface within which the nearest points give no normal."""
_LEAST_DEPTH = 0.001
"""Metres to which a force on an unmodelled surface is taken to press it at least."""
_PATH_ERROR = 0.0005
"""Metres by which the arm may press deeper than it is told to."""
_STANDARD_ERRORS = 2
"""By which the measured scene is taken to be worse than it seems."""
_FELT = 3.0
"""Newtons that readings must reach to show a contact."""
_LOADING_RATE, _SLOWEST_SHARE = 15.0, 0.1
"""The probe loads a scene that is as planned by so many N/s at most, but keeps this share of `probe.speed`."""
_TUG = 0.004
"""Metres by which a latch is pulled at most, unless its spring is too soft to be felt so."""
_PRESSED_SHARE, _PRESSED_RANGE = 0.25, (1.5, 2.5)
"""At first, a reading counts as on the surface above this share of the peak, kept within these newtons."""
_PRESSED, _FITS = 1.0, 3
"""Then it does where the line so far gives so many newtons. The line is fitted so many times."""
_LATCH_ITERATIONS, _LATCH_STEP_SQUARED = 6, 1e-5
"""Newton's method on the scene's joints ends after a step whose square is this, since the next would be that small."""

YieldingPeak = Callable[["Contact", Spring], float]
"""Gives the largest force, in newtons, that a feedback mode would put on a surface as measured."""


@dataclass(frozen=True, eq=False)
class Contact(ABC):
    """In the world."""

    sample: int
    """The plan's sample at which the tool first meets the scene."""
    point: Array
    """Where the scene is met, unloaded."""
    entry: Array
    """The direction in which the tool comes in."""
    push: Array
    """The direction in which the scene is stiff: into a surface, or along the spring behind a latch."""
    stiffness: float

    sought: ClassVar[str]
    """What the probe looks for, in a message."""

    @staticmethod
    def of(plan: Plan) -> "Contact | None":
        """None if the plan touches nothing."""
        if plan.world.latched:
            return _latch(plan)
        return _modelled_surface(plan) or _surface_under_force(plan)

    @abstractmethod
    def plan_probe(self, plan: Plan, planner: SegmentPlanner, settings: ProbeSettings) -> Probe:
        """The probe's motions. Raises `Stop` if one of them fails its check."""

    @abstractmethod
    def is_measuring(self, samples: Array) -> Array:
        """Whether each row of the probe's phase in a log, by its `sample`, tells of the spring."""

    @abstractmethod
    def expected_peak(self, plan: Plan, spring: Spring, yielding: YieldingPeak | None) -> float:
        """The largest force if the plan is played on the scene as measured, in a feedback mode if `yielding`."""

    @abstractmethod
    def way_out(self, planner: SegmentPlanner, went: Array, force: Array, probed: bool) -> Array:
        """Joints (time, joint) that unload a tool which came by `went`, and now applies `force`."""

    @abstractmethod
    def _touch(self, arm: ProbingArm) -> list[RobotState]:
        """Load the scene gently, and unload it. Returns the states that tell of its spring."""

    @abstractmethod
    def _fit(self, depth: Array, forces: Array) -> Spring | None: ...

    def measure(self, arm: ProbingArm) -> Spring:
        """Probe, from the start of the search and back to it. Raises `Stop`, once back, unless a scene was felt."""
        states = self._touch(arm)
        arm.withdraw()
        points = np.array([state.tool_point for state in states])
        forces = np.array([state.wrench[:3] for state in states])
        spring = self.fit_spring(delayed(points, arm.planner.servo_model.servo.delay), forces)
        if spring is None:
            raise Stop(
                f"The probe found no {self.sought} within {1000 * arm.probe.settings.reach:g} mm of the planned place. "
                "Check where the robot and the scene stand."
            )
        if not spring.aligned:
            raise Stop(
                f"The force comes from the wrong direction, {np.degrees(np.arccos(spring.alignment)):.0f}° from the "
                "probe's. The reading's sign or axes are not as assumed: calibrate from this log to find sensor.*."
            )
        return spring

    def fit_spring(self, points: Array, forces: Array) -> Spring | None:
        """The spring that tool points and the forces (time, 3) at the same moments show. None if they show none."""
        if norm(forces).max(initial=0) < _FELT:
            return None
        return self._fit((points - self.point) @ self.push, forces)

    def entry_depth(self, plan: Plan) -> float:
        """Metres by which the plan takes the tool past the point, along the way in."""
        return max(float(((plan.poses[:, :3, 3] - self.point) @ self.entry).max()), 0.0)

    def _loading_speed(self, settings: ProbeSettings) -> float:
        """m/s."""
        return float(np.clip(_LOADING_RATE / self.stiffness, _SLOWEST_SHARE * settings.speed, settings.speed))


class Surface(Contact):
    """Pushes back once the tool is past it, and never pulls."""

    sought = "surface to measure"

    def plan_probe(self, plan: Plan, planner: SegmentPlanner, settings: ProbeSettings) -> Probe:
        ahead = float((self.point - plan.poses[self.sample, :3, 3]) @ self.entry)
        span = (ahead - settings.reach, ahead + settings.reach)
        speed = max(self._loading_speed(settings), settings.speed / 2)  # the whole search goes at this speed
        return Probe(settings, probe_line(planner, plan.trajectory.joints[self.sample], self.entry, span, speed))

    def is_measuring(self, samples: Array) -> Array:
        return np.ones(len(samples), bool)

    def expected_peak(self, plan: Plan, spring: Spring, yielding: YieldingPeak | None) -> float:
        if yielding is not None:
            return yielding(self, spring)
        # A skill's force was simulated on the modelled surface, however that curves.
        depth = self._depth_under_force(plan) if plan.skill else ((plan.poses[:, :3, 3] - self.point) @ self.push).max()
        nearest_offset = spring.offset - _STANDARD_ERRORS * spring.offset_error
        return float(_stiffest(spring) * max(depth - nearest_offset + _PATH_ERROR, 0))

    def way_out(self, planner: SegmentPlanner, went: Array, force: Array, probed: bool) -> Array:
        """Against the force, if the probe has vouched for its direction; otherwise the way that the tool came."""
        if probed and force @ self.push > _PRESSED:
            path = way_along(planner, went[-1], -force / norm(force))
            if path is not None:
                return path
        return way_back(planner, went, BACKING_DISTANCE)

    def entry_depth(self, plan: Plan) -> float:
        return max(super().entry_depth(plan), self._depth_under_force(plan))

    def _depth_under_force(self, plan: Plan) -> float:
        return float(norm(planned_force(plan)).max() / self.stiffness)

    def _touch(self, arm: ProbingArm) -> list[RobotState]:
        return arm.press(arm.probe.search, wholly_back=False)

    def _fit(self, depth: Array, forces: Array) -> Spring | None:
        size = norm(forces)
        pressed = size > np.clip(_PRESSED_SHARE * size.max(), *_PRESSED_RANGE)
        spring = None
        for _ in range(_FITS):
            spring = fit_line(depth[pressed], forces[pressed], self.push)
            if spring is None:
                break
            pressed = depth > spring.offset + _PRESSED / spring.stiffness  # the noisy force would flatten the line
        return spring


class Latch(Contact):
    """Holds the tool once that has arrived, by a spring that works both ways."""

    sought = "latch that holds"

    def plan_probe(self, plan: Plan, planner: SegmentPlanner, settings: ProbeSettings) -> Probe:
        pose = plan.trajectory.joints[self.sample]
        length = min(max(_TUG, 2 * settings.force / self.stiffness), settings.reach)
        speed = self._loading_speed(settings)
        tugs = tuple(probe_line(planner, pose, self.push, (0, end), speed, self.sample) for end in (length, -length))
        return Probe(settings, probe_line(planner, pose, self.entry, (-settings.reach, 0), settings.speed), tugs)

    def is_measuring(self, samples: Array) -> Array:
        """Only the tugs do, which are logged at the plan's sample."""
        return samples >= 0

    def expected_peak(self, plan: Plan, spring: Spring, yielding: YieldingPeak | None) -> float:
        """There is no model of yielding at a latch, so the load of the plan's own path counts in every mode."""
        misplaced = abs(spring.offset) + _PATH_ERROR
        return float(norm(planned_force(plan)).max() + _stiffest(spring) * misplaced)

    def way_out(self, planner: SegmentPlanner, went: Array, force: Array, probed: bool) -> Array:
        """The way that the tool came, however far: the load on a latch builds up slowly."""
        return way_back(planner, went, np.inf)

    def _touch(self, arm: ProbingArm) -> list[RobotState]:
        if not arm.advance(arm.probe.search):
            arm.withdraw()
            raise Stop("The probe met something on its way to the latch. Check where the scene stands.")
        arm.settle()
        along, against = arm.probe.tugs
        is_pushing = arm.loop.state.wrench[:3] @ self.push > 0
        return arm.press(against if is_pushing else along, wholly_back=True)

    def _fit(self, depth: Array, forces: Array) -> Spring | None:
        return fit_line(depth, forces, self.push)


def _stiffest(spring: Spring) -> float:
    return spring.stiffness + _STANDARD_ERRORS * spring.stiffness_error


def _latch(plan: Plan) -> Latch:
    """The latch at the start of the task, with the stiffest of the scene's slides as its spring."""
    world, sample = plan.world, plan.task_span[0]
    slides = world.model.jnt_type[world.size :] == mujoco.mjtJoint.mjJNT_SLIDE
    stiffest = world.size + np.argmax(world.model.jnt_stiffness[world.size :] * slides)
    push = world.posed().xaxis[stiffest].copy()
    T = plan.poses[sample]
    return Latch(sample, T[:3, 3], T[:3, 2], push, Scene(world.spec).stiffest())


def _modelled_surface(plan: Plan) -> Surface | None:
    """The first of the geoms marked `contact/` that the tool point comes near."""
    surfaces = Scene(plan.world.spec).contacts
    if not surfaces:
        return None
    spec = plan.world.placed_spec()
    spec.worldbody.add_body(name="point", mocap=True).add_geom(name="point", size=[1e-6, 0, 0])
    model = spec.compile()
    data = mujoco.MjData(model)
    point, mocap = model.geom("point").id, model.body("point").mocapid[0]
    nearest_points = np.empty(6)
    for sample, T in enumerate(plan.poses):
        data.mocap_pos[mocap] = T[:3, 3]
        mujoco.mj_kinematics(model, data)
        for name, numeric in surfaces.items():
            distance = mujoco.mj_geomDistance(model, data, point, model.geom(name).id, 1, nearest_points)
            if distance < _NEAR:
                on_tool, on_surface = nearest_points.reshape(2, 3)
                inwards = (on_surface - on_tool) / distance if abs(distance) > _ON_SURFACE else T[:3, 2]
                return Surface(sample, on_surface, inwards, inwards, float(numeric.data[0]))
    return None


def _surface_under_force(plan: Plan) -> Surface | None:
    """A force needs something to press on, though the model lacks it. A load that is carried is `tool.mass`."""
    force = planned_force(plan)
    size = norm(force)
    if not (size > PRESSING).any():
        return None
    sample = int(np.argmax(size > PRESSING))
    point = plan.poses[sample, :3, 3]
    push = force[sample] / size[sample]
    depth = ((plan.poses[:, :3, 3] - point) @ push).max()
    return Surface(sample, point, push, push, float(size.max() / max(depth, _LEAST_DEPTH)))


def planned_force(plan: Plan) -> Array:
    """(time, 3), with zeros if the plan states none."""
    return plan.trajectory.wrench[:, :3]


def scene_joints(world: World, points: Array) -> Array:
    """(time, joint): the scene's own joints while its latch is held at `points`."""
    model, data = world.model, world.posed()
    site = model.site(LATCH).id
    J = np.empty((3, model.nv))
    found = []
    for point in points:
        for _ in range(_LATCH_ITERATIONS):
            mujoco.mj_jacSite(model, data, J, None, site)
            step = np.linalg.lstsq(J[:, world.size :], point - data.site_xpos[site])[0]
            data.qpos[world.size :] += step
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            if step @ step < _LATCH_STEP_SQUARED:
                break
        found.append(data.qpos[world.size :].copy())
    return np.array(found)


def in_task_frame(world: World, points: Array, forces: Array) -> tuple[Array, Array]:
    """Points and forces (time, 3) of the world, in the task frame."""
    return poses.apply(poses.inverse(world.frame), points), forces @ world.frame[:3, :3]
