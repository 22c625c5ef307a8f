"""A motion to look at, with the lit model and the camera that the window, the video and the web page share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import mujoco
import numpy as np

from pliant import poses
from pliant.arrays import Array, norm

TRAIL, PUSH = (0.16, 0.44, 0.69, 1.0), (0.85, 0.15, 0.15, 1.0)
"""The colours of the tool's path and of its force."""
_ELEVATION_DEG = -20.0
_ROBOT, _SURROUNDINGS, _HIDDEN = 0, 1, 3


class Camera(NamedTuple):
    centre: Array
    radius: float
    """Of a ball about `centre` that holds all that moves."""
    azimuth_deg: float
    elevation_deg: float


@dataclass(frozen=True, eq=False)
class Clip:
    """Arrays are (time, ...), in the world."""

    title: str
    spec: mujoco.MjSpec
    """A world's, with the robot where it stands."""
    t: Array
    qpos: Array
    frame: Array
    """The task's pose (time, 4, 4), from which a goal's marker hangs."""
    force: Array
    """(time, 3) that the tool applies."""

    @property
    def seconds(self) -> float:
        return float(self.t[-1] - self.t[0])

    def filmed(self, rate_hz: float) -> Self:
        """The same motion at even times from 0, with straight lines in joint space between the samples."""
        t = np.minimum(np.arange(np.ceil(self.seconds * rate_hz - 1e-9) + 1) / rate_hz, self.seconds)
        qpos, force = (
            np.column_stack([np.interp(t + self.t[0], self.t, column) for column in values.T])
            for values in (self.qpos, self.force)
        )
        frame = self.frame[np.searchsorted(self.t, t + self.t[0] + 1e-9) - 1]
        return replace(self, t=t, qpos=qpos, force=force, frame=frame)

    @cached_property
    def metres_per_newton(self) -> float:
        """The scale of the force's arrow."""
        return 0.25 / max(float(norm(self.force).max()), 10.0)

    def caption(self, index: int) -> str:
        return f"{self.t[index]:.2f} s" + f"   {norm(self.force[index]):.1f} N" * bool(self.force.any())


