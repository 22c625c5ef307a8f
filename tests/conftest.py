import json
import os

import numpy as np
import pytest

os.environ.setdefault("MUJOCO_GL", "disable")  # dm_control looks for a display on import
os.environ.setdefault("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # the tests' time in JAX is mostly compilation
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # tests run side by side
if "PYTEST_XDIST_WORKER" in os.environ and hasattr(os, "sched_setaffinity"):
    # A core for each worker: two thread pools on the same cores would spend their time waiting for each other.
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, cores[int(os.environ["PYTEST_XDIST_WORKER"][2:]) % 2 :: 2] or cores)

import pliant
from pliant import storage
from pliant.cli.main import main
from pliant.workflows.options import Options, Target


@pytest.fixture(scope="session", autouse=True)
def own_data_home(tmp_path_factory):
    """The record of trusted tasks is kept there, and the user's real one is left alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def cli(capsys):
    """Run a command in this process: (status, the JSON or text of standard output, standard error)."""

    def call(*arguments):
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return status, json.loads(out) if "--json" in arguments else out, err

    return call


@pytest.fixture(scope="session")
def iiwa():
    return Target("iiwa14").world(Options({}))


@pytest.fixture(scope="session")
def wall_job(tmp_path_factory):
    """The whole job on the paper's wall."""
    out = tmp_path_factory.mktemp("wall") / "out"
    return pliant.run("wall", out, episodes=60, settings={"randomize": False}, progress=False)


@pytest.fixture
def circle(tmp_path):
    """Write a timed circle in front of the robot, with the tool down. Keywords change columns; None drops one."""

    def write(name="circle.csv", seconds=4.0, count=200, **changes):
        s = np.linspace(0, 1, count)
        angle = 2 * np.pi * pliant.minimum_jerk(s, 1)
        columns = {"t": seconds * s, "x": 0.55 + 0.08 * np.cos(angle), "y": 0.08 * np.sin(angle), "z": 0.4 + 0 * s}
        columns |= {"qw": 0 * s, "qx": 0 * s, "qy": 1 + 0 * s, "qz": 0 * s}
        for key, change in changes.items():
            columns[key] = change(columns) if callable(change) else change
        storage.write_csv(tmp_path / name, {key: value + 0 * s for key, value in columns.items() if value is not None})
        return tmp_path / name

    return write
