"""Arms, tools and cells as MJCF files, in the several ways that MJCF has of saying the same thing."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from .description import pose_at, rotation_of
from .draws import chance, pick
from .markup import element, save, save_mesh, tensor


class Document:
    """One file in the making, with its angles in degrees or in radians."""

    def __init__(self, rng, folder):
        self.rng = rng
        self.folder = folder
        self.root = ElementTree.Element("mujoco")
        self.per_radian = 180 / np.pi
        if chance(rng, 0.5):
            self.per_radian = 1.0
            element(self.root, "compiler", angle="radian")
        self.defaults = element(self.root, "default")
        drawing = element(self.defaults, "default", **{"class": "drawing"})
        element(drawing, "geom", contype="0", conaffinity="0", group="2", mass=0)
        self.assets = element(self.root, "asset")
        self.world = element(self.root, "worldbody")

    def frame(self, pose):
        """Return the attributes that give this pose."""
        axes = pose[:3, :3]
        spelling = pick(self.rng, ["quat", "euler", "xyaxes", "axisangle"])
        if spelling == "quat":
            orientation = rotation_of(pose).as_quat(scalar_first=True)
        elif spelling == "euler":
            # Turns about the moving x, y and z undo the same turns, negated, about the fixed x, y and z.
            orientation = -self.per_radian * pin.rpy.matrixToRpy(axes.T.copy())
        elif spelling == "xyaxes":
            orientation = axes.T[:2]
        else:
            turn = pin.AngleAxis(axes.copy())
            orientation = [*turn.axis, self.per_radian * turn.angle]
        return {"pos": pose[:3, 3], spelling: orientation}

    def geom(self, parent, shape, **attributes):
        attributes["type"] = shape.kind
        if shape.kind in ("cylinder", "capsule") and chance(self.rng, 0.5):
            centre, half = shape.pose[:3, 3], shape.pose[:3, 2] * shape.size[1] / 2
            element(parent, "geom", fromto=[centre - half, centre + half], size=shape.size[0], **attributes)
            return
        if shape.kind == "mesh":
            file = save_mesh(shape.mesh, self.folder)
            attributes["mesh"] = Path(file).stem
            element(self.assets, "mesh", name=attributes["mesh"], file=file, scale=shape.mesh.scale)
        elif shape.kind == "plane":
            attributes["size"] = [2, 2, 0.1]
        elif shape.kind == "box":
            attributes["size"] = np.array(shape.size) / 2
        elif shape.kind == "sphere":
            attributes["size"] = shape.size
        else:
            attributes["size"] = [shape.size[0], shape.size[1] / 2]
        element(parent, "geom", **self.frame(shape.pose), **attributes)

    def body(self, parent, link):
        """Add a link without its joint, and return its element."""
        body = element(parent, "body", name=link.name, **self.frame(link.pose))
        inertial = link.inertial
        if inertial and chance(self.rng, 0.5):
            element(body, "inertial", mass=inertial.mass, diaginertia=inertial.moments, **self.frame(inertial.pose))
        elif inertial:
            element(body, "inertial", mass=inertial.mass, fullinertia=tensor(inertial), pos=inertial.pose[:3, 3])
        for shape in link.shapes:
            if inertial:
                self.geom(body, shape)
            else:
                self.geom(body, shape, mass=shape.mass)
        for shape in link.drawings:
            self.geom(body, shape, **{"class": "drawing"})
        return body

    def obstacles(self, shapes, prefix):
        for index, shape in enumerate(shapes):
            parent, pose = self.world, pose_at()
            if chance(self.rng, 0.3):
                pose = shape.pose @ pose_at((0.1, 0, -0.2))
                parent = element(self.world, "body", name=f"{prefix}_stand_{index}", **self.frame(pose))
            local = replace(shape, pose=np.linalg.inv(pose) @ shape.pose)
            self.geom(parent, local, name=f"{prefix}_{index}")


def write_cell(rng, shapes, folder):
    document = Document(rng, folder)
    document.obstacles(shapes, "cell")
    return save(document.root, folder / "cell.xml")


def write_tool(rng, tool, folder):
    document = Document(rng, folder)
    if tool.body.inertial or chance(rng, 0.5):
        parent = document.body(document.world, tool.body)
    else:
        parent = document.world
        for shape in tool.body.shapes:
            document.geom(parent, shape, mass=shape.mass)
    element(parent, "site", name="tip", **document.frame(tool.tip))
    return save(document.root, folder / "tool.xml")


def write_arm(rng, arm, limits, folder):
    """Write the arm with these limits, of which those that are 0 are left out, and return the file's path."""
    document = Document(rng, folder)
    document.obstacles(arm.obstacles, "fixture")
    actuators = element(document.root, "actuator")
    names = [joint.name for joint in arm.joints]
    bodies = {None: document.world}
    *links, flange = arm.links
    for link in links:
        body = document.body(bodies[link.parent], link)
        bodies[link.name] = body
        joint = link.joint
        if joint and joint.is_finger:
            element(body, "joint", name=joint.name, type="slide", axis=joint.axis, range=[0, 0.04])
        elif joint:
            index = names.index(joint.name)
            drive = _drive(rng, actuators, joint, limits.torque[index])
            _joint(document, body, joint, np.array([limits.lower[index], limits.upper[index]]), drive)
    element(bodies[flange.parent], pick(rng, ["site", "site", "body"]), name=flange.name, **document.frame(flange.pose))

    custom = element(document.root, "custom")
    if limits.velocity.any():
        element(custom, "numeric", name="velocity_limit", data=limits.velocity)
    if limits.acceleration.any():
        element(custom, "numeric", name="acceleration_limit", data=limits.acceleration)
    return save(document.root, folder / "arm.xml")


def _drive(rng, actuators, joint, torque):
    """State a joint's torque limit and armature. Return the part of that which belongs on the joint's own element."""
    on_joint = {"armature": joint.armature}
    if torque == 0:
        return on_joint
    both_ways = np.array([-torque, torque])
    spelling = pick(rng, ["joint", "motor", "servo", "both"])
    if spelling == "joint":
        return on_joint | {"actuatorfrcrange": both_ways}

    gear = pick(rng, [1, 50, 120, -80])
    actuator = {"joint": joint.name, "gear": gear}
    if chance(rng, 0.3):
        actuator["armature"] = on_joint.pop("armature") / gear**2
    if spelling == "motor":
        element(actuators, "motor", ctrlrange=both_ways / abs(gear), **actuator)
    elif spelling == "servo":
        element(actuators, "position", kp=500, forcerange=both_ways / abs(gear), **actuator)
    else:
        of_motor, of_joint = rng.permutation([1, 1.5])  # the narrower of the two holds
        element(actuators, "motor", ctrlrange=of_motor * both_ways / abs(gear), **actuator)
        on_joint["actuatorfrcrange"] = of_joint * both_ways
    return on_joint


def _joint(document, body, joint, bounds, drive):
    is_slide = joint.kind == "slide"
    unit = 1 if is_slide else document.per_radian
    attributes = {"type": "slide" if is_slide else "hinge", "axis": joint.axis, "pos": joint.anchor}
    attributes |= {"ref": unit * joint.zero, "damping": joint.damping, "frictionloss": joint.friction, **drive}
    if joint.kind != "continuous":
        attributes["range"] = unit * bounds
    if chance(document.rng, 0.4):
        element(element(document.defaults, "default", **{"class": joint.name}), "joint", **attributes)
        attributes = {"class": joint.name}
    element(body, "joint", name=joint.name, **attributes)
