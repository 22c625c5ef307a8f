"""How punctually `pliant play` sends over 60 s, to the emulator on a real socket, and whether it drifts."""

import tempfile
from pathlib import Path

import numpy as np

import pliant
from benchmarks.harness import arguments
from benchmarks.playback import play
from tests.inputs import RATE


def main():
    seconds = 3 if arguments(__doc__).quick else 60
    t = np.linspace(0, seconds, 20 * seconds)
    angle = seconds * pliant.cruise(t, seconds, 1)
    position = np.column_stack([0.45 + 0.1 * np.cos(angle), 0.1 * np.sin(angle), 0.55 + 0 * t])
    with tempfile.TemporaryDirectory() as scratch:
        plan, path = Path(scratch, "plan"), Path(scratch, "log.csv")
        pliant.transfer(pliant.Waypoints(position, np.tile([0.0, 0, 1, 0], (len(t), 1)), t), plan, base="0,0,0")
        played = play(plan, path)[0]
        log = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
    if not played["ok"]:
        raise SystemExit(played["error"])
    log = log[(log["phase"] == "task") & (log["sample"] >= 0)]
    late = 1000 * log["late"]
    behind_plan = 1000 * (log["t"] - log["sample"] / RATE)
    drift = np.median(behind_plan[-RATE:]) - np.median(behind_plan[:RATE])
    print(f"{len(log):,} sends: {np.mean(late <= 0.5):.2%} within 0.5 ms of their deadline")
    print(f"lateness: median {np.median(late):.3f} ms, 99% {np.quantile(late, 0.99):.3f} ms, worst {late.max():.3f} ms")
    print(f"drift from the first second to the last: {drift:+.3f} ms")
    print(f"shortest gap between sends: {1000 * np.diff(log['t']).min():.2f} ms")


if __name__ == "__main__":
    main()
