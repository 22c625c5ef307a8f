"""Which settings a command accepts, which it reads, and what it says of a mistake."""

import runpy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant.errors import InputError
from pliant.settings import Section, parse_assignments, setting
from pliant.transfer.playback.settings import GuardSettings
from pliant.workflows.options import SECTIONS, TASK, USED_BY, Options, gather

PLAN = Path(__file__).parent / "data" / "format1" / "plan"
REACH = PLAN.with_name("reach")


@dataclass(frozen=True)
class Example(Section):
    section = "a"
    number: float = setting(1.0, 0, 2000, "m")
    count: int = 1
    flag: bool = False
    pair: tuple[float, float] | None = None
    names: tuple[str, ...] = ()
    table: dict[str, float] = field(default_factory=dict)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("a.number=.5", 0.5),
        ("a.number = 5.", 5.0),
        ("a.number=1_000", 1000.0),
        ("a.count=1e3", 1000),
        ("a.count=007", 7),
        ("a.flag=True", True),
        ("a.pair=.1,+2", (0.1, 2.0)),
        ("a.pair=[1, 2]", (1.0, 2.0)),
        ("a.names=7", ("7",)),
        ("a.names=[x, y z]", ("x", "y z")),
        ("a.names=nan", ("nan",)),
        ("a.table.left=.04", 0.04),
    ],
)
def test_values_are_taken_as_people_type_them(typed, value):
    given = parse_assignments([typed])
    converted = Example().changed(given).values()[next(iter(given))]
    assert converted == value and type(converted) is type(value)


def test_numpy_values_become_plain_ones():
    changed = Example().changed({"a.pair": np.array([1, 2]), "a.count": np.int64(3)})
    assert repr((changed.pair, changed.count)) == "((1.0, 2.0), 3)"


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("a.number=inf", "a.number takes a finite number"),
        ("a.number=true", "a.number takes a finite number"),
        ("a.number=" + "9" * 400, "a.number takes a finite number"),
        ("a.number=2001", "outside 0 to 2000 m"),
        ("a.count=1.5", "a.count takes a whole number"),
        ("a.flag=1", "a.flag is true or false"),
        ("a.pair=1", "a.pair takes a list of 2 numbers"),
        ("a.table.left=wide", "a.table.left takes a finite number"),
        ("a.number", "sets nothing"),
    ],
)
def test_a_bad_value_is_refused_by_its_key(typed, message):
    with pytest.raises(InputError, match=message):
        Example().changed(parse_assignments([typed]))


def test_a_mistyped_key_gets_the_keys_of_its_own_section(cli):
    status, _, error = cli("check", PLAN, "--set", "check.clearence=0.01")
    assert status == 2
    assert error.endswith("Did you mean check.clearance? Choose from: check.clearance, check.waive.\n")


def test_a_mistyped_section_gets_the_sections_of_the_command(cli):
    status, _, error = cli("check", PLAN, "--set", "limts.velocity=1")
    assert status == 2 and "Did you mean limits.velocity?" in error
    offered = error.partition("This command uses: ")[2].strip(".\n").split(", ")
    assert sorted(offered) == ["check.*", "columns.*", "limits.*", "robot.*", "tool.*", "units.*", "wall.*"]


@pytest.mark.parametrize("command", USED_BY)
def test_every_command_accepts_and_remembers_every_common_key(command):
    everything = Options({"guard.force": 30, "ppo.steps": 1_000_000}).values()
    assert Options(gather(everything, None, command)).values() == everything
    assert set(USED_BY[command]) <= {TASK, *(kind.section for kind in SECTIONS)}


def test_a_command_cannot_read_the_section_of_another():
    with pytest.raises(AssertionError, match="guard"):
        Options(gather({"guard.force": 30}, None, "check"))[GuardSettings]


def test_a_bad_value_for_another_command_is_refused_too():
    with pytest.raises(InputError, match=r"guard\.force = 0\.0 is outside"):
        pliant.check(PLAN, settings={"guard.force": 0})


def test_the_settings_of_a_task_are_refused_where_another_task_is_judged():
    with pytest.raises(InputError, match=r"door\.damping is a setting of the task door"):
        pliant.rehearse(PLAN, settings={"door.damping": 5})


