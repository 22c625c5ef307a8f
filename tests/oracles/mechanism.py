"""A case as a Pinocchio model with coal shapes, built straight from its description."""

from dataclasses import dataclass
from itertools import product

import coal
import numpy as np
import pinocchio as pin

from .description import Shape, pose_along, pose_at

GRAVITY = 9.81
HAIR = 1e-9  # the radius of a line or a point
SHORTEST_BRIDGE = 1e-4
STAND_IN = 0.03  # a drawing that sticks out of its link's shapes by more is solid


@dataclass(eq=False)
class Part:
    """A shape on rigid link number `link`, where 0 is the base or the world, with its pose in that link's joint frame.

    Its role is `robot`, `tool`, `tip` or `obstacle`.
    """

    name: str
    role: str
    link: int
    pose: np.ndarray
    shape: Shape

    def __post_init__(self):
        self.geometry = _geometry(self.shape)

    @property
    def extent(self):
        """How far from its joint any of its points can be."""
        if self.shape.kind == "mesh":
            size = np.linalg.norm(self.shape.mesh.vertices * self.shape.mesh.scale, axis=1).max()
        else:
            size = sum(self.shape.size)
        return np.linalg.norm(self.pose[:3, 3]) + size


class Mechanism:
    def __init__(self, case):
        self.case = case
        self.model = pin.Model()
        self.model.gravity.linear = np.array([0, 0, -GRAVITY])
        self.parts = []
        self.frames = {}  # for each link's name: its rigid link, and its pose in that link's joint frame
        self._drawings = []
        for link in case.arm.links:
            self._add_link(link)
        self.parts += [drawing for drawing in self._drawings if self._sticks_out(drawing)]
        self._add_tool(case.tool)
        self._add_obstacles(case)
        self.data = self.model.createData()

    def _add_link(self, link):
        if link.parent is not None:
            number, parent_pose = self.frames[link.parent]
        elif self.case.base is not None:
            number, parent_pose = 0, self.case.base
        else:
            number, parent_pose = 0, pose_at()
        pose = parent_pose @ link.pose
        joint = link.joint
        if joint and not joint.is_finger:
            if joint.kind == "slide":
                joint_model = pin.JointModelPrismaticUnaligned(joint.axis)
                back_to_zero = pin.SE3(np.eye(3), -joint.zero * joint.axis)
            else:
                joint_model = pin.JointModelRevoluteUnaligned(joint.axis)
                back_to_zero = pin.SE3(pin.exp3(-joint.zero * joint.axis), np.zeros(3))
            placement = pin.SE3(pose @ pose_at(joint.anchor)) * back_to_zero
            number = self.model.addJoint(number, joint_model, placement, joint.name)
            pose = pose_at(-joint.anchor)
        self.frames[link.name] = number, pose
        self._attach(link, "robot", number, pose)
        for index, drawing in enumerate(link.drawings):
            self._drawings.append(Part(f"{link.name}/drawing {index}", "robot", number, pose @ drawing.pose, drawing))

    def _sticks_out(self, drawing):
        """Whether a drawn box has a corner, or the middle of an edge or a face, that no shape of its link is near."""
        solids = [part for part in self.parts if part.link == drawing.link]
        offsets = np.array([each for each in product((-0.5, 0, 0.5), repeat=3) if any(each)]) * drawing.shape.size
        points = offsets @ drawing.pose[:3, :3].T + drawing.pose[:3, 3]
        return any(all(_nearest(point, solid)[0] > STAND_IN for solid in solids) for point in points)

    def _attach(self, link, role, number, pose):
        """Add a link's mass and shapes to a rigid link."""
        if link.inertial:
            inertia = pin.Inertia(link.inertial.mass, np.zeros(3), np.diag(link.inertial.moments))
            self.model.appendBodyToJoint(number, inertia, pin.SE3(pose @ link.inertial.pose))
        for index, shape in enumerate(link.shapes):
            self.parts.append(Part(f"{link.name}/{index}", role, number, pose @ shape.pose, shape))
            if shape.mass:
                self.model.appendBodyToJoint(number, _inertia(shape), pin.SE3(pose @ shape.pose))

    def _add_tool(self, tool):
        number, flange = self.frames[self.case.arm.links[-1].name]
        self._attach(tool.body, "tool", number, flange)
        self.tip = self.model.addFrame(pin.Frame("tip", number, 0, pin.SE3(flange @ tool.tip), pin.OP_FRAME))
        tip = tool.tip[:3, 3]
        if tool.kind == "pose":
            line = Shape("capsule", pose_along(tip / 2, tip), (HAIR, np.linalg.norm(tip)))
            self.parts.append(Part("line to the tip", "tool", number, flange @ line.pose, line))
        last_link = [part for part in self.parts if part.link == number and part.role == "robot"]
        self._bridge(last_link, flange[:3, 3])
        if tool.kind == "file":
            own = [part for part in self.parts if part.role == "tool"]
            self._bridge(own, flange[:3, 3])
            self._bridge(own, (flange @ tool.tip)[:3, 3])

    def _bridge(self, parts, point):
        """Add the shortest line from these parts to a point on their link, if it lies beyond them."""
        gap, nearest = min((_nearest(point, part) for part in parts), key=lambda found: found[0])
        if gap > SHORTEST_BRIDGE:
            line = Shape("capsule", pose_along((point + nearest) / 2, point - nearest), (HAIR, gap))
            self.parts.append(Part("line across a gap", "tip", parts[0].link, line.pose, line))

    def _add_obstacles(self, case):
        for source, shapes in (("cell", case.cell), ("robot's file", case.arm.obstacles)):
            for index, shape in enumerate(shapes):
                self.parts.append(Part(f"{source}/{index}", "obstacle", 0, shape.pose, shape))
        if not any(is_floor(shape) for shape in case.cell):
            self.parts.append(Part("floor", "obstacle", 0, pose_at(), Shape("plane", pose_at())))

    def joint_frame(self, number, q):
        """Return the pose in the world of a rigid link's joint frame."""
        pin.forwardKinematics(self.model, self.data, q)
        return self.data.oMi[number].homogeneous

    def torques(self, states):
        """Return the torques (state, joint) that the drives must give."""
        model, data, motion = self.model, self.data, self.case.motion
        rows = zip(states.q, states.v, states.a, strict=True)
        torques = np.array([pin.rnea(model, data, q, v, a).copy() for q, v, a in rows])
        if motion.load is not None:
            loads = np.column_stack([np.interp(states.t, motion.t, component) for component in motion.load.T])
            for torque, q, load in zip(torques, states.q, loads, strict=True):
                torque += load @ pin.computeFrameJacobian(model, data, q, self.tip, pin.LOCAL_WORLD_ALIGNED)[:3]
        joints = self.case.arm.joints
        torques += states.a * [joint.armature for joint in joints]
        torques += states.v * [joint.damping for joint in joints]
        torques += np.sign(states.v) * [joint.friction for joint in joints]
        return torques


