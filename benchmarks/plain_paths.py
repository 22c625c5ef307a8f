"""Lines, rectangles, rasters and circles as people type them: is each planned, within tolerance, without a warning?

The paths and their judge are those of the tests, in tests/oracles/paths.py. The status is 1 if any path fails.
"""

import sys
import tempfile
import warnings

import numpy as np

from benchmarks.harness import arguments, timed
from pliant.errors import PliantError
from tests.oracles.paths import KINDS, TOLERANCE, Judge, plain_path


def outcome(seed, folder):
    """(planned, seconds, miss, stray, backwards) for one path. A warning counts as not planned."""
    typed = plain_path(seed)
    try:
        with warnings.catch_warnings(action="error"):
            result, seconds = timed(typed.transfer, folder)
    except (PliantError, Warning) as error:
        print(f"path {seed}: {error!r}", flush=True)
        return False, np.nan, 0, 0, 0
    if not result.ok:
        print(f"path {seed}: {result.verdict}", flush=True)
        return False, seconds, 0, 0, 0
    miss, stray, backwards = Judge(result.plan, typed).measure()
    if max(miss, stray) > 1:
        print(f"path {seed}: misses a pose by {miss:.2f} of the tolerance, and strays by {stray:.2f}", flush=True)
    return True, seconds, miss, stray, backwards


def main():
    options = arguments(
        __doc__,
        **{"--paths": {"type": int, "default": 1000}, "--first": {"type": int, "default": 0, "help": "the first seed"}},
    )
    seeds = options.first + np.arange(16 if options.quick else options.paths)
    with tempfile.TemporaryDirectory() as folder:
        planned, seconds, miss, stray, backwards = np.array([outcome(seed, folder) for seed in seeds]).T
    within = (planned == 1) & (np.maximum(miss, stray) <= 1)

    groups = {kind: seeds % len(KINDS) == number for number, kind in enumerate(KINDS)}
    has_times = np.array([plain_path(seed).t is not None for seed in seeds])
    groups |= {"untimed": ~has_times, "timed": has_times, "all": np.ones(len(seeds), bool)}
    millimetres = 1000 * TOLERANCE
    for name, rows in groups.items():
        if rows.any():
            print(
                f"{name:10} of {rows.sum():4}: planned {planned[rows].sum():4.0f}, within tolerance "
                f"{within[rows].sum():4}; at worst {millimetres * stray[rows].max():.3f} mm off a line, "
                f"{millimetres * miss[rows].max():.3f} mm off a pose, {millimetres * backwards[rows].max():.3f} mm "
                f"backwards; median {np.nanmedian(seconds[rows]):.2f} s"
            )
    return 0 if within.all() else 1


if __name__ == "__main__":
    sys.exit(main())
