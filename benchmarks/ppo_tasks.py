"""Train each task by PPO at the default settings, in a process of its own, and score it on unseen goals or scenes.

The time is that of the whole `pliant train` command from a cold start. Name cases as TASK, TASK:ROBOT or
TASK:ROBOT:SEED to run only those.
"""

import collections
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import pliant
from benchmarks.harness import arguments, timed
from pliant.policies.policy import policy_of
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.resampling import through_controls
from pliant.toolkit.tasks.reaching.arm import Goals
from pliant.toolkit.tasks.reaching.evaluation import ReachEvaluator
from pliant.toolkit.tasks.reaching.shapes import FreePoses
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check
from pliant.workflows.options import Options, Target
from tests.inputs import RATE
from tests.toolkit.tasks.reaching_arms import arm_for

UNSEEN = 12345
"""The seed of the evaluations. Training draws its goals from another stream."""
LIMITS = {"fixed": 120, "joints": 120, "point": 180, "object": 180, "pose": 600, "align": 600}
CASES = [f"reach-{goal}" for goal in LIMITS] + ["reach-point::1", "reach-point::2"]
CASES += ["reach-point:iiwa14", "reach-pose:iiwa14", "wall", "door"]


def train(task, robot, seed, out, quick):
    options = ["--algo", "ppo", "--seed", seed, "-o", out, "--overwrite"]
    if robot:
        options += ["--robot", robot]
    if quick:
        options += ["--steps", "20000", "--set", "ppo.goals=4096"]
    command = [sys.executable, "-c", "from pliant.cli.main import console; console()", "train", task, *options]
    return timed(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)[1]


def reaching(out, quick):
    """The scores of 1000 goals; and on 100, the shake in a hold of 10 s from the episode's end, parked and not."""
    scores = pliant.evaluate(out, seed=UNSEEN, scenes=50 if quick else 1000).scores
    scores = {key: scores[key] for key in ("success", "position_mm", "angle_deg", "collided", "speed_share")}
    end = 4 if pliant.Run.load(out).robot == "humanoid-arm" else 6
    for key, parking in (("shake_mm", {}), ("unparked_shake_mm", {"reach.park": 1000})):
        longer = {"reach.duration": end + 10, "reach.hold": 10, **parking}
        scores[key] = pliant.evaluate(out, seed=UNSEEN, scenes=10 if quick else 100, settings=longer).scores["shake_mm"]
    return scores


def plans(out, count):
    """How many random moves, clear by 1 cm at both ends, give samples that pass the check in `transfer`."""
    run, rng = pliant.Run.load(out), np.random.default_rng(UNSEEN)
    arm = arm_for(run.task, Options({}, None, run.settings), Target(), run)
    starts, ends = FreePoses(arm.world, arm.pairs, 0.01).draw(rng, 2 * count).reshape(2, count, -1)
    evaluator = ReachEvaluator(arm, policy_of(run.algo, run.weights), randomize=False)
    collision_model = CollisionModel(arm.world, 0.005)
    found = collections.Counter()
    for path in evaluator.paths(starts, Goals(arm.goal_at(ends), ends[:, None]), 0):
        joints = through_controls(path[:: evaluator.task.substeps], arm.period, RATE)
        violations = check(arm.world, Trajectory(np.arange(len(joints)) / RATE, joints), collision_model).violations
        found[violations[0].kind if violations else "passed"] += 1
    return {"plans": dict(found)}


def main():
    options = arguments(
        __doc__,
        cases={"nargs": "*"},
        **{"--keep": {"type": Path, "help": "a folder for the runs"}},
    )
    with tempfile.TemporaryDirectory() as scratch:
        for case in options.cases or (["reach-point", "wall"] if options.quick else CASES):
            task, robot, seed = [*case.split(":"), "", ""][:3]
            out = (options.keep or Path(scratch)) / case.replace(":", "-")
            seconds = train(task, robot, seed or "0", out, options.quick)
            if task.startswith("reach-"):
                scores = reaching(out, options.quick)
                scores |= plans(out, 10 if options.quick else 200) if robot else {}
            else:
                scores = pliant.evaluate(out, seed=UNSEEN, scenes=100).scores
            rounded = json.loads(json.dumps(scores), parse_float=lambda text: round(float(text), 3))
            limit, steps = LIMITS.get(task.removeprefix("reach-"), 180), pliant.Run.load(out).summary["steps"]
            print(f"{case}: {steps:,} steps in {seconds:.0f} s (limit {limit} s) {rounded}", flush=True)


if __name__ == "__main__":
    main()