def _nearest(point, part):
    """Return the distance to a part from a point in its link's frame, and the part's nearest point."""
    placed, result = coal.Transform3s(part.pose[:3, :3], part.pose[:3, 3]), coal.DistanceResult()
    gap = coal.distance(
        coal.Sphere(HAIR), coal.Transform3s(point), part.geometry, placed, coal.DistanceRequest(), result
    )
    return gap, result.getNearestPoint2().copy()


def is_floor(shape):
    return shape.kind == "plane" and np.isclose(shape.pose[2, 2], 1)


def _geometry(shape):
    if shape.kind == "plane":
        return coal.Halfspace(np.array([0.0, 0.0, 1.0]), 0.0)
    if shape.kind == "mesh":
        vertices = coal.StdVec_Vec3s()
        vertices.extend(shape.mesh.vertices * shape.mesh.scale)
        triangles = coal.StdVec_Triangle()
        triangles.extend(coal.Triangle(*corners) for corners in shape.mesh.triangles.tolist())
        return coal.Convex(vertices, triangles)
    primitives = {"box": coal.Box, "sphere": coal.Sphere, "cylinder": coal.Cylinder, "capsule": coal.Capsule}
    return primitives[shape.kind](*shape.size)


def _inertia(shape):
    solids = {
        "box": pin.Inertia.FromBox,
        "sphere": pin.Inertia.FromSphere,
        "cylinder": pin.Inertia.FromCylinder,
        "capsule": pin.Inertia.FromCapsule,
    }
    return solids[shape.kind](shape.mass, *shape.size)
