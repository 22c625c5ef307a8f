"""Episodes a second of wall training, beside a plain Python loop over `mj_step` with the same controller."""

import numpy as np

import pliant
from benchmarks.harness import arguments, timed
from tests.oracles.plain_loop import pliants_episode, same_controller, specialised


def main():
    options = arguments(__doc__)
    ours, given = pliants_episode()
    pliant.train("wall", episodes=64, progress=False)  # imports and compiles
    trained, seconds = timed(pliant.train, "wall", episodes=128 if options.quick else None, progress=False)
    rate = trained.run.summary["episodes"] / seconds
    print(f"training, updates and all: {rate:.0f} episodes/s")
    for loop in (same_controller, specialised):
        plain = 1 / np.median([timed(loop, *given)[1] for _ in range(3 if options.quick else 20)])
        apart = np.abs(ours - loop(*given)).max()
        print(f"plain loop, {loop.__name__}: {plain:.1f} episodes/s ({rate / plain:.1f}x); agrees within {apart:.3f} N")


if __name__ == "__main__":
    main()
