"""An arm as a URDF file."""

from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from .description import Link, pose_at
from .draws import chance, pick
from .markup import element, save, save_mesh, tensor

JOINT_TYPES = {"hinge": "revolute", "continuous": "continuous", "slide": "prismatic"}


def write_arm(rng, arm, limits, folder):
    """Write the arm with these limits into the folder, which is its package, and return the file's path."""
    robot = ElementTree.Element("robot", name="arm")
    if arm.obstacles or chance(rng, 0.3):
        element(robot, "link", name="world")
        _joint(robot, arm.links[0], "world", "fixed")
    for index, shape in enumerate(arm.obstacles):
        fixture = Link(f"fixture_{index}", "world", pose_at(), shapes=[shape])
        _link(rng, robot, fixture, folder)
        _joint(robot, fixture, "world", "fixed")

    names = [joint.name for joint in arm.joints]
    for link in arm.links:
        _link(rng, robot, link, folder)
        joint = link.joint
        if joint is None:
            if link.parent is not None:
                _joint(robot, link, link.parent, "fixed")
            continue
        node = _joint(robot, link, link.parent, JOINT_TYPES[joint.kind])
        element(node, "axis", xyz=joint.axis)
        if joint.damping or joint.friction:
            element(node, "dynamics", damping=joint.damping, friction=joint.friction)
        if joint.is_finger:
            element(node, "limit", lower=0, upper=0.04, effort=20, velocity=0.1)
            continue
        index = names.index(joint.name)
        stated = {"effort": limits.torque[index], "velocity": limits.velocity[index]}
        if joint.kind != "continuous":
            stated |= {"lower": limits.lower[index], "upper": limits.upper[index]}
        element(node, "limit", **stated)
    return save(robot, folder / "arm.urdf")


def _origin(parent, pose):
    element(parent, "origin", xyz=pose[:3, 3], rpy=pin.rpy.matrixToRpy(pose[:3, :3].copy()))


def _joint(robot, link, parent, joint_type):
    name = link.joint.name if link.joint else f"{link.name}_mount"
    node = element(robot, "joint", name=name, type=joint_type)
    element(node, "parent", link=parent)
    element(node, "child", link=link.name)
    _origin(node, link.pose)
    return node


def _link(rng, robot, link, folder):
    node = element(robot, "link", name=link.name)
    if link.inertial:
        inertial = element(node, "inertial")
        element(inertial, "mass", value=link.inertial.mass)
        if chance(rng, 0.5):
            _origin(inertial, link.inertial.pose)
            entries = np.concatenate([link.inertial.moments, np.zeros(3)])
        else:
            element(inertial, "origin", xyz=link.inertial.pose[:3, 3])
            entries = tensor(link.inertial)
        element(inertial, "inertia", **dict(zip(["ixx", "iyy", "izz", "ixy", "ixz", "iyz"], entries, strict=True)))
    for shape in link.drawings:
        _shape(rng, element(node, "visual"), shape, folder)
    for shape in link.shapes:
        _shape(rng, element(node, "collision"), shape, folder)


def _shape(rng, node, shape, folder):
    _origin(node, shape.pose)
    geometry = element(node, "geometry")
    if shape.kind == "box":
        element(geometry, "box", size=shape.size)
    elif shape.kind == "sphere":
        element(geometry, "sphere", radius=shape.size[0])
    elif shape.kind == "cylinder":
        element(geometry, "cylinder", radius=shape.size[0], length=shape.size[1])
    else:
        prefix = pick(rng, ["", f"package://{folder.name}/"])
        element(geometry, "mesh", filename=prefix + save_mesh(shape.mesh, folder), scale=shape.mesh.scale)
