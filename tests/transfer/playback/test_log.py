"""The log holds a plan's own phases, and logs of format 1 still open."""

import csv
import itertools
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant.errors import InputError
from pliant.toolkit.trajectory import Phase
from pliant.transfer.playback.log import read_log
from tests.inputs import DATA
from tests.transfer.playback.bench import play, swing, undisturbed


def test_any_number_of_phases_is_logged_under_their_own_names_and_scored(tmp_path):
    names, ends = ["approach", "task", "lift 1", "task", "wave"], [0, 40, 100, 180, 250, len(swing().poses) - 1]
    phases = tuple(Phase(name, *span) for name, span in zip(names, itertools.pairwise(ends), strict=True))
    plan = replace(swing(), trajectory=replace(swing().trajectory, phases=phases))
    result = play(plan, log=tmp_path / "log.csv")[0]
    log = read_log(tmp_path / "log.csv", plan)[0]
    assert [name for name, _ in itertools.groupby(log.phase[log.on_plan])] == names
    assert log.sample[log.phase == "lift 1"].tolist() == list(range(101, 180))
    assert result.scores == undisturbed(swing())[0].scores


def test_a_log_of_format_1_gives_the_numbers_in_its_file():
    path = DATA / "format1" / "log.csv"
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    log = read_log(path, pliant.Plan.load(DATA / "format1" / "plan"))[0]
    assert log.phase.tolist() == [row["phase"] for row in rows]
    assert np.array_equal(log.measured, [[float(row[f"measured_q{n}"]) for n in range(1, 8)] for row in rows])


def test_a_log_without_one_of_the_plans_joints_is_refused(tmp_path):
    text = (DATA / "format1" / "log.csv").read_text()
    (tmp_path / "log.csv").write_text(text.replace("_q7", "_other"))
    with pytest.raises(InputError, match="lacks the column planned_q7"):
        read_log(tmp_path / "log.csv", pliant.Plan.load(DATA / "format1" / "plan"))
