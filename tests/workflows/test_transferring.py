"""`pliant transfer` of a contact skill."""

import numpy as np
import pytest

import pliant
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check


def test_the_plan_starts_and_ends_at_rest_and_clear_and_presses_square(wall_job):
    plan = pliant.Plan.load(wall_job.transfer.path)
    joints, (first, last) = plan.trajectory.joints, plan.task_span
    np.testing.assert_array_equal(joints, wall_job.transfer.plan.trajectory.joints)
    assert np.abs(np.diff(joints, axis=0)[[0, -1]]).max() * 175 < 1e-3
    assert plan.poses[[0, -1], 0, 3].max() < 0.56 and last - first == 700
    np.testing.assert_allclose(plan.poses[:, :3, 2], np.tile([1, 0, 0], (len(joints), 1)), atol=1e-8)
    assert plan.trajectory.force[last, 0] == pytest.approx(50, abs=0.5) and not plan.trajectory.force[-1].any()
    halfway = Trajectory(plan.trajectory.t[:last], joints[:last])
    assert check(plan.world, halfway, CollisionModel(plan.world, 0.005)).violations[0].shapes == (
        "tool/rod",
        "scene/wall",
    )


def test_a_skill_is_placed_for_a_robot_that_is_bolted_down(wall_job):
    result = pliant.transfer(wall_job.training.run, base="1,-2,0", robot="iiwa7")
    assert result.ok and result.base[:2, 3].tolist() == [1, -2]
    assert pliant.rehearse(result.plan).scores["force_rms_n"] <= 1.5
