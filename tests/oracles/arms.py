"""Random arms and tools, and where they stand."""

import numpy as np
from scipy.spatial.transform import Rotation

from . import draws
from .description import Arm, Inertial, Joint, Limits, Link, Shape, Tool, pose_along, pose_at
from .draws import PRIMITIVES, chance, pick, weighted

MOUNTS = {"origin": 3, "moved": 2, "turned": 2, "table": 3, "tilted": 2, "hanging": 1}


def random_arm(rng, count, file_format):
    """Return an arm with this many joints. Its limits are only ranges so far."""
    height = rng.uniform(0.1, 0.4)
    links = [_base(rng, height)]
    carrier = links[0]
    end = np.array([0, 0, height + 0.03])
    for number in range(1, count + 1):
        if chance(rng, 0.15):
            carrier, end = _spacer(rng, f"spacer_{number}", carrier, end, file_format)
            links.append(carrier)
        carrier, end = _moving_link(rng, number, carrier, end, file_format)
        links.append(carrier)
        if chance(rng, 0.2):
            links.append(_cover(rng, f"cover_{number}", carrier, end, file_format))
    if chance(rng, 0.15):
        links.append(_finger(rng, carrier, end))
    flange = pose_along(end, end) @ pose_at(rotation=Rotation.from_euler("z", rng.uniform(-3, 3)))
    links.append(Link(pick(rng, ["flange", "tool0"]), carrier.name, flange))

    arm = Arm(file_format, links, Limits(*np.zeros((5, count))))
    arm.limits.lower, arm.limits.upper = np.transpose([_range(rng, joint) for joint in arm.joints])
    return arm


def _base(rng, height):
    """Return a base link whose underside is at z = 0."""
    radius = rng.uniform(0.04, 0.1)
    middle = pose_at((0, 0, height / 2))
    kind = pick(rng, ["box", "cylinder", "mesh"])
    if kind == "mesh":
        angles = np.linspace(0, 2 * np.pi, 6, endpoint=False)
        ring = radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(6)])
        shape = Shape("mesh", pose_at(), mesh=draws.hull(rng, np.vstack([ring, 0.7 * ring + (0, 0, height)])))
    else:
        shape = draws.solid(rng, kind, middle, radius, height)
    return Link("base_link", None, pose_at(), inertial=draws.inertial(rng, 5.0, middle[:3, 3], height), shapes=[shape])


def _spacer(rng, name, parent, start, file_format):
    """Return a fixed link that carries the next joint, and where that joint sits in it."""
    end = np.array([0, 0, rng.uniform(0.04, 0.1)])
    link = Link(name, parent.name, pose_along(start, start))
    link.shapes = [draws.bar(rng, PRIMITIVES[file_format], end, 0.02)]
    if chance(rng, 0.6):
        link.inertial = draws.inertial(rng, rng.uniform(0.1, 1), end / 2, 0.1)
    return link, end


def _moving_link(rng, number, parent, start, file_format):
    """Return a link with its joint, and where the next joint sits in it."""
    length = rng.uniform(0.12, 0.4)
    if number > 2 and chance(rng, 0.15):
        length = rng.uniform(0.02, 0.06)  # as in a wrist, where the links on either side come close or overlap
    pose = pose_at(start, draws.rotation(rng))
    onward = start / np.linalg.norm(start) + 0.7 * draws.direction(rng)
    end = length * pose[:3, :3].T @ onward / np.linalg.norm(onward)
    link = Link(f"link_{number}", parent.name, pose, _joint(rng, f"axis_{number}", file_format))

    mass = rng.uniform(1, 8) / number**0.5
    weighed_by_shapes = file_format == "mjcf" and chance(rng, 0.2)
    kinds = PRIMITIVES[file_format]
    if not weighed_by_shapes:
        kinds = [*kinds, "mesh", "mesh"]
    radius = rng.uniform(0.015, 0.045)
    link.shapes = [draws.bar(rng, kinds, end, radius)]
    if chance(rng, 0.3):
        link.shapes.append(draws.solid(rng, pick(rng, kinds), pose_at(0.8 * end, draws.rotation(rng)), radius, 0.06))
    if weighed_by_shapes:
        for shape in link.shapes:
            shape.mass = mass / len(link.shapes)
    else:
        link.inertial = draws.inertial(rng, mass, end / 2, length)
    if chance(rng, 0.2):
        link.drawings = [Shape("box", pose_along(end / 2, end), (0.12, 0.12, length))]
    return link, end


