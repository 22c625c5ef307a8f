"""What a plan expects to touch, and what readings of position and force say is really there."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.models.world import LATCH, Scene, World
from pliant.toolkit.fitting import standard_error
from pliant.transfer.plan import Plan

PRESSING = 0.5
"""Newtons of planned force that count."""
_NEAR = 0.005
"""Metres. A tool point that is planned to come this near to a surface is taken to touch it."""
_PATH_ERROR = 0.0005
"""Metres by which the arm may press deeper than it is told to."""
_ALIGNED = np.cos(np.radians(40))
"""The force must grow within this angle of the direction of the push. Friction accounts for some of it."""


@dataclass(frozen=True, eq=False)
class Contact:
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
    latched: bool

    @classmethod
    def of(cls, plan: Plan) -> Self | None:
        """None if the plan touches nothing."""
        world = plan.world
        if world.latched:
            model, T = world.model, plan.poses[plan.task_span[0]]
            slides = model.jnt_type[world.size :] == mujoco.mjtJoint.mjJNT_SLIDE
            spring = world.posed().xaxis[world.size + np.argmax(model.jnt_stiffness[world.size :] * slides)].copy()
            return cls(plan.task_span[0], T[:3, 3], T[:3, 2], spring, Scene(world.spec).stiffest(), True)
        spec = world.placed_spec()
        spec.worldbody.add_body(name="point", mocap=True).add_geom(name="point", size=[1e-6, 0, 0])
        model, surfaces = spec.compile(), Scene(world.spec).contacts
        data, ends, point = mujoco.MjData(model), np.empty(6), model.geom("point").id
        for sample, T in enumerate(plan.poses if surfaces else []):
            data.mocap_pos[model.body("point").mocapid[0]] = T[:3, 3]
            mujoco.mj_kinematics(model, data)
            for name, numeric in surfaces.items():
                distance = mujoco.mj_geomDistance(model, data, point, model.geom(name).id, 1, ends)
                if distance < _NEAR:
                    normal = (ends[3:] - ends[:3]) / distance if abs(distance) > 1e-7 else T[:3, 2]
                    return cls(sample, ends[3:].copy(), normal, normal, float(numeric.data[0]), False)
        return cls._from_force(plan)

    @classmethod
    def _from_force(cls, plan: Plan) -> Self | None:
        """A force needs something to press on, though the model lacks it. A load that is carried is `tool.mass`."""
        force = planned_force(plan)
        size = norm(force)
        pressing = np.flatnonzero(size > PRESSING)
        if not len(pressing):
            return None
        first = int(pressing[0])
        point, push = plan.poses[first, :3, 3], force[first] / size[first]
        depth = ((plan.poses[:, :3, 3] - point) @ push).max()
        return cls(first, point, push, push, float(size.max() / max(depth, 0.001)), False)


def planned_force(plan: Plan) -> Array:
    return np.zeros((len(plan.poses), 3)) if plan.trajectory.force is None else plan.trajectory.force


class Spring(NamedTuple):
    """Force = stiffness x (depth - offset), where depth is along the push from where the plan expects the scene."""

    stiffness: float
    offset: float
    stiffness_error: float
    offset_error: float
    """Standard errors."""
    alignment: float
    """The cosine of the angle between the push and the direction in which the force grew."""

    @property
    def aligned(self) -> bool:
        return self.alignment > _ALIGNED


def expected_peak(plan: Plan, contact: Contact, spring: Spring) -> float:
    """The largest force if the plan's path is followed on the scene as measured, on the worse side of each doubt."""
    planned = norm(planned_force(plan)).max()
    stiffness = spring.stiffness + 2 * spring.stiffness_error
    if contact.latched:
        return float(planned + stiffness * (abs(spring.offset) + _PATH_ERROR))
    if plan.task_name:  # a skill's force was simulated on the modelled surface, however that curves
        depth = planned / contact.stiffness
    else:
        depth = ((plan.poses[:, :3, 3] - contact.point) @ contact.push).max()
    return float(stiffness * max(depth - spring.offset + 2 * spring.offset_error + _PATH_ERROR, 0))


def fit_spring(contact: Contact, points: Array, forces: Array) -> Spring | None:
    """From tool points and the forces (time, 3) at the same moments. None if they show no contact."""
    depth, size = (points - contact.point) @ contact.push, norm(forces)
    if not len(size) or size.max() < 3:
        return None
    if contact.latched:
        return _line(depth, forces, contact.push)
    spring, used = None, size > max(0.25 * min(size.max(), 10), 1.5)
    for _ in range(3):
        if not (spring := _line(depth[used], forces[used], contact.push)):
            break
        used = depth > spring.offset + 1 / spring.stiffness  # choosing by the noisy force would flatten the line
    return spring


def _line(depth: Array, forces: Array, push: Array) -> Spring | None:
    if len(depth) < 4 or np.ptp(depth) < 1e-6:
        return None
    middle = depth.mean()
    x = depth - middle
    growth = x @ forces / (x @ x)
    alignment = np.clip(growth @ push / (norm(growth) + 1e-30), -1, 1)
    force = forces @ (push if alignment > _ALIGNED else growth / (norm(growth) + 1e-30))
    stiffness = x @ force / (x @ x)
    spread = standard_error(force - force.mean() - stiffness * x)
    if not stiffness > 3 * (slope_error := spread / x.std()):
        return None
    inside = force.mean() / stiffness
    offset_error = np.hypot(spread, inside * slope_error) / stiffness
    return Spring(*map(float, (stiffness, middle - inside, slope_error, offset_error, alignment)))


def delayed(values: Array, samples: int) -> Array:
    """`values` (time, ...) as they were `samples` earlier, to go with a force reading of that age."""
    return values[np.maximum(np.arange(len(values)) - samples, 0)]


def scene_joints(world: World, points: Array) -> Array:
    """(time, joint): the scene's own joints while its latch is held at `points`."""
    model, data, site = world.model, world.posed(), world.model.site(LATCH).id
    J, found = np.empty((3, model.nv)), []
    for point in points:
        for _ in range(6):
            mujoco.mj_jacSite(model, data, J, None, site)
            data.qpos[world.size :] += (step := np.linalg.lstsq(J[:, world.size :], point - data.site_xpos[site])[0])
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            if step @ step < 1e-5:  # the next would be of about this size
                break
        found.append(data.qpos[world.size :].copy())
    return np.array(found)


def in_task_frame(world: World, points: Array, forces: Array) -> tuple[Array, Array]:
    return poses.apply(poses.inverse(world.frame), points), forces @ world.frame[:3, :3]
