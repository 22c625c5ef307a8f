"""The iiwa's closed form, by round trips through forward kinematics."""

import numpy as np
import pytest

from pliant.models.robot import load_robot
from pliant.models.tool import load_tool
from pliant.models.world import assemble
from pliant.toolkit.kinematics import Chain
from pliant.transfer.ik.closed_form import Iiwa
from tests.inputs import ARMS, SCARA


def dh_iiwa(tmp_path):
    """An iiwa 14 as a user might write it: a DH table, every joint about its own z, π rounded, hung on a tilt."""
    text, d, alpha = "", [0.36, 0, 0.42, 0, 0.4, 0, 0.126], [0, -1, 1, 1, -1, -1, 1]
    for i in range(7):
        text += f'<body pos="0 0 {d[i - 1] * (i > 0)}" euler="{1.5708 * alpha[i]} 0 0">'
        text += '<joint range="-2.9 2.9"/><geom size=".01"/>'
    body = f'<body euler="0.3 0 0">{text}<site name="tcp" pos="0 0 0.126"/>{"</body>" * 8}'
    (tmp_path / "own.xml").write_text(f'<mujoco><compiler angle="radian"/><worldbody>{body}</worldbody></mujoco>')
    return tmp_path / "own.xml"


@pytest.mark.parametrize("robot", ["iiwa14", "iiwa7", "own"])
def test_closed_form_gives_eight_exact_branches_at_every_elbow_angle(robot, tmp_path):
    world = assemble(load_robot(dh_iiwa(tmp_path) if robot == "own" else robot), load_tool("0.03,0,0.1,0.9,0.3,0,0.1"))
    chain, joints = Chain.of(world), world.limits.draw(np.random.default_rng(0), (60,))
    joints[:10, 1] = 0  # a singular shoulder
    joints[5:15, 5] = 0  # a singular wrist
    joints[15:20] = [0.3, 0.5, 0.2, 1e-3, 0, 0.4, 0]  # a nearly straight elbow
    found, shortfall = Iiwa.recognise(chain).solve(chain.forward(joints), np.linspace(0, 6, 7))
    assert found.shape == (60, 7, 8, 7) and shortfall.max() < 1e-5
    assert np.abs(chain.forward(found) - chain.forward(joints)[:, None, None]).max() < (
        1e-4 if robot == "own" else 1e-11
    )
    assert len(np.unique(np.round(np.cos(found[30]) + np.sin(found[30]), 6).reshape(-1, 7), axis=0)) == 56


def test_other_arms_are_not_taken_for_an_iiwa():
    for arm in (ARMS / "offset-elbow.xml", ARMS / "offset-wrist.xml", SCARA):
        assert Iiwa.recognise(Chain.of(assemble(load_robot(arm)))) is None
