"""A user's task travels with its run and plan, and is executed only if this user trained it or names it."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant.errors import InputError
from pliant.toolkit.tasks.user import stored_copy as task_copy

WIPE = Path("examples/wipe.py").read_text()
DRUM = WIPE.partition('scene = """')[2].partition('"""')[0]
WITNESS = 'import os\nopen(os.environ["WITNESS"], "a").close()\n'
"""Code that leaves a trace when it is executed."""
TINY_PPO = {"ppo.hidden": [4], "ppo.environments": 4, "ppo.minibatches": 1}


@pytest.fixture(autouse=True)
def witness(tmp_path, monkeypatch):
    monkeypatch.setenv("WITNESS", str(tmp_path / "executed"))
    monkeypatch.setattr(task_copy, "_trained_here", {})  # as in a new process
    return tmp_path / "executed"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A task in four files with its job. The folder has since been moved, and the task's files changed."""
    home = tmp_path_factory.mktemp("task") / "home"
    (home / "parts").mkdir(parents=True)
    source = WIPE.replace(f'"""{DRUM}"""', 'Path(__file__).parent / "scene.xml"').replace("= 20.0", "= FORCE")
    (home / "own.py").write_text(f"{WITNESS}from pathlib import Path\nfrom parts.numbers import FORCE\n{source}")
    (home / "parts/numbers.py").write_text("FORCE = 20.0\n")
    (home / "scene.xml").write_text('<mujoco><include file="drum.xml"/></mujoco>')
    (home / "drum.xml").write_text(DRUM)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WITNESS", os.devnull)
        job = pliant.run(home / "own.py", home / "out", episodes=512, progress=False)
    assert job.ok, job
    moved = Path(shutil.move(home / "out", home.parent / "moved"))
    (home / "parts/numbers.py").write_text("FORCE = 70.0\n")
    (home / "drum.xml").unlink()
    return home, moved, job


