"""Every command from a cold start: wall-clock time and peak memory of a new process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import RATE, arguments, timed
from pliant import storage


def command(line, folder):
    def finished():
        process = subprocess.Popen(
            [sys.executable, "-m", "pliant", *line.split()],
            cwd=folder,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return os.wait4(process.pid, 0)[1:]

    (status, usage), seconds = timed(finished)
    print(
        f"{seconds:6.2f} s {usage.ru_maxrss / 1000:5.0f} MB  exit {os.waitstatus_to_exitcode(status)}  pliant {line}",
        flush=True,
    )


def main():
    options = arguments(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        lines = ["--help"]
        for count in (700,) if options.quick else (700, 7000):
            t = np.arange(count) / RATE
            circle = {"x": 0.5 + 0.1 * np.cos(t), "y": 0.15 * np.sin(t), "z": 0.4 + 0.05 * np.sin(0.3 * t)}
            down = {"qw": 0 * t, "qx": 0.1 * np.sin(t), "qy": 1 + 0 * t, "qz": 0 * t}
            storage.write_csv(Path(folder) / f"{count}.csv", {"t": t, **circle, **down})
            lines += [f"transfer {count}.csv -o at{count} --base 0,0,0", f"transfer {count}.csv -o plan{count}"]
            lines += [f"check at{count}/joints.csv", f"check plan{count}", f"rehearse plan{count}"]
        if not options.quick:
            lines += ["run wall -o wall", "run door -o door", "eval wall/run", "eval wall/run --scenes 100"]
            lines += ["eval door/run --robot iiwa14", "transfer wall/run -o again", "stability 2000"]
        for line in lines:
            command(line, folder)


if __name__ == "__main__":
    main()
