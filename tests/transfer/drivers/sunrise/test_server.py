"""The emulated server against the Sunrise Toolbox server's known behaviour."""

import numpy as np
import pytest

from pliant.workflows.emulating import emulator_for

POSE = [0, 0.5, 0, -1.2, 0, 1.0, 0]


class Wire:
    def __init__(self, **settings):
        self.emulator = emulator_for(None, {"emulator.start": POSE} | {f"emulator.{k}": v for k, v in settings.items()})

    def __call__(self, text="", seconds=0.01):
        """What the server says within so long of these lines."""
        if text:
            self.emulator.feed(f"{text}\n".encode())
        self.emulator.advance(self.emulator.time + seconds)
        said = b"".join(data for _, data in self.emulator.outbox).decode()
        self.emulator.outbox.clear()
        return said

    @property
    def joints(self):
        return self.emulator.arm.joints.copy()


def numbers(reply):
    assert reply.endswith("_\n")
    return np.array(reply.split("_")[:-1], float)


def line(command, joints):
    return command + "".join(f"_{value}" for value in joints) + "_"


@pytest.mark.parametrize(("speed", "behind"), [(0.05, 0.0089), (0.25, 0.0206), (1.0, 0.0483)])
def test_a_streamed_joint_lags_by_the_limiters_amount(speed, behind):
    wire = Wire()
    assert wire("startDirectServoJoints", 0.2) == "done\n"
    for tick in range(1050):
        assert wire(line("jf", [speed * tick / 1050]), 1 / 1050) == ""
    assert speed - wire.joints[0] == pytest.approx(behind + speed / 1050, rel=0.02)
    assert np.allclose(wire.joints[1:], POSE[1:], atol=1e-5)


def test_the_getters_report_the_arm():
    wire = Wire(force_noise=0, force_bias=[0, 0, 0])
    assert np.allclose(numbers(wire("getJointsPositions")), POSE)
    flange = numbers(wire("Eef_pos"))
    assert np.allclose(flange[:3], [651.875, 0, 563.134], atol=1e-3) and flange[4] == pytest.approx(0.441593, abs=1e-6)
    assert wire("TFtrans_0_0_100_0_0_0") == "done\n"
    assert np.linalg.norm(numbers(wire("Eef_pos"))[:3] - flange[:3]) == pytest.approx(100)
    assert abs(numbers(wire("Torques_m_J"))[1]) > 30 and np.allclose(numbers(wire("Torques_ext_J")), 0)


def test_an_undeclared_tool_shows_as_a_force_on_the_robot_in_the_flanges_axes():
    given = {"tool.mass": 1, "emulator.force_noise": 0, "emulator.force_bias": [0, 0, 0]}
    wire = Wire()
    wire.emulator = emulator_for(None, given | {"emulator.start": np.radians([0, 0, 0, -90, 0, 90, 0])})
    assert np.allclose(numbers(wire("Eef_force")), [0, 0, 9.81])  # the flange points down, 0.4 m out
    assert np.allclose(numbers(wire("Torques_ext_J")), 0.4 * 9.81 * np.array([0, 1, 0, -1, 0, 0, 0]), atol=1e-6)


def test_a_joint_move_answers_twice_and_nothing_else_meanwhile():
    wire, goal = Wire(), np.add(POSE, 0.1)
    assert wire("doPTPinJS") == "done\nnak\n"  # the speed starts at 0
    assert [wire(text) for text in ("jRelVel_0.5_", line("jp", goal) + "\n", "doPTPinJS")] == ["done\n"] * 3
    assert wire("Eef_pos") == "" and len(numbers(wire("getJointsPositions"))) == 7
    assert wire("", 1) == "done\n" and np.allclose(wire.joints, goal, atol=1e-4)


def test_the_slot_holds_one_command_and_a_silent_fault_runs_it_late():
    wire = Wire(fault="servo-stop", fault_time=0.5)
    assert wire("Eef_pos\n") == wire("nonsense") == wire("Eef_pos_") == ""
    assert wire("startDirectServoJoints") == "done\n"
    assert wire(line("jp", np.add(POSE, 0.1)), 0.2) == "done\n" and np.allclose(
        wire.joints, POSE, atol=1e-6
    )  # too early
    assert wire("Eef_force") == "" and len(numbers(wire("", 0.5))) == 3
    assert wire(line("jp", np.add(POSE, 0.1)), 0.2) == "done\n" and np.allclose(wire.joints, POSE, atol=1e-6)


def test_a_bad_number_kills_the_reader_and_the_servo_goes_on():
    wire = Wire()
    wire("startDirectServoJoints", 0.2)
    assert wire("jp_0.1_nan_0_") == wire("getJointsPositions") == wire("end", 1) == ""
    assert not wire.emulator.closed and wire.joints[0] > 0.09 and wire.joints[1] == pytest.approx(0.5, abs=1e-4)


def test_impedance_mode_heads_for_a_stale_first_joint_and_stops_with_two_replies():
    wire = Wire(start=[0.3, *POSE[1:]])
    assert wire("startSmartImpedanceJoints_1_0_0_40_900_80_50_") == ""
    assert wire("startSmartImpedneceJoints_1_0_0_40_900_80_50_", 1) == "done\n"
    assert wire.joints[0] == pytest.approx(0.3 - 0.1 * np.radians(85), abs=0.003)
    assert wire("stopDirectServoJoints") == "done\ndone\n"


def test_a_short_tool_command_ends_the_application():
    wire = Wire()
    assert wire("TFtrans_0_0_x_0_0_0") == "nak\n" and not wire.emulator.closed
    assert wire("TFtrans_0_0") == "nak\n" and wire.emulator.closed
