"""Pose and joint files as people save them."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from pliant.errors import InputError
from pliant.models.fingers import Finger
from pliant.settings import parse_assignments
from pliant.transfer.files import read_joints, read_poses, tables
from pliant.transfer.files.settings import ColumnSettings, UnitSettings
from pliant.workflows.options import Options

CLEAN = "t,x,y,z,qw,qx,qy,qz\n0,0.5,-0.1,0.4,0,0,1,0\n0.5,0.55,0,0.4,0,0.6,0.8,0\n1.25,0.6,0.125,0.45,0,0,1,0\n"
JOINTS = "t,q1,q2,q3,q4,q5,q6,q7\n0,0,0.5,0,-1,0,1,0\n1,0.1,0.5,0,-1,0,1,0.25\n"


def saved(tmp_path, text):
    (tmp_path / "file.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tmp_path / "file.csv"


def poses(tmp_path, text, ignore=(), **units):
    return read_poses(saved(tmp_path, text), UnitSettings(**units), ColumnSettings(ignore))


def joints(tmp_path, world, text, ignore=(), **units):
    return read_joints(saved(tmp_path, text), world, UnitSettings(**units), ColumnSettings(ignore))


def extended(text, headings, cell="7.5"):
    """The file with more columns. `cell` is what each holds; `{row}` in it counts the rows."""
    header, *rows = text.splitlines()
    count = len(headings.split(","))
    return "\n".join(
        [f"{header},{headings}", *(line + f",{cell.format(row=n)}" * count for n, line in enumerate(rows))]
    )


def each_joint(pattern, start=1):
    return ",".join(pattern.format(start + joint) for joint in range(7))


def sweep(times, angle=1.0, heading="t"):
    """A joint file in which the first joint turns smoothly by `angle`, with its times written as given."""
    turn = angle * (1 - np.cos(np.linspace(0, np.pi, len(times)))) / 2
    rows = [f"{time},{q:.9f},0.5,0,-1,0,1,0" for time, q in zip(times, turn, strict=True)]
    return "\n".join([f"{heading},{each_joint('q{}')}", *rows])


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
        (CLEAN.encode("utf-16"), "encoding is not UTF-8"),
        (CLEAN.encode("utf-16-le"), "encoding is not UTF-8"),
        (CLEAN.replace("t,", "t [µs],").encode("cp1252"), "encoding is not UTF-8"),
        ("x,y,z\n0,0,1\n10,0,1", "x runs from 0 to 10, which looks like millimetres"),
        ("x_mm;y_mm;z_mm\n950;0;300\n1,050;0;300", "row 3: x_mm is '1,050' among whole numbers"),
        ("x_mm;y_mm;z_mm\n950;0;300\n1.050;0;300", "row 3: x_mm is '1.050' among whole numbers"),
        ('x,y,z,note\n0.5,0,0.3,"two\nlines"', "row 3: a quoted cell does not end"),
        ("t,x,y,z\n45352.5,0.5,0,0.3\n45352.500011574,0.5,0.1,0.3", "date in days"),
        ("x,y,z\n15,0,12", "z = 12 looks like millimetres, centimetres or inches"),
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


UNTIMED = "x,y,z\n0.5,-0.1,0.4\n0.55,0,0.4\n0.6,0.125,0.45\n"
FREE = "t,x,y,z\n0,0.5,-0.1,0.4\n0.5,0.55,0,0.4\n1.25,0.6,0.125,0.45\n"
TURNED = "x,y,z,qw,qx,qy,qz\n0.5,-0.1,0.4,0,0,1,0\n0.55,0,0.4,0,0,1,0\n0.6,0.125,0.45,0,0,1,0\n"
LOADED = extended(CLEAN, "fx,fy,fz", "{row}")


def axes(pattern, letters="xyz"):
    return ",".join(pattern.format(letter) for letter in letters)


@pytest.mark.parametrize(
    ("time", "position", "quaternion", "force"),
    [
        ("time_from_start", "pos_{}", "quat_{}", "force_{}"),
        ("Time (seconds)", "Position {} [m]", "Q{}", "F{} [N]"),
        ("elapsed_s", "p{}", "orientation.{}", "f_{}"),
        ("stamp", "field.pose.position.{}", "field.pose.orientation.{}", "field.wrench.force.{}"),
        ("__time", "/arm/tcp/pose/position/{}", "/arm/tcp/pose/orientation/{}", "/ft/wrench/force/{}"),
        ("t", "transform.translation.{}", "transform.rotation.{}", "tcp_force_{}_N"),
    ],
)
def test_the_usual_spellings_of_a_pose(tmp_path, time, position, quaternion, force):
    header = ",".join([time, axes(position), axes(quaternion, "wxyz"), axes(force)])
    found = poses(tmp_path, header + "\n" + LOADED.partition("\n")[2])
    assert found.t.tolist() == [0, 0.5, 1.25]
    assert found.position[1].tolist() == [0.55, 0, 0.4]
    assert found.quaternion[1].tolist() == [0, 0.6, 0.8, 0]
    assert found.force[2].tolist() == [2, 2, 2]
    assert found.source.columns == tuple(header.split(","))
    assert found.source.duration == 1.25


def rostopic(names, extra=""):
    """What `rostopic echo -p /joint_states` prints. A joint's position is a tenth of the last digit of its name."""
    fields = ("name", "position", "velocity", "effort")
    arrays = [f"field.{field}{index}" for field in fields for index in range(len(names))]
    lines = [",".join(["%time,field.header.seq,field.header.stamp,field.header.frame_id", *arrays])]
    for row in range(3):
        stamp = 1_700_000_000_123_456_789 + row * 1_000_001
        cells = [stamp + 777 * row**2, 40 + row, stamp, "", *names]
        cells += [int(name[-1]) / 10 for name in names] + [-int(name[-1]) for name in names] + [30.5] * len(names)
        lines.append(",".join(map(str, cells)))
    return "\n".join(lines) + extra


