"""The search for a base or a task's place, and the mounting tolerance of what it finds."""

import numpy as np
import pytest

import pliant
from pliant import poses
from pliant.models.tool import ROD
from tests.transfer.planning.plans import ORIGIN, PILLAR, assert_playable


def test_an_overload_is_not_traded_for_other_violations_in_a_search(circle):
    refusal = pliant.transfer(circle(), settings={"tool.mass": 400})
    assert {violation.kind for violation in refusal.verdict.violations} == {"torque"}
    assert "no placement that passes" in str(refusal)


@pytest.mark.parametrize("seed", range(3))
def test_placement_finds_a_far_path_and_beats_the_origin(circle, seed):
    rng = np.random.default_rng(seed)
    frame = poses.turn([0, 0, 1], rng.uniform(-3, 3), [*rng.uniform(-9, 9, 2), 0])
    result = pliant.transfer(circle(), task_frame=frame)
    assert_playable(result)
    assert result.margin >= pliant.transfer(circle(), base=ORIGIN).margin - 0.01


def test_placement_weighs_the_load(circle):
    pressing = circle(fx=0, fy=0, fz=-520)
    assert not pliant.transfer(pressing, base="-0.15,0,0").ok
    assert_playable(pliant.transfer(pressing))


def test_the_base_may_be_off_by_as_much_as_is_reported(circle):
    cell, region = PILLAR.format(0.1, 2, -0.25, 0), {"placement.x": [-0.1, 0.05], "placement.y": [-0.1, 0.1]}
    result = pliant.transfer(circle(), scene=cell, settings=region)
    assert_playable(result)
    assert -0.1 <= result.base[0, 3] <= 0.05 and abs(result.base[1, 3]) <= 0.1
    off = result.tolerance.position_mm / 1000
    assert 0.01 <= off < 0.1
    for angle in np.arange(5) * 1.3:
        assert pliant.transfer(
            circle(), scene=cell, base=result.base @ poses.pose([off * np.cos(angle), off * np.sin(angle), 0])
        ).ok
    assert not pliant.transfer(circle(), scene=cell, base=poses.pose([-2 * off, 0, 0]) @ result.base).ok


@pytest.mark.parametrize(
    ("settings", "up"),
    [({"placement.mount": "ceiling"}, -1), ({"placement.mount": "wall"}, 0), ({"placement.z": [0.8, 1.5]}, 1)],
)
def test_other_mounts_and_heights(circle, settings, up):
    result = pliant.transfer(circle(z=1.4), settings=settings)
    assert_playable(result)
    assert result.base[2, 2] == pytest.approx(up, abs=1e-9) and result.base[2, 3] > 0.5


def test_with_the_robot_bolted_down_the_task_is_placed(circle):
    base = poses.turn([0, 0, 1], 1.0, [3, 2, 0])
    result = pliant.transfer(circle(), base=base, place_task=True, scene=PILLAR.format(0.2, 0.2, 3.3, 2.5))
    assert_playable(result)
    np.testing.assert_allclose(result.base, base, atol=1e-12)
    np.testing.assert_allclose(
        result.plan.poses[0, :3, 3], poses.apply(result.task_frame, np.array([0.63, 0, 0.4])), atol=1e-6
    )


def test_a_tool_that_skims_its_workpiece_does_not_flatten_the_ranking(circle, tmp_path):
    """No placement changes that gap, so it must not hide the margins that a placement does change."""
    cell = tmp_path / "cell.xml"
    cell.write_text('<mujoco><worldbody><geom type="box" pos="0.55 0 0.38" size="0.1 0.1 0.01"/></worldbody></mujoco>')
    free, skimming = (pliant.transfer(circle(), tool=ROD, scene=scene) for scene in (None, cell))
    assert skimming.verdict.clearance_mm == pytest.approx(10, abs=0.1)
    assert skimming.margin > 0.9 * free.margin and skimming.floor_map.margin.max() > 0.9 * free.floor_map.margin.max()
