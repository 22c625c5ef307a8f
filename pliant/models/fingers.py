"""Fingers: the joints of a robot or a tool that do not lead to the flange.

They are welded where they are set, or else where they are modelled. Only those that a joint file moves stay joints.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array
from pliant.errors import InputError, unknown
from pliant.models import mjcf, remarks
from pliant.models.limits import joint_limits

Position = TypeVar("Position", float, Array)


@dataclass(frozen=True)
class Finger:
    """A hinge or a slide. Its range is infinite, and its speed limit NaN, where the model states none."""

    slide: bool
    lower: float
    upper: float
    velocity: float
    position: float
    """Where it is held."""
    leader: str | None = None
    """The finger that it mimics."""
    coupling: tuple[float, ...] = ()
    """Its position as a polynomial of its leader's, the constant first."""


def with_coupled(fingers: Mapping[str, Finger], given: Mapping[str, Position]) -> dict[str, Position]:
    """The `given` positions, and those of the fingers that are coupled to them."""
    known = dict(given)
    for _ in fingers:  # each pass reaches one step further along a chain of couplings
        for name, finger in fingers.items():
            if finger.leader and finger.leader in known and name not in known:
                leader = known[finger.leader]
                known[name] = sum((c * leader**power for power, c in enumerate(finger.coupling)), 0 * leader)
            elif finger.leader and name in known and finger.leader not in known and len(finger.coupling) == 2:
                offset, slope = finger.coupling
                known[finger.leader] = (known[name] - offset) / slope
    return known


def hold_fingers(
    spec: mujoco.MjSpec, arm: Collection[str], settings: Mapping[str, float], moving: Collection[str]
) -> dict[str, Finger]:
    """Weld the fingers of an assembled world, but for those `moving`. Returns all of them, by their own names."""
    joints = [joint for joint in spec.joints if joint.name.startswith(("robot/", "tool/")) and joint.name not in arm]
    if not joints and not settings:
        return {}
    model = mjcf.build(spec, "robot and tool together")
    ids = {_own_name(joint.name): model.joint(joint.name).id for joint in joints if mjcf.is_scalar(joint)}
    if len(ids) < sum(map(mjcf.is_scalar, joints)):
        raise InputError("The robot and the tool each have a finger of the same name. Rename one.")
    fingers = {name: _describe(model, joint, ids.values()) for name, joint in ids.items()}

    positions = with_coupled(fingers, settings)
    _require_possible(fingers, positions)
    leaders = {name: finger.position for name, finger in fingers.items() if not finger.leader}
    positions = with_coupled(fingers, leaders | positions)
    fingers = {
        name: replace(each, position=float(positions.get(name, each.position))) for name, each in fingers.items()
    }
    free = with_coupled(fingers, dict.fromkeys(moving, 0.0))
    _doubt_linkages(spec, set(fingers), set(free) | set(with_coupled(fingers, settings)))

    held = {name: finger.position for name, finger in fingers.items() if name not in free}
    _pose_bodies(spec, model, {ids[name]: position for name, position in held.items()}, [ids[name] for name in free])
    for equality in spec.equalities:
        if not equality.name1.startswith("scene/"):
            spec.delete(equality)
    for joint in joints:
        if _own_name(joint.name) not in free:
            spec.delete(joint)
    if held:
        where = remarks.listed([f"{name} = {position:g}" for name, position in held.items()])
        remarks.assume(spec, f"Held still: {where}. Set robot.fingers.NAME to move one.")
    return fingers


def _own_name(name: str) -> str:
    return name.partition("/")[2]


def _describe(model: mujoco.MjModel, joint: int, all_fingers: Collection[int]) -> Finger:
    prefix = model.joint(joint).name.partition("/")[0] + "/"
    lower, upper, velocity, _, _ = joint_limits(model, joint, prefix)
    if np.isnan(lower):
        lower, upper = -np.inf, np.inf
    rest = model.joint(joint).qpos0[0]
    slide = model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE
    finger = Finger(bool(slide), float(lower), float(upper), float(velocity), float(np.clip(rest, lower, upper)))

    for equality in np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_JOINT):
        leader = model.eq_obj2id[equality]
        if model.eq_obj1id[equality] == joint and leader in all_fingers and model.eq_active0[equality]:
            # MuJoCo's polynomial is between the two joints' distances from where they are modelled.
            relative = np.polynomial.Polynomial(model.eq_data[equality, :5])
            absolute = rest + relative(np.polynomial.Polynomial([-model.joint(leader).qpos0[0], 1]))
            coupling = tuple(absolute.trim().coef.tolist())
            return replace(finger, leader=_own_name(model.joint(leader).name), coupling=coupling)
    return finger


def _require_possible(fingers: Mapping[str, Finger], settings: Mapping[str, float]) -> None:
    for name, position in settings.items():
        if not fingers:
            raise InputError(f"robot.fingers.{name} is set, and neither the robot nor the tool has a finger.")
        if name not in fingers:
            raise unknown("finger", name, fingers)
        finger = fingers[name]
        if not finger.lower <= position <= finger.upper:
            raise InputError(
                f"robot.fingers.{name} = {position:g} is outside {finger.lower:g} to {finger.upper:g}. "
                f"Give it in {'metres' if finger.slide else 'radians'}."
            )


def _doubt_linkages(spec: mujoco.MjSpec, fingers: set[str], known: set[str]) -> None:
    """Where the fingers form a closed linkage, moving some of them moves the others in a way that is not worked out."""
    ties = [tie for tie in spec.equalities if tie.active and not tie.name1.startswith("scene/")]
    has_linkage = any(tie.type != mujoco.mjtEq.mjEQ_JOINT for tie in ties)
    if has_linkage and known and known != fingers:
        others = remarks.listed(sorted(fingers - known))
        reason = f"The fingers form a closed linkage, so {others} move too. Give the position of each."
        remarks.leave_unchecked(spec, "collision", reason)


def _pose_bodies(spec: mujoco.MjSpec, model: mujoco.MjModel, held: Mapping[int, float], free: list[int]) -> None:
    """Move each body of the spec to where its `held` joints put it, so that those can be deleted."""
    data = mujoco.MjData(model)
    for joint, position in held.items():
        data.joint(joint).qpos = position
    mujoco.mj_kinematics(model, data)
    T_world_body = poses.pose(data.xpos, data.xquat)
    for joint, position in held.items():
        if position == model.joint(joint).qpos0[0]:
            continue
        body = model.jnt_bodyid[joint]
        if any(model.jnt_bodyid[other] == body for other in free):
            name = _own_name(model.joint(joint).name)
            raise InputError(f"{name} shares its body with a finger that the file moves. Give it a column too.")
        T_parent_body = poses.inverse(T_world_body[model.body_parentid[body]]) @ T_world_body[body]
        mjcf.set_pose_in_body(spec.body(model.body(body).name), T_parent_body)
