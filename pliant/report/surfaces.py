"""The triangles of MuJoCo's shapes, each in its own frame. Round ones are profiles turned about z, with `sides`."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, cross, norm

_TOP_OF_CUBE = np.array([[[-1, -1, 1], [1, -1, 1], [1, 1, 1]], [[-1, -1, 1], [1, 1, 1], [-1, 1, 1]]])


class TriangleSurface(NamedTuple):
    points: Array
    normals: Array
    """(vertex, 3), of length 1."""
    triangles: Array
    """(triangle, 3) vertices, anticlockwise from outside."""


def ellipsoid(radii: Array, sides: int) -> TriangleSurface:
    latitude = _latitudes(sides)
    sphere = _turned(np.cos(latitude), np.sin(latitude), latitude, sides)
    normals = sphere.normals / radii
    return TriangleSurface(sphere.points * radii, normals / norm(normals)[:, None], sphere.triangles)


def capsule(radius: float, half_length: float, sides: int) -> TriangleSurface:
    equator = sides // 4
    latitude = np.insert(_latitudes(sides), equator, 0)  # each cap has an equator of its own
    centre = np.where(np.arange(len(latitude)) > equator, half_length, -half_length)
    return _turned(radius * np.cos(latitude), radius * np.sin(latitude) + centre, latitude, sides)


def cylinder(radius: float, half_length: float, sides: int) -> TriangleSurface:
    """Each rim is there twice, with the normal of the end and with that of the side."""
    radii = radius * np.array([0, 1, 1, 1, 1, 0])
    heights = half_length * np.array([-1, -1, -1, 1, 1, 1])
    return _turned(radii, heights, np.pi / 2 * np.array([-1, -1, 0, 0, 1, 1]), sides)


def box(centre: Array, half_sizes: Array) -> TriangleSurface:
    upper_faces = np.concatenate([np.roll(_TOP_OF_CUBE, turn, axis=-1) for turn in range(3)])
    lower_faces = -upper_faces[:, ::-1]
    return faceted(centre + half_sizes * np.concatenate([upper_faces, lower_faces]))


def faceted(corners: Array) -> TriangleSurface:
    """Flat triangles with these `corners` (triangle, 3, 3)."""
    normals = normalised(cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    return TriangleSurface(
        corners.reshape(-1, 3), normals.repeat(3, axis=0), np.arange(3 * len(corners)).reshape(-1, 3)
    )


def normalised(vectors: Array) -> Array:
    """`vectors` (vector, 3) at length 1. One of no length stays so."""
    return vectors / (norm(vectors)[:, None] + 1e-30)


def _latitudes(sides: int) -> Array:
    return np.linspace(-np.pi / 2, np.pi / 2, sides // 2 + 1)


def _turned(radius: Array, height: Array, latitude: Array, sides: int) -> TriangleSurface:
    """A profile, from the bottom up, turned about z. `latitude` is that of its normal."""
    longitude = 2 * np.pi * np.arange(sides) / sides

    def rings(outwards: Array, upwards: Array) -> Array:
        x = np.outer(outwards, np.cos(longitude)).ravel()
        y = np.outer(outwards, np.sin(longitude)).ravel()
        return np.column_stack([x, y, upwards.repeat(sides)])

    corner = np.arange((len(radius) - 1) * sides)
    beside = corner - corner % sides + (corner + 1) % sides
    lower = np.column_stack([corner, beside, beside + sides])
    upper = np.column_stack([corner, beside + sides, corner + sides])
    return TriangleSurface(rings(radius, height), rings(np.cos(latitude), np.sin(latitude)), np.vstack([lower, upper]))
