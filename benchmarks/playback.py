"""Playback over real sockets, with `pliant emulate` and `pliant play` as processes and every guard at its default."""

import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.harness import arguments

PLIANT = [sys.executable, "-m", "pliant"]


def command(*words):
    """The JSON that a pliant command prints."""
    finished = subprocess.run([*PLIANT, *map(str, words), "--json"], capture_output=True, text=True)
    return json.loads(finished.stdout)


def play(plan, log, truth=(), *options):
    """(what `play` printed, what the emulator did). The emulator alone is given the settings in `truth`."""
    serving = [*PLIANT, "emulate", str(plan), "--port=0", "--json", *(f"--set={setting}" for setting in truth)]
    with subprocess.Popen(serving, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        port = re.search(r":(\d+);", server.stderr.readline())[1]
        played = command("play", plan, "--host=127.0.0.1", f"--port={port}", "--yes", "--log", log, *options)
        return played, json.loads(server.communicate()[0])


def scores(played):
    """A playback's scores as text, or why it stopped."""
    if played["error"]:
        return f"stopped: {played['error']}"
    return ", ".join(f"{key} {value:.2f}" for key, value in played.items() if isinstance(value, float))


def nominal(job, folder, *options):
    return scores(play(job / "plan", folder / "log.csv", (), *options)[0])


def lagging(job, folder, time_constant):
    """A servo with another lag: played as it is, and again after calibrating."""
    truth, found = [f"emulator.time_constant={time_constant}"], folder / "found.toml"
    first = play(job / "plan", folder / "first.csv", truth)[0]
    lag = command("calibrate", job / "plan", folder / "first.csv", "-o", found)["settings"]["lag.time_constant"]
    second = play(job / "plan", folder / "second.csv", truth, "--config", found)[0]
    return f"{scores(first)}\n  calibrated to {1000 * lag:.1f} ms: {scores(second)}"


def moved(job, folder, position):
    """A stiffer wall in another place: probed, calibrated, transferred again and played."""
    truth, found = [f"wall.position={position}", "wall.stiffness=2000"], folder / "found.toml"
    play(job / "plan", folder / "first.csv", truth)
    wall = command("calibrate", job / "plan", folder / "first.csv", "-o", found)["settings"]
    command("transfer", job / "run", "-o", folder / "plan", "--config", found)
    second = play(folder / "plan", folder / "second.csv", truth)[0]
    off = f"{1000 * (wall['wall.position'] - position):+.3f} mm and {wall['wall.stiffness'] / 2000 - 1:+.1%}"
    return f"found within {off}\n  transferred again: {scores(second)}"


def rigid(job, folder):
    """A wall so stiff that the probe must refuse it."""
    played, emulated = play(job / "plan", folder / "log.csv", ["wall.stiffness=1e5"])
    return f"true peak {emulated['peak_force_n']:.1f} N; {scores(played)}"


def main():
    given = arguments(
        __doc__,
        **{
            f"--{task}": {"type": Path, "help": f"a folder that `pliant run {task}` wrote"} for task in ("wall", "door")
        },
        **{"--at-once": {"type": int, "default": 2, "help": "playbacks that run side by side"}},
    )
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(given.at_once) as pool:
        jobs = {}
        for task in ["wall"] if given.quick else ["wall", "door"]:
            jobs[task] = getattr(given, task) or Path(scratch, task)
            if not jobs[task].exists():
                shortcuts = ["--episodes=60", "--set=randomize=false"] if given.quick else []
                command("run", task, "-o", jobs[task], *shortcuts)
        cases = {"rigid wall": (rigid, "wall")}
        if not given.quick:
            cases = {
                **{f"time constant {ms} ms": (lagging, "wall", ms / 1000) for ms in (20, 80)},
                **{f"2000 N/m, {mm:+d} mm": (moved, "wall", 0.6 + mm / 1000) for mm in (-8, 8)},
                "wall": (nominal, "wall"),
                "door": (nominal, "door"),
                **cases,
            }
        running = {
            name: pool.submit(case, jobs[task], Path(tempfile.mkdtemp(dir=scratch)), *rest)
            for name, (case, task, *rest) in cases.items()
        }
        for name, future in running.items():
            print(f"{name}: {future.result()}", flush=True)


if __name__ == "__main__":
    main()