@pytest.fixture
def gripper_plan(circle, tmp_path):
    """For a tool with one finger, which is held at 0.01."""
    tool = tmp_path / "gripper.xml"
    tool.write_text(
        """<mujoco><worldbody><body><geom size="0.02" pos="0 0 0.03"/><site name="tip" pos="0 0 0.1"/>
        <body pos="0 0 0.07"><joint name="fa" type="slide" axis="1 0 0" range="0 0.3"/><geom size="0.01"/></body>
        </body></worldbody></mujoco>"""
    )
    settings = {"robot.fingers.fa": 0.01}
    return pliant.transfer(circle(count=50), tmp_path / "plan", base="0,0,0", tool=tool, settings=settings).path


def test_a_plan_refuses_a_finger_that_is_set_elsewhere(cli, gripper_plan, tmp_path):
    commands = [["check"], ["rehearse"], ["rehearse", "--via", "emulator"]]
    commands.append(["export", "--format", "csv", "-o", tmp_path / "out.csv"])
    for command in commands:
        status, _, error = cli(*command, gripper_plan, "--set", "robot.fingers.fa=0.2")
        assert status == 2 and "robot.fingers.fa. Transfer again" in error, command
    assert cli("check", gripper_plan, "--set", "robot.fingers.fa=.01")[0] == 0


def test_a_plan_refuses_another_tolerance_for_its_goal(gripper_plan):
    plan = replace(pliant.Plan.load(gripper_plan), goal_room={"position": 0.004})
    with pytest.raises(InputError, match=r"made for reach\.position_tolerance = 0\.005"):
        pliant.rehearse(plan, settings={"reach.position_tolerance": 0.0001})


def test_a_skill_is_not_played_at_another_pace_than_it_was_recorded():
    with pytest.raises(InputError, match=r"made for simulation\.action_period = 0\.04"):
        pliant.rehearse(PLAN, via="emulator", mode="schedule", settings={"simulation.action_period": 0.08})


def test_a_log_is_not_calibrated_for_another_tool():
    with pytest.raises(InputError, match=r"tool\.mass\. Transfer again"):
        pliant.calibrate(PLAN, PLAN.with_name("log.csv"), settings={"tool.mass": 3})


def test_the_settings_of_a_calibration_serve_commands_without_a_scene(circle):
    settings = pliant.calibrate(PLAN, PLAN.with_name("log.csv")).settings
    assert "wall.position" in settings
    lag = {"lag.time_constant": settings["lag.time_constant"]}
    assert str(pliant.stability(2000, settings=settings)) == str(pliant.stability(2000, settings=lag))
    assert pliant.solve_ik(circle(count=20), settings=settings).solved
    checked = pliant.check(PLAN, settings=settings)
    assert checked.ok and "whatever is set for wall.stiffness, wall.position" in str(checked)
    assert "whatever is set" not in str(pliant.check(PLAN))


def test_an_exported_policy_keeps_to_the_limits_that_are_set(tmp_path):
    def fastest(name, settings):
        module = runpy.run_path(str(pliant.export(REACH, tmp_path / name, format="numpy", settings=settings).path))
        policy, joints = module["load"](), pliant.Run.load(REACH).world.home
        policy.reset(joints)
        targets = [joints]
        for _ in range(20):
            targets.append(policy(targets[-1], 0 * joints, np.eye(4)))
        return np.abs(np.diff(targets, axis=0)).max() / module["PERIOD"]

    assert fastest("narrowed.py", {"limits.velocity": 0.05}) <= 0.05 + 1e-9 < 0.1 < fastest("own.py", {})


@pytest.mark.parametrize(("key", "message"), [("tool.mass", "trained with another"), ("tool.mas", "Did you mean")])
def test_the_export_of_a_policy_refuses_what_it_cannot_apply(tmp_path, key, message):
    with pytest.raises(InputError, match=message):
        pliant.export(REACH, tmp_path / "policy.py", format="numpy", settings={key: 2})
    assert not list(tmp_path.iterdir())
