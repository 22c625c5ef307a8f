"""A model's shapes as triangles, against MuJoCo's own volumes and rays."""

import mujoco
import numpy as np
import pytest

from pliant.report import mesh
from pliant.workflows.options import Options, Target


def posed(text):
    model = mujoco.MjModel.from_xml_string(f"<mujoco>{text}</mujoco>")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    return model, data


def volume(surface):
    return np.linalg.det(surface.points[surface.triangles]).sum() / 6


@pytest.mark.parametrize("kind", ["sphere", "capsule", "ellipsoid", "cylinder", "box", "mesh"])
def test_a_shape_is_drawn_closed_outwards_and_in_its_place(kind):
    shape = 'mesh="m"' if kind == "mesh" else 'size="0.1 0.2 0.3"'
    model, data = posed(
        f"""<asset><mesh name="m" vertex="0 0 0 0.3 0 0 0 0.2 0 0 0 0.1"/></asset>
        <worldbody><body pos="1 2 3" euler="20 40 60"><geom type="{kind}" {shape} density="1"/></body></worldbody>"""
    )
    surface = mesh.mesh_of(model, data)
    assert volume(surface) == pytest.approx(model.body_mass[1], rel=0.04)
    centres, normals = (values[surface.triangles].mean(axis=1) for values in (surface.points, surface.normals))
    for centre, normal in zip(centres[::7], normals[::7], strict=True):
        distance = mujoco.mj_ray(model, data, centre + 0.05 * normal, -normal, None, True, -1, None)
        assert distance == pytest.approx(0.05, abs=0.006)


def test_a_fine_mesh_is_thinned_and_keeps_its_shape(monkeypatch):
    monkeypatch.setattr(mesh, "MAX_TRIANGLES", 1500)
    model, data = posed(
        '<asset><mesh name="m" builtin="sphere" params="4" scale="0.1 0.1 0.1"/></asset>'
        '<worldbody><geom type="mesh" mesh="m"/></worldbody>'
    )
    surface = mesh.mesh_of(model, data)
    assert model.nmeshface > 1500 >= len(surface.triangles)
    assert volume(surface) == pytest.approx(4 / 3 * np.pi * 0.1**3, rel=0.05)


@pytest.mark.parametrize("robot", ["iiwa14", "iiwa7"])
def test_what_is_shown_of_an_iiwa_lies_inside_what_is_checked(robot):
    world = Target(robot).world(Options({}))
    model, data = world.model, world.posed()
    points, outside = mesh.mesh_of(model, data).points, []
    for geom in np.flatnonzero(model.geom_contype * model.geom_bodyid):
        local = (points - data.geom_xpos[geom]) @ data.geom_xmat[geom].reshape(3, 3)
        radius, half = model.geom_size[geom, :2]
        across, beyond = np.hypot(*local.T[:2]), np.maximum(np.abs(local[:, 2]) - half, 0)
        flat = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_CYLINDER
        outside.append(np.maximum(across - radius, beyond) if flat else np.hypot(across, beyond) - radius)
    assert np.min(outside, axis=0).max() < 0.01
