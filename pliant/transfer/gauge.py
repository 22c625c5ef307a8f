"""Asking MuJoCo about many configurations at once: the distance between shapes, and the torque in each joint."""

import itertools
from typing import Literal, NamedTuple

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, matvec, norm
from pliant.errors import InputError
from pliant.models import mjcf
from pliant.models.pairs import always_close, own_pairs, solid_geoms
from pliant.models.world import LATCH, World
from pliant.toolkit import physics

MAX_PAIRS = 50_000
SIGHT = 0.05
"""Distances are measured up to this far beyond the clearance."""
_TOUCH = 1e-3
"""How far things that stand on or against each other may overlap."""


class Reading(NamedTuple):
    room: Array
    """(sample, pair): the distance beyond what each pair needs, negative in a violation."""
    torque: Array
    """(sample, joint), without the load on the tool."""


class Gauge:
    """The pairs of shapes that must stay apart in a world, and a batch that measures them.

    The base may stand on things: it is measured as if lifted off its mounting plane.
    """

    def __init__(self, world: World, clearance: float) -> None:
        self.size, self.clearance = world.size, clearance
        spec = world.spec.copy()
        spec.body("base").add_geom(name="mounting", type=mujoco.mjtGeom.mjGEOM_PLANE, size=[1, 1, 1], contype=0)
        spec.geom("mounting").conaffinity = 0
        model = mjcf.build(spec, "world")
        pairs, lifted = _pairs(world, model, clearance)
        if len(pairs) > MAX_PAIRS:
            raise InputError(
                f"{len(pairs)} pairs of shapes could collide; the limit is {MAX_PAIRS}. Simplify the cell."
            )
        self.names = [(model.geom(a).name, model.geom(b).name) for a, b, *_ in pairs]
        self.needed = np.array([needed for _, _, needed, _ in pairs])
        self.touches = np.array([touches for *_, touches in pairs], bool)
        """The tool against what the task has it touch: these are apart only at the start and the end."""
        outer = [a.startswith(("robot/", "tool/")) and b.startswith(("cell/", "scene/")) for a, b in self.names]
        self._outer = np.array(outer, bool) & ~self.touches
        self.standing = np.array([a in lifted and b.startswith("cell/") for a, b in self.names], bool)
        """The base against the cell: it stands clear or it does not, and by how much says nothing."""
        hand = model.body_weldid[model.body("tool/body").id]
        self._carried = np.array([model.body_weldid[model.geom_bodyid[a]] == hand for a, *_ in pairs], bool)
        self._in_scene = np.array([b.startswith("scene/") for _, b in self.names], bool)
        self.sweep = np.zeros((len(pairs), model.nq))
        """(pair, joint): at most how far a pair's distance changes for a unit of each joint's motion."""
        levers = {geom: _levers(model, geom) for geom in {geom for pair in pairs for geom in pair[:2]}}
        for row, (a, b, *_) in zip(self.sweep, pairs, strict=True):
            row[:] = (levers[a] + levers[b]) * ((levers[a] > 0) != (levers[b] > 0))
        self.has_shapes = bool(solid_geoms(model)["robot"])

        for name in lifted:
            own = spec.geom(name)
            ghost = spec.body("base").add_geom(name=f"lifted/{name}", type=own.type, size=model.geom(name).size, mass=0)
            ghost.meshname = own.meshname if own.type == mujoco.mjtGeom.mjGEOM_MESH else ""
        for a, b in self.names:
            first = f"lifted/{a}" if a in lifted and b.startswith(("cell/", "scene/")) else a
            sensor = spec.add_sensor(type=mujoco.mjtSensor.mjSENS_GEOMDIST, objname=first, refname=b)
            sensor.objtype = sensor.reftype = mujoco.mjtObj.mjOBJ_GEOM
            sensor.cutoff = clearance + SIGHT
        spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_CONSTRAINT
        self._model = model = mjcf.build(spec, "world")
        for name, (position, quaternion) in lifted.items():
            ghost = model.geom(f"lifted/{name}")
            ghost.pos, ghost.quat, ghost.sameframe = position, quaternion, 0
        self.chunk = int(np.clip(2_000_000 // (len(pairs) + 1), 32, 2048))
        self._batch = physics.new_batch(model, self.chunk)
        self._inertia_index = physics.mass_matrix_index(model, world.size)
        self._fields = [
            self._batch.bind(name) for name in ("sensordata", "M", "qfrc_bias", "qfrc_damper", "qfrc_spring")
        ]

    def crowding(self, room: Array, moves: Literal["base", "task"] | None, posed: bool) -> Array:
        """(sample,): from 0 with the surroundings out of sight, to 1 at the clearance.

        Pairs that are close by design count only in their last millimetre: the arm's own; a base that is bolted down
        already or that stands on the other shape; and a tool that its path has `posed` beside a workpiece. `moves` is
        what a search places.
        """
        by_design = ~self._outer | (self.standing & ((moves != "base") | (np.abs(room - _TOUCH) < 0.9 * _TOUCH)))
        by_design |= posed & self._carried & (self._in_scene | (moves != "task"))
        share = room / SIGHT
        usage = 1 - share * (0.3 + 0.7 * np.maximum(share, 0))  # a small gap is worth little
        usage = np.where(by_design & (room > 0), 1 - room / np.where(self.standing, _TOUCH / 10, _TOUCH), usage)
        return usage[:, ~self.touches].max(axis=1, initial=0)

    def read(
        self, joints: Array, base: Array, frame: Array, velocity: Array | None = None, acceleration: Array | None = None
    ) -> Reading:
        """`joints` (sample, joint) are the robot's and then the scene's. Poses are (4, 4) or (sample, 4, 4)."""
        batch, n, count = self._batch, self.size, len(joints)
        room, torque = np.empty((count, len(self.needed))), np.empty((count, n))
        placement = np.stack(np.broadcast_arrays(base, frame), axis=-3)
        places = np.broadcast_to(placement[..., :3, 3], (count, 2, 3))
        turns = np.broadcast_to(poses.quaternion(placement), (count, 2, 4))
        for start in range(0, count, self.chunk):
            rows = slice(start, start + self.chunk)
            used = len(joints[rows])
            batch.qpos[:used], batch.mocap_pos[:used], batch.mocap_quat[:used] = joints[rows], places[rows], turns[rows]
            batch.qvel[:used, :n] = 0 if velocity is None else velocity[rows]
            batch.forward(np.arange(used), mujoco.mjtStage.mjSTAGE_VEL)
            distance, M, bias, damper, spring = (field[:used] for field in self._fields)
            room[rows], torque[rows] = distance - self.needed, (bias - damper - spring)[:, :n]
            if velocity is not None and acceleration is not None:
                index, mask = self._inertia_index
                torque[rows] += matvec(M[:, index] * mask, acceleration[rows])
                torque[rows] += self._model.dof_frictionloss[:n] * np.sign(velocity[rows])
        return Reading(room, torque)


def _pairs(
    world: World, model: mujoco.MjModel, clearance: float
) -> tuple[list[tuple[int, int, float, bool]], dict[str, tuple[Array, Array]]]:
    """(geom, geom, the distance that they need, whether the task has them touch); and the base's lifted poses."""
    part = solid_geoms(model)
    arm, body, mounting = part["robot"] + part["tool"], model.geom_bodyid, model.geom("mounting").id
    link, data = model.body_weldid[body], mujoco.MjData(model)
    always = always_close(world, model, data, [(geom, mounting) for geom in arm], clearance)
    lifted = {}
    for geom in arm:
        if not model.body_dofnum[link[geom]]:
            sunk = max(0, -mujoco.mj_geomDistance(model, data, geom, mounting, 1, None))
            lift = [0, 0, clearance + _TOUCH + sunk] if (geom, mounting) in always else 0
            lifted[model.geom(geom).name] = (data.geom_xpos[geom] + lift, data.geom_xquat[geom].copy())

    touched = {model.geom(name).id for name in world.contacts}
    if world.latched:
        touched |= {geom for geom in part["scene"] if body[geom] == model.site(LATCH).bodyid[0]}
    plane = model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    footing = {a for a, b in always if b == mounting and model.body_dofnum[link[a]]}  # a link that lies in that plane
    pairs = [(a, b, clearance, False) for a, b in own_pairs(world, clearance, model)]
    for a, b in itertools.product(arm, part["cell"] + part["scene"]):
        touches = a in part["tool"] and b in touched
        if not (a in footing and plane[b]) and not (touches and b in part["cell"]):
            pairs.append((a, b, clearance, touches))
    pairs += [(a, b, -_TOUCH, False) for a in part["scene"] for b in part["cell"] if not plane[a] and not plane[b]]
    return pairs, lifted


def _levers(model: mujoco.MjModel, geom: int) -> Array:
    """For each joint, a bound on how far any point of the geom moves for a unit of that joint's motion."""
    levers = np.zeros(model.njnt)
    body, point, length = model.geom_bodyid[geom], model.geom_pos[geom], model.geom_rbound[geom]
    while body:
        for joint in reversed(range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])):
            length, point = length + norm(point - model.jnt_pos[joint]), model.jnt_pos[joint]
            if model.jnt_type[joint] == mujoco.mjtJoint.mjJNT_SLIDE:
                levers[joint] = 1
                length += np.ptp([*model.jnt_range[joint], model.qpos0[joint]]) if model.jnt_limited[joint] else 1
            else:
                levers[joint] = length
        turned = np.empty(3)
        mujoco.mju_rotVecQuat(turned, point, model.body_quat[body])
        body, point = model.body_parentid[body], model.body_pos[body] + turned
    return levers
