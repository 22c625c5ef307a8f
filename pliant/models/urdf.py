"""A URDF file as a MuJoCo spec.

MuJoCo's own importer loses much that a check needs: speed limits, a range with one bound, mimic joints, and the
difference between two meshes of the same file name. It also makes up a mass for a link that has none.
"""

import difflib
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.errors import InputError
from pliant.models import limits, mjcf, remarks
from pliant.models.mesh_paths import MeshFinder

_JOINT_TYPES = {
    "revolute": mujoco.mjtJoint.mjJNT_HINGE,
    "continuous": mujoco.mjtJoint.mjJNT_HINGE,
    "prismatic": mujoco.mjtJoint.mjJNT_SLIDE,
    # Neither of these is ever simulated: on the way to the flange it is refused, and elsewhere it is held.
    "floating": mujoco.mjtJoint.mjJNT_BALL,
    "planar": mujoco.mjtJoint.mjJNT_BALL,
}
_PRIMITIVES = ("box", "sphere", "cylinder", "capsule")
_LEAST_DRAWN = 1e-6
"""Metres. A visual may be flat, and a geom may not."""
_TAGS = ("link", "joint", "inertial", "mass", "inertia", "collision", "visual", "geometry", "origin", "axis", "limit")
_TAGS += ("dynamics", "mimic", "safety_controller")
_ATTRIBUTES = {
    "origin": ("xyz", "rpy", "quat_xyzw"),
    "axis": ("xyz", "rpy"),
    "mesh": ("filename", "scale", "name"),
    "limit": ("lower", "upper", "effort", "velocity", "acceleration", "deceleration", "jerk"),
}
"""Of the elements in which a misspelt attribute would quietly get its default."""
_MESH_FORMATS = (".stl", ".obj", ".msh")
_DRAKE = "{http://drake.mit.edu}"


def read_urdf(path: Path) -> mujoco.MjSpec:
    """One body for each link, named as in the file. A link that is named `world` is the world."""
    try:
        robot = ElementTree.parse(path).getroot()
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is not valid URDF: {error}. If it is a xacro file, expand it first.") from None
    _require_expanded(robot, path)
    try:
        _require_well_spelt(robot)
        return _Builder(robot, path).spec
    except ValueError as error:
        raise InputError(f"{path} is not valid URDF: {error}. Correct the file.") from None


def _require_expanded(robot: Element, path: Path) -> None:
    for element in robot.iter():
        has_substitution = any("${" in value for value in element.attrib.values())
        if "xacro" in element.tag.rpartition("}")[0] or has_substitution:
            raise InputError(
                f"{path} is a xacro file, whose macros (here in <{_tag(element)}>) pliant does not run. "
                f"Expand it first, as with `xacro {path.name} > robot.urdf`."
            )


def _require_well_spelt(robot: Element) -> None:
    """Files hold many elements of other programs, which are passed over. One that is nearly URDF's own is a slip."""
    parts = [*robot, *(element for part in robot if part.tag in ("link", "joint") for element in part.iterfind(".//*"))]
    for element in parts:
        meant = difflib.get_close_matches(element.tag.lower(), _TAGS, 1, cutoff=0.85)
        if meant and element.tag not in _TAGS:
            raise ValueError(f"<{element.tag}> is no element of URDF, and looks like <{meant[0]}>")
        known = _ATTRIBUTES.get(element.tag, ())
        for name in element.attrib:
            is_foreign = name.startswith("{")  # in another program's namespace
            if not is_foreign and name not in known and difflib.get_close_matches(name.lower(), known, 1, cutoff=0.65):
                raise ValueError(f"<{element.tag}> takes {', '.join(known)}, and not {name}")


