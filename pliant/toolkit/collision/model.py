"""The collision model: the pairs of shapes that must stay apart in a world, measured at many poses at once.

MuJoCo measures each pair with a distance sensor, in a batch. The same pass gives the joints' torques, which is why
they are returned here too. A pair's room is its distance less what it needs, and for what the tool may touch that
depends on the force. Nothing changes a model once it is built.
"""

from typing import NamedTuple

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, matvec
from pliant.models import mjcf
from pliant.models.world import World
from pliant.toolkit import physics
from pliant.toolkit.collision import pairs as collision_pairs
from pliant.toolkit.collision.own_pairs import solid_geoms
from pliant.toolkit.collision.pairs import GRAZING, MOUNT_POINT, RESTING, TIP_POINT, Contact

SIGHT = 0.05
"""Distances are measured up to this far beyond the clearance."""
_TIP_LEAD = 0.005
"""Metres. A shape of the tool may sink into a surface only where the tip is at least this near to it."""
_VALUES_AT_ONCE = 2_000_000


class Measurement(NamedTuple):
    distance: Array
    """(sample, pair), negative where the shapes overlap."""
    room: Array
    """(sample, pair): the distance beyond what each pair needs, negative in a violation."""
    torque: Array
    """(..., sample, joint), without the load on the tool and without dry friction."""


