"""What eNAC learns, seed by seed: on the paper's single scene, and by default on 100 unseen ones and on the iiwa."""

import numpy as np

import pliant
from benchmarks.harness import arguments

ONLINE = {"wall": [{"wall.position": x, "wall.stiffness": 2000} for x in (0.59, 0.61)], "door": [{}]}
"""The scenes in which each task's policy is run on the iiwa."""


def single(task, episodes, seed):
    """The scores after training on the nominal scene alone."""
    run = pliant.train(task, seed=seed, episodes=episodes, settings={"randomize": False}, progress=False).run
    return run.summary["trained"]


def default(task, _, seed):
    """The scores of a default training: on unseen scenes, and on the iiwa."""
    run = pliant.train(task, seed=seed, progress=False).run
    unseen = pliant.evaluate(run, scenes=100, seed=1000 + seed).scores
    row = {f"{name} {which}": value for name, pair in unseen.items() for which, value in pair.items()}
    for settings in ONLINE[task]:
        online = pliant.evaluate(run, robot="iiwa14", settings=settings).scores
        row |= {f"{name} on the iiwa {[*settings.values()] or ''}": value for name, value in online.items()}
    return row


PARTS = {  # name: (experiment, task, episodes, seeds)
    "wall-60": (single, "wall", 60, 20),
    "door-100": (single, "door", 100, 20),
    "door-500": (single, "door", 500, 20),
    "wall": (default, "wall", None, 10),
    "door": (default, "door", None, 10),
}


def main():
    extra = {"--part": {"choices": PARTS, "nargs": "+"}, "--seeds": {"type": int, "nargs": "+"}}
    options = arguments(__doc__, **extra)
    for part in options.part or (["wall-60", "wall"] if options.quick else PARTS):
        experiment, task, episodes, count = PARTS[part]
        rows = []
        for seed in options.seeds or range(1 if options.quick else count):
            rows.append(experiment(task, episodes, seed))
            print(f"{part}, seed {seed}:", *(f"{value:.2f}" for value in rows[-1].values()), flush=True)
        for name in rows[0]:
            least, median, most = np.percentile([row[name] for row in rows], [0, 50, 100])
            print(f"{part}, {name}: median {median:.2f}, from {least:.2f} to {most:.2f}", flush=True)


if __name__ == "__main__":
    main()
