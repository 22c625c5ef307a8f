"""What a plan does between the poses, at its ends and with its loads, by a judge that knows nothing of splines."""

import itertools

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import pliant
from tests.oracles.paths import OTHER_ARM, TOLERANCE, Judge, Typed, plain_path

pytestmark = pytest.mark.filterwarnings("error")

ORIGIN = {"base": "0,0,0"}
DOWN = Rotation.from_quat([0, 1, 0, 0], scalar_first=True)
A, B, C = [0.55, -0.1, 0.4], [0.55, 0.1, 0.4], [0.65, 0.1, 0.4]
STILL = 0.01
"""Of the tolerance: 5 µm."""


def turned(*degrees, axis=(0, 0, 1)):
    """Quaternions of a tool that points down, turned about an axis of the world."""
    return (Rotation.from_rotvec(np.outer(degrees, axis), degrees=True) * DOWN).as_quat(scalar_first=True)


def pointing_down(position, step=None, **options):
    count = len(position)
    t = None if step is None else step * np.arange(count)
    return Typed(np.array(position, float), turned(*[0] * count), t, ORIGIN | options)


def line(count, speed, step):
    return pointing_down([[0.55, speed * step * row - 0.1, 0.4] for row in range(count)], step)


def planned(typed, folder, tolerance=TOLERANCE):
    """The judge of a plan whose every sample has been found within the tolerance, and going forwards."""
    result = typed.transfer(folder)
    assert result.ok, result
    judge = Judge(result.plan, typed, tolerance)
    miss, stray, backwards = judge.measure()
    assert miss <= 1 and stray <= 1 and backwards * tolerance <= STILL * TOLERANCE
    return judge


@pytest.mark.parametrize("seed", range(5000, 5024))
def test_plain_paths_are_planned_within_tolerance(seed, tmp_path):
    planned(plain_path(seed), tmp_path)


def test_the_judge_finds_each_kind_of_fault(tmp_path):
    for step in (None, 2):
        plan = pointing_down([A, B, C], step).transfer(tmp_path).plan
        assert Judge(plan, pointing_down([A, np.add(B, [0, 0, 0.001]), C], step)).measure()[0] > 1.9
        assert Judge(plan, pointing_down([A, C], step and 4)).measure()[1] > 100
        assert Judge(plan, pointing_down([A, C, B], step)).measure()[0] > 100
        assert Judge(plan, Typed(np.array([A, B, C]), turned(0, 1, 0))).measure()[0] > 6
    assert Judge(plan, pointing_down([A, B, C], 1.8)).measure()[0] > 5


@pytest.mark.parametrize("count", [3, 4, 6, 11, 21])
@pytest.mark.parametrize("length", [0.1, 0.3])
def test_evenly_spaced_lines_take_no_longer_than_their_two_ends(count, length, tmp_path):
    def seconds(rows):
        position = np.linspace([0.55, -length / 2, 0.3], [0.55, length / 2, 0.3], rows)
        return planned(Typed(position, options=ORIGIN), tmp_path).t[-1]

    assert seconds(count) == pytest.approx(seconds(2), rel=0.05)


ODD = {
    "one pose": ([A], [0]),
    "one pose, repeated": ([A, A, A], [0, 0, 0]),
    "two poses": ([A, B], [0, 0]),
    "dwells": ([A, A, B, B, B, C, C], [0] * 7),
    "out and back": ([A, B, A], [0, 0, 0]),
    "out, a dwell, and back": ([A, np.mean([A, B], 0), B, B, np.mean([A, B], 0), A], [0] * 6),
    "a loop": ([A, B, C, A], [0] * 4),
    "nearly coincident": ([A, B, np.add(B, 1e-9), np.add(B, [2e-7, 0, 0]), np.add(B, [0, 0, 1e-5]), C], [0] * 6),
    "a pure rotation": ([A] * 4, [-45, -15, 15, 45]),
    "a rotation and back": ([A] * 3, [0, 60, 0]),
    "a move with a large turn": ([A, B], [-85, 85]),
    "a turn, then a move": ([A, A, B], [0, 90, 90]),
}


@pytest.mark.parametrize("step", [None, 4])
@pytest.mark.parametrize("name", ODD)
def test_degenerate_paths(name, step, tmp_path):
    position, degrees = ODD[name]
    typed = pointing_down(position, step)
    typed.quaternion = turned(*degrees)
    planned(typed, tmp_path)


