"""`pliant train`: going on from a run, and what a failure leaves behind."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant.toolkit.tasks.user.loading import load_definition

WIPE = Path("examples/wipe.py")


def test_training_goes_on_on_the_new_robot(wall_job, tmp_path):
    more = pliant.train(
        "wall", tmp_path / "more", robot="iiwa14", start_from=wall_job.training.path, episodes=4, progress=False
    )
    assert more.run.robot == "iiwa14" and more.run.summary["episodes_before"] == 60
    assert not np.array_equal(more.run.weights["weights"], wall_job.training.run.weights["weights"])
    assert pliant.evaluate(tmp_path / "more").scores["force_rms_n"] < 1
    with pytest.raises(pliant.InputError, match="a run of wall"):
        pliant.train("door", start_from=more.run)


def test_a_reward_that_is_not_finite_stops_training_and_writes_nothing(tmp_path):
    class Broken(type(load_definition(WIPE))):
        def reward(self, trace):
            return np.where(trace.t > 2, np.nan, trace.force[..., 0])

    with pytest.raises(pliant.PliantError, match="reward is not finite"):
        pliant.train(Broken, tmp_path / "run", episodes=2, progress=False)
    assert not list(tmp_path.iterdir())


def test_nothing_is_overwritten_unasked_and_other_peoples_files_never(cli, tmp_path):
    train = ("train", "wall", "--episodes", 0, "-o")
    assert [cli(*train, tmp_path / "run", *more)[0] for more in ([], [], ["--overwrite"])] == [0, 2, 0]
    assert cli(*train, tmp_path, "--overwrite")[0] == 2 and (tmp_path / "run/run.json").exists()


def test_an_interrupt_while_writing_keeps_the_old_folder(wall_job, tmp_path, monkeypatch):
    old = shutil.copytree(wall_job.transfer.path, tmp_path / "plan")
    monkeypatch.setattr("pliant.storage.write_manifest", lambda *arguments: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        pliant.train("wall", old, episodes=0, overwrite=True, progress=False)
    assert list(tmp_path.iterdir()) == [old] and pliant.check(old).ok


def test_ctrl_c_during_training_leaves_nothing_and_no_traceback(tmp_path):
    command = [sys.executable, "-m", "pliant", "train", "wall", "-o", "out", "--episodes", "100000"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, env={"FORCE_COLOR": "1"}) as process:
        process.stderr.read(1)  # the progress bar has appeared
        process.send_signal(signal.SIGINT)
        err = process.communicate(timeout=60)[1]
    assert process.returncode == 130 and b"Traceback" not in err and not list(tmp_path.iterdir())