class CollisionModel:
    """The pairs of shapes that must stay apart in a world, and a batch that measures them. Arrays are by pair."""

    def __init__(self, world: World, clearance: float, contact: Contact = "planned") -> None:
        self.size, self.clearance = world.size, clearance
        spec = collision_pairs.with_reference_shapes(world)
        model = mjcf.build(spec, "world")
        pairs = collision_pairs.shape_pairs(world, model, clearance, contact)
        lifted = collision_pairs.lifted_base(model, clearance)
        self.shapes = {part: len(geoms) for part, geoms in solid_geoms(model).items()}
        """How many the robot, the tool, the cell and the scene each have."""

        self.names = [(model.geom(pair.first).name, model.geom(pair.second).name) for pair in pairs]
        self.needed = np.array([pair.needed for pair in pairs])
        self.touches = np.array([pair.touches for pair in pairs], bool)
        """The tool against what the task has it touch."""
        self.in_scene = np.array([second.startswith("scene/") for _, second in self.names], bool)
        self.standing = np.array([first in lifted and second.startswith("cell/") for first, second in self.names], bool)
        """The base against the cell: it stands clear or it does not, and by how much says nothing."""
        self.is_outer = np.array([_is_arm(first) and not _is_arm(second) for first, second in self.names], bool)
        """The arm or the tool against an obstacle."""
        hand = model.body_weldid[model.body("tool/body").id]
        self.is_carried = np.array([model.body_weldid[model.geom_bodyid[pair.first]] == hand for pair in pairs], bool)
        """Whether the first shape is fixed to the flange."""
        self.lies_on_support = np.array([pair.needed_on_support is not None for pair in pairs], bool)
        """Whether the first is a link that lies in the mounting plane, and the second could be what the base is on."""

        self._pressing = np.flatnonzero(self.touches & np.isfinite(self.needed))
        self._compliance = np.array([pair.compliance for pair in pairs])
        column = {names: index for index, names in enumerate(self.names)}
        self._tip_column = np.array([column[TIP_POINT, self.names[index][1]] for index in self._pressing], int)
        self._lying = np.flatnonzero(self.lies_on_support)
        self._needed_on_support = np.array([pairs[index].needed_on_support for index in self._lying])
        self.sweep = self._sweep(model, pairs)
        """(pair, joint + 3): at most how far a pair's room changes for a unit of each joint, and a newton of force."""
        for values in (self.needed, self.touches, self.in_scene, self.standing, self.sweep):
            values.flags.writeable = False

        measured = [(f"lifted/{a}" if a in lifted and not _is_arm(b) else a, b) for a, b in self.names]
        measured += [(MOUNT_POINT, self.names[index][1]) for index in self._lying]
        cutoff = self.needed.max(initial=clearance) + SIGHT
        self._model = _with_sensors(spec, model, measured, lifted, cutoff)
        self.chunk = int(np.clip(_VALUES_AT_ONCE // (len(measured) + 1), 32, 2048))
        self._batch = physics.new_batch(self._model, self.chunk)
        self._inertia_index = physics.mass_matrix_index(self._model, world.size)
        fields = ("sensordata", "M", "qfrc_bias", "qfrc_damper", "qfrc_spring")
        self._fields = [self._batch.bind(name) for name in fields]

    def _sweep(self, model: mujoco.MjModel, pairs: list[collision_pairs.ShapePair]) -> Array:
        geoms = {geom for pair in pairs for geom in (pair.first, pair.second)}
        levers = {geom: collision_pairs.levers(model, geom) for geom in geoms}
        sweep = np.zeros((len(pairs), model.nq + 3))
        for row, pair in zip(sweep, pairs, strict=True):
            first, second = levers[pair.first], levers[pair.second]
            moves_one_only = (first > 0) != (second > 0)
            row[: model.nq] = (first + second) * moves_one_only
            row[model.nq :] = pair.compliance
        sweep[self._pressing] = np.maximum(sweep[self._pressing], sweep[self._tip_column])
        return sweep

    def measure(
        self,
        joints: Array,
        base: Array,
        frame: Array,
        velocity: Array | None = None,
        acceleration: Array | None = None,
        force: Array | None = None,
    ) -> Measurement:
        """Measure at `joints` (sample, joint), which are the arm's and then the world's others.

        The poses of the base and the task's frame are (4, 4) or (sample, 4, 4). Each of several accelerations
        (..., sample, joint) gives a torque. `force` (sample, 3) is what the tool applies, in the world's axes.
        """
        base, frame = (np.broadcast_to(T, (len(joints), 4, 4)) for T in (base, frame))
        sensed, torque = self._forward(joints, base, frame, velocity, acceleration)
        distance, below_mount = sensed[:, : len(self.needed)], sensed[:, len(self.needed) :]
        room = distance - self.needed
        if len(self._lying):
            supported = np.abs(below_mount) <= RESTING
            room[:, self._lying] = np.where(
                supported, distance[:, self._lying] - self._needed_on_support, room[:, self._lying]
            )
        if len(self._pressing):
            room[:, self._pressing] = self._contact_room(distance, joints, base, frame, force)
        return Measurement(distance, room, torque)

    def _contact_room(self, distance: Array, joints: Array, base: Array, frame: Array, force: Array | None) -> Array:
        """(sample, pressing pair). A force explains a depth if drawing the arm back by force / stiffness undoes it."""
        pressing = self._pressing
        unloaded = distance[:, pressing]
        for compliance in np.unique(self._compliance[pressing]):
            alike = self._compliance[pressing] == compliance
            rows = np.flatnonzero((unloaded[:, alike] < 0).any(axis=1))
            if force is None or compliance == 0 or not len(rows):
                continue
            drawn_back = base[rows].copy()
            drawn_back[:, :3, 3] -= compliance * force[rows]
            released = self._forward(joints[rows], drawn_back, frame[rows])[0][:, pressing[alike]]
            unloaded[np.ix_(rows, alike)] = np.maximum(unloaded[np.ix_(rows, alike)], released)

        by_depth = unloaded - self.needed[pressing]
        by_part = np.maximum(distance[:, pressing] + GRAZING, _TIP_LEAD - distance[:, self._tip_column])
        return np.minimum(by_depth, by_part)

    def _forward(
        self, joints: Array, base: Array, frame: Array, velocity: Array | None = None, acceleration: Array | None = None
    ) -> tuple[Array, Array]:
        """The distance sensors (sample, sensor) and the torques (..., sample, joint), from MuJoCo."""
        batch, size, count = self._batch, self.size, len(joints)
        sensed = np.empty((count, self._model.nsensordata))
        torque = np.empty((count, size) if acceleration is None else acceleration.shape)
        for start in range(0, count, self.chunk):
            rows = slice(start, start + self.chunk)
            used = len(joints[rows])
            batch.qpos[:used] = joints[rows]
            batch.qvel[:used, :size] = 0 if velocity is None else velocity[rows]
            for index, T in enumerate((base[rows], frame[rows])):
                is_constant = T.strides[0] == 0
                batch.mocap_pos[:used, index] = T[:, :3, 3]
                batch.mocap_quat[:used, index] = poses.quaternion(T[0] if is_constant else T)
            batch.forward(np.arange(used), mujoco.mjtStage.mjSTAGE_VEL)

            distance, M, bias, damper, spring = (field[:used] for field in self._fields)
            sensed[rows] = distance
            torque[..., rows, :] = (bias - damper - spring)[:, :size]
            if velocity is not None and acceleration is not None:
                index, mask = self._inertia_index
                torque[..., rows, :] += matvec(M[:, index] * mask, acceleration[..., rows, :])
        return sensed, torque


def _is_arm(geom: str) -> bool:
    return geom.startswith(("robot/", "tool/"))


def _with_sensors(
    spec: mujoco.MjSpec,
    model: mujoco.MjModel,
    measured: list[tuple[str, str]],
    lifted: dict[str, tuple[Array, Array]],
    cutoff: float,
) -> mujoco.MjModel:
    """`spec`, of which `model` is compiled, with a distance sensor for each pair and the base's lifted shapes."""
    for name in lifted:
        own = spec.geom(name)
        copy = spec.body("base").add_geom(name=f"lifted/{name}", type=own.type, size=model.geom(name).size, mass=0)
        copy.meshname = own.meshname if own.type == mujoco.mjtGeom.mjGEOM_MESH else ""
    for first, second in measured:
        sensor = spec.add_sensor(type=mujoco.mjtSensor.mjSENS_GEOMDIST, objname=first, refname=second, cutoff=cutoff)
        sensor.objtype = sensor.reftype = mujoco.mjtObj.mjOBJ_GEOM
    spec.option.disableflags = mujoco.mjtDisableBit.mjDSBL_CONSTRAINT

    model = mjcf.build(spec, "world")
    for name, (position, quaternion) in lifted.items():  # after compiling, which moves a mesh to its own centre
        copy = model.geom(f"lifted/{name}")
        copy.pos, copy.quat, copy.sameframe = position, quaternion, 0
    return model
