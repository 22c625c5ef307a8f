"""Small inputs that once got a wrong verdict. Each must now get the right one for the right reason; its twin passes."""

import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from tests.inputs import DATA

CASES = DATA / "cases"
LISTED = {
    name: case
    for group in tomllib.loads((CASES / "cases.toml").read_text("utf-8")).values()
    for name, case in group.items()
}


def edited(file, old, new):
    """Returns a change that makes a twin: `old` becomes `new` in a file."""

    def change():
        text = Path(file).read_text("utf-8")
        assert old in text
        Path(file).write_text(text.replace(old, new), "utf-8")

    return change


def scaled(file, **factors):
    """Returns a change that multiplies columns of a file."""

    def change():
        header = Path(file).read_text("utf-8").partition("\n")[0]
        rows = np.loadtxt(file, delimiter=",", skiprows=1)
        rows *= [factors.get(name, 1) for name in header.split(",")]
        np.savetxt(file, rows, delimiter=",", header=header, comments="")

    return change


def recoded(file, encoding):
    return lambda: Path(file).write_text(Path(file).read_text(encoding), "utf-8")


def options(old, new):
    """Returns a change of the command line."""
    return (old, new)


L2_SHAPE = '<collision><origin xyz="0.25 0 0"/><geometry><box size="0.4 0.04 0.04"/></geometry></collision>'
L2_MASS = '<inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>'
OTHER_SIDE = edited("robots/post.xml", "0.9 0 1", "-0.9 0 1")
EXPECTED = {
    # name: (words of the violations, unchecked reasons or error; the changes that make its clean twin)
    "line": ("", []),
    "overshoot": ("", []),
    "starts-moving": ("acceleration A1 rest before the first row", [scaled("motion/starts_at_full_speed.csv", t=10)]),
    "two-rows": ("acceleration A1", [scaled("motion/two_rows.csv", t=4)]),
    "zigzag": ("velocity A1", [scaled("motion/zigzag.csv", t=1.5)]),
    "velocities": ("velocity A1 2.1", [scaled("motion/with_velocities.csv", t=1.5, v1=1 / 1.5)]),
    "torque-between": ("torque A6 52.0", [options("tool.mass=14", "tool.mass=10")]),
    "exact-times": ("velocity A1", [scaled("motion/retimed_whole_seconds.csv", q1=0.6)]),
    "nanoseconds": ("velocity A1", [scaled("motion/fast_rostopic_ns.csv", q1=0.15)]),
    "milliseconds": (
        "units.time=ms",
        [scaled("motion/fast_ms.csv", q1=0.15), edited("motion/fast_ms.csv", "time", "t_ms")],
    ),
    "limits-in-degrees": (
        "limits.lower never widen degrees",
        [edited("motion/degrees.toml", "120", "2"), options("turn_200deg", "slow_descent")],
    ),
    "time": ("", []),
    "orientation": ("W, P, R columns.ignore", [options("--base", "--set columns.ignore=W,P,R --base")]),
    "pose-load": ("torque", [scaled("columns/poses_force_x.csv", force_z=0.05)]),
    "joint-load": ("torque", [scaled("columns/joints_f_x.csv", f_z=0.05)]),
    "utf-16": ("encoding UTF-8", [recoded("columns/utf-16.csv", "utf-16")]),
    "cp1252": ("encoding UTF-8", [recoded("columns/cp1252.csv", "cp1252")]),
    "tip-under-floor": ("collision tool/line cell/floor", [edited("cell/tip_under_floor.csv", "-0.15", "0.01")]),
    "ploughing": ("collision tool/rod cell/block stiffness", [edited("cell/table_contact.xml", "0 .2", "0 .1")]),
    "through-floor": ("collision robot/quill cell/floor", [options("0,0,1", "0,0,1.31")]),
    "drawn-floor": ("collision cell/ground", [options("into_floor", "sweep")]),
    "drawn-tool": ("collision tool/rod cell/block", [edited("cell/table.xml", "0 .2", "0 .1")]),
    "drawn-cell": ("collision cell/pillar", [edited("cell/contype0.xml", ".6 0 .5", "-.6 0 .5")]),
    "flex": ("flex curtain boxes", [options("flex.xml", "table.xml")]),
    "millimetres": (
        "pillar millimetres",
        [edited("cell/millimetres.xml", '600 0 500" size="100 100 500', '-.6 0 .5" size=".1 .1 .5')],
    ),
    "height-field": ("pile height field boxes", [options("hfield.xml", "table.xml")]),
    "one-bound": ("position j2", [scaled("robots/elbow.csv", q2=0.39)]),
    "no-shape": (
        "collision no shape: l2",
        [edited("robots/link_without_shape.urdf", '<link name="l2">', f'<link name="l2">{L2_SHAPE}'), OTHER_SIDE],
    ),
    "no-mass": (
        "torque no mass: l2",
        [edited("robots/link_without_mass.urdf", '<link name="l2">', f'<link name="l2">{L2_MASS}')],
    ),
    "other-package": ("collision robot/l2 cell/post", [OTHER_SIDE]),
    "xacro": (
        "xacro Expand",
        [
            edited("robots/macros.urdf.xacro", '<xacro:shape length="0.5"/>', L2_SHAPE),
            OTHER_SIDE,
            edited(
                "robots/macros.urdf.xacro",
                '<xacro:include filename="gripper.xacro"/><xacro:gripper parent="tool0"/>',
                "",
            ),
        ],
    ),
    "armature": ("torque j2 12.0", [scaled("robots/fast.csv", t=1.6)]),
    "pair": ("collision robot/g2 cell/post", [OTHER_SIDE]),
    "wall": ("collision robot/g2 wall", [edited("robots/wall_in_robot_file.xml", ".9 0 0", "1.03 0 0")]),
    "tendon": ("position tendon t range", [edited("robots/tendon_range.xml", ' range="-1 1"', "")]),
    "fingers": ("collision cell/post", [scaled("robots/fingers_open.csv", finger=0.5)]),
}


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a case's command in a copy of the cases' folder: (status, JSON)."""
    monkeypatch.chdir(shutil.copytree(CASES, tmp_path / "cases"))

    def call(command):
        output = ["-o", "plan", "--overwrite"] if command.startswith("transfer") else []
        return cli(*shlex.split(command), *output, "--json")[:2]

    return call


@pytest.mark.parametrize("name", LISTED)
def test_a_case_has_the_right_outcome_and_its_twin_passes(run, name):
    command, (words, changes) = LISTED[name]["run"], EXPECTED[name]
    status, result = run(command)
    assert status in LISTED[name]["status"]
    said = str([result.get(key) for key in ("error", "violations", "unchecked", "reasons")])
    assert all(word in said for word in words.split()), said

    for change in changes:
        if callable(change):
            change()
        else:
            command = command.replace(*change)
    status, result = run(command)
    assert (status, result.get("violations"), result.get("unchecked")) == (0, [], []), result


def test_a_time_column_keeps_its_58_seconds_and_the_result_says_what_it_read(run):
    read = run(LISTED["time"]["run"])[1]["read"]
    assert (read["duration_s"], read["columns"], read["ignored"]) == (58, ["time_from_start", "x", "y", "z"], [])
    assert (read["flange"], read["shapes"]) == ("flange", 9)
    assert np.loadtxt("plan/joints.csv", delimiter=",", skiprows=1)[-1, 0] == pytest.approx(58, abs=0.01)


def test_a_slow_descent_never_dives_below_its_last_pose(run):
    run(LISTED["overshoot"]["run"])
    assert np.loadtxt("plan/poses.csv", delimiter=",", skiprows=1)[:, 3].min() > 0.45 - 0.0005
