"""Finding the mesh files that a URDF names."""

import re
from pathlib import Path
from xml.etree.ElementTree import Element

from pliant.errors import InputError

_PACKAGE = "package://"
_SUFFIX = re.compile(r"_(description|support)$")
"""By ROS's conventions, a folder whose name ends so is a package."""


class MeshFinder:
    def __init__(self, urdf: Path, robot: Element) -> None:
        self._urdf = urdf
        self._folders = list(urdf.resolve().parents)
        self._mesh_folders = [compiler.get("meshdir", "") for compiler in robot.iterfind("mujoco/compiler")]
        names = [mesh.get("filename", "") for mesh in robot.iterfind("link/collision/geometry/mesh")]
        self._packages = {name.removeprefix(_PACKAGE).partition("/")[0] for name in names if name.startswith(_PACKAGE)}

    def find(self, name: str) -> Path:
        """The file. One from another package is never taken for it, though the two have the same name."""
        relative = name.partition("://")[2] or name
        places = [self._folders[0] / relative]
        if name.startswith(_PACKAGE):
            package, _, within = relative.partition("/")
            places += [folder / relative for folder in self._folders]
            places += [folder / within for folder in self._folders if self._may_be(package, folder)]
        places += [self._folders[0] / folder / Path(relative).name for folder in self._mesh_folders]
        for place in places:
            if place.is_file():
                return place
        raise InputError(
            f"{self._urdf} names the mesh {name}, which was not found. Keep the URDF inside its package's folder, "
            "and other packages beside that."
        )

    def _may_be(self, package: str, folder: Path) -> bool:
        """Whether a folder above the URDF is that package under another name, as a download often is."""
        manifest = folder / "package.xml"
        if manifest.is_file():
            return re.search(rf"<name>\s*{re.escape(package)}\s*</name>".encode(), manifest.read_bytes()) is not None
        if package in folder.name or _SUFFIX.sub("", package) == _SUFFIX.sub("", folder.name):
            return True
        return self._packages == {package} and not _SUFFIX.search(folder.name)