@pytest.mark.parametrize("name", ["lbr_A{}", "iiwa_joint_{}"])
def test_a_ros_log_is_read_by_its_names_and_stamps(tmp_path, iiwa, name):
    motion = joints(tmp_path, iiwa, rostopic([name.format(number) for number in (3, 1, 2, 7, 6, 5, 4)]))
    assert motion.t.tolist() == [0, 0.001000001, 0.002000002]
    assert motion.joints[0].tolist() == [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]
    assert motion.velocity[0].tolist() == [-1, -2, -3, -4, -5, -6, -7]
    assert {"%time", "field.effort0"} < set(motion.source.ignored)
    assert {"field.header.stamp", "field.name0"} < set(motion.source.columns)


def test_ros_names_that_change_or_are_foreign_are_refused(tmp_path, iiwa):
    text = rostopic(each_joint("A{}").split(","))
    with pytest.raises(InputError, match=r"row 4: field\.name0 changes"):
        joints(tmp_path, iiwa, "A2,A1".join(text.rsplit("A1,A2", 1)))
    with pytest.raises(InputError, match="6 joint columns"):
        joints(tmp_path, iiwa, text.replace("A3", "elbow"))


def test_names_in_a_list_give_the_order(tmp_path, iiwa):
    names = '"' + str([f"A{number}" for number in range(7, 0, -1)]) + '"'
    text = f"Time,name,{each_joint('position_{}', 0)}\n0,{names},0.7,0.6,0.5,0.4,0.3,0.2,0.1"
    assert joints(tmp_path, iiwa, text).joints.tolist() == [[0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7]]


def test_an_rtde_recording(tmp_path, iiwa):
    text = JOINTS.replace("t,", "timestamp,").replace(each_joint("q{}"), each_joint("actual_q_{}", 0))
    for name in ("actual_qd", "target_q", "target_qd", "target_moment", "actual_current", "joint_temperatures"):
        text = extended(text, each_joint(name + "_{}", 0), "0.25")
    text = extended(text, axes("actual_TCP_force_{}", "012"), "4")
    text = extended(text, axes("actual_TCP_force_{}", "345"), "0").replace(",", " ")
    with pytest.raises(InputError, match=r"actual_q_0 and target_q_0.*columns\.ignore"):
        joints(tmp_path, iiwa, text)
    motion = joints(tmp_path, iiwa, text, ignore=("TARGET_q*",))
    assert (motion.joints[1, 0], motion.velocity[1, 6], motion.force[1, 2]) == (0.1, 0.25, 4)


