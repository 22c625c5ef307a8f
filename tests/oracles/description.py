"""What a case consists of, in SI units. A pose is a 4 × 4 matrix in the frame of whatever carries it."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation

DEFAULT_CLEARANCE = 0.005


def pose_at(position=(0, 0, 0), rotation=None):
    """Return the pose with this position and this SciPy rotation."""
    pose = np.eye(4)
    pose[:3, 3] = position
    if rotation is not None:
        pose[:3, :3] = rotation.as_matrix()
    return pose


def pose_along(position, direction):
    """Return a pose whose z axis points in this direction."""
    rotation, _ = Rotation.align_vectors([direction], [[0, 0, 1]])
    return pose_at(position, rotation)


def rotation_of(pose):
    return Rotation.from_matrix(pose[:3, :3])


@dataclass
class Mesh:
    """A convex mesh as its file holds it. The scale turns its vertices into metres."""

    vertices: np.ndarray
    triangles: np.ndarray
    scale: np.ndarray
    suffix: str


@dataclass
class Shape:
    """A convex solid. A plane is everything below its own z = 0.

    The size is a box's three whole edges, a sphere's radius, or the radius and the length along z of a cylinder or of a
    capsule's straight part.
    """

    kind: str
    pose: np.ndarray
    size: tuple = ()
    mesh: Mesh | None = None
    mass: float = 0.0


@dataclass
class Inertial:
    """A mass with its principal moments, whose axes and centre the pose gives."""

    mass: float
    pose: np.ndarray
    moments: np.ndarray


@dataclass
class Joint:
    """A `hinge`, `continuous` joint or `slide`. Its axis runs through the anchor; at `zero` the link is as modelled."""

    name: str
    kind: str
    axis: np.ndarray
    anchor: np.ndarray = field(default_factory=lambda: np.zeros(3))
    zero: float = 0.0
    damping: float = 0.0
    friction: float = 0.0
    armature: float = 0.0
    is_finger: bool = False


@dataclass
class Link:
    """A link weighs what its inertial says or, without one, what its shapes do. Drawings weigh nothing."""

    name: str
    parent: str | None
    pose: np.ndarray
    joint: Joint | None = None
    inertial: Inertial | None = None
    shapes: list[Shape] = field(default_factory=list)
    drawings: list[Shape] = field(default_factory=list)


@dataclass
class Limits:
    """One value for each joint of the arm. A continuous joint's range is infinite."""

    lower: np.ndarray
    upper: np.ndarray
    velocity: np.ndarray
    acceleration: np.ndarray
    torque: np.ndarray


@dataclass
class Arm:
    """Links with parents before children: the first is the base and the last is the flange."""

    format: str
    links: list[Link]
    limits: Limits
    obstacles: list[Shape] = field(default_factory=list)  # in the robot's own file, and in the world's frame

    @property
    def joints(self):
        return [link.joint for link in self.links if link.joint and not link.joint.is_finger]


@dataclass
class Tool:
    """A tool of the kind `none`, `pose` or `file`. Its tip and its body are in the flange's frame."""

    kind: str
    tip: np.ndarray
    body: Link


@dataclass
class Motion:
    """The rows of a file: times, then arrays of (row, joint), and a load of (row, xyz)."""

    kind: str
    t: np.ndarray
    q: np.ndarray
    v: np.ndarray | None = None
    a: np.ndarray | None = None
    load: np.ndarray | None = None


@dataclass
class Case:
    """Everything that one check is given. The aim names the limit that the case was brought close to."""

    seed: int
    aim: str
    arm: Arm
    tool: Tool
    base: np.ndarray | None
    motion: Motion
    obstacles: list[Shape] = field(default_factory=list)
    table: Shape | None = None  # what the base stands on
    clearance: float = DEFAULT_CLEARANCE

    @property
    def cell(self):
        """The shapes of the cell's file."""
        if self.table is None:
            return self.obstacles
        return [self.table, *self.obstacles]
