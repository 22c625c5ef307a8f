"""A verdict judges what it measures: rehearsals, playbacks, the whole job, and the prediction of stability."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant.errors import InputError
from pliant.toolkit.tasks.contact.door import Door
from pliant.toolkit.tasks.contact.wall import Wall
from pliant.transfer.playback.acceptance import missed_bounds
from tests.inputs import DATA
from tests.transfer.playback.bench import door, play, swing

STORED = DATA / "format1"
DOWN = [0.0, 0, 1, 0]


def kinds(result):
    return {violation["kind"] for violation in result["violations"]}


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([], set()),
        (["wall.position=0.599"], set()),
        (["wall.position=0.59"], {"task"}),
        (["wall.position=0.69"], {"task"}),
        (["wall.stiffness=2000"], {"force", "task"}),
        (["wall.stiffness=1e5", "wall.position=0.56"], {"force", "path", "task"}),
    ],
)
def test_a_rehearsal_fails_for_what_it_measures(cli, settings, expected):
    status, result, said = cli("rehearse", STORED / "plan", *(f"--set={each}" for each in settings), "--json")
    assert (status, result["ok"], kinds(result)) == (int(bool(expected)), not expected, expected)
    for violation in result["violations"]:
        assert violation["value"] > violation["limit"] and f"limit {violation['limit']:.5g}" in said


def test_a_sluggish_servo_fails_a_plain_path():
    result = pliant.rehearse(swing(), settings={"servo.bandwidth_hz": 0.7})
    assert not result.ok and kinds(result.to_json()) == {"path"} and "FAILED" in str(result)
    assert "left the path" in result._repr_html_()


@pytest.mark.parametrize("via", ["servo", "emulator"])
def test_a_path_that_is_as_fast_as_the_limits_allow_passes(via):
    corners = [[0.75, -0.15, 0.4], [0.75, 0.15, 0.4], [0.45, 0.15, 0.4], [0.45, -0.15, 0.6], [0.75, -0.15, 0.4]]
    path = pliant.Waypoints(np.array(corners), np.tile(DOWN, (5, 1)))
    moved = pliant.transfer(path, base="0,0,0", settings={"timing.effort": 0.95 if via == "servo" else 0.7})
    assert moved.ok and pliant.rehearse(moved.plan, via=via).ok


def test_a_force_that_met_nothing_is_not_rehearsed():
    pressing = replace(swing().trajectory, force=np.tile([0, 0, -10.0], (len(swing().poses), 1)))
    (violation,) = pliant.rehearse(replace(swing(), trajectory=pressing)).violations
    assert (
        (violation.kind, violation.limit) == ("force", 5) and violation.value < 1e-6 and "contact/" in violation.remedy
    )


def test_a_playback_that_ends_with_bad_scores_fails(wall_job):
    result = play(wall_job.transfer.plan, {"wall.position": 0.608})[0]
    assert result.stopped is None and not result.ok and str(result).count("FAILED") == 1
    assert [violation.value for violation in result.violations] == [pytest.approx(8, abs=0.5)], "1000 N/m times 8 mm"


def test_the_tolerance_shrinks_with_a_small_force_and_never_grows():
    assert [Wall(force=force).tolerance_n for force in (1, 5, 50, 500)] == [0.2, 1, 2.5, 2.5]
    assert Door().tolerance_n == 6


def test_a_skill_must_not_hit_its_surface_however_well_it_then_holds():
    bounds = Wall(force=25).acceptance_bounds()
    assert not missed_bounds(bounds, {"force_rms_n": 0.1, "force_peak_n": 44.0}, "", 4.0)
    (violation,) = missed_bounds(bounds, {"force_rms_n": 0.1, "force_peak_n": 86.0}, "", 4.0)
    assert (violation.value, violation.limit) == (86, 45)


def test_a_door_must_open():
    assert pliant.rehearse(door()).ok
    (violation,) = missed_bounds(Door().acceptance_bounds(), {"radial_peak_n": 0.1, "opening_deg": 20.0}, "", 3.0)
    assert (violation.value, violation.limit) == (20, 72)


@pytest.mark.parametrize("options", [["--set", "wall.force=5", "--episodes", 128], ["--episodes", 0]])
def test_a_job_fails_with_its_skill(cli, tmp_path, options):
    status, result, said = cli("run", "wall", "-o", tmp_path / "out", *options, "--json")
    assert status == 1 and result["transfer"]["ok"] and {"skill", "rehearse"} <= set(result["failed"])
    assert "FAILED: the skill, the rehearsal" in said and "none works as planned" in said
    page = (tmp_path / "out/report.html").read_text()
    assert "Verdict: failed" in page and "Verdict: passed" not in page and "The skill: " in page


def test_a_job_fails_if_its_emulated_playback_stops(tmp_path):
    settings = {"randomize": False, "emulator.fault": "nak"}
    job = pliant.run("wall", tmp_path / "out", episodes=60, settings=settings, progress=False)
    assert not job.ok and list(job.failures) == ["emulator"] and "answered nak" in job.report.read_text()


def test_stability_and_the_job_answer_for_the_loop_that_play_uses(wall_job):
    assert pliant.stability(4000).stiffest_n_per_m == pytest.approx(3393, abs=1) and not pliant.stability(4000).ok
    printed = wall_job.stability
    settings = {"admittance.mass": printed.mass, "admittance.damping": printed.damping}
    assert pliant.stability(printed.contact_n_per_m, settings=settings).to_json() == printed.to_json()


def test_the_mounting_tolerance_is_of_a_new_transfer(wall_job):
    for text in (str(wall_job.transfer), wall_job.report.read_text()):
        assert "a new transfer for the true base would still pass" in text and "may be off" not in text


@pytest.mark.parametrize("kind", ["velocity", "acceleration"])
def test_a_limit_that_the_governor_needs_cannot_be_waived(kind):
    limits = replace(swing().world.limits, **{kind: np.full(7, np.nan)})
    plan = replace(swing(), world=replace(swing().world, limits=limits))
    with pytest.raises(InputError, match=f"Set limits.{kind}"):
        pliant.rehearse(plan, via="emulator", settings={"check.waive": [kind]})


def test_what_was_waived_and_read_is_shown_wherever_the_plan_goes(tmp_path):
    waive, summaries = {"check.waive": ["torque"]}, []
    results = [pliant.rehearse(swing(), via=via, settings=waive) for via in ("servo", "emulator")]
    results.append(pliant.export(swing(), tmp_path / "joints.csv", format="csv", settings=waive))
    for result in results:
        assert result.ok and result.to_json()["waived"] == ["torque"] and result.to_json()["read"]["shapes"] > 0
        assert "Waived" in result._repr_html_() and "flange" in result._repr_html_()
    pliant.play(swing(), host="127.0.0.1", log=tmp_path / "log.csv", settings=waive, confirm=summaries.append)
    for text in (*map(str, results), summaries[0]):
        assert "waived (check.waive): torque" in text and "read: " in text


def test_a_speed_that_is_waived_and_exceeded_is_not_played():
    with pytest.raises(InputError, match="waived or not"):
        pliant.rehearse(swing(), via="emulator", settings={"check.waive": ["velocity"], "limits.velocity": 0.1})


@pytest.mark.parametrize("setting", [{"limits.acceleration": 100}, {"check.clearance": 0}])
def test_an_export_is_checked_no_more_loosely_than_its_plan(tmp_path, setting):
    with pytest.raises(InputError, match="than the plan's own"):
        pliant.export(swing(), tmp_path / "joints.csv", format="csv", settings=setting)
