"""The pairs of shapes that a check keeps apart: the arm's own, and the arm against its cell and the task's scene."""

import itertools
from dataclasses import dataclass, replace
from typing import Literal

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models import mjcf, shapes
from pliant.models.scene import LATCH, Scene
from pliant.models.world import OWN_OBSTACLES, TIP, World
from pliant.toolkit.collision.own_pairs import own_pairs, solid_geoms, widest_gaps

MAX_PAIRS = 50_000
RESTING = 1e-3
"""Metres by which things that stand on or against each other may overlap."""
GRAZING = 1e-4
"""Metres by which the tool may overlap what it touches, whatever the force: a rounded file is no more exact."""
TIP_POINT, TOOL_LINE, MOUNT_POINT, _MOUNTING_PLANE = "tool/tip point", "tool/line", "mount point", "mounting plane"
_BRIDGES = ("robot/gap to the flange", "tool/gap to the flange", "tool/gap to the tip")
_FAR = 30.0
"""Metres: further than any two points of a link or a tool."""
_JUST_INSIDE = 1 - 1e-5
"""The tip point is drawn back by a trifle, so that a violation names the tool's own shape where that ends there."""
_TIP_REACH = 0.02
"""Metres. Only the tool's shapes that come this near to its tip may touch anything."""
_UNEXPLAINED_FORCE, _UNEXPLAINED_DEPTH = 10.0, 1.5e-3
"""The tip may sink deeper than its planned force explains by so many newtons' worth, and at most so many metres.

A rounded tip on a slope is deeper than its tool point, and a surface's damping takes a little of the force.
"""
_DEEPEST_GRIP = 0.025
"""Metres by which a latch may lie inside the handle that the tool grips."""

Contact = Literal["planned", "guarded", "none"]
"""How the tool may touch what is marked for it: as deep as the planned force explains; at any depth, since a force
guard will stop it; or not at all."""


@dataclass(frozen=True)
class ShapePair:
    first: int
    """A geom of the arm or the tool, unless both are obstacles."""
    second: int
    needed: float
    """The least distance in metres, which is negative where they may overlap."""
    touches: bool = False
    """Whether the task has the tool touch the second."""
    compliance: float = 0.0
    """Of a surface that is touched, in m/N."""
    needed_on_support: float | None = None
    """For a link that lies in the mounting plane: what it needs if the base stands on the second."""


def with_reference_shapes(world: World) -> mujoco.MjSpec:
    """A copy of the world's spec with the points and the plane that are measured from, and the line of a bare tool."""
    spec = world.spec.copy()
    shapes.add_point(spec.body("base"), MOUNT_POINT)
    spec.body("base").add_geom(
        name=_MOUNTING_PLANE, type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 1], contype=0, conaffinity=0
    )

    data = world.posed()
    flange = data.body("tool/body")
    tip = poses.apply(poses.inverse(poses.pose(flange.xpos, flange.xquat)), data.site(TIP).xpos)
    shapes.add_point(spec.body("tool/body"), TIP_POINT).pos = tip * _JUST_INSIDE
    if not solid_geoms(world.model)["tool"] and norm(tip) > GRAZING:
        shapes.make_solid(_add_line(spec, TOOL_LINE, np.zeros(3), tip))
    _bridge_gaps(world, spec, tip)
    return spec


def _add_line(spec: mujoco.MjSpec, name: str, start: Array, end: Array) -> mujoco.MjsGeom:
    """A line between two points in the flange frame."""
    line = shapes.add_point(spec.body("tool/body"), name)
    line.type, line.fromto = mujoco.mjtGeom.mjGEOM_CAPSULE, [*start, *end]
    return line


def _bridge_gaps(world: World, spec: mujoco.MjSpec, tip: Array) -> None:
    """Add a line wherever the shapes stop short of the flange or the tip: something must join them."""
    model = mjcf.build(spec, "world")
    data, parts, probe = _posed(model), solid_geoms(model), model.geom(TIP_POINT).id
    flange = data.body("tool/body")
    T_world_flange = poses.pose(flange.xpos, flange.xquat)
    link = mjcf.link_numbers(model, list(range(world.size)))[model.geom_bodyid]
    last_link = [geom for geom in parts["robot"] if link[geom] == world.size]
    ends = [(last_link, np.zeros(3)), (parts["tool"], np.zeros(3)), (parts["tool"], tip)]
    for name, (geoms, point) in zip(_BRIDGES, ends, strict=True):
        data.geom_xpos[probe] = poses.apply(T_world_flange, point)
        gaps = _distance(model, data, probe, geoms, _FAR)
        if len(gaps) and gaps.min() > GRAZING:
            nearest = np.empty(6)
            mujoco.mj_geomDistance(model, data, probe, geoms[gaps.argmin()], _FAR, nearest)
            _add_line(spec, name, poses.apply(poses.inverse(T_world_flange), nearest[3:]), point)