def test_rtde_poses_turn_by_their_rotation_vector(tmp_path):
    vectors = np.array([[0, 0, 0], [0, 3.14, 0], [2.2, -2.2, 0.3], [4, 1, 0]])
    rows = [f"{row} 0.5 0 0.3 {x} {y} {z}" for row, (x, y, z) in enumerate(vectors)]
    found = poses(tmp_path, "\n".join(["timestamp " + axes("actual_TCP_pose_{}", "012345").replace(",", " "), *rows]))
    np.testing.assert_allclose(found.quaternion, Rotation.from_rotvec(vectors).as_quat()[:, [3, 0, 1, 2]], atol=1e-15)


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("sec,nanosec", ["7,999000000", "8,0", "8,250000000"]),
        ("header.stamp.secs,header.stamp.nsecs", ["1700000000,999000000", "1700000001,0", "1700000001,250000000"]),
        ("timestamp", ["1700000000.999", "1700000001", "1700000001.25"]),
        ("t_ns", ["1700000000999000001", "1700000001000000001", "1700000001250000001"]),
        ("%time,field.header.stamp", ["1700000000999000001,0", "1700000001000000001,0", "1700000001250000001,0"]),
        ("t,timestamp", ["0,1700000000999", "0.001,1700000001000", "0.251,1700000001250"]),
        ("time", ["2024-02-28 23:59:59.999", "2024-02-29 00:00:00", "2024-02-29T01:00:00.25+01:00"]),
        (",time", ["0,0 days 00:00:00", "1,0 days 00:00:00.001000", "2,0 days 00:00:00.251000"]),
        ("", ["2024-01-01 12:00:00.000", "2024-01-01 12:00:00.001", "2024-01-01 12:00:00.251"]),
        ("Unnamed: 0,t [µs]", ["0,0", "5,1000", "6,251000"]),
    ],
)
def test_clocks_are_read_exactly(tmp_path, iiwa, heading, cells):
    assert joints(tmp_path, iiwa, sweep(cells, heading=heading)).t.tolist() == [0, 0.001, 0.251]


def test_clocks_that_disagree_are_refused(tmp_path, iiwa):
    text = sweep(["0,0", "1,0.1", "2,0.2"], heading="t,time_from_start")
    with pytest.raises(InputError, match="two columns mean the time, and disagree"):
        joints(tmp_path, iiwa, text)
    assert joints(tmp_path, iiwa, text, ignore=("t",)).source.duration == 0.2


@pytest.mark.parametrize(
    ("times", "angle", "unit"),
    [
        (range(0, 510, 10), 2, "ms"),
        (range(500), 2, "ms"),
        (range(0, 400, 2), 0.01, "ms"),
        (np.arange(4000) / 4, 1, "ms"),
        ([0, 100], 0.7, "ms"),
        ([0, 500, 1000], 1, "ms"),
        (range(51), 2, "ms"),
        (range(0, 2_000_000, 4000), 1, "us"),
        (range(0, 10**9, 10**7), 0, "ns"),
        (range(1_700_000_000_000, 1_700_000_000_003), 1, "ms"),
        (range(1_700_000_000_000_000, 1_700_000_000_003_000, 1000), 1, "us"),
    ],
)
def test_times_that_are_hardly_seconds_need_their_unit(tmp_path, iiwa, times, angle, unit):
    with pytest.raises(InputError, match=f"does not look like seconds.*t_{unit}.*t_s.*units.time={unit}"):
        joints(tmp_path, iiwa, sweep(times, angle))
    seconds = (times[-1] - times[0]) * {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}[unit]
    assert joints(tmp_path, iiwa, sweep(times, angle), time=unit).source.duration == pytest.approx(seconds)
    assert joints(tmp_path, iiwa, sweep(times, angle, "t_s")).source.duration == times[-1] - times[0]


