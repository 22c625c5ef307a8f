"""What eNAC learns, seed by seed: on the paper's single scene, and by default on 100 unseen ones and on the iiwa."""

import numpy as np

import pliant
from benchmarks.harness import arguments

SINGLE = {"wall": [60], "door": [100, 500]}
"""Episodes on the paper's scene."""
ONLINE = {"wall": [{"wall.position": x, "wall.stiffness": 2000} for x in (0.59, 0.61)], "door": [{}]}


def show(title, rows):
    for name in rows[0]:
        values = np.sort([row[name] for row in rows])
        print(
            f"{title}, {name}: median {np.median(values):.2f}; all: {' '.join(f'{v:.2f}' for v in values)}", flush=True
        )


def main():
    parts = {"choices": ["single", "random"], "nargs": "*", "default": ["single", "random"]}
    options = arguments(__doc__, **{"--task": {"choices": SINGLE, "nargs": "*", "default": SINGLE}, "--part": parts})
    for task in options.task:
        for episodes in SINGLE[task][: 1 if options.quick else None] if "single" in options.part else ():
            single = {"episodes": episodes, "settings": {"randomize": False}, "progress": False}
            runs = [pliant.train(task, seed=seed, **single).run for seed in range(1 if options.quick else 20)]
            show(f"{task}, the paper's, {episodes} episodes", [pliant.evaluate(run).scores for run in runs])
        rows = []
        for seed in range(1 if options.quick else 10) if "random" in options.part else ():
            run = pliant.train(task, seed=seed, progress=False).run
            unseen = pliant.evaluate(run, scenes=100, seed=1000 + seed).scores
            rows.append({f"{name} {which}": value for name, pair in unseen.items() for which, value in pair.items()})
            for settings in ONLINE[task]:
                online = pliant.evaluate(run, robot="iiwa14", settings=settings).scores
                rows[-1] |= {f"{name} online on the iiwa {settings or ''}": value for name, value in online.items()}
        if rows:
            show(f"{task}, default", rows)


if __name__ == "__main__":
    main()