@pytest.fixture
def stranger(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def test_a_moved_folder_opens_and_the_originals_no_longer_count(made):
    _, moved, job = made
    assert pliant.evaluate(moved / "run").scores == pytest.approx(job.training.run.summary["trained"], abs=1e-3)
    assert pliant.rehearse(moved / "plan").scores == pytest.approx(job.rehearsal.scores, abs=0.01)


@pytest.mark.parametrize(
    "command",
    [
        "eval RUN",
        "transfer RUN -o OUT",
        "view RUN -o OUT.html",
        "export RUN --format numpy -o OUT.py",
        "rehearse PLAN",
        "rehearse PLAN --via emulator",
        "emulate PLAN --port 0",
        "play PLAN --host 127.0.0.1 --log OUT.csv",
        "calibrate PLAN OUT.csv -o OUT.toml",
        "export PLAN --format csv -o OUT.csv --set scene.measured=true",
    ],
)
def test_a_strangers_code_is_not_executed(cli, made, stranger, witness, tmp_path, command):
    for name, path in (("RUN", made[1] / "run"), ("PLAN", made[1] / "plan"), ("OUT", tmp_path / "out")):
        command = command.replace(name, str(path))
    status, _, said = cli(*command.split())
    assert status == 2 and "--task" in said and not list(tmp_path.iterdir())
    status, _, said = cli(*command.split(), "--task", made[0] / "own.py")
    assert status == 2 and "numbers.py has changed" in said and not witness.exists()


def test_a_stranger_checks_without_the_task_and_names_it_for_the_rest(cli, made, stranger, witness):
    run, plan = made[1] / "run", made[1] / "plan"
    assert cli("check", plan)[0] == 0 and not witness.exists()
    for use in (pliant.policy, pliant.gym_env):
        with pytest.raises(InputError, match="--task"):
            use(run)
    assert "force_rms_n" in cli("rehearse", plan, "--task", plan / "task/own.py", "--json")[1] and witness.exists()
    assert pliant.policy(pliant.Run.load(run, task=run / "task/own.py"))(np.ones(4)).shape == (1,)
    assert cli("rehearse", plan)[0] == 2, "naming a file once does not trust it for good"


def test_an_edited_copy_is_not_executed_even_with_new_hashes(cli, made, witness, tmp_path):
    for kind, command, status in (("run", "eval", 2), ("plan", "rehearse", 1)):
        folder = shutil.copytree(made[1] / kind, tmp_path / kind)
        (folder / "task/parts/numbers.py").write_text("FORCE = 70.0\n")
        found, out, said = cli(command, folder)
        assert found == status and "edited" in out + said
    run = pliant.Run.load(made[1] / "run")
    files = run.task_copy.files | {"parts/numbers.py": b"FORCE = 20.0  # and more\n"}
    (tmp_path / "forged").mkdir()
    replace(run, task_copy=replace(run.task_copy, files=files)).write(tmp_path / "forged")
    assert "you did not train" in cli("eval", tmp_path / "forged")[2] and not witness.exists()


def test_format_1_names_a_path_that_is_executed_only_if_the_user_does(cli, made, witness, tmp_path):
    task = tmp_path / "own.py"
    task.write_text(WITNESS + WIPE)
    run = shutil.copytree(made[1] / "run", tmp_path / "run", ignore=shutil.ignore_patterns("task"))
    manifest = json.loads((run / "run.json").read_text())
    manifest = {key: value for key, value in manifest.items() if key not in ("task_copy", "files", "hash")}
    (run / "run.json").write_text(json.dumps(manifest | {"format": 1, "task": f"{task}:Wipe"}))
    assert "--task" in cli("eval", run)[2] and not witness.exists()
    assert cli("transfer", run, "-o", tmp_path / "plan", "--task", task)[0] == 0
    assert (tmp_path / "plan/task/own.py").read_text() == task.read_text()
    assert cli("export", run, "--format", "numpy", "-o", task, "--task", task, "--overwrite")[0] == 2


def test_a_task_from_a_notebook_is_named_by_its_class(tmp_path):
    def cell(source):
        exec(source, names := {"__name__": "builtins"})
        return names["Wipe"]

    pliant.train(cell(WIPE), tmp_path / "run", episodes=0, progress=False)
    scores = pliant.evaluate(tmp_path / "run").scores
    task_copy._trained_here.clear()
    with pytest.raises(InputError, match="notebook"):
        pliant.evaluate(tmp_path / "run")
    assert pliant.evaluate(tmp_path / "run", task=cell(WIPE)).scores == scores
    with pytest.raises(InputError, match="target_force differs"):
        pliant.evaluate(tmp_path / "run", task=cell(WIPE.replace("= 20.0", "= 70.0")))


def test_a_script_that_trains_its_own_task_does_not_train_again_when_its_run_is_opened(witness, tmp_path):
    script, run = tmp_path / "script.py", tmp_path / "run"
    script.write_text(f"{WIPE}\npliant.train(Wipe, {str(run)!r}, episodes=0, overwrite=True)\n{WITNESS}")
    subprocess.run([sys.executable, script], check=True, env=os.environ | {"PYTHONPATH": str(Path.cwd())})
    witness.unlink()
    script.unlink()
    assert pliant.evaluate(run).scores["force_peak_n"] > 0 and not witness.exists()


def test_a_changed_file_that_the_task_reads_is_noticed(tmp_path):
    (tmp_path / "force.txt").write_text("25")
    (tmp_path / "own.py").write_text(WIPE.replace("= 20.0", '= float(np.loadtxt(__file__[:-6] + "force.txt"))'))
    pliant.train(tmp_path / "own.py", tmp_path / "run", episodes=0, progress=False)
    (tmp_path / "force.txt").write_text("70")
    task_copy._trained_here.clear()
    with pytest.raises(InputError, match="target_force differs"):
        pliant.evaluate(tmp_path / "run")


def test_resuming_needs_the_same_code_and_going_on_from_a_run_does_not(tmp_path):
    task, run, options = tmp_path / "own.py", tmp_path / "run", {"algo": "ppo", "steps": 0, "progress": False}
    task.write_text(WIPE)
    pliant.train(task, run, settings=TINY_PPO, **options)
    task = task.rename(tmp_path / "moved.py")
    pliant.train(task, run, resume=True, **options)
    task.write_text(WIPE.replace("= 20.0", "= 25.0"))
    with pytest.raises(InputError, match="has changed"):
        pliant.train(task, run, resume=True, **options)
    more = pliant.train(task, start_from=run, **options).run
    assert [each.contact_task().target_force for each in (pliant.Run.load(run), more)] == [20, 25]


@pytest.mark.parametrize("name", ['a""";raise SystemError;"""', "back\\N{slash}\\", "two\nlines é"])
def test_a_files_name_stays_text_in_an_exported_module(tmp_path, name):
    (tmp_path / f"{name}.py").write_text(WIPE)
    pliant.train(tmp_path / f"{name}.py", tmp_path / "run", episodes=0, progress=False)
    task_copy._trained_here.clear()
    pliant.export(replace(pliant.Run.load(tmp_path / "run"), robot=name), tmp_path / "policy.py", format="numpy")
    assert runpy.run_path(str(tmp_path / "policy.py"))["__doc__"].count(name) == 2


def test_a_method_may_import_a_module_from_the_tasks_folder(tmp_path):
    (tmp_path / "late.py").write_text("FRICTION = 0.25\n")
    configure = "    def configure(self, scene):\n"
    assert configure in WIPE
    (tmp_path / "own.py").write_text(WIPE.replace(configure, f"{configure}        import late\n"))
    pliant.train(tmp_path / "own.py", tmp_path / "run", episodes=0, progress=False)
    (tmp_path / "late.py").unlink()
    task_copy._trained_here.clear()
    assert pliant.evaluate(tmp_path / "run").scores and "late" not in sys.modules


def test_a_changed_file_that_configure_reads_is_noticed(tmp_path):
    height = tmp_path / "height.txt"
    height.write_text("0")
    configure = "    def configure(self, scene):\n"
    reading = f"        scene.geom('drum').pos[0] = float(open({str(height)!r}).readline())\n"
    (tmp_path / "own.py").write_text(WIPE.replace(configure, configure + reading))
    pliant.train(tmp_path / "own.py", tmp_path / "run", episodes=0, progress=False)
    height.write_text("0.001")
    with pytest.raises(InputError, match="configured scene differs"):
        pliant.evaluate(tmp_path / "run")


def test_a_setting_without_a_unit_must_be_as_planned_in_an_export(made, tmp_path):
    settings = {"scene.measured": True, "wipe.stiffness": 1.03 * made[2].transfer.plan.settings["wipe.stiffness"]}
    with pytest.raises(pliant.PliantError, match="was made for stiffness"):
        pliant.export(made[1] / "plan", tmp_path / "out.csv", format="csv", settings=settings)


@pytest.mark.parametrize(("file", "cause"), [("parts/numbers.py", "an input"), ("scene.xml", "a model or a mesh")])
def test_no_file_of_a_task_is_overwritten(made, file, cause):
    home, moved, _ = made
    with pytest.raises(InputError, match=cause):
        pliant.evaluate(moved / "run", trace=home / file, overwrite=True)


def test_a_task_that_ends_before_it_is_scored_is_refused(tmp_path):
    (tmp_path / "own.py").write_text(f"{WIPE}    settling = 100.0\n")
    with pytest.raises(InputError, match="earlier settling"):
        pliant.train(tmp_path / "own.py", episodes=0, progress=False)
