"""Every command and function, cold (with peak memory) and warm, at the usual size and at ten times it.

A warm time is that of the command's function, called a second time in one process. `play` and `emulate` run in real
time; `benchmarks.deadlines` has them.
"""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import pliant
from benchmarks.harness import arguments, timed
from pliant import storage
from pliant.cli.main import main as perform
from tests.inputs import RATE

# {n} is the size; a case without one has a single size.
PATHS = [
    ("transfer {n}.csv -o at{n} --base 0,0,0", 700),
    ("transfer {n}.csv -o plan{n}", 700),
    ("transfer untimed{n}.csv -o timed{n} --base 0,0,0", 700),
    ("transfer {n}.csv -o far --base 5,0,0", 700),
    ("transfer {n}.csv -o fast --base 0,0,0 --set limits.velocity=0.1", 700),
    ("transfer {n}.csv -o stiff --set limits.torque=1", 700),
    ("check at{n}/joints.csv", 700),
    ("check plan{n}", 700),
    ("rehearse plan{n}", 700),
    ("rehearse plan{n} --via emulator --log {n}.log", 700),
    ("calibrate plan{n} {n}.log -o {n}.toml", 700),
    ("export plan{n} --format csv -o out{n}.csv", 700),
    ("export plan{n} --format ros2 -o bag{n}", 700),
    ("view plan{n} -o {n}.html", 700),
    ("view plan{n} -o {n}.mp4", 700),
]
SKILLS = [
    ("run wall -o wall", None),
    ("run door -o door", None),
    ("train wall -o short --episodes {n}", 128),
    ("eval wall/run", None),
    ("eval wall/run --scenes {n}", 100),
    ("eval door/run --robot iiwa14", None),
    ("transfer wall/run -o again", None),
    ("export wall/run --format numpy -o policy.py", None),
    ("stability 2000", None),
]
REACHING = [
    ("train reach-point --robot iiwa14 -o point --steps {n}", 40_960),
    ("eval point --scenes {n}", 1000),
    ("transfer point -o move --goal 0.5,0.2,0.4", None),
    ("view point -o point.html", None),
]
PARTS = {"paths": PATHS, "skills": SKILLS, "reaching": REACHING}


def fresh(line):
    """The words of a command line that can be run again. Its log is deleted, since none is ever overwritten."""
    words = line.split()
    if "--log" in words:
        Path(words[-1]).unlink(missing_ok=True)
    if "-o" in words:
        words.append("--overwrite")
    return words


def cold(line):
    """(seconds, megabytes, exit status)."""

    def finished():
        command = [sys.executable, "-m", "pliant", *fresh(line)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        return status, usage

    (status, usage), seconds = timed(finished)
    return seconds, usage.ru_maxrss / 1000, os.waitstatus_to_exitcode(status)


def warm(function):
    """The seconds of a second call."""
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        function()
        return timed(function)[1]


def write_paths(count):
    t = np.arange(count) / RATE
    circle = {"x": 0.5 + 0.1 * np.cos(t), "y": 0.15 * np.sin(t), "z": 0.4 + 0.05 * np.sin(0.3 * t)}
    down = {"qw": 0 * t, "qx": 0.1 * np.sin(t), "qy": 1 + 0 * t, "qz": 0 * t}
    storage.write_csv(Path(f"{count}.csv"), {"t": t, **circle, **down})
    storage.write_csv(Path(f"untimed{count}.csv"), circle | down)


def episode(run, count):
    envs, policy = pliant.gym_vector_env(run, count), pliant.policy(run)
    observations, info = envs.reset(seed=0)
    while not info:
        observations, *_, info = envs.step(policy(observations))


def command_lines(parts, factors):
    lines = []
    for part in parts:
        for line, size in PARTS[part]:
            if size is None:
                lines.append(line)
            else:
                lines += [line.format(n=size * factor) for factor in factors]
    return lines


def main():
    options = arguments(__doc__, **{"--part": {"choices": PARTS, "nargs": "+"}})
    parts = options.part or (["paths"] if options.quick else PARTS)
    factors = (1,) if options.quick else (1, 10)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for factor in factors:
            write_paths(700 * factor)
        lines = command_lines(parts, factors)
        print(f"cold {cold('--help')[0]:6.2f} s  pliant --help")
        starts = [cold(line) for line in lines]  # first, since a child's peak memory starts from its parent's
        for line, (seconds, memory, status) in zip(lines, starts, strict=True):
            again = warm(lambda line=line: perform(fresh(line)))
            print(
                f"cold {seconds:6.2f} s {memory:5.0f} MB, warm {again:6.2f} s, exit {status}  pliant {line}", flush=True
            )
        for factor in factors:
            print(f"warm {warm(lambda n=700 * factor: pliant.solve_ik(f'{n}.csv')):6.2f} s  solve_ik, {700 * factor}")
            for run in filter(os.path.exists, ("wall/run", "point")):
                seconds = warm(lambda run=run, count=64 * factor: episode(run, count))
                print(f"warm {seconds:6.2f} s  gym_vector_env and policy of {run}: {64 * factor} episodes", flush=True)


if __name__ == "__main__":
    main()
