"""IK of whole paths, by round trips through forward kinematics."""

import numpy as np
import pytest

import pliant
from pliant import poses
from pliant.toolkit.kinematics import Chain
from pliant.workflows.options import Options, Target
from tests.inputs import ARMS, JACO, needs_jaco, smooth_joints, waypoints

T = np.arange(700) / 175


def followed(world, true, **given):
    chain = Chain.of(world)
    found = pliant.solve_ik(waypoints(chain.forward(true), T), **given)
    assert found.in_time and np.abs(chain.forward(found.joints) - chain.forward(true)).max() < 2e-5
    assert (np.abs(np.diff(found.joints, axis=0)) * 175 <= world.limits.velocity).all()
    assert (found.joints >= world.limits.lower).all() and (found.joints <= world.limits.upper).all()
    return found


@pytest.mark.parametrize("seed", range(15))
def test_random_feasible_iiwa_paths_are_solved_exactly(iiwa, seed):
    assert followed(iiwa, smooth_joints(iiwa.limits, np.random.default_rng(seed), 700, 0.9, 0.6)[1]).error <= 1e-9


@pytest.mark.parametrize("crossing", [[1], [3], [5], [1, 5]])
def test_paths_through_singularities_do_not_flip(iiwa, crossing):
    true = np.array([0.2, 0.6, np.pi / 2, -1.0, np.pi / 2, 0.7, 0.1]) + 0.2 * np.sin(
        T[:, None] * np.linspace(0.5, 1, 7)
    )
    true[:, crossing] = 0.3 * (T[:, None] - 2)
    followed(iiwa, true)


def test_a_rounded_file_gets_through_the_stretched_elbow(iiwa):
    true = iiwa.home + 0.1 * np.sin(T[:, None] * np.linspace(0.5, 1, 7))
    true[:, 3] = 0.3 * (T - 2)
    exact = waypoints(Chain.of(iiwa).forward(true))
    rounded = pliant.Waypoints(exact.position.round(6), exact.quaternion.round(6), T, rounding=(1e-6, 1e-6))
    assert pliant.solve_ik(rounded).in_time


def test_the_whole_path_decides_the_branch(iiwa):
    """The tool spins by 330°: only a start far from the middle of A7's range gets to the end."""
    true = np.tile(iiwa.home, (700, 1))
    true[:, 6] = np.radians(330) * (pliant.minimum_jerk(T, 4) - 0.5)
    found = pliant.solve_ik(waypoints(Chain.of(iiwa).forward(true)))
    assert found.solved and np.abs(np.diff(found.joints, axis=0)).max() < 0.05
    assert np.abs(found.joints / iiwa.limits.upper).max() < 330 / 350, "the elbow takes some of the turn"


@pytest.mark.parametrize(
    "robot", [ARMS / "offset-wrist.xml", ARMS / "offset-elbow.xml", pytest.param(JACO, marks=needs_jaco)]
)
@pytest.mark.parametrize("seed", range(4))
def test_arms_without_a_closed_form(robot, seed):
    settings = {"limits.velocity": 2, "limits.acceleration": 10}
    world = Target(robot).world(Options(settings))
    followed(
        world,
        smooth_joints(world.limits, np.random.default_rng(seed), 700, 0.9, 0.6)[1],
        robot=robot,
        settings=settings,
    )


def test_free_spin_ignores_the_spin_and_keeps_the_axis(iiwa):
    rng, chain = np.random.default_rng(0), Chain.of(iiwa)
    wanted = chain.forward(smooth_joints(iiwa.limits, rng, 700, 0.8, 0.5)[1])
    spun = wanted @ poses.turn([0, 0, 1], rng.uniform(-3, 3, 700))
    found = pliant.solve_ik(waypoints(spun, T), settings={"path.free_spin": True})
    assert found.in_time
    np.testing.assert_allclose(chain.forward(found.joints)[:, :3, 2:], wanted[:, :3, 2:], atol=1e-9)


def test_free_spin_on_six_joints_goes_straight_through_a_stretched_elbow():
    """The last joint only spins the tool, so the arm has no freedom with which to bounce off the singularity."""
    robot = ARMS / "offset-wrist.xml"
    world = Target(robot).world(Options({}))
    true = smooth_joints(world.limits, np.random.default_rng(29), 700, 0.9, 0.6)[1]
    assert true[:, 2].min() < 0 < true[:, 2].max()
    given = waypoints(Chain.of(world).forward(true), T)
    assert pliant.solve_ik(given, robot=robot, settings={"path.free_spin": True}).in_time


def test_an_unreachable_pose_is_not_called_solved():
    assert not pliant.solve_ik(pliant.Waypoints(np.array([[0.5, 0, 0.5], [1.5, 0, 0.5]]))).solved
