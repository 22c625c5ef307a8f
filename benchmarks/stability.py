"""The predicted stiffest stable contact, beside the stiffness at which the iiwa starts to bounce in MuJoCo."""

import itertools

from benchmarks.harness import arguments
from pliant.toolkit.control.servo import ServoSettings
from tests.oracles.bouncing import onset, placed_iiwa


def main():
    options = arguments(__doc__)
    world, joints = placed_iiwa()
    grid = list(itertools.product([1.0], [30, 100, 300, 1000, 3000, 10_000, 20_000], [500], [0, 1, 3, 6]))
    grid += list(itertools.product([0.5, 5.0], [100, 1000], [50, 5000], [1]))
    factors = []
    for mass, damping, K, delay in grid[:: 9 if options.quick else 1]:
        predicted, factor = onset(world, joints, mass, damping, K, ServoSettings(delay=delay))
        factors.append(factor)
        print(
            f"M {mass:g} B {damping:g} K {K:g} delay {delay}: predicted {predicted:,.0f} N/m; bounces from {factor:g}x"
        )
    print(f"MuJoCo bounces from {min(factors):g} to {max(factors):g} times the prediction")


if __name__ == "__main__":
    main()
