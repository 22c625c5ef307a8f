"""A clip as a piece of a web page. The browser draws it, so neither side needs OpenGL.

The page holds one mesh, as it is in the first frame, and for each later frame the rigid motion of each body that moves.
"""

import base64

import mujoco
import numpy as np
from markupsafe import Markup

from pliant import poses
from pliant.arrays import Array
from pliant.report.clip import FORCE_COLOUR, TRAIL_COLOUR, Clip
from pliant.report.mesh import mesh_of
from pliant.report.page import TEMPLATES
from pliant.report.stage import Stage

MAX_FRAMES = 3000
"""A clip of more than 100 s has fewer than 30 frames a second."""
_RATE_HZ = 30
_LEVEL = 0.99
"""The least upward part of the normal of a plane that counts as the floor."""


def player(clip: Clip) -> Markup:
    """The HTML of a canvas, its controls and the script that plays the clip on it."""
    rate_hz = min(_RATE_HZ, MAX_FRAMES / max(clip.seconds, 1))
    clip = clip.filmed(rate_hz)
    stage = Stage(clip)
    film = {name: base64.b64encode(array.tobytes()).decode() for name, array in _arrays(stage).items()} | {
        "rate": rate_hz,
        "captions": [clip.caption(index) for index in range(len(clip.t))],
        "camera": stage.camera._asdict() | {"centre": stage.camera.centre.tolist()},
        "floor": _floor_height(stage),
        "colours": {"trail": TRAIL_COLOUR, "push": FORCE_COLOUR},
    }
    return Markup(TEMPLATES.get_template("player.html").render(film=film, title=clip.title, last=len(clip.t) - 1))


def _arrays(stage: Stage) -> dict[str, Array]:
    """Each in the type in which player.js reads it."""
    clip = stage.clip
    mesh = mesh_of(stage.model, stage.show(0))
    bodies = np.array([np.hstack([stage.show(index).xpos, stage.data.xquat]) for index in range(len(clip.t))])
    drawn = np.isin(np.arange(stage.model.nbody), mesh.body)
    moving = drawn & np.ptp(bodies, axis=0).any(axis=1)
    numbers = np.where(moving, np.cumsum(moving), 0)  # counted from 1; 0 stands still
    T = poses.pose(bodies[:, moving, :3], bodies[:, moving, 3:])
    since_first = T @ poses.inverse(T[0])
    return {
        "points": mesh.points.astype("<f4"),
        "normals": np.rint(127 * mesh.normals).astype("i1"),
        "rgba": np.rint(255 * mesh.rgba.clip(0, 1)).astype("u1"),
        "bodyOf": numbers[mesh.body].astype("<u2"),
        "triangles": mesh.triangles.astype("<u4"),
        "motion": since_first[..., :3, :].astype("<f4"),
        "tool": stage.tool.astype("<f4"),
        "push": (clip.force * clip.metres_per_newton).astype("<f4"),
    }


def _floor_height(stage: Stage) -> float | None:
    """That of the first level plane, if there is one."""
    is_plane = stage.model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE
    floors = np.flatnonzero(is_plane & (stage.data.geom_xmat[:, 8] > _LEVEL))
    return float(stage.data.geom_xpos[floors[0], 2]) if len(floors) else None
