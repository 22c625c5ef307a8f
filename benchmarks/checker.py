"""The checker: planted faults of every kind, each 1% (or 1 mm) past its limit, their clean twins, and its speed."""

import tempfile
import tracemalloc
from pathlib import Path

import numpy as np

import pliant
from benchmarks.harness import arguments, timed
from pliant import storage
from pliant.models.tool import ROD
from tests.inputs import from_rest_to_rest, smooth_joints
from tests.oracles.planted_faults import KINDS, caught_and_passed, world_with


def main():
    options = arguments(__doc__, **{"--part": {"choices": ["faults", "speed"]}})
    if options.part != "speed":
        faults(14 if options.quick else 1000)
    if options.part != "faults":
        speed((10_000,) if options.quick else (10_000, 100_000, 1_000_000))


def faults(count):
    results = np.array([caught_and_passed(KINDS[seed % len(KINDS)], seed) for seed in range(count)])
    print(f"of {count} planted faults: {results[:, 0].sum()} caught, {results[:, 1].sum()} clean twins passed")


def speed(sizes):
    world = world_with()
    for samples in sizes:
        t, joints = smooth_joints(world.limits, np.random.default_rng(0), samples, 0.5, 0.5)
        joints = from_rest_to_rest(t, joints, 3.0)
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder) / "joints.csv"
            storage.write_csv(file, {"t": t, **{f"q{n}": column for n, column in enumerate(joints.T, 1)}})
            verdict, seconds = timed(pliant.check, file, tool=ROD)
            tracemalloc.start()
            pliant.check(file, tool=ROD)
            peak = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        print(f"{samples:,} samples, from the file: {seconds:.2f} s, {peak / 1e6:.0f} MB, ok {verdict.ok}", flush=True)


if __name__ == "__main__":
    main()