@pytest.mark.parametrize(
    ("times", "angle"),
    [
        ([0, 1, 2, 3], 0.01),
        ([0, 5, 10], 0.1),
        ([0, 30, 60], 0.5),
        ([0, 600], 0),
        (range(21), 1),
        (np.arange(20_000) / 25, 0.001),
        ([0.1, 0.5, 1.1], 1),
        (np.cumsum([0] + [4, 6] * 12), 20),
        (np.cumsum([0] + [4, 6] * 12) / 1000, 1),
        (np.cumsum([0] + [10, 11] * 50) / 1000, 1),
        (np.cumsum([0] + [5, 6, 5] * 20) / 10, 1),
        (np.cumsum([0] + [10] * 50 + [11] + [10] * 50) / 1000, 1),
        (np.cumsum([0] + [1000, 1001, 999] * 50) / 1e6, 1),
    ],
)
def test_seconds_are_read_as_written(tmp_path, iiwa, times, angle):
    assert joints(tmp_path, iiwa, sweep(times, angle), angle="rad").t.tolist() == list(times)


def test_slow_poses_are_seconds_until_they_look_like_a_log_in_milliseconds(tmp_path):
    def line(times):
        return "t,x,y,z\n" + "\n".join(f"{time},0.5,{0.1 * time / times[-1]},0.3" for time in times)

    for times in (range(200), range(0, 60, 2), [0, 5, 10], [0, 60]):
        assert poses(tmp_path, line(times)).t.tolist() == list(times)
    for times in (range(1000), range(0, 500, 10), [0, 1000, 2000]):
        with pytest.raises(InputError, match=r"units\.time=ms"):
            poses(tmp_path, line(times))


@pytest.mark.parametrize(
    ("step", "decimals", "start"),
    [(1 / 175, 4, 0), (1 / 175, 3, 0), (1 / 30, 3, 12.3456), (4 / 199, 6, 0), (3 / 199, 4, 0), (1e-3, 9, 1.7e9)],
)
def test_an_even_rate_that_the_decimals_cannot_express_is_even(tmp_path, iiwa, step, decimals, start):
    t = joints(tmp_path, iiwa, sweep([f"{start + row * step:.{decimals}f}" for row in range(200)])).t
    np.testing.assert_allclose(np.diff(t), step, rtol=1e-9)


@pytest.mark.parametrize(
    ("text", "headings", "cell"),
    [
        *[(UNTIMED, name, "{row}.5") for name in ("Zeit", "dt", "s", "tempo", "feed [mm/s]", "current_time", "step")],
        *[(TURNED, name, "{row}0") for name in ("Zeit", "when", "speed", "ticks", "")],
        (TURNED, "Uhr", "12:00:0{row}"),
        *[(FREE, name, "0") for name in ("W,P,R", "A,B,C", "alpha", "theta", "e1", "r11", "i,j,k", "spin", "rx,ry,rz")],
        *[
            (text, name, "900")
            for text in (UNTIMED, CLEAN, JOINTS)
            for name in ("load", "Kraft_z", "fz", "mx", "payload_kg", "F", "thing [N]", "u_x,u_y,u_z", "h1,h2,h3", "力")
        ],
        *[(JOINTS, name, "9") for name in ("torque_0,torque_1,torque_2", "wrench.torque.x", "currentForce", "contact")],
        (JOINTS, "weight", "12 kg"),
        (LOADED, "mx,my,mz", "3"),
        (CLEAN, "stroke", "{row}"),
        (JOINTS, each_joint("ang_speed{}"), "1"),
    ],
)
def test_a_column_that_could_matter_is_refused_until_it_is_ignored(tmp_path, iiwa, text, headings, cell):
    def read(**options):
        longer = extended(text, headings, cell)
        return joints(tmp_path, iiwa, longer, **options) if text is JOINTS else poses(tmp_path, longer, **options)

    with pytest.raises(InputError, match=re.escape(headings.split(",")[-1] or "Unnamed: 7")) as refusal:
        read()
    remedy = re.search(r"--set '(columns\.ignore=.*)'", str(refusal.value))[1]
    ignore = Options(parse_assignments([remedy]))[ColumnSettings].ignore
    assert len(read(ignore=ignore).source.ignored) == len(headings.split(","))


@pytest.mark.parametrize("text", [UNTIMED, FREE, TURNED, CLEAN, JOINTS])
@pytest.mark.parametrize(
    ("headings", "cell"),
    [
        ("id,seq,index,i,Unnamed: 0,point_id,path,frame", "{row}"),
        ("temperature,Temp [°C],motor_current,digital_in_0,gripper,status", "2{row}"),
        ("note,operator", "fine"),
        (each_joint("tau{}") + "," + each_joint("effort_{}"), "-3.5"),
        ("load,mx", "0"),
        (each_joint("q{} [Nm]"), "2"),
    ],
)
def test_harmless_columns_are_listed_as_ignored(tmp_path, iiwa, text, headings, cell):
    longer = extended(text, headings, cell)
    found = joints(tmp_path, iiwa, longer) if text is JOINTS else poses(tmp_path, longer)
    assert found.source.ignored == tuple(headings.split(","))