def _joint(rng, name, file_format):
    kind = weighted(rng, {"hinge": 7, "continuous": 1.5, "slide": 1.5})
    axis = pick(rng, [*np.eye(3), -np.eye(3)[rng.integers(3)], draws.direction(rng), draws.direction(rng)])
    joint = Joint(name, kind, axis)
    if chance(rng, 0.4):
        joint.damping = round(rng.uniform(0.1, 5), 2)
    if chance(rng, 0.4):
        joint.friction = round(rng.uniform(0.1, 3), 2)
    if file_format == "urdf":
        return joint
    if chance(rng, 0.5):
        joint.armature = round(rng.uniform(0.01, 1), 3)
    if chance(rng, 0.15):
        joint.anchor = rng.uniform(-0.02, 0.02, 3)
    if chance(rng, 0.1):
        joint.zero = round(rng.uniform(-0.1, 0.1), 2)
    return joint


def _range(rng, joint):
    if joint.kind == "continuous":
        return -np.inf, np.inf
    if joint.kind == "slide":
        return pick(rng, [0, -0.05, -0.1]), round(rng.uniform(0.1, 0.4), 2)
    return np.radians([-10 * rng.integers(4, 18), 10 * rng.integers(4, 18)])


def _cover(rng, name, parent, end, file_format):
    """Return a fixed link on the side of another, which has a shape and often no inertial."""
    link = Link(name, parent.name, pose_at(end / 2 + 0.04 * draws.direction(rng), draws.rotation(rng)))
    link.shapes = [draws.solid(rng, pick(rng, [*PRIMITIVES[file_format], "mesh"]), pose_at(), 0.025, 0.08)]
    if chance(rng, 0.4):
        link.inertial = draws.inertial(rng, rng.uniform(0.1, 2), np.zeros(3), 0.1)
    return link


def _finger(rng, parent, end):
    joint = Joint("finger_joint", "slide", np.array([1.0, 0, 0]), is_finger=True)
    middle = np.array([0.02, 0, 0.03])
    shape = Shape("box", pose_at(middle), (0.01, 0.02, 0.06))
    return Link("finger", parent.name, pose_along(end, end), joint, draws.inertial(rng, 0.2, middle, 0.05), [shape])


def random_tool(rng):
    kind = pick(rng, ["none", "pose", "file"])
    body = Link("tool", None, pose_at())
    if kind == "none":
        return Tool(kind, pose_at(), body)

    tip = np.array([0, 0, round(rng.uniform(0.05, 0.3), 2)])
    if chance(rng, 0.5):
        tip[:2] = rng.uniform(-0.08, 0.08, 2).round(3)
    mass = round(rng.uniform(0.2, 6), 1)
    if kind == "pose":
        if chance(rng, 0.7):
            body.inertial = Inertial(mass, pose_at(rng.uniform(-0.05, 0.15, 3).round(3)), np.zeros(3))
    elif chance(rng, 0.5):
        body.shapes = [draws.bar(rng, PRIMITIVES["mjcf"], tip, rng.uniform(0.005, 0.03))]
        body.shapes[0].mass = mass
    else:
        body.shapes = [draws.bar(rng, [*PRIMITIVES["mjcf"], "mesh", "mesh"], tip, rng.uniform(0.005, 0.03))]
        body.inertial = draws.inertial(rng, mass, tip / 2, 0.15)
    return Tool(kind, pose_at(tip, draws.rotation(rng)), body)


def random_mount(rng, kind):
    """Return the base's pose and the table under it. Either may be None."""
    if kind == "origin":
        return None, None
    x, y = rng.uniform(-1, 1, 2).round(2)
    if kind == "moved":
        return pose_at((x, y, pick(rng, [0, 0.5]))), None
    yaw = Rotation.from_euler("z", rng.uniform(-np.pi, np.pi))
    if kind == "turned":
        return pose_at((x, y, 0), yaw), None
    if kind == "table":
        height = pick(rng, [0.4, 0.75, 0.8])
        thickness = pick(rng, [0.02, height])
        table = Shape("box", pose_at((x + 0.1, y, height - thickness / 2)), (0.8, 0.6, thickness))
        return pose_at((x, y, height), yaw), table
    if kind == "tilted":
        tilt = Rotation.from_euler("y", pick(rng, [90, rng.uniform(5, 120)]), degrees=True)
        return pose_at((x, y, rng.uniform(0.8, 1.8)), yaw * tilt), None
    return pose_at((x, y, 3), yaw * Rotation.from_euler("x", np.pi)), None
