"""Every fault ends within the limits (`bench.play` sees to that), with its cause named and the log kept."""

import csv
import errno
import os
import queue
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import pliant
from pliant.transfer.playback import log as logs
from tests.transfer.playback.bench import at, play, swing, undisturbed, when

PATIENT = ["--set", "guard.timeout=5", "--set", "guard.following=0.2", "--set", "lag.time_constant=0.04"]


def kept(path, emulator, plan):
    """The file has every target that the server got, and can be read."""
    log = logs.read_log(path, plan)[0]
    assert np.allclose(log.sent[: len(emulator.targets)], [target for _, target in emulator.targets], atol=1e-9)
    return log


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "plan").mkdir()
    swing().write(tmp_path / "plan")
    return tmp_path / "plan"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("split", "was split"),
        ("merged", "merged"),
        ("late", "is late"),
        ("garbled", "garbled"),
        ("disconnect", "connection was lost"),
        ("servo-stop", "servo has stopped"),
        ("nak", "answered nak"),
        ("nan", "force reading is not a usable number: NaN"),
        ("contact", "Unexpected contact"),
    ],
)
def test_a_fault_at_full_speed(tmp_path, fault, cause):
    truth = {"emulator.fault": fault, "emulator.fault_time": when(swing(), "task", 0.4)}
    result, emulator = play(swing(), truth, log=tmp_path / "log.csv")
    assert not result.ok and cause in result.stopped and not result.scores
    assert emulator.ended == (fault != "disconnect")
    log = kept(tmp_path / "log.csv", emulator, swing())
    assert "brake" in log.phase and log.sample.max() < 0.6 * len(swing().poses)


@pytest.mark.parametrize("fault", ["split", "merged", "late", "garbled", "disconnect", "nak", "old-server"])
def test_a_fault_in_the_first_reply_moves_nothing(fault):
    result, emulator = play(swing(), {"emulator.fault": fault})
    assert "The arm was not moved" in result.stopped and not emulator.targets
    assert emulator.ended == (fault != "disconnect")


def test_a_servo_that_stops_during_the_slow_probe_is_noticed_at_once(wall_job):
    plan = wall_job.transfer.plan
    moment = when(plan, "probe", 0.1)
    result, emulator = play(plan, {"emulator.fault": "servo-stop", "emulator.fault_time": moment})
    assert "servo has stopped" in result.stopped and emulator.targets[-1][0] < moment + 3


@pytest.mark.parametrize("on_wall", [False, True])
def test_after_a_force_trip_the_arm_backs_out_until_it_is_unloaded(wall_job, on_wall):
    plan = wall_job.transfer.plan if on_wall else swing()
    truth = {"emulator.fault": "contact", "emulator.fault_time": when(plan, "task", 0.6)}
    result = play(plan, truth)[0]
    size = np.linalg.norm(result.log.force, axis=1)
    assert "has backed out" in result.stopped and result.log.phase[-1] == "brake"
    assert size.max() > 20 and size[-10:].max() < 3


def test_the_arm_is_not_backed_out_blind():
    moment = when(swing(), "task", 0.4)
    tripped = play(swing(), {"emulator.fault": "contact", "emulator.fault_time": moment})
    braking = tripped[1].targets[np.argmax(tripped[0].log.phase == "brake") + 2][0] - 1

    def garble(link):
        link.emulator.outbox.append((0, b"?\n"))

    result = play(swing(), {"emulator.fault": "contact", "emulator.fault_time": moment}, link=at(braking, garble))[0]
    assert "Unexpected contact" in result.stopped and "cut short" in result.stopped
    assert "back-out" not in result.log.phase


def test_a_load_that_is_there_already_is_not_zeroed_away():
    result, emulator = play(swing(), {"emulator.force_bias": [0, 0, -30]})
    assert "must touch nothing" in result.stopped and np.ptp(result.log.sent, axis=0).max() < 1e-9 and emulator.ended


@pytest.mark.parametrize("wrong", [{"robot": "iiwa7"}, {"settings": {"robot.flange": 152}}])
def test_the_wrong_robot(cli, folder, wrong):
    ports = queue.Queue()
    with ThreadPoolExecutor() as pool:
        server = pool.submit(pliant.emulate, folder, port=0, listening=ports.put, **wrong)
        log = folder.parent / "log.csv"
        status, out, _ = cli(
            "play", folder, "--host=127.0.0.1", "--port", ports.get(timeout=60), "--yes", "--log", log, "--json"
        )
        assert status == 1 and "Wrong robot" in out["error"] and log.exists()
        assert server.result().ok and server.result().targets == 0


def test_a_start_from_which_the_move_would_collide(wall_job):
    plan = wall_job.transfer.plan
    result, emulator = play(plan, {"emulator.start": plan.trajectory.joints[plan.task_span[1]]})
    assert "The move to the start fails its check: collision" in result.stopped and not emulator.targets


@pytest.mark.parametrize("start", ["home", "upright", "the plan's end"])
def test_the_first_move_keeps_off_a_wall_that_is_nearer_than_planned(wall_job, start):
    plan = wall_job.transfer.plan
    joints = {"home": plan.world.home, "upright": np.zeros(7)}.get(start, plan.trajectory.joints[-1])
    truth = {"emulator.start": joints, "wall.position": 0.559, "wall.stiffness": 1e5}
    result, emulator = play(plan, truth, {"probe.reach": 0.05})
    assert result.probe.offset == pytest.approx(-0.041, abs=1e-4) and emulator.arm.peak_force < 40


