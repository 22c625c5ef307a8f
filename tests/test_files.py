"""Pose and joint files as people save them."""

import numpy as np
import pytest

from pliant.errors import InputError
from pliant.transfer import tables
from pliant.transfer.files import read_joints, read_poses
from pliant.transfer.settings import UnitSettings

CLEAN = "t,x,y,z,qw,qx,qy,qz\n0,0.5,-0.1,0.4,0,0,1,0\n0.5,0.55,0,0.4,0,0.6,0.8,0\n1.25,0.6,0.125,0.45,0,0,1,0\n"
JOINTS = "t,q1,q2,q3,q4,q5,q6,q7\n0,0,0.5,0,-1,0,1,0\n1,0.1,0.5,0,-1,0,1,0.25\n"


def poses(tmp_path, text, **units):
    (tmp_path / "file.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_poses(tmp_path / "file.csv", UnitSettings(**units))


def joints(tmp_path, world, text, **units):
    (tmp_path / "file.csv").write_text(text)
    return read_joints(tmp_path / "file.csv", world, UnitSettings(**units))


def each_line(change):
    return "\n".join(change(line) for line in CLEAN.splitlines())


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "  "),
        CLEAN.upper().replace(",", " , "),
        "Path for x, y and z\n\n,,,\n" + CLEAN.replace("\n0.5", "\n\n,,,,,,,\n# a note\n0.5") + "\n\n",
        "Größe,,\n".encode("cp1252") + CLEAN.encode(),
        "# " + CLEAN,
        CLEAN.replace("qz\n", "qz\n[s],m,m,m,-,-,-,-\n"),
        CLEAN.replace("qz\n", "qz\n-,-,-,-,-,-,-,-\n"),
        each_line(lambda line: line + (",x_dot" if "x" in line else ",9")),
        CLEAN + CLEAN.splitlines()[-1],
        each_line(lambda line: ",".join(reversed(line.split(",")))),
        each_line(lambda line: ",".join(f'"{cell.replace(".", ",")}"' for cell in line.split(","))),
        each_line(lambda line: f"label,{line},"),
        "Time [ms],X (mm),y_cm,z,q_w,q_x,q_y,q_z\n"
        "0,500,-10,0.4,0,0,1,0\n500,550,0,0.4,0,0.6,0.8,0\n1250,600,12.5,0.45,0,0,1,0",
    ],
)
def test_the_same_poses_however_they_are_saved(tmp_path, text):
    found, clean = poses(tmp_path, text), poses(tmp_path, CLEAN)
    for name in ("t", "position", "quaternion"):
        np.testing.assert_allclose(getattr(found, name), getattr(clean, name), atol=1e-15)
    assert found.position.tolist()[1] == pytest.approx([0.55, 0, 0.4])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.55", "550"), "row 3: x = 550 looks like millimetres"),
        (CLEAN.replace("1.25,", "0.25,"), "row 4: time runs backwards"),
        (CLEAN.replace("1.25,", "0.5,"), "row 4: time stands still"),
        (CLEAN.replace("0.5,0.55", "#N/A,0.55"), "row 3: t is '#N/A'"),
        (CLEAN.replace("0.55", "NaN"), "row 3: x is nan"),
        ("Title\n\n" + CLEAN.replace("0.55", ""), "row 5: x is '', not a number"),
        (CLEAN.replace("0.6,0.8", "0,0"), "row 3: the quaternion is zero"),
        (CLEAN.replace("0.55", "0,55"), "row 3: 9 values under 8 headings"),
        (CLEAN.replace(",", ";").replace("0.55", "1.000,5"), "thousands"),
        (CLEAN.replace("qz", "other"), "lacks the column qz"),
        (CLEAN.replace("qw,qx,qy,qz", "n,roll,pitch,yaw"), "may be an orientation"),
        (CLEAN.replace("t,x", "t,x_ft"), "column x is in 'ft'"),
        (CLEAN.replace("qz", "x"), "two columns mean x"),
        (CLEAN.partition("\n")[2], "no header"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.partition("\n")[0], "no rows"),
        ("", "no header"),
    ],
)
def test_a_bad_pose_file_names_the_row_and_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        poses(tmp_path, text)


def test_units_can_be_declared_by_a_setting(tmp_path, iiwa):
    assert poses(tmp_path, "x,y,z\n500,0,400", length="mm").position.tolist() == [[0.5, 0, 0.4]]
    assert joints(tmp_path, iiwa, JOINTS.replace("0.25", "90"), angle="deg").joints[1, 6] == pytest.approx(np.pi / 2)


@pytest.mark.parametrize("names", ["A{}", "joint_{}", "lbr_A{}", "Q{} [rad]"])
def test_joints_go_by_name_or_number(tmp_path, iiwa, names):
    text = "time," + ",".join(names.format(n) for n in range(1, 8)) + "\n" + JOINTS.partition("\n")[2]
    assert joints(tmp_path, iiwa, text).joints[1].tolist() == [0.1, 0.5, 0, -1, 0, 1, 0.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JOINTS.replace("0.25", "45"), "row 3: q7 = 45 looks like degrees"),
        (JOINTS.replace("q7", "gripper"), "6 joint columns .* has 7 joints"),
        (JOINTS.replace(",0.25", ""), "row 3: 7 values under 8 headings"),
        (JOINTS.replace("t,", "n,"), "no column t"),
    ],
)
def test_a_bad_joint_file_names_the_row_and_the_cause(tmp_path, iiwa, text, message):
    with pytest.raises(InputError, match=message):
        joints(tmp_path, iiwa, text)


def test_too_many_rows_are_refused(tmp_path):
    with pytest.raises(InputError, match="limit of 1,000,000 rows"):
        poses(tmp_path, "x,y,z\n" + "0,0,0\n" * (tables.MAX_ROWS + 1))