@pytest.mark.parametrize("headings", ["whatever", "roll,pitch,yaw", "vx,vy,vz", "nx,ny,nz", "speed", "s", "dt"])
def test_a_complete_file_may_have_other_columns(tmp_path, iiwa, headings):
    assert poses(tmp_path, extended(CLEAN, headings)).source.ignored == tuple(headings.split(","))
    assert joints(tmp_path, iiwa, extended(JOINTS, headings + ",x,y,z")).force is None


@pytest.mark.parametrize("setting", ["t [s]", "T", '["T [S]"]', "[t,other]", "t*"])
def test_a_column_that_would_be_used_can_be_ignored(tmp_path, setting):
    ignore = Options(parse_assignments([f"columns.ignore={setting}"]))[ColumnSettings].ignore
    found = poses(tmp_path, CLEAN.replace("t,", "t [s],"), ignore)
    assert (found.t, found.source.ignored, found.source.duration) == (None, ("t [s]",), None)


def test_a_repeated_pose_keeps_its_other_load(tmp_path):
    found = poses(tmp_path, "x,y,z,fx,fy,fz\n0.5,0,0.3,0,0,0\n0.5,0,0.3,0,0,0\n0.5,0,0.3,0,0,-900\n0.6,0,0.3,0,0,0")
    assert found.force[:, 2].tolist() == [0, -900, 0]


@pytest.mark.parametrize(
    ("velocity", "acceleration"),
    [
        ("v{}", "a{}"),
        ("qd{}", "qdd{}"),
        ("q{} [deg/s]", "q{} (deg/s^2)"),
        ("dq_{}", "ddq_{}"),
        ("q{}_vel", "q{}_acc"),
        ("q{}_dot", "q{}_ddot"),
        ("A{}_velocity_deg_s", "A{} acceleration [°/s²]"),
        ("/joint_states/lbr_A{}/velocity", "acc_j{}"),
    ],
)
def test_velocities_and_accelerations_follow_the_unit_of_the_positions(tmp_path, iiwa, velocity, acceleration):
    text = extended(extended(JOINTS, each_joint(velocity), "90"), each_joint(acceleration), "180")
    motion = joints(tmp_path, iiwa, text.replace(each_joint("q{}"), each_joint("q{}_deg")))
    np.testing.assert_allclose(motion.velocity, np.full((2, 7), np.pi / 2))
    np.testing.assert_allclose(motion.acceleration, np.full((2, 7), np.pi))


def test_velocities_are_for_all_joints_or_none(tmp_path, iiwa):
    with pytest.raises(InputError, match=r"2 velocity columns \(v1, v2\).*columns\.ignore"):
        joints(tmp_path, iiwa, extended(JOINTS, "v1,v2"))
    motion = joints(tmp_path, iiwa, extended(JOINTS, each_joint("a{}")))
    assert (motion.velocity, motion.acceleration, len(motion.source.ignored)) == (None, None, 7)


def test_small_angles_in_degrees_are_refused(tmp_path, iiwa):
    with pytest.raises(InputError, match="looks like degrees"):
        joints(tmp_path, iiwa, f"t,{each_joint('q{}')}\n0,0,5,0,-5,0,0,0")


def test_fingers_go_by_name(tmp_path, iiwa):
    world = replace(iiwa, fingers={"finger_joint1": Finger(True, 0, 0.04, np.nan, 0)})
    assert joints(tmp_path, world, JOINTS).fingers == {}
    motion = joints(tmp_path, world, extended(JOINTS, "Finger_Joint1 [mm],finger_joint1_velocity", "{row}0"))
    assert motion.fingers["finger_joint1"].tolist() == [0, 0.01]
    motion = joints(tmp_path, world, rostopic(["finger_joint1", *each_joint("A{}").split(",")]))
    assert (motion.fingers["finger_joint1"][0], motion.joints[0, 6]) == (0.1, 0.7)
    with pytest.raises(InputError, match="looks like millimetres"):
        joints(tmp_path, world, extended(JOINTS, "finger_joint1", "4"))


