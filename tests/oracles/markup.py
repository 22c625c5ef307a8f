"""What URDF and MJCF files share: elements with numbers in them, and mesh files."""

import struct
from xml.etree import ElementTree

import numpy as np


def text(value):
    """Return a string as it is, and numbers at full precision."""
    if isinstance(value, str):
        return value
    return " ".join(repr(float(number)) for number in np.ravel(value))


def element(parent, tag, /, **attributes):
    """Add an element to a parent and return it."""
    return ElementTree.SubElement(parent, tag, {key: text(value) for key, value in attributes.items()})


def save(root, path):
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, encoding="utf-8")
    return path


def tensor(inertial):
    """Return xx, yy, zz, xy, xz, yz of an inertia about its centre, in the axes of its link."""
    axes = inertial.pose[:3, :3]
    matrix = axes @ np.diag(inertial.moments) @ axes.T
    return matrix[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]


def save_mesh(mesh, folder):
    """Write a mesh under a new name in the folder's `meshes`, and return its path from the folder."""
    meshes = folder / "meshes"
    meshes.mkdir(exist_ok=True)
    path = meshes / f"part_{len(list(meshes.iterdir()))}.{mesh.suffix}"
    if mesh.suffix == "obj":
        vertices = [f"v {text(vertex)}\n" for vertex in mesh.vertices]
        faces = ["f {} {} {}\n".format(*corners) for corners in mesh.triangles + 1]
        path.write_text("".join(vertices + faces))
    else:
        facets = []
        for corners in mesh.vertices[mesh.triangles]:
            normal = np.cross(corners[1] - corners[0], corners[2] - corners[0])
            facets.append(struct.pack("<12fH", *normal / np.linalg.norm(normal), *corners.ravel(), 0))
        path.write_bytes(struct.pack("<80xI", len(facets)) + b"".join(facets))
    return f"meshes/{path.name}"
