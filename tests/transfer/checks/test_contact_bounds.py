"""Contact is bounded: by the part of the tool, and by the depth that the force and the stiffness explain."""

import numpy as np
import pytest

import pliant
from pliant import storage

GANTRY = """<mujoco><custom>
<numeric name="velocity_limit" data="1"/><numeric name="acceleration_limit" data="9"/></custom>
<default><joint type="slide" range="-2 2" actuatorfrcrange="-5000 5000"/></default>
<worldbody><body name="head"><joint name="x" axis="1 0 0"/><joint name="y" axis="0 1 0"/><joint name="z" axis="0 0 1"/>
<geom size=".02" pos="0 0 .32"/><site name="flange" pos="0 0 .3" zaxis="0 0 -1"/></body></worldbody></mujoco>"""
"""Its joints are the position of a tool point 0.3 m from the flange."""
ROD = '<geom name="rod" type="capsule" fromto="0 0 .01 0 0 .29" size=".01"/>'
GUN = """<geom name="barrel" type="cylinder" fromto="0 0 0 0 0 .27" size=".03"/>
<geom name="nozzle" type="capsule" fromto="0 0 .27 0 0 .298" size=".002"/>"""
TOP = 0.5


@pytest.fixture
def press(tmp_path):
    """The verdict on moving the tip through points, near a marked block of 0.4 x 0.4 m whose top is at TOP."""

    def judge(points, force=(0, 0, 0), stiffness=1000, shapes=ROD, half_height=0.2):
        (tmp_path / "gantry.xml").write_text(GANTRY)
        tool = tmp_path / "tool.xml"
        tool.write_text(f'<mujoco><worldbody>{shapes}<site name="tip" pos="0 0 .3"/></worldbody></mujoco>')
        cell = f"""<mujoco><custom><numeric name="contact/block" data="{stiffness} 3"/></custom><worldbody>
            <geom name="block" type="box" pos="0 0 {TOP - half_height}" size=".2 .2 {half_height}"/>
            </worldbody></mujoco>"""
        points = np.array(points, float)
        columns = dict(zip(("q1", "q2", "q3"), points.T, strict=True))
        columns |= dict(zip(("fx", "fy", "fz"), np.broadcast_to(force, points.shape).T, strict=True))
        storage.write_csv(tmp_path / "j.csv", {"t": 2.0 * np.arange(len(points)), **columns})
        return pliant.check(
            tmp_path / "j.csv", robot=tmp_path / "gantry.xml", scene=cell, tool=tool if shapes else "0,0,0.3"
        )

    return judge


def stroke(depth, y=0.0):
    return [[-0.1, y, TOP - depth], [0.1, y, TOP - depth]]


@pytest.mark.parametrize("shapes", [ROD, ""], ids=["rod", "pose"])
@pytest.mark.parametrize(("stiffness", "force", "slack"), [(1000, 80, 0.0015), (20_000, 40, 0.0005), (1e6, 20, 0.0001)])
def test_the_tip_sinks_as_far_as_its_force_explains_and_no_further(press, shapes, stiffness, force, slack):
    depth = force / stiffness
    assert press(stroke(depth + 0.8 * slack), (0, 0, -force), stiffness, shapes).ok
    (found,) = press(stroke(depth + 1.2 * slack), (0, 0, -force), stiffness, shapes).violations
    assert (found.kind, found.shapes[1]) == ("collision", "cell/block")


@pytest.mark.parametrize("force", [(0, 0, 0), (0, 0, 20), (20, 0, 0)], ids=["none", "pulling", "along"])
def test_only_a_force_into_the_surface_explains_a_depth(press, force):
    assert press(stroke(0), force).ok
    assert not press(stroke(0.02), force).ok


def test_the_force_must_be_there_when_the_depth_is(press):
    down = [[0, 0, TOP], [0, 0, TOP - 0.001]]
    assert press(down, [[0, 0, -20], [0, 0, -20]], 20_000).ok
    assert not press(down, [[0, 0, -20], [0, 0, 0]], 20_000).ok


def test_the_tip_may_press_near_an_edge(press):
    assert press(stroke(0.02, y=0.197), (0, 0, -20), shapes="").ok


def test_a_barrel_may_not_follow_its_nozzle_into_something_soft(press):
    assert press(stroke(0.02), (0, 0, -20), shapes=GUN).ok
    (found,) = press(stroke(0.04), (0, 0, -40), shapes=GUN).violations
    assert found.shapes == ("tool/barrel", "cell/block")


def test_a_shank_may_not_press_whatever_the_force(press):
    beside_a_shelf = {"force": (0, -5, 0), "half_height": 0.01}
    assert press(stroke(0.1, y=0.211), **beside_a_shelf).ok
    assert press(stroke(0.1, y=0.206), **beside_a_shelf).violations[0].shapes == ("tool/rod", "cell/block")


def test_ploughing_between_two_rows_that_are_both_clear(press):
    assert press([[-0.3, 0, TOP + 0.001], [0.3, 0, TOP + 0.001]], stiffness=1e5).ok
    assert not press([[-0.3, 0, TOP - 0.001], [0.3, 0, TOP - 0.001]], stiffness=1e5).ok


def test_a_tip_beyond_the_tools_shapes_may_not_enter_the_floor(press):
    stub = '<geom type="cylinder" fromto="0 0 0 0 0 .1" size=".02"/>'
    assert press([[1, 0, 0.1], [1, 0, 0]], shapes=stub).ok
    assert press([[1, 0, 0.1], [1, 0, -0.01]], shapes=stub).violations[0].shapes[1] == "cell/floor"
