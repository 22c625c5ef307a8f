"""Random choices, directions, shapes and inertias."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from .description import Inertial, Mesh, Shape, pose_along, pose_at

PRIMITIVES = {"urdf": ["box", "sphere", "cylinder"], "mjcf": ["box", "sphere", "cylinder", "capsule"]}


def chance(rng, probability):
    return rng.random() < probability


def pick(rng, options):
    return options[rng.integers(len(options))]


def weighted(rng, weights):
    """Return a key of the dict, drawn in proportion to its value."""
    shares = np.array(list(weights.values()), dtype=float)
    return list(weights)[rng.choice(len(shares), p=shares / shares.sum())]


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def direction(rng):
    vector = rng.normal(size=3)
    return vector / np.linalg.norm(vector)


def rotation(rng):
    """Return no turn, quarter turns or any turn at all."""
    kind = pick(rng, ["none", "quarters", "any", "any"])
    if kind == "none":
        return Rotation.identity()
    if kind == "quarters":
        return Rotation.from_euler("xyz", 90 * rng.integers(-1, 3, 3), degrees=True)
    return Rotation.from_quat(rng.normal(size=4))


def inertial(rng, mass, centre, length):
    """Return the inertia of a block about this long, turned at random and a little off this centre."""
    squares = (length * rng.uniform(0.2, 1.2, 3)) ** 2
    moments = mass * (squares.sum() - squares) / 12
    return Inertial(mass, pose_at(centre + rng.uniform(-0.02, 0.02, 3), rotation(rng)), moments)


def hull(rng, points):
    """Return the convex hull of these points as a mesh in metres, in millimetres or with uneven scales."""
    scale = pick(rng, [np.ones(3), np.full(3, 0.001), rng.uniform(0.5, 2, 3).round(2)])
    stored = (points / scale).astype(np.float32).astype(float)  # all that an STL file can hold
    vertices = stored[ConvexHull(stored).vertices]
    surface = ConvexHull(vertices)
    triangles = surface.simplices.copy()
    first, second, third = vertices[triangles.T]
    faces_inward = np.sum(np.cross(second - first, third - first) * surface.equations[:, :3], axis=1) < 0
    triangles[faces_inward] = triangles[faces_inward, ::-1]
    return Mesh(vertices, triangles, scale, pick(rng, ["stl", "obj"]))


def solid(rng, kind, pose, radius, length):
    """Return a shape of this kind that is about this thick and this long, along the z axis of the pose."""
    if kind == "box":
        return Shape(kind, pose, (2 * radius, radius * rng.uniform(1, 2), length))
    if kind == "sphere":
        return Shape(kind, pose, (radius,))
    if kind == "cylinder":
        return Shape(kind, pose, (radius, length))
    if kind == "capsule":
        return Shape(kind, pose, (radius, max(length - 2 * radius, length / 4)))
    points = rng.uniform(-1, 1, (rng.integers(8, 40), 3)) * (radius, radius, length / 2)
    origin = rng.uniform(-0.1, 0.1, 3)  # a mesh's origin is seldom its middle
    return Shape("mesh", pose @ pose_at(origin), mesh=hull(rng, points - origin))


def bar(rng, kinds, end, radius):
    """Return a shape that covers most of the way from the origin to this end."""
    length = np.linalg.norm(end) * rng.uniform(0.6, 1)
    spin = pose_at(rotation=Rotation.from_euler("z", rng.uniform(0, np.pi)))
    return solid(rng, pick(rng, kinds), pose_along(end / 2, end) @ spin, radius, length)


def obstacle(rng, file_format, position):
    """Return a thin plate, a thin post or a solid at this position."""
    pose = pose_at(position, rotation(rng))
    kind = pick(rng, [*PRIMITIVES[file_format], "mesh", "mesh", "plate", "post"])
    if kind == "plate":
        return Shape("box", pose, (rng.uniform(0.1, 0.5), rng.uniform(0.1, 0.5), pick(rng, [0.0005, 0.001, 0.003])))
    if kind == "post":
        return Shape("cylinder", pose, (pick(rng, [0.0005, 0.002, 0.005]), rng.uniform(0.3, 1.5)))
    return solid(rng, kind, pose, rng.uniform(0.02, 0.15), rng.uniform(0.05, 0.5))


def wall(rng, distance):
    """Return an upright plane or a ceiling that faces the origin from this far away."""
    if chance(rng, 0.2):
        return Shape("plane", pose_at((0, 0, distance), Rotation.from_euler("x", np.pi)))
    heading = rng.uniform(-np.pi, np.pi)
    outward = np.array([np.cos(heading), np.sin(heading), 0])
    return Shape("plane", pose_along(distance * outward, -outward))
