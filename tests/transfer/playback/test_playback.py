"""Playback on the emulator's simulated clock: accuracy, the probe and the modes."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant.errors import InputError, PliantError, UnstableError
from pliant.toolkit.kinematics import Chain
from tests.transfer.playback.bench import RATE, at, door, play, swing, undisturbed, when

PAD = '<mujoco><custom><numeric name="contact/pad" data="2000 3"/></custom><worldbody><geom name="pad" type="box" pos="0.55 0 {}" size="0.1 0.1 0.1" condim="1"/></worldbody></mujoco>'  # noqa: E501


@pytest.fixture
def wall(wall_job):
    return wall_job.transfer.plan


def tool(plan, joints):
    return Chain.of(plan.world).on(plan.world.base).forward(joints)[:, :3, 3]


def test_the_run_reports_the_wall_on_the_emulator(wall_job):
    scores = wall_job.to_json()["emulator"]
    assert scores["ok"] and scores["path_deviation_mm"] <= 1
    assert scores["force_rms_n"] == pytest.approx(wall_job.training.run.summary["trained"]["force_rms_n"], abs=0.5)
    assert "played on the emulator" in wall_job.report.read_text()


def test_without_the_lead_the_limiter_puts_the_path_off(wall):
    assert play(wall, settings={"lag.lead": 0})[0].scores["path_deviation_mm"] > 3


@pytest.mark.parametrize("time_constant", [0.02, 0.08])
def test_an_unknown_lag_is_measured_on_the_way(wall, time_constant):
    assert play(wall, {"emulator.time_constant": time_constant})[0].scores["path_deviation_mm"] <= 1


def test_the_plans_own_samples_are_played_on_one_grid_of_deadlines():
    result, emulator = undisturbed(swing())
    log, joints = result.log, swing().trajectory.joints
    assert np.array_equal(log.planned[(log.sample >= 0) & (log.sample < len(joints))][-len(joints) :], joints)
    assert np.allclose(log.sent, [target for _, target in emulator.targets], atol=1e-9)
    assert np.allclose(log.t * RATE, np.rint(log.t * RATE)) and result.timing["slip_ms"] == 0 and emulator.ended


def test_a_stall_is_not_made_up_for():
    stall = at(undisturbed(swing())[1].time - 3, lambda link: link.wait_until(link.now() + 0.03))
    result, emulator = play(swing(), link=stall)  # which refuses a burst
    assert result.ok and len(emulator.targets) == len(undisturbed(swing())[1].targets)
    assert result.timing["slip_ms"] == pytest.approx(30, abs=6)


def test_replies_in_pieces_are_put_together():
    result = play(swing(), {"emulator.fragments": True})[0]
    assert result.scores == pytest.approx(undisturbed(swing())[0].scores, abs=0.5)


def test_the_probe_is_slow_and_light_and_finds_the_wall(wall):
    result = play(wall, {"wall.position": 0.603, "wall.stiffness": 1100})[0]
    probing = result.log[result.log.phase == "probe"]
    points = tool(wall, probing.measured)
    assert (np.linalg.norm(np.diff(points, axis=0), axis=1) / np.diff(probing.t)).max() <= 0.005
    assert 5 < 1100 * (points[:, 0].max() - 0.603) <= 10
    assert not result.stopped and result.probe.offset == pytest.approx(0.003, abs=2e-4)
    assert result.probe.stiffness == pytest.approx(1100, rel=0.03)


@pytest.mark.parametrize(
    ("truth", "cause", "most"),
    [
        ({"wall.stiffness": 1e5}, "past the limit", 40),
        ({"wall.stiffness": 1e5, "wall.position": 0.5913, "emulator.time_constant": 0.08}, "past the limit", 40),
        ({"wall.position": 0.65}, "found no surface", 0.1),
        ({"emulator.fault": "reversed-force"}, "wrong direction", 10),
        ({"emulator.fault": "base-force"}, "wrong direction", 10),
    ],
)
def test_playback_backs_out_and_stops_after_a_probe_that_is_not_as_planned(wall, truth, cause, most):
    result, emulator = play(wall, truth)
    assert cause in result.stopped and "task" not in result.log.phase and emulator.ended
    assert emulator.arm.peak_force < most and tool(wall, emulator.arm.joints[None])[0, 0] < 0.59


def test_the_door_is_opened_with_the_planned_strain():
    plan, result = door(), undisturbed(door())[0]
    hinge = plan.poses[:, :2, 3] - 0.8
    planned = np.abs((hinge * plan.trajectory.force[:, :2]).sum(1) / np.linalg.norm(hinge, axis=1)).max()
    assert result.scores["radial_peak_n"] == pytest.approx(planned, abs=1.5)
    assert result.scores["opening_deg"] == pytest.approx(np.degrees(plan.trajectory.scene[-1, 0]), abs=0.2)
    assert result.probe.stiffness == pytest.approx(1e4, rel=0.03)


@pytest.mark.parametrize("depth", [0.01, 0.0])
def test_a_pose_file_that_presses_a_marked_surface_is_probed_too(depth):
    t = np.linspace(0, 2, 60)
    s = pliant.minimum_jerk(t, 2)
    position = np.column_stack([0.55 + 0.03 * s, 0 * s, 0.2 - 0.005 + depth * (2 * s - 1) ** 2])
    force = np.outer(2000 * np.maximum(0.2 - position[:, 2], 0), [0, 0, -1])
    poses = pliant.Waypoints(position, np.tile([0.0, 0, 1, 0], (60, 1)), t, force)
    plan = pliant.transfer(poses, base="0,0,0", tool="0,0,0.15", scene=PAD.format(0.1)).plan
    result, emulator = play(plan)
    assert result.ok and result.probe.stiffness == pytest.approx(2000, rel=0.05)
    assert emulator.arm.peak_force == pytest.approx(10, abs=1)


@pytest.mark.parametrize("force", [[0, 0, -10.0], [0, 0, 10.0], [1, 0, 30.0]])
def test_a_planned_force_is_a_contact_whichever_way_it_points(tmp_path, force):
    plan = replace(swing(), trajectory=replace(swing().trajectory, force=np.tile(force, (len(swing().poses), 1))))
    assert "found no surface" in play(plan)[0].stopped
    with pytest.raises(PliantError, match="has not been measured"):
        pliant.export(plan, tmp_path / "joints.csv", format="csv")


@pytest.mark.parametrize("task", ["wall", "door"])
def test_in_the_air_nothing_is_touched(wall, task):
    result, emulator = play(
        wall if task == "wall" else door(),
        {"wall.position": 0.59} if task == "wall" else {"emulator.start": door().trajectory.joints[0]},
        air=True,
    )
    assert result.ok and emulator.arm.peak_force < 1e-6 and "probe" not in result.log.phase
    assert set(result.scores) == {"path_deviation_mm", "tracking_error_mm"} and result.scores["path_deviation_mm"] < 1


def test_a_slower_playback_keeps_the_path():
    fast, slow = undisturbed(swing())[0], play(swing(), speed=0.4)[0]
    assert (slow.log.phase == "task").sum() == pytest.approx((fast.log.phase == "task").sum() / 0.4, rel=0.1)
    assert slow.scores["path_deviation_mm"] < 0.5


@pytest.mark.parametrize(("mode", "speed"), [("schedule", 1.0), ("policy", 1.0), ("schedule", 0.6)])
def test_a_feedback_mode_yields_as_it_does_in_simulation(wall_job, mode, speed):
    truth = {"wall.position": 0.593, "wall.stiffness": 1200}
    result = play(wall_job.transfer.plan, truth, mode=mode, speed=speed)[0]
    simulated = pliant.evaluate(wall_job.training.run, mode=mode, settings=truth).scores["force_rms_n"]
    replayed = 1200 * 0.057 - 50  # the error of the plan's own path on this wall
    assert result.scores["force_rms_n"] == pytest.approx(simulated, abs=0.15 * replayed if mode == "policy" else 1)
    assert result.scores["force_rms_n"] < 0.6 * replayed


def test_a_feedback_mode_is_refused_if_it_would_bounce_or_leave_its_envelope(wall):
    with pytest.raises(UnstableError):
        play(wall, settings={"admittance.damping": 10}, mode="policy")
    for truth, cause in (({"wall.stiffness": 3e4}, "unstable"), ({"wall.position": 0.592}, "would leave the envelope")):
        result = play(wall, truth, {"guard.envelope": 0.002}, mode="schedule")[0]
        assert cause in result.stopped and "task" not in result.log.phase


def test_leaving_the_envelope_stops_a_feedback_mode(wall):
    push = {"emulator.fault": "contact", "emulator.fault_time": when(wall, "task", 0.15)}
    result = play(wall, push, {"guard.envelope": 0.005, "guard.force": 200}, mode="schedule")[0]
    assert "leaving the envelope" in result.stopped and "back-out" in result.log.phase


def test_braking_while_yielding_does_not_follow_the_plan_into_a_stiff_wall(wall):
    truth, wide = {"wall.stiffness": 3000}, {"guard.force": 100, "guard.envelope": 0.07}
    whole, emulator = play(wall, truth, wide, mode="schedule")
    moment = emulator.targets[np.argmax(whole.log.force[:, 0] > 45)][0] - 1
    garble = at(moment, lambda link: link.emulator.outbox.append((0, b"?\n")))
    stopped, braked = play(wall, truth, wide, mode="schedule", link=garble)
    assert not stopped.ok and braked.arm.peak_force < emulator.arm.peak_force


def test_a_plan_that_outruns_the_limiter_is_refused_before_it_moves():
    with pytest.raises(PliantError, match="too fast for the server's limiter"):
        play(swing(), settings={"lag.time_constant": 0.2})
    assert play(swing(), settings={"lag.time_constant": 0.2}, speed=0.25)[0].ok


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"speed": 1.5}, "--speed"),
        ({"speed": float("nan")}, "--speed"),
        ({"mode": "policy"}, "contact skill"),
        ({"settings": {"limits.acceleration": 50}}, "wider than the plan's"),
        ({"settings": {"check.clearance": 0.001}}, "less than the plan's"),
        ({"settings": {"probe.speed": 0.02}}, "outside"),
        ({"settings": {"guard.forse": 5}}, "guard.force"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        play(swing(), **options)


def test_a_plan_with_a_limit_unknown_or_exceeded_is_not_played():
    plan = swing()
    unknown = replace(plan, world=replace(plan.world, limits=replace(plan.world.limits, torque=np.full(7, np.nan))))
    for result, emulator in (play(unknown), play(plan, settings={"limits.velocity": 0.1})):
        assert "does not pass its check" in result.stopped and emulator.time == 0