def shape_pairs(world: World, model: mujoco.MjModel, clearance: float, contact: Contact) -> list[ShapePair]:
    """Every pair. `model` is compiled from `with_reference_shapes`."""
    parts = solid_geoms(model)
    arm, obstacles = parts["robot"] + parts["tool"], parts["cell"] + parts["scene"]
    count = len(arm) * (len(arm) // 2 + len(obstacles)) + len(parts["scene"]) * len(parts["cell"])
    if count > MAX_PAIRS:
        raise InputError(f"{count} pairs of shapes could collide; the limit is {MAX_PAIRS}. Simplify the cell.")

    def clearance_of(first: int, second: int) -> float:
        """A geom's `margin` is a distance at which MuJoCo has it touch already."""
        return max(clearance, model.geom_margin[first] + model.geom_margin[second])

    pairs = []
    for (first, second), needed in own_pairs(world, model, clearance).items():
        pairs.append(ShapePair(first, second, clearance_of(first, second) if needed == clearance else needed))

    data = _posed(model)
    touching = _touching_pairs(world, model, parts["tool"] + _bridges(model), contact)
    overlaps = _overlaps_with_support(world, model, arm, clearance)
    certainly_arm = [geom for geom in arm if not _is_also_obstacle(model, geom)]
    for first, second in itertools.product(certainly_arm, obstacles):
        if (first, second) not in touching:
            pairs.append(ShapePair(first, second, clearance_of(first, second), needed_on_support=overlaps.get(first)))
    pairs = [_as_modelled(model, data, pair) for pair in pairs]
    pairs += touching.values()

    # What bridges a gap may be a laser's beam, so it may reach a surface. It may not pass through one.
    for bridge, second in itertools.product(_bridges(model), obstacles):
        if (bridge, second) not in touching:
            pairs.append(ShapePair(bridge, second, -GRAZING))

    is_plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    for first, second in itertools.product(parts["scene"], parts["cell"]):
        if not is_plane[first] and not is_plane[second]:
            pairs.append(ShapePair(first, second, -RESTING))
    return pairs


def _is_also_obstacle(model: mujoco.MjModel, geom: int) -> bool:
    """Whether this is furniture that hangs from the base, which is in the world twice: carried, and left in place."""
    left_in_place = OWN_OBSTACLES + model.geom(geom).name.removeprefix("robot/")
    return mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, left_in_place) >= 0


def _as_modelled(model: mujoco.MjModel, data: mujoco.MjData, pair: ShapePair) -> ShapePair:
    """The base may be as near to the furniture of its own file as it is there, since that is how it stands on it."""
    is_fixed = not model.body_dofnum[model.body_weldid[model.geom_bodyid[pair.first]]]
    if not (is_fixed and model.geom(pair.second).name.startswith(OWN_OBSTACLES)):
        return pair
    modelled = _distance(model, data, pair.first, [pair.second])[0]
    return pair if modelled > pair.needed else replace(pair, needed=modelled - RESTING)


def _bridges(model: mujoco.MjModel) -> list[int]:
    geoms = [mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_GEOM, name) for name in _BRIDGES]
    return [geom for geom in geoms if geom >= 0]


