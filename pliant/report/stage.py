"""A clip on a lit model, with the camera that the window, the video and the web page share.

The camera looks slightly down, from one of a ring of directions. Each direction is scored on a few samples of the
motion: it gains for showing the motion at its widest, and loses for rays to the arm that the surroundings block, and
for standing behind the robot. What still blocks the best direction is made translucent.
"""

from typing import NamedTuple

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm
from pliant.report.clip import Clip
from pliant.report.lighting import ROBOT, SURROUNDINGS, lit_model

_ELEVATION_DEG = -20.0
_AZIMUTHS = np.radians(np.arange(0, 360, 15))
_SAMPLES = 24
"""Of the motion, at which its extent is measured."""
_RAY_SAMPLES, _RAY_GEOMS = 3, 8
"""Rays are cast at about this many of those samples, from about this many of the robot's geoms."""
_RAY_LIFT = np.array([0, 0, 0.01])
"""Metres, so that a ray from a geom on the floor does not start inside it."""
_NEIGHBOURS = range(-2, 3)
"""Blocking is averaged over these directions about each, so that the camera does not peer through a gap."""
_BLOCKED_COST, _BEHIND_COST = 3.0, 0.3
"""Against a gain of 1 for the widest view: a clear view matters most, and the side only breaks ties."""
_LARGEST_GEOM_RADIUS = 0.12
"""Metres. A long link's bounding ball would overstate the extent."""
_LEAST_RADIUS = 0.2
"""Metres. The camera comes no closer to a small motion."""
_TRANSLUCENT = 0.45
_NOTHING = -1
"""The geom that a ray hits if it hits none."""


class Camera(NamedTuple):
    centre: Array
    radius: float
    """Of a ball about `centre` that holds all that moves."""
    azimuth_deg: float
    elevation_deg: float


class Stage:
    """`show(index)` poses `data` as at one sample of the clip. `tool` is the tool point (time, 3)."""

    def __init__(self, clip: Clip) -> None:
        self.clip = clip
        self.model = model = lit_model(clip.spec)
        self.data = mujoco.MjData(model)
        self.tool = np.array([self.show(index).site("tool/tip").xpos.copy() for index in range(len(clip.t))])
        self._jointed = model.body_dofnum[model.body_weldid[model.geom_bodyid]] > 0
        self.camera = camera = self._aim()
        model.stat.center = camera.centre
        model.stat.extent = 2 * camera.radius
        model.light_pos[-1] = camera.centre - 4 * camera.radius * model.light_dir[-1]  # above all that casts a shadow

    def show(self, index: int) -> mujoco.MjData:
        """`data`, with its bodies where they are at this sample."""
        data, frame = self.data, self.clip.frame[index]
        task = self.model.body("task").mocapid[0]
        data.time = self.clip.t[index]
        data.qpos = self.clip.qpos[index]
        data.mocap_pos[task] = frame[:3, 3]
        data.mocap_quat[task] = poses.quaternion(frame)
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_camlight(self.model, data)
        return data

    def _aim(self) -> Camera:
        """The best camera. The geoms that block it are made translucent."""
        samples = np.unique(np.linspace(0, len(self.clip.t) - 1, _SAMPLES).astype(int))
        points = self._extent(samples)
        downwards = np.full_like(_AZIMUTHS, np.tan(np.radians(_ELEVATION_DEG)))
        to_camera = -np.column_stack([np.cos(_AZIMUTHS), np.sin(_AZIMUTHS), downwards])
        blockers = self._blockers(samples, to_camera)
        best = self._best_direction(points, blockers)

        before_tool = np.array([self._first_hit(self.tool[index], to_camera[best]) for index in samples])
        before_tool = before_tool[~self._jointed[before_tool]]  # such as a soft wall into which the tool sinks
        in_the_way = np.setdiff1d([*blockers[:, best], *before_tool], [_NOTHING]).astype(int)
        self.model.geom_rgba[in_the_way, 3] = _TRANSLUCENT

        centre = (points.min(axis=0) + points.max(axis=0)) / 2
        radius = float(norm(np.ptp(points, axis=0))) / 2
        return Camera(centre, max(radius, _LEAST_RADIUS), float(np.degrees(_AZIMUTHS[best])), _ELEVATION_DEG)

    def _extent(self, samples: Array) -> Array:
        """Points (point, 3) that span the robot, the tool's path and the surroundings that have joints."""
        groups = self.model.geom_group
        moving = (groups == ROBOT) | (self._jointed & (groups == SURROUNDINGS))
        centres = np.array([self.show(index).geom_xpos[moving] for index in samples])
        radii = np.minimum(self.model.geom_rbound[moving], _LARGEST_GEOM_RADIUS)[:, None]
        return np.vstack([(centres - radii).reshape(-1, 3), (centres + radii).reshape(-1, 3), self.tool[samples]])

    def _blockers(self, samples: Array, to_camera: Array) -> Array:
        """The geoms (ray, direction) that stand between points of the robot and a camera in each direction."""
        of_robot = self.model.geom_group == ROBOT
        blockers = []
        for index in samples[:: len(samples) // _RAY_SAMPLES + 1]:
            origins = self.show(index).geom_xpos[of_robot][:: of_robot.sum() // _RAY_GEOMS + 1] + _RAY_LIFT
            for origin in origins:
                blockers.append([self._first_hit(origin, direction) for direction in to_camera])
        return np.array(blockers, int).reshape(-1, len(to_camera))

    def _best_direction(self, points: Array, blockers: Array) -> int:
        """An index into `_AZIMUTHS`."""
        across = np.column_stack([np.sin(_AZIMUTHS), -np.cos(_AZIMUTHS), np.zeros_like(_AZIMUTHS)])
        width = np.ptp(points @ across.T, axis=0)
        blocked = (blockers != _NOTHING).sum(axis=0) / max(len(blockers), 1)
        blocked = sum(np.roll(blocked, step) for step in _NEIGHBOURS) / len(_NEIGHBOURS)
        ahead = self.tool.mean(axis=0) - self.data.body("base").xpos
        behind = np.cos(_AZIMUTHS - np.arctan2(ahead[1], ahead[0]))
        return int(np.argmax(width / (width.max() + 1e-9) - _BLOCKED_COST * blocked - _BEHIND_COST * behind))

    def _first_hit(self, origin: Array, direction: Array) -> int:
        """The first geom of the surroundings on a ray, or `_NOTHING`."""
        groups = (np.arange(mujoco.mjNGROUP) == SURROUNDINGS).astype(np.uint8)
        geom = np.zeros(1, np.int32)
        mujoco.mj_ray(self.model, self.data, origin, direction, groups, True, -1, geom)
        return int(geom[0])
