"""A second make takes its own classes and one line in the registry."""

import numpy as np
import pytest

import pliant
from pliant.errors import InputError
from pliant.transfer.drivers import registry
from pliant.transfer.playback.log import read_log
from tests.transfer.drivers import tiny


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setattr(registry, "DRIVERS", [*registry.DRIVERS, tiny.ENTRY])


def test_an_arm_without_a_driver_is_refused_with_those_that_have_one(tmp_path):
    with pytest.raises(InputError, match=r"is another kind of arm\. Transfer to iiwa14 or iiwa7"):
        pliant.play(tiny.wipe(), host="127.0.0.1", yes=True, log=tmp_path / "log.csv")


def test_each_arm_gets_its_own_driver(registered, iiwa):
    assert registry.driver_for(tiny.wipe().world) is tiny.TinyDriver
    assert registry.driver_for(iiwa).port == 30001


def test_a_six_joint_arm_of_another_make_is_probed_played_and_logged(registered, tmp_path):
    plan, summaries = tiny.wipe(), []

    def confirm(summary):
        summaries.append(summary)
        return True

    result = pliant.play(plan, host="127.0.0.1", log=tmp_path / "log.csv", confirm=confirm)
    assert result.ok and result.where == "127.0.0.1:7" and "lag: none" in summaries[0]
    assert result.probe.stiffness == pytest.approx(tiny.PAD_STIFFNESS, rel=0.02)
    assert result.scores["tracking_error_mm"] < 1e-3

    log = read_log(tmp_path / "log.csv", plan)[0]
    on_samples = log.on_plan & (log.sample >= 0) & (log.sample < len(plan.poses))
    assert np.allclose(log.sent[on_samples], plan.trajectory.joints, atol=1e-8, rtol=0)
    assert np.allclose(np.diff(log.t[on_samples]), 1 / 125, atol=2e-6)
    assert -log.force[:, 2].min() == pytest.approx(10, abs=0.2)
    header = (tmp_path / "log.csv").read_text().partition("\n")[0]
    assert "measured_q6" in header and "q7" not in header


def test_a_make_without_an_emulator_says_so(registered):
    with pytest.raises(InputError, match="Tiny has no emulator"):
        pliant.rehearse(tiny.wipe(), via="emulator")