class _Builder:
    def __init__(self, robot: Element, path: Path) -> None:
        self._robot = robot
        self._meshes = MeshFinder(path, robot)
        self.spec = mujoco.MjSpec()
        self.spec.compiler.degree = False
        self.spec.compiler.balanceinertia = True

        links = {_attribute(link, "name"): link for link in robot.iterfind("link")}
        if len(links) != len(robot.findall("link")):
            raise ValueError("two links have the same name")
        joints_from: dict[str, list[Element]] = {name: [] for name in links}
        children = []
        for joint in robot.iterfind("joint"):
            parent, child = (_end(joint, end, links) for end in ("parent", "child"))
            joints_from[parent].append(joint)
            children.append(child)
        roots = [name for name in links if name not in children]
        if len(roots) != 1 or len(set(children)) != len(children):
            raise ValueError(f"its links must form one tree, and the roots are: {', '.join(roots) or 'none'}")

        root = self.spec.worldbody if roots[0] == "world" else self.spec.worldbody.add_body(name=roots[0])
        pending = [(roots[0], root)]
        while pending:
            name, body = pending.pop()
            self._fill(body, links.pop(name))
            for joint in joints_from[name]:
                child_name = _attribute(joint.findall("child")[0], "link")
                child = body.add_body(name=child_name)
                mjcf.set_pose(child, _origin(joint))
                self._add_joint(child, joint)
                pending.append((child_name, child))
        if links:
            raise ValueError(f"the links {', '.join(links)} form a loop")

    def _fill(self, body: mujoco.MjsBody, link: Element) -> None:
        """Give a body its link's mass and shapes. Visuals are drawn geoms, but for meshes, which are not read."""
        name = link.attrib["name"]
        if len(link.findall("inertial")) > 1:
            raise ValueError(f"the link {name} has more than one <inertial>")
        inertial = link.find("inertial")
        if inertial is not None and name != "world":
            _set_inertial(body, inertial)

        collisions = link.findall("collision")
        for number, shape in enumerate(collisions + link.findall("visual"), 1):
            geometries = shape.findall("geometry/*")
            is_drawn = shape.tag == "visual"
            if is_drawn and not (len(geometries) == 1 and _tag(geometries[0]) in _PRIMITIVES):
                if not collisions:
                    reason = f"The link {name} is drawn as a mesh and has no <collision>. Give it one."
                    remarks.leave_unchecked(self.spec, "collision", reason)
                continue
            if len(geometries) != 1:
                raise ValueError(f"a <collision> of the link {name} must hold one shape in one <geometry>")
            geom = body.add_geom(name=f"{name}.geom{number}", mass=0)
            mjcf.set_pose(geom, _origin(shape))
            self._set_shape(geom, geometries[0], name)
            if is_drawn:
                geom.contype = geom.conaffinity = 0
                geom.size[:] = np.maximum(geom.size, _LEAST_DRAWN)

    def _set_shape(self, geom: mujoco.MjsGeom, geometry: Element, link: str) -> None:
        kind = _tag(geometry)
        if kind == "box":
            geom.size = _numbers(geometry, "size", 3) / 2
        elif kind == "sphere":
            geom.size[0] = _number(geometry, "radius")
        elif kind in ("cylinder", "capsule"):
            geom.size[:2] = _number(geometry, "radius"), _number(geometry, "length") / 2
        elif kind == "mesh":
            file = self._meshes.find(_attribute(geometry, "filename"))
            if file.suffix.lower() not in _MESH_FORMATS:
                raise InputError(f"The link {link} collides as {file.name}. Convert that mesh to binary STL or OBJ.")
            # A name of its own, since two packages may each have a base.stl.
            mesh = self.spec.add_mesh(name=geom.name, file=str(file), scale=_numbers(geometry, "scale", 3, "1 1 1"))
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # which needs no closed volume
            geom.meshname = mesh.name
        else:
            raise ValueError(f"the link {link} has a <{kind}>, and not a box, sphere, cylinder, capsule or mesh")
        geom.type = getattr(mujoco.mjtGeom, f"mjGEOM_{kind.upper()}")

    def _add_joint(self, body: mujoco.MjsBody, element: Element) -> None:
        name, kind = _attribute(element, "name"), _attribute(element, "type")
        if kind == "fixed":
            return
        if kind not in _JOINT_TYPES:
            raise ValueError(f"the joint {name} has the unknown type {kind!r}")
        joint = body.add_joint(name=name, type=_JOINT_TYPES[kind])
        if kind in ("floating", "planar"):
            return
        joint.axis = _numbers(element.find("axis"), "xyz", 3, "1 0 0")
        if norm(joint.axis) == 0:
            raise ValueError(f"the axis of the joint {name} is zero")
        joint.damping[0] = _number(element.find("dynamics"), "damping", "0")
        joint.frictionloss = _number(element.find("dynamics"), "friction", "0")
        for actuator in self._robot.iterfind("transmission"):
            if any(driven.get("name") == name for driven in actuator.iterfind("joint")):
                rotor = _number(actuator.find(f"actuator/{_DRAKE}rotor_inertia"), "value", "0")
                joint.armature += rotor * _number(actuator.find(f"actuator/{_DRAKE}gear_ratio"), "value", "1") ** 2
        self._add_limits(joint, element)
        self._add_control_limits(joint)

        mimic = element.find("mimic")
        if mimic is not None:
            tie = self.spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, objtype=mujoco.mjtObj.mjOBJ_JOINT)
            tie.name1, tie.name2 = name, _attribute(mimic, "joint")
            tie.data[:5] = _number(mimic, "offset", "0"), _number(mimic, "multiplier", "1"), 0, 0, 0

    def _add_limits(self, joint: mujoco.MjsJoint, element: Element) -> None:
        """By the specification a bound that is left out is 0. Exporters write 0 for any limit that they do not know."""
        if len(element.findall("limit")) > 1:
            raise ValueError(f"the joint {joint.name} has more than one <limit>")
        limit = element.find("limit")
        if element.get("type") != "continuous":
            lower, upper = _number(limit, "lower", "0"), _number(limit, "upper", "0")
            if lower == upper == 0:
                limits.forget_range(self.spec, joint)
            else:
                limits.narrow_range(joint, lower, upper)
            safety = element.find("safety_controller")
            soft = _number(safety, "soft_lower_limit", "0"), _number(safety, "soft_upper_limit", "0")
            if soft != (0, 0):
                limits.narrow_range(joint, *soft)
        limits.narrow_torque(joint, _number(limit, "effort", "0"))
        limits.narrow_rate(self.spec, joint, "velocity", _number(limit, "velocity", "0"))
        for attribute in ("acceleration", "deceleration", f"{_DRAKE}acceleration"):
            limits.narrow_rate(self.spec, joint, "acceleration", _number(limit, attribute, "0"))
        if 0 < _number(limit, "jerk", "0") < np.inf:
            remarks.leave_unchecked(self.spec, "jerk", "The model limits jerk, which pliant reports and cannot judge.")

    def _add_control_limits(self, joint: mujoco.MjsJoint) -> None:
        """The `min` and `max` of the joint's command interfaces in `<ros2_control>`."""
        controlled = [each for each in self._robot.iterfind("ros2_control/joint") if each.get("name") == joint.name]
        for interface in (interface for each in controlled for interface in each.iterfind("command_interface")):
            parameters = {parameter.get("name"): parameter.text for parameter in interface.iterfind("param")}
            low, high = float(parameters.get("min") or "-inf"), float(parameters.get("max") or "inf")
            kind = interface.get("name")
            if kind == "position":
                limits.narrow_range(joint, low, high)
            elif kind == "effort":
                limits.narrow_torque(joint, min(-low, high))
            elif kind in ("velocity", "acceleration"):
                limits.narrow_rate(self.spec, joint, kind, min(-low, high))