@pytest.mark.parametrize("t", [None, np.array([0.0, 6])])
def test_half_a_turn_goes_steadily_about_one_axis(t, tmp_path):
    typed = Typed(np.array([A, B]), np.array([[0.0, 1, 0, 0], [0, 0, 1, 0]]), t, ORIGIN)
    judge = Judge(typed.transfer(tmp_path).plan, typed)
    turn = (judge.rotation * DOWN.inv()).as_rotvec()
    np.testing.assert_allclose(turn[:, :2], 0, atol=1e-8)
    np.testing.assert_allclose(np.abs(turn[:, 2]) / np.pi, (judge.position[:, 1] + 0.1) / 0.2, atol=1e-8)


def test_a_slow_descent_after_a_quick_one_does_not_dive(tmp_path):
    typed = pointing_down([[0.55, 0, 0.75], [0.55, 0, 0.5], [0.55, 0, 0.45]])
    typed.t = np.array([0.0, 2, 12])
    assert planned(typed, tmp_path).position[:, 2].min() == pytest.approx(0.45, abs=1e-8)


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_uneven_poses_with_tilts_and_dwells(seed, timed, tmp_path):
    rng = np.random.default_rng(seed)
    size = rng.choice([0, 0.002, 0.01, 0.03], (12, 1), p=[0.15, 0.25, 0.3, 0.3])
    moves = np.cumsum(size * (rng.normal(0, 0.5, (12, 6)) + rng.normal(0, 0.3, 6)), axis=0)
    quaternion = (Rotation.from_rotvec(4 * moves[:, 3:]) * DOWN).as_quat(scalar_first=True)
    t = np.cumsum(rng.choice([0.5, 1, 3], 12)) if timed else None
    tolerance = [TOLERANCE, 0.0001, 0.002][seed % 3]
    options = {"settings": {"path.tolerance": tolerance, "path.free_spin": seed >= 3}}
    planned(Typed(np.add([0.55, 0, 0.4], moves[:, :3]), quaternion, t, ORIGIN | options), tmp_path, tolerance)


def test_the_tool_stands_still_during_a_dwell(tmp_path):
    rows = [0, 1, 2, 3, 3, 4, 5, 6, 6, 5, 4, 3]
    judge = planned(pointing_down([[0.55, 0.001 * row, 0.4] for row in rows], 0.2), tmp_path)
    for start in (0.6, 1.4):
        assert np.ptp(judge.position[(judge.t >= start) & (judge.t <= start + 0.2)], axis=0).max() < 1e-9


@pytest.mark.parametrize(("sides", "seconds"), [(8, 4), (12, 4), (36, 4)])
def test_timed_polygons_keep_to_their_sides_without_stopping(sides, seconds, tmp_path):
    angle = np.linspace(0, 2 * np.pi, sides + 1)
    position = np.column_stack([0.55 + 0.1 * np.cos(angle), 0.1 * np.sin(angle), 0.4 + 0 * angle])
    judge = planned(pointing_down(position, seconds / sides), tmp_path)
    speed = np.linalg.norm(np.diff(judge.position, axis=0), axis=1) * judge.plan.rate_hz
    assert speed[50:-50].min() > 0.25 * speed.mean()


@pytest.mark.parametrize(("speed", "step"), [(0.1, 0.1), (0.2, 0.25), (0.033, 0.07)])
def test_a_typed_line_starts_and_ends_at_rest_on_its_poses(speed, step, tmp_path):
    typed = line(6, speed, step)
    judge = planned(typed, tmp_path)
    assert judge.plan.task_span == (0, len(judge.t) - 1)
    np.testing.assert_allclose(judge.position[[0, -1]], typed.position[[0, -1]], atol=1e-8)


def test_a_brisker_line_gets_going_within_the_tolerance(tmp_path):
    judge = planned(line(20, 0.07, 0.02), tmp_path)
    assert judge.plan.task_span[0] > 0 and judge.measure()[0] < 0.05


