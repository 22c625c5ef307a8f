"""URDF files, with what MuJoCo's own loader would lose: fixed links, speed limits and ROS package paths."""

from pathlib import Path
from xml.etree import ElementTree

import mujoco

from pliant.errors import InputError
from pliant.models import mjcf


class Urdf:
    def __init__(self, path: Path) -> None:
        try:
            robot = ElementTree.parse(path).getroot()
            self.velocity = {
                joint.attrib["name"]: float(limit.get("velocity", 0))
                for joint in robot.iterfind("joint")
                for limit in joint.iterfind("limit")
            }
        except (ElementTree.ParseError, KeyError, ValueError) as error:
            raise InputError(f"{path} is not valid URDF: {error}. If it is a xacro file, expand it first.") from None
        self.mimics = [joint.get("name") for joint in robot.iterfind("joint[mimic]")]
        self.has_masses = robot.find("link/inertial") is not None
        for link in robot.iterfind("link"):
            for visual in link.findall("visual"):  # often in formats that MuJoCo does not read
                link.remove(visual)
        for mesh in robot.iterfind("link/collision/geometry/mesh"):
            mesh.set("filename", str(_find_mesh(mesh.get("filename", ""), path, robot)))
        for own_options in robot.findall("mujoco"):
            robot.remove(own_options)
        options = {"fusestatic": "false", "strippath": "false", "balanceinertia": "true"}
        ElementTree.SubElement(ElementTree.SubElement(robot, "mujoco"), "compiler", options)
        self.spec: mujoco.MjSpec = mjcf.read(ElementTree.tostring(robot, "unicode"), f"robot in {path}")


def _find_mesh(name: str, urdf: Path, robot: ElementTree.Element) -> Path:
    """`package://P/rest` is looked for as P/rest and as rest, in the URDF's folder and in each one above it."""
    folders, inner = urdf.resolve().parents, name.partition("://")[2] or name
    places = [folders[0] / inner]
    places += [folders[0] / own.get("meshdir", "") / Path(inner).name for own in robot.iterfind("mujoco/compiler")]
    if name.startswith("package://"):
        places += [folder / tail for folder in folders for tail in (inner, inner.partition("/")[2])]
    for place in places:
        if place.is_file():
            return place
    raise InputError(f"{urdf} names the mesh {name}, which was not found. Keep the URDF inside its package's folder.")
