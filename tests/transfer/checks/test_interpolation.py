"""What a controller makes of a file's rows, against SciPy's splines and closed forms."""

import numpy as np
import pytest
from scipy.interpolate import BPoly, CubicSpline

import pliant
from pliant import storage

HOME = np.array([0, 0.35, 0, -1.22, 0, 1.57, 0])
FIRST = np.eye(7)[0]


def checked(path, t, first_joint, **columns):
    """The verdict on a motion of the iiwa's A1. `v` and `a` are its velocity and acceleration columns."""
    table = {"t": np.array(t, float)}
    for prefix, values in {"q": first_joint, **columns}.items():
        joints = np.outer(values, FIRST) + HOME * (prefix == "q")
        table |= {f"{prefix}{number}": column for number, column in enumerate(joints.T, 1)}
    storage.write_csv(path / "joints.csv", table)
    return pliant.check(path / "joints.csv", settings={"units.time": "s", "units.angle": "rad"})


def peaks(verdict):
    """A1's largest position, speed and acceleration, from its margins."""
    limits = {"position": np.radians(170), "velocity": np.radians(85), "acceleration": 8.57}
    return [(1 - verdict.margins[kind]["A1"]) * limit for kind, limit in limits.items()]


@pytest.mark.parametrize("stated", ["", "v", "va"])
@pytest.mark.parametrize("seed", range(5))
def test_peaks_between_sparse_rows_equal_those_of_scipys_spline(tmp_path, stated, seed):
    rng = np.random.default_rng(seed)
    t = np.cumsum(rng.uniform(0.3, 2, rng.choice([2, 3, 5, 70])))
    q, v, a = rng.uniform(-1, 1, (3, len(t)))
    v[[0, -1]] = 0
    columns = {name: {"v": v, "a": a}[name] for name in stated}
    spline = CubicSpline(t, q, bc_type="clamped")
    if stated:
        spline = BPoly.from_derivatives(t, np.column_stack([q, *columns.values()]))
    finely = (t[:-1] + np.diff(t) * np.linspace(1e-9, 1 - 1e-9, 1001)[:, None]).ravel()
    expected = [np.abs(spline(finely, order)).max() for order in range(3)]
    assert peaks(checked(tmp_path, t, q, **columns)) == pytest.approx(expected, rel=1e-5)


def test_two_rows_are_a_cubic_from_rest_to_rest(tmp_path):
    assert peaks(checked(tmp_path, [0, 2], [0, 1])) == pytest.approx([1, 1.5 / 2, 6 / 4])


def test_one_row_is_standing_still_unless_it_states_a_speed(tmp_path):
    assert checked(tmp_path, [0], [1]).ok
    assert [violation.kind for violation in checked(tmp_path, [0], [1], v=[0.1]).violations] == ["acceleration"]


@pytest.mark.parametrize("pause", [0, 5])
def test_setpoints_at_the_acceleration_limit_pass_with_or_without_a_pause_in_the_rows(tmp_path, pause):
    acceleration = np.repeat([0, 8.5, 0, -8.5, 0], [30, 100, 200, 100, 30])
    q, t = np.cumsum(np.cumsum(acceleration)) * 1e-6, np.arange(460) / 1000
    verdict = checked(tmp_path, np.append(t, t[-1] + 0.001 + pause), np.append(q, q[-1]))
    assert verdict.ok and peaks(verdict)[1:] == pytest.approx([0.85, 8.5], rel=1e-4)


@pytest.mark.parametrize("columns", [{}, {"v": np.full(101, 0.5)}])
def test_a_file_that_starts_or_ends_in_motion_fails_at_that_end(tmp_path, columns):
    t = np.arange(101) / 100
    found = checked(tmp_path, t, 0.5 * t, **columns).violations
    assert [(each.kind, each.time, round(each.value, 6)) for each in found] == [
        ("acceleration", 0, 50),
        ("acceleration", 1, 50),
    ]


def test_stated_velocities_can_carry_a_joint_out_of_range_between_rows_that_are_in_it(tmp_path):
    t, q = [0, 3, 5, 8], [0, 2.9, 2.9, 0]
    assert checked(tmp_path, t, q, v=[0, 0, 0, 0]).ok
    (found,) = checked(tmp_path, t, q, v=[0, 0.4, -0.4, 0]).violations
    assert (found.kind, found.value) == ("position", pytest.approx(2.9 + 0.4 * 2 / 4))


def test_a_joint_may_rest_exactly_at_its_limit(tmp_path):
    assert checked(tmp_path, [0, 4], [0, np.radians(170)]).ok
    assert checked(tmp_path, [0, 4], [np.radians(170), 0.1], v=[0, 0]).ok


def test_an_obstacle_on_the_straight_lines_between_rows_counts_though_the_spline_misses_it(tmp_path, iiwa):
    t, rows = np.array([0.0, 4, 8]), np.tile(HOME, (3, 1))
    rows[:, 0], rows[:, 1] = [-1.2, 0, 1.2], [-0.6, 0.5, -0.6]
    storage.write_csv(tmp_path / "j.csv", {"t": t, **{f"q{n}": column for n, column in enumerate(rows.T, 1)}})
    curve = CubicSpline(t, rows, bc_type="clamped")
    tip = iiwa.posed((rows[0] + rows[1]) / 2).site("tool/tip")
    ball = tip.xpos + 0.4 * tip.xmat[2::3]
    cell = f'<mujoco><worldbody><geom size=".001" pos="{" ".join(map(str, ball))}"/></worldbody></mujoco>'
    found = pliant.check(tmp_path / "j.csv", scene=cell, tool="0,0,0.4").violations
    assert found and all(each.kind == "collision" and "straight lines" in each.remedy for each in found)

    columns = {"q": rows, "v": curve(t, 1)}
    table = {f"{name}{n}": column for name, values in columns.items() for n, column in enumerate(values.T, 1)}
    storage.write_csv(tmp_path / "j.csv", {"t": t, **table})
    assert pliant.check(tmp_path / "j.csv", scene=cell, tool="0,0,0.4").ok, "with its velocities it is the spline"