@pytest.mark.parametrize("heading", ["gripper", "width", "q8", "pince", "gripper_state"])
def test_a_column_that_could_be_a_finger_is_refused(tmp_path, iiwa, heading):
    world = replace(iiwa, fingers={"left": Finger(True, 0, 0.04, np.nan, 0)})
    with pytest.raises(InputError, match=f"{heading}.*left.*columns.ignore"):
        joints(tmp_path, world, extended(JOINTS, heading, "0.02"))
    assert joints(tmp_path, world, extended(JOINTS, heading, "0.02"), ignore=(heading,)).fingers == {}
    with pytest.raises(InputError, match="gripper may be a finger"):
        read_poses(saved(tmp_path, extended(CLEAN, "gripper")), UnitSettings(), fingers=world.fingers)


@pytest.mark.parametrize(
    "header", ["t," + each_joint("q{} [°]"), "t," + each_joint("q{}_°"), "t_µs," + each_joint("q{}")]
)
def test_a_unit_in_another_encoding_names_the_encoding(tmp_path, iiwa, header):
    text = header + "\n" + JOINTS.partition("\n")[2]
    assert len(joints(tmp_path, iiwa, text).t) == 2
    with pytest.raises(InputError, match="encoding is not UTF-8"):
        joints(tmp_path, iiwa, text.encode("cp1252"))


def test_another_encoding_does_no_harm_in_what_is_not_read(tmp_path, iiwa):
    text = extended(extended(JOINTS, "Maß", "groß"), "Temp [°C]")
    assert joints(tmp_path, iiwa, text.encode("cp1252")).joints[1, 6] == 0.25


@pytest.mark.parametrize(
    ("headings", "cell", "suspicion"),
    [
        (",".join(f"actual_TCP_force_{index}" for index in range(6)), "5", "a load"),
        *((heading, "900", "a load") for heading in ("Fsoll", "Fzref", "Faxial", "lbf", "Anpress")),
        *((each_joint(pattern), "3", "velocities") for pattern in ("qp{}", "w{}", "A{}_v", "vitesse{}", "n{} [rpm]")),
        ("velocities", '"[5,0,0,0,0,0,0]"', "velocities"),
        (each_joint("v{}") + "," + each_joint("qpp{}"), "3", "accelerations"),
        ("msec", "{row}0", "part of the time"),
        ("min", "{row}", "part of the time"),
        ("fx [kN],fy,fz", "0.9", "only some"),
    ],
)
def test_a_joint_file_drops_nothing_that_bears_on_a_limit(tmp_path, iiwa, headings, cell, suspicion):
    with pytest.raises(InputError, match=suspicion):
        joints(tmp_path, iiwa, extended(JOINTS, headings, cell))


@pytest.mark.parametrize(("fraction", "cell"), [("usec", "{row}00000"), ("nanoseconds", "{row}00000000")])
def test_seconds_and_their_fraction_are_one_time(tmp_path, iiwa, fraction, cell):
    text = extended(JOINTS.replace("t,", "sec,"), fraction, cell)
    assert joints(tmp_path, iiwa, text).t.tolist() == [0, 1.1]


def test_a_row_whose_label_looks_like_a_comment_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 3: it begins with #"):
        poses(tmp_path, "name,x,y,z\nhome,0.5,0,0.3\n#2 pick,0.5,0.2,0.3\nplace,0.6,0,0.3")
    assert len(poses(tmp_path, "x,y,z\n0.5,0,0.3\n#0.5,0.2,0.3\n0.6,0,0.3").position) == 2


def test_a_feed_that_is_written_as_code_is_refused(tmp_path):
    with pytest.raises(InputError, match="feed may be the time or a speed"):
        poses(tmp_path, "x,y,z,feed\n0.5,0,0.3,F600\n0.6,0,0.3,F600")


def test_a_short_log_in_milliseconds_is_refused(tmp_path, iiwa):
    rows = "".join(f"{8 * row},{0.06 * row},0.5,0,-1,0,1,0\n" for row in range(13))
    with pytest.raises(InputError, match="t_ms"):
        joints(tmp_path, iiwa, JOINTS.partition("\n")[0] + "\n" + rows)
