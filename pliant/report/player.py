"""A clip as a piece of a web page. The browser draws it, so neither side needs OpenGL."""

import base64

import mujoco
import numpy as np
from markupsafe import Markup

from pliant import poses
from pliant.report.clip import PUSH, TRAIL, Clip, Stage
from pliant.report.mesh import mesh_of
from pliant.report.page import TEMPLATES

MAX_FRAMES = 3000
"""A clip of more than 100 s has fewer than 30 frames a second."""


def player(clip: Clip) -> Markup:
    rate_hz = min(30, MAX_FRAMES / max(clip.seconds, 1))
    stage = Stage(clip.filmed(rate_hz))
    clip, model, mesh = stage.clip, stage.model, mesh_of(stage.model, stage.show(0))
    bodies = np.array([np.hstack([stage.show(index).xpos, stage.data.xquat]) for index in range(len(clip.t))])
    moves = np.ptp(bodies, axis=0).any(axis=1) & np.isin(np.arange(model.nbody), mesh.body)
    T = poses.pose(bodies[:, moves, :3], bodies[:, moves, 3:])
    planes = np.flatnonzero((model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE) & (stage.data.geom_xmat[:, 8] > 0.99))
    arrays = {
        "points": mesh.points.astype("<f4"),
        "normals": np.rint(127 * mesh.normals).astype("i1"),
        "rgba": np.rint(255 * mesh.rgba.clip(0, 1)).astype("u1"),
        "mover": (np.cumsum(moves) * moves)[mesh.body].astype("<u2"),  # counted from 1; 0 stands still
        "triangles": mesh.triangles.astype("<u4"),
        "motion": (T @ poses.inverse(T[0]))[..., :3, :].astype("<f4"),
        "tool": stage.tool.astype("<f4"),
        "push": (clip.force * clip.metres_per_newton).astype("<f4"),
    }
    film = {name: base64.b64encode(array.tobytes()).decode() for name, array in arrays.items()} | {
        "rate": rate_hz,
        "captions": [clip.caption(index) for index in range(len(clip.t))],
        "camera": stage.camera._replace(centre=stage.camera.centre.tolist())._asdict(),
        "floor": float(stage.data.geom_xpos[planes[0], 2]) if len(planes) else None,
        "colours": {"trail": TRAIL, "push": PUSH},
    }
    return Markup(TEMPLATES.get_template("player.html").render(film=film, title=clip.title, last=len(clip.t) - 1))
