"""`pliant eval`."""

import numpy as np
import pytest


def test_eval_writes_a_trace_and_takes_a_task_frame(cli, wall_job, tmp_path):
    run, frame = wall_job.training.path, "0.2,0,0.9,0.924,0,0.383,0"
    result = cli("eval", run, "--trace", tmp_path / "trace.csv", "--json")[1]
    trace = np.genfromtxt(tmp_path / "trace.csv", delimiter=",", names=True)
    assert trace.dtype.names == ("t", "x", "y", "z", "force", "stiffness")
    assert np.sqrt(np.mean((trace["force"][trace["t"] >= 1.5] - 50) ** 2)) == pytest.approx(
        result["force_rms_n"], rel=0.01
    )
    assert cli("eval", run, "--task-frame", frame, "--json")[1]["force_rms_n"] == pytest.approx(
        result["force_rms_n"], abs=1e-4
    )
