"""What the tests of planning ask of every plan, and the inputs that they share."""

import numpy as np

from pliant.models.world import TIP

ORIGIN = "0,0,0"
PILLAR = '<mujoco><worldbody><geom name="pillar" type="box" size="{} {} 1" pos="{} {} 1"/></worldbody></mujoco>'


def tool_path(plan):
    """By MuJoCo's kinematics."""
    return np.array([plan.world.posed(joints).site(TIP).xpos.copy() for joints in plan.trajectory.joints])


def assert_playable(result):
    assert result.ok, result
    plan = result.plan
    assert plan.check().ok
    assert np.abs(np.diff(plan.trajectory.joints, axis=0)[[0, -1]]).max() * plan.rate_hz < 0.01, "from rest to rest"
    np.testing.assert_allclose(tool_path(plan), plan.poses[:, :3, 3], atol=1e-6)