class Stage:
    """`show(index)` poses `data` as at one sample of the clip."""

    def __init__(self, clip: Clip) -> None:
        self.clip, self.model = clip, _lit(clip.spec.copy())
        self.data = mujoco.MjData(self.model)
        self.tool = np.array([self.show(index).site("tool/tip").xpos.copy() for index in range(len(clip.t))])
        self.camera = self._aim()
        self.model.stat.center, self.model.stat.extent = self.camera.centre, 2 * self.camera.radius
        self.model.light_pos[-1] = self.camera.centre - 4 * self.camera.radius * self.model.light_dir[-1]

    def show(self, index: int) -> mujoco.MjData:
        data, frame, task = self.data, self.clip.frame[index], self.model.body("task").mocapid[0]
        data.qpos, data.time = self.clip.qpos[index], self.clip.t[index]
        data.mocap_pos[task], data.mocap_quat[task] = frame[:3, 3], poses.quaternion(frame)
        mujoco.mj_kinematics(self.model, data)
        mujoco.mj_camlight(self.model, data)
        return data

    def _aim(self) -> Camera:
        """From where the arm is seen side-on and little is in the way. What is still in the way turns translucent."""
        model, samples = self.model, np.unique(np.linspace(0, len(self.clip.t) - 1, 24).astype(int))
        own, jointed = model.geom_group == _ROBOT, model.body_dofnum[model.body_weldid[model.geom_bodyid]] > 0
        shown = own | (jointed & (model.geom_group == _SURROUNDINGS))
        centres = np.array([self.show(index).geom_xpos[shown] for index in samples])
        reach = np.minimum(model.geom_rbound[shown], 0.12)[:, None]
        points = np.vstack([(centres - reach).reshape(-1, 3), (centres + reach).reshape(-1, 3), self.tool[samples]])

        azimuths = np.radians(np.arange(0, 360, 15))
        across = np.column_stack([np.sin(azimuths), -np.cos(azimuths), 0 * azimuths])
        back = -np.column_stack([np.cos(azimuths), np.sin(azimuths), np.tan(np.radians(_ELEVATION_DEG)) + 0 * azimuths])
        blockers = []
        for index in samples[:: len(samples) // 3 + 1]:
            parts = self.show(index).geom_xpos[own][:: own.sum() // 8 + 1] + np.array([0, 0, 0.01])
            blockers += [[self._hit(part, direction) for direction in back] for part in parts]
        blockers = np.array(blockers, int).reshape(-1, len(azimuths))
        hidden = (blockers >= 0).sum(axis=0) / max(len(blockers), 1)
        nearby = sum(np.roll(hidden, step) for step in range(-2, 3)) / 5
        width, ahead = np.ptp(points @ across.T, axis=0), self.tool.mean(axis=0) - self.data.body("base").xpos
        behind = np.cos(azimuths - np.arctan2(ahead[1], ahead[0]))
        best = np.argmax(width / (width.max() + 1e-9) - 3 * nearby - 0.3 * behind)

        before_tool = np.array([self._hit(self.tool[index], back[best]) for index in samples])  # as a soft wall is
        in_the_way = np.setdiff1d([*blockers[:, best], *before_tool[~jointed[before_tool]]], [-1]).astype(int)
        model.geom_rgba[in_the_way, 3] = 0.45
        centre, radius = (points.min(axis=0) + points.max(axis=0)) / 2, float(norm(np.ptp(points, axis=0))) / 2
        return Camera(centre, max(radius, 0.2), float(np.degrees(azimuths[best])), _ELEVATION_DEG)

    def _hit(self, origin: Array, direction: Array) -> int:
        """The first geom of the surroundings on a ray, or -1."""
        group, geom = (np.arange(mujoco.mjNGROUP) == _SURROUNDINGS).astype(np.uint8), np.zeros(1, np.int32)
        mujoco.mj_ray(self.model, self.data, origin, direction, group, True, -1, geom)
        return int(geom[0])


def _lit(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """With a sky, a tiled floor and a light; and with the geoms grouped as robot, surroundings or hidden."""
    texture, built_in = mujoco.mjtTexture, mujoco.mjtBuiltin
    sky = spec.add_texture(name="sky", type=texture.mjTEXTURE_SKYBOX, builtin=built_in.mjBUILTIN_GRADIENT)
    sky.rgb1, sky.rgb2, sky.width, sky.height = [0.8, 0.86, 0.93], [1, 1, 1], 32, 32
    tiles = spec.add_texture(name="tiles", type=texture.mjTEXTURE_2D, builtin=built_in.mjBUILTIN_CHECKER)
    tiles.rgb1, tiles.rgb2, tiles.width, tiles.height = [0.88, 0.89, 0.9], [0.82, 0.83, 0.85], 128, 128
    floor = spec.add_material(name="tiles", texrepeat=[4, 4], texuniform=True, specular=0)
    floor.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "tiles"
    spec.worldbody.add_light(dir=[0, 0, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, diffuse=[0.3] * 3)
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.48] * 3, [0.42] * 3
    spec.visual.headlight.specular, spec.visual.quality.shadowsize = [0.15] * 3, 2048
    spec.visual.quality.numslices, spec.visual.quality.numstacks, spec.visual.quality.numquads = 24, 12, 1
    for geom in spec.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_PLANE and geom.name == "cell/floor" and not geom.material:
            geom.material, geom.size = "tiles", [0, 0, 1]
    for site in spec.sites:
        site.group = site.group if site.parent.name == "task" else _HIDDEN  # a goal's marker
    model = spec.compile()
    own = np.array([model.geom(geom).name.startswith(("robot/", "tool/")) for geom in range(model.ngeom)])
    seen = model.geom_group < _HIDDEN
    seen |= own & ~seen[own].any()  # an arm that has collision shapes alone shows those
    model.geom_group = np.where(seen, np.where(own, _ROBOT, _SURROUNDINGS), _HIDDEN)
    return model