def test_a_run_up_and_a_run_out_stay_outside_the_task(tmp_path):
    typed = line(26, 0.3, 0.02)  # its last pose falls between two samples
    result = typed.transfer(tmp_path)
    judge = Judge(result.plan, typed)
    first, last = judge.plan.task_span
    y = judge.position[:, 1]
    beyond_mm = 1000 * np.linalg.norm(judge.position[0] - judge.position[first])
    assert f"a run-up takes the tool {beyond_mm:.1f} mm beyond it" in str(result) and "a run-out takes" in str(result)
    assert y[0] < -0.101 and y[-1] > 0.051 and judge.measure()[0] < STILL
    assert y[first] == pytest.approx(-0.1) and y[last] <= 0.05 < y[last + 1]


def test_a_raster_that_is_too_fast_passes_at_the_slow_down_that_is_named(tmp_path):
    position = [[0.5 + 0.02 * row, 0.02 * step, 0.4] for row in range(3) for step in range(5)[:: (-1) ** row]]
    refusal = pointing_down(position, 0.1).transfer(tmp_path)
    assert not refusal.ok and 1 < refusal.slow_down < 2
    assert str(refusal).count("It passes with --slow-down") == 1
    typed = pointing_down(position, 0.1, slow_down=refusal.slow_down)
    plan = typed.transfer(tmp_path).plan
    typed.t = typed.t * refusal.slow_down
    assert max(Judge(plan, typed).measure()) <= 1


def test_a_sampled_sine_turns_round_between_its_poses(tmp_path):
    t = np.arange(0, 1.5, 0.02)
    typed = pointing_down([[0.55, 0.1 * np.cos(4.2 * time), 0.4] for time in t], 0.02)
    judge = Judge(typed.transfer(tmp_path).plan, typed)
    inner = (judge.t > 0.2) & (judge.t < 1.3)
    np.testing.assert_allclose(judge.position[inner, 1], 0.1 * np.cos(4.2 * judge.t[inner]), atol=1e-6)


def test_a_pose_between_two_samples_is_not_left_out(tmp_path):
    typed = pointing_down([A] * 200, 0.001, robot=OTHER_ARM)
    typed.position[100, 1] += 0.005
    (violation,) = typed.transfer(tmp_path).verdict.violations
    assert (violation.kind, violation.pose) == ("acceleration", 101)


def loaded(position, t, forces, tool=None):
    """The transfer of a path with `forces` by row, and none on its other rows."""
    force = np.zeros((len(position), 3))
    force[list(forces)] = list(forces.values())
    waypoints = pliant.Waypoints(np.array(position), turned(*[0] * len(position)), t, force)
    return pliant.transfer(waypoints, tool=tool, **ORIGIN)


DENSE = np.linspace(A, np.add(A, [0, 0.01, 0]), 1001)
ROWS = [
    ([A, A, A, B], None, 1),
    ([A, B, B, B, C], None, 2),
    ([A, B, B], None, 1),
    ([A, A, A], None, 1),
    (DENSE, None, 500),
    (DENSE, np.arange(1001) / 1000, 503),
    (DENSE[::10], np.arange(101) / 100, 51),
]


@pytest.mark.parametrize(("position", "t", "row"), ROWS)
def test_a_force_on_one_row_is_seen_at_its_full_size(position, t, row):
    assert loaded(position, t, {row: [0, 0, -30]}).plan.trajectory.force[:, 2].min() == -30
    assert {violation.kind for violation in loaded(position, t, {row: [0, 900, 0]}).verdict.violations} == {"torque"}


def test_a_larger_force_that_the_arm_can_bear_does_not_hide_one_that_it_cannot():
    bearable, overload = [0, 0, -400], [350, 0, 0]
    assert loaded([A, B, B, C], None, {1: bearable}, "0,0,0.25").ok
    for forces in itertools.permutations([bearable, overload]):
        assert not loaded([A, B, B, C], None, dict(zip((1, 2), forces, strict=True)), "0,0,0.25").ok


def test_a_waived_check_does_not_stop_a_plan_but_reach_still_does():
    heavy = {"tool.mass": 80, "check.waive": ["torque"]}
    assert pliant.transfer(pliant.Waypoints(np.array([A, B])), settings=heavy, **ORIGIN).ok
    beyond = pliant.transfer(pliant.Waypoints(np.array([A, [1.5, 0, 0.4]])), settings=heavy, **ORIGIN)
    assert "reach" in {violation.kind for violation in beyond.verdict.violations}
