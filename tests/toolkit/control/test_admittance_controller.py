"""The admittance controller and its sources of K, on readings alone."""

import numpy as np
import pytest

from pliant.toolkit.control.admittance import Admittance
from pliant.toolkit.control.admittance_controller import (
    AdmittanceController,
    HeldStiffness,
    PolicyStiffness,
    ScheduledStiffness,
)
from pliant.toolkit.control.controller import RobotState
from pliant.toolkit.control.trajectory_controller import TrajectoryController

PERIOD, ACTION_PERIOD = 0.01, 0.04
AXES = np.array([[0.6, 0.8, 0], [0, 0, 1]])
ADMITTANCE = Admittance(np.ones(2), np.full(2, 50.0), 400, (20, 5000))


def commands(source, forces):
    """For the forces (time, ..., 3), about a reference that stands at (1, 1, 1)."""
    reference = TrajectoryController(PERIOD, tool_points=np.ones((2, 3)))
    controller = AdmittanceController(ADMITTANCE, AXES, reference, source, PERIOD, ACTION_PERIOD)
    wrenches = np.concatenate([forces, 0 * forces], axis=-1)
    states = [RobotState(row * PERIOD, None, None, wrench, None, None) for row, wrench in enumerate(wrenches)]
    return [controller.step(state) for state in states]


def test_a_steady_force_moves_the_command_by_f_over_k_along_the_axes_alone():
    across = np.array([0.8, -0.6, 0])
    last = commands(HeldStiffness(ADMITTANCE), np.tile(20 * AXES[0] - 8 * AXES[1] + 30 * across, (300, 1)))[-1]
    np.testing.assert_allclose(last.tool_point, 1 - 0.05 * AXES[0] + 0.02 * AXES[1], atol=1e-8)
    np.testing.assert_allclose(last.tool_velocity, 0, atol=1e-7)


def test_a_schedule_sets_k_once_an_action_period_and_its_last_entry_is_held():
    schedule = np.array([100, 200, 300])[:, None, None] * np.eye(2)
    found = [command.stiffness[0, 0] for command in commands(ScheduledStiffness(schedule), np.zeros((16, 3)))]
    assert found == [100] * 4 + [200] * 4 + [300] * 8


@pytest.mark.parametrize("count", [1, 3])
def test_a_batch_gets_the_commands_that_each_of_its_robots_gets_alone(count):
    rng = np.random.default_rng(count)
    forces, weights = 10 * rng.normal(size=(20, count, 3)), rng.normal(size=(6, 3)) / 50

    def points(forces):
        source = PolicyStiffness(ADMITTANCE, lambda seen: seen @ weights, lambda state: state.wrench)
        return np.array([command.tool_point for command in commands(source, forces)])

    alone = np.stack([points(forces[:, robot]) for robot in range(count)], axis=1)
    np.testing.assert_allclose(points(forces), alone, atol=1e-12, strict=True)