def _set_inertial(body: mujoco.MjsBody, inertial: Element) -> None:
    mass = _number(inertial.find("mass"), "value", "0")
    tensor = inertial.find("inertia")
    xx, yy, zz, xy, xz, yz = (_number(tensor, f"i{axes}", "0") for axes in ("xx", "yy", "zz", "xy", "xz", "yz"))
    moments, axes = np.linalg.eigh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    if mass < 0 or moments[0] < -1e-6:
        raise ValueError(f"the link {body.name} has a negative mass or moment of inertia")
    axes[:, 0] *= np.linalg.det(axes)  # right-handed
    T_link_centre = _origin(inertial)
    orientation = poses.quaternion(T_link_centre[:3, :3] @ axes)
    mjcf.set_inertial(body, mass, T_link_centre[:3, 3], orientation, np.maximum(moments, 0))


def _origin(element: Element) -> Array:
    """The pose (4, 4) in an element's `<origin>`: roll, pitch and yaw about the parent's fixed x, y and z."""
    origin = element.find("origin")
    position = _numbers(origin, "xyz", 3, "0 0 0")
    if origin is not None and "quat_xyzw" in origin.attrib:
        return poses.pose(position, np.roll(_numbers(origin, "quat_xyzw", 4), 1))
    roll, pitch, yaw = _numbers(origin, "rpy", 3, "0 0 0")
    return poses.turn([0, 0, 1], yaw, position) @ poses.turn([0, 1, 0], pitch) @ poses.turn([1, 0, 0], roll)


def _end(joint: Element, end: str, links: dict[str, Element]) -> str:
    """The name of a joint's `parent` or `child` link."""
    name = _attribute(joint.find(end), "link")
    if name not in links:
        raise ValueError(f"the joint {joint.get('name')} names the link {name}, which is not in the file")
    return name


def _tag(element: Element) -> str:
    """Without its namespace."""
    return element.tag.rpartition("}")[2]


def _attribute(element: Element | None, name: str, default: str | None = None) -> str:
    value = default if element is None else element.get(name, default)
    if value is None:
        raise ValueError(f"{'an element' if element is None else f'a <{_tag(element)}>'} lacks its {name}")
    return value


def _numbers(element: Element | None, name: str, count: int, default: str | None = None) -> Array:
    text = _attribute(element, name, default)
    try:
        values = np.array(text.split(), float)
    except ValueError:
        values = np.empty(0)
    if len(values) != count or np.isnan(values).any():
        raise ValueError(f'{name}="{text}" must hold {count} number{"s" if count > 1 else ""}')
    return values


def _number(element: Element | None, name: str, default: str | None = None) -> float:
    return float(_numbers(element, name, 1, default)[0])