def _touching_pairs(
    world: World, model: mujoco.MjModel, tool: list[int], contact: Contact
) -> dict[tuple[int, int], ShapePair]:
    """The tip, and the shapes around it, against what is marked for contact and what holds the latch."""
    if contact == "none":
        return {}
    data, tip = _posed(model), model.geom(TIP_POINT).id
    surfaces = {}
    for name, numeric in Scene(world.spec).contacts.items():
        compliance = 1 / numeric.data[0]
        unexplained = np.clip(_UNEXPLAINED_FORCE * compliance, GRAZING, _UNEXPLAINED_DEPTH)
        surfaces[model.geom(name).id] = (unexplained, compliance)
    if world.latched:
        latch = model.site(LATCH)
        handle = [geom for geom in solid_geoms(model)["scene"] if model.geom_bodyid[geom] == latch.bodyid[0]]
        gripping = _posed(model)
        gripping.geom_xpos[tip] = gripping.site_xpos[latch.id]
        for geom, gap in zip(handle, _distance(model, gripping, tip, handle), strict=True):
            surfaces.setdefault(geom, (_UNEXPLAINED_DEPTH + np.clip(-gap, 0, _DEEPEST_GRIP), 0.0))

    if contact == "guarded":
        return {
            (first, second): ShapePair(first, second, -np.inf, touches=True)
            for first, second in itertools.product([*tool, tip], surfaces)
        }
    at_tip = [geom for geom, gap in zip(tool, _distance(model, data, tip, tool), strict=True) if gap <= _TIP_REACH]
    return {
        (first, second): ShapePair(first, second, -depth, touches=True, compliance=compliance)
        for first, (second, (depth, compliance)) in itertools.product([*at_tip, tip], surfaces.items())
    }


def _overlaps_with_support(world: World, model: mujoco.MjModel, arm: list[int], clearance: float) -> dict[int, float]:
    """For each moving geom that never clears the mounting plane, the distance that it needs from what the base is on.

    It may lie in that surface as deep as it does at its best, and up to its own centre line.
    """
    moving = [geom for geom in arm if model.body_dofnum[model.body_weldid[model.geom_bodyid[geom]]]]
    plane = model.geom(_MOUNTING_PLANE).id
    needs = {}
    for geom, best in zip(
        moving, widest_gaps(world, model, [(geom, plane) for geom in moving], clearance), strict=True
    ):
        half_thickness = model.geom_aabb[geom, 3:].min()
        if -half_thickness - RESTING <= best <= clearance:
            needs[geom] = min(best, 0.0) - RESTING
    return needs


def lifted_base(model: mujoco.MjModel, clearance: float) -> dict[str, tuple[Array, Array]]:
    """The position and quaternion at which each fixed geom of the robot is measured against its surroundings.

    The base may stand on things, so a shape that reaches down to the mounting plane is lifted just clear of it.
    """
    data, plane = _posed(model), model.geom(_MOUNTING_PLANE).id
    fixed = [
        geom
        for geom in solid_geoms(model)["robot"]
        if not model.body_dofnum[model.body_weldid[model.geom_bodyid[geom]]]
    ]
    lifted = {}
    for geom, height in zip(fixed, _distance(model, data, plane, fixed), strict=True):
        lift = 0.0
        if height <= clearance:
            lift = clearance + RESTING
        is_pedestal = data.geom_xpos[geom, 2] < -RESTING  # which stands on its own foot
        if height < 0 and not is_pedestal:
            lift -= height
        lifted[model.geom(geom).name] = (data.geom_xpos[geom] + [0, 0, lift], data.geom_xquat[geom].copy())
    return lifted


def levers(model: mujoco.MjModel, geom: int) -> Array:
    """(joint,): a bound on how far any point of the geom moves for a unit of each joint's motion."""
    found = np.zeros(model.njnt)
    body, point, length = model.geom_bodyid[geom], model.geom_pos[geom], model.geom_rbound[geom]
    while body:
        for joint in reversed(range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])):
            length += norm(point - model.jnt_pos[joint])
            point = model.jnt_pos[joint]
            if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
                found[joint] = 1
                length += _travel(model, joint)
            else:
                found[joint] = length
        turned = np.empty(3)
        mujoco.mju_rotVecQuat(turned, point, model.body_quat[body])
        body, point = model.body_parentid[body], model.body_pos[body] + turned
    return found


def _travel(model: mujoco.MjModel, slide: int) -> float:
    """How far a slide can be from where it is modelled. One without a range is given more than any arm has."""
    if not model.jnt_limited[slide]:
        return 10.0
    return min(float(np.abs(model.jnt_range[slide] - model.qpos0[slide]).max()), 100.0)


def _posed(model: mujoco.MjModel) -> mujoco.MjData:
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    return data


def _distance(model: mujoco.MjModel, data: mujoco.MjData, geom: int, others: list[int], most: float = 1.0) -> Array:
    """(other,): signed, and up to `most` metres."""
    return np.array([mujoco.mj_geomDistance(model, data, geom, other, most, None) for other in others])