def test_nothing_connects_for_an_edited_plan_or_without_consent(cli, folder, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as listener, open(os.devnull) as silence:
        command = [
            "play",
            folder,
            "--host=127.0.0.1",
            "--port",
            listener.getsockname()[1],
            "--log",
            folder.parent / "l",
        ]
        monkeypatch.setattr(sys, "stdin", silence)
        status, out, err = cli(*command)
        assert (
            status == 1 and "Not confirmed" in out and all(word in err for word in ("iiwa14", "tool", "base", "loads"))
        )
        rows = (folder / "joints.csv").read_text().split("\n")
        rows[100] = rows[100][:-1] + str((int(rows[100][-1]) + 1) % 10)
        (folder / "joints.csv").write_text("\n".join(rows))
        status, out, _ = cli(*command, "--yes")
        assert status == 1 and "edited" in out
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert cli("play", folder)[0] == 2  # there is no default host


def test_a_log_is_never_overwritten(cli, folder):
    before = (folder / "joints.csv").read_bytes()
    status, _, err = cli("rehearse", folder, "--via", "emulator", "--log", folder / "joints.csv")
    assert status == 2 and "Name a new file" in err and (folder / "joints.csv").read_bytes() == before


@pytest.mark.parametrize("phase", ["connect", "zero", "start", "probe", "return", "approach", "task", "retreat"])
def test_ctrl_c_in_each_phase(wall_job, tmp_path, phase):
    plan, before = wall_job.transfer.plan, signal.getsignal(signal.SIGINT)
    moment = 0 if phase == "connect" else when(plan, phase, 0.1 if phase == "zero" else 0.6)

    class Again(at(moment, lambda link: signal.raise_signal(signal.SIGINT))):
        def send(self, data):
            if self.done:  # an impatient operator must not cut the braking short
                signal.raise_signal(signal.SIGINT)
            super().send(data)

    result, emulator = play(plan, log=tmp_path / "log.csv", link=Again)
    assert "Ctrl-C" in result.stopped and emulator.ended and signal.getsignal(signal.SIGINT) is before
    if phase == "connect":
        assert not emulator.targets
    else:
        assert kept(tmp_path / "log.csv", emulator, plan).phase[result.log.phase != "brake"][-1] == phase
        assert emulator.targets[-1][0] < moment + 1.5


def test_ctrl_c_stops_the_backing_out():
    truth = {"emulator.fault": "contact", "emulator.fault_time": when(swing(), "task", 0.4)}
    whole, emulator = play(swing(), truth)
    moment = emulator.targets[np.argmax(whole.log.phase == "back-out") + 20][0] - 1
    result = play(swing(), truth, link=at(moment, lambda link: signal.raise_signal(signal.SIGINT)))[0]
    assert "cut short: Interrupted by Ctrl-C" in result.stopped and len(result.log) < len(whole.log)


def test_a_computer_that_stalls():
    stall = at(when(swing(), "task", 0.1), lambda link: link.wait_until(link.now() + 0.4))
    assert "ms late" in play(swing(), link=stall)[0].stopped


def test_a_full_disk(tmp_path, monkeypatch):
    path, write = tmp_path / "log.csv", os.write
    room = 400 * int(np.argmax(undisturbed(swing())[0].log.sample > 150)) + 7

    def cramped(descriptor, data):
        if (left := room - path.stat().st_size) <= 0:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(descriptor, data[:left])

    monkeypatch.setattr(logs.os, "write", cramped)
    result, emulator = play(swing(), log=path)
    assert "log cannot be written: No space left" in result.stopped and emulator.ended
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) > 300 and {row["plan"] for row in rows} == {logs.hash_of(swing())}


def test_a_bug_in_the_loop_still_brakes_and_ends():
    def fail(link):
        links.append(link)
        raise ZeroDivisionError

    links = []
    with pytest.raises(ZeroDivisionError):
        play(swing(), link=at(when(swing(), "task"), fail))
    targets = np.array([target for _, target in links[0].emulator.targets])
    assert links[0].emulator.ended and np.allclose(targets[-1], targets[-2], atol=1e-6)


@pytest.mark.parametrize("ending", [None, "SIGTERM", "SIGKILL"])
def test_the_command_over_a_socket(folder, ending):
    """As a process of its own, which cannot import JAX."""
    ports, log = queue.Queue(), folder.parent / "log.csv"
    settings = {"emulator.start": swing().trajectory.joints[0], "emulator.wait": 5 if ending == "SIGKILL" else 120}
    program = "import sys; sys.modules['jax'] = None; from pliant.cli.main import console; console()"
    with ThreadPoolExecutor() as pool:
        server = pool.submit(pliant.emulate, folder, port=0, settings=settings, listening=ports.put)
        command = [sys.executable, "-c", program, "play", folder, "--host=127.0.0.1", f"--port={ports.get(timeout=60)}"]
        command += ["--log", log, *PATIENT, "--speed", "0.2" if ending else "1"]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as client:
            client.stdin.write("yes\n")
            client.stdin.flush()
            while ending and client.poll() is None and not (log.exists() and log.stat().st_size > 50_000):
                time.sleep(0.05)
            if ending:
                client.send_signal(getattr(signal, ending))
            out = client.communicate(timeout=120)[0]
        rows = logs.read_log(log, pliant.Plan.load(folder))[0]
        assert server.result().ok == (ending != "SIGKILL") and server.result().targets - len(rows) in (0, 1)
    expected = {None: (0, "path_deviation_mm"), "SIGTERM": (1, "Interrupted by SIGTERM"), "SIGKILL": (-9, "")}[ending]
    assert client.returncode == expected[0] and expected[1] in out
