"""A model made fit to look at: lit, on a tiled floor, and with its geoms grouped by what they belong to."""

import mujoco
import numpy as np

ROBOT, SURROUNDINGS, HIDDEN = 0, 1, 3
"""Geom groups. MuJoCo draws groups 0 to 2 by default."""


def lit_model(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """A copy of `spec`, compiled with a sky, a tiled floor and one more light, which is the model's last."""
    spec = spec.copy()
    _add_sky(spec)
    _tile_floor(spec)
    _add_light(spec)
    quality = spec.visual.quality
    quality.numslices, quality.numstacks, quality.numquads = 24, 12, 1  # coarser than MuJoCo's, for OSMesa's sake
    for site in spec.sites:
        if site.parent.name != "task":  # whose sites mark a goal
            site.group = HIDDEN
    model = spec.compile()
    _regroup(model)
    return model


def _add_sky(spec: mujoco.MjSpec) -> None:
    spec.add_texture(
        name="sky",
        type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
        rgb1=[0.8, 0.86, 0.93],
        rgb2=[1, 1, 1],
        width=32,
        height=32,
    )


def _tile_floor(spec: mujoco.MjSpec) -> None:
    spec.add_texture(
        name="tiles",
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.88, 0.89, 0.9],
        rgb2=[0.82, 0.83, 0.85],
        width=128,
        height=128,
    )
    material = spec.add_material(name="tiles", texrepeat=[4, 4], texuniform=True, specular=0)
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "tiles"
    for geom in spec.geoms:
        if geom.type == mujoco.mjtGeom.mjGEOM_PLANE and geom.name == "cell/floor" and not geom.material:
            geom.material = "tiles"
            geom.size = [0, 0, 1]  # without an edge


def _add_light(spec: mujoco.MjSpec) -> None:
    spec.worldbody.add_light(dir=[0, 0, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL, diffuse=[0.3] * 3)
    headlight = spec.visual.headlight
    headlight.ambient = [0.48] * 3
    headlight.diffuse = [0.42] * 3
    headlight.specular = [0.15] * 3
    spec.visual.quality.shadowsize = 2048


def _regroup(model: mujoco.MjModel) -> None:
    of_robot = np.array([model.geom(geom).name.startswith(("robot/", "tool/")) for geom in range(model.ngeom)])
    visible = model.geom_group < HIDDEN
    if not visible[of_robot].any():  # an arm that has collision shapes alone shows those
        visible |= of_robot
    model.geom_group = np.where(visible, np.where(of_robot, ROBOT, SURROUNDINGS), HIDDEN)
