"""What each format stored must open in every later version; and the README's example must run."""

import re
import shutil
from pathlib import Path

import pytest

import pliant
from pliant.settings import read_config
from tests.inputs import DATA

STORED = DATA / "format1"


@pytest.mark.parametrize("name", ["run", "door", "wall-ppo"])
def test_a_stored_run_scores_as_it_did(name):
    run = pliant.Run.load(STORED / name)
    assert pliant.evaluate(run).scores == pytest.approx(run.summary["trained"], abs=0.01)


def test_a_stored_reaching_run_resumes_and_still_reaches(tmp_path):
    """Its policy is tiny, and reached 58% of 64 goals. With its observations out of order it would reach none."""
    run = pliant.Run.load(shutil.copytree(STORED / "reach", tmp_path / "run"))
    steps = run.summary["steps"] + 512
    resumed = pliant.train("reach-pose", tmp_path / "run", resume=True, steps=steps, progress=False).run
    assert resumed.summary["steps"] == steps and resumed.summary["trained"]["success"] > 0.45


def test_a_stored_plan_passes_and_rehearses():
    rehearsal = pliant.rehearse(STORED / "plan")
    assert rehearsal.ok and rehearsal.scores["force_rms_n"] < 1.5


def test_a_stored_log_calibrates(tmp_path):
    pliant.calibrate(STORED / "plan", STORED / "log.csv", tmp_path / "found.toml")
    found = read_config(tmp_path / "found.toml")
    assert found["wall.position"] == pytest.approx(0.592, abs=0.0005)


def test_format_2_opens_with_the_task_that_it_holds():
    folder = STORED.with_name("format2")
    run = pliant.Run.load(folder / "run", task=folder / "run/task/wipe.py")
    assert pliant.evaluate(run).scores == pytest.approx(run.summary["trained"], abs=0.01)
    rehearsal = pliant.rehearse(folder / "plan", task=folder / "plan/task/wipe.py")
    assert rehearsal.ok and rehearsal.scores["force_rms_n"] == pytest.approx(
        run.summary["trained"]["force_rms_n"], abs=0.1
    )


def test_a_newer_format_is_refused_by_name(tmp_path):
    (tmp_path / "run.json").write_text('{"format": 99}')
    with pytest.raises(pliant.InputError, match="Upgrade pliant"):
        pliant.Run.load(tmp_path)


def test_the_readmes_example_runs(tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", Path("README.md").read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    printed = capsys.readouterr().out
    assert "PASSED" in printed and "Played on the emulator" in printed and "FAILED" not in printed
    assert pliant.check("plan").ok
