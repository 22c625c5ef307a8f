"""The library's own ways to a robot, `prepare` and `export_plan`, apply every gate without any workflow."""

from dataclasses import replace

import numpy as np
import pytest

from pliant.errors import InputError, PliantError
from pliant.toolkit.trajectory import Phase
from pliant.transfer.playback.exports import export_plan
from pliant.transfer.playback.gates import FailedCheckError
from pliant.transfer.playback.prepared import prepare
from tests.transfer.playback.bench import swing


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"limits.acceleration": 50}, "wider than the plan's"),
        ({"check.clearance": 0.001}, "less than the plan's"),
        ({"tool.mass": 3}, "differ from those that the plan holds"),
        ({"servo.rate_hz": 200}, "samples are at 175 Hz"),
        ({"gaurd.force": 5}, "Did you mean guard.force"),
    ],
)
def test_settings_that_loosen_or_mean_nothing_are_refused(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        prepare(swing(), settings)
    with pytest.raises(InputError, match=cause):
        export_plan(swing(), tmp_path / "out.csv", "csv", settings)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("intact", "settings", "cause"), [(False, {}, "was edited"), (True, {"limits.velocity": 0.1}, "does not pass")]
)
def test_a_plan_that_was_edited_or_fails_its_check_goes_nowhere(tmp_path, intact, settings, cause):
    plan = replace(swing(), intact=intact)
    with pytest.raises(FailedCheckError, match=cause):
        prepare(plan, settings)
    assert not export_plan(plan, tmp_path / "out.csv", "csv", settings).ok and not (tmp_path / "out.csv").exists()


def test_a_plan_that_presses_is_exported_only_for_a_measured_scene(tmp_path):
    force = np.tile([0, 0, -10.0], (len(swing().poses), 1))
    plan, out = replace(swing(), trajectory=replace(swing().trajectory, force=force)), tmp_path / "out.csv"
    with pytest.raises(PliantError, match="has not been measured"):
        export_plan(plan, out, "csv")
    assert export_plan(plan, out, "csv", {"scene.measured": True}).ok
    assert np.array_equal(np.loadtxt(out, delimiter=",", skiprows=1)[:, 1:], plan.trajectory.joints)
    with pytest.raises(InputError, match="overwrite"):
        export_plan(swing(), out, "csv")


@pytest.mark.parametrize("name", ["probe", "brake", "a,b", "=1+1", "Lift", ""])
def test_a_phase_that_a_log_would_confuse_is_refused(name):
    phases = (Phase(name, 0, 10), Phase("task", 10, len(swing().poses) - 1))
    with pytest.raises(InputError, match="cannot hold a phase named"):
        prepare(replace(swing(), trajectory=replace(swing().trajectory, phases=phases)))
