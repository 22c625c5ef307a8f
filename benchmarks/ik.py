"""IK of 700-pose paths at a given base: pliant beside mink, dm_control and ssik, on paths known to be feasible.

The peers are greedy, and are given the path's true first joints; pliant is given nothing.
"""

import logging
from importlib.resources import files

import mink
import numpy as np
from dm_control import mujoco as dm_mujoco
from dm_control.utils.inverse_kinematics import qpos_from_site_pose
from ssik.prebuilt.kuka import iiwa14_ik

import pliant
from benchmarks.harness import arguments, timed
from pliant import poses
from pliant.models.world import TIP
from pliant.toolkit.kinematics import POSE, Chain
from pliant.workflows.options import Options, Target
from tests.inputs import ARMS, RATE, smooth_joints, waypoints

JACO = files("dm_control") / "third_party/kinova/jaco_arm.xml"
ROBOTS = {
    "iiwa14": ("iiwa14", {}),
    "Jaco": (str(JACO), {"limits.velocity": 1.5, "limits.acceleration": 9}),
    "offset-wrist": (ARMS / "offset-wrist.xml", {}),
    "offset-elbow": (ARMS / "offset-elbow.xml", {}),
}
ACCURACY = 1e-5


def with_mink(world, T, start):
    configuration, task = mink.Configuration(world.model, start), mink.FrameTask(TIP, "site", 1, 1)
    limits, found = [mink.ConfigurationLimit(world.model)], []
    for target in T:
        task.set_target(mink.SE3.from_matrix(target))
        for _ in range(20):
            if np.linalg.norm(task.compute_error(configuration)) < ACCURACY:
                break
            configuration.integrate_inplace(mink.solve_ik(configuration, [task], 1, "daqp", 1e-9, limits=limits), 1)
        found.append(configuration.q.copy())
    return np.array(found)


def with_dm_control(world, T, start):
    physics, found = dm_mujoco.Physics.from_model(dm_mujoco.wrapper.MjModel(world.model)), []
    physics.data.qpos[:] = start
    for position, quaternion in zip(T[:, :3, 3], poses.quaternion(T), strict=True):
        found.append(qpos_from_site_pose(physics, TIP, position, quaternion, tol=ACCURACY, inplace=True).qpos.copy())
    return np.array(found)


def with_ssik(world, T, start):
    found = [start]
    for target in T:
        nearest = iiwa14_ik.solve(target, q_seed=found[-1], max_solutions=1)
        found.append(nearest[0].q if nearest else found[-1])
    return np.array(found[1:])


def judged(world, chain, T, joints):
    """(error, solved, in time), by one rule for all: no joint may jump by more than 0.25 rad in a sample."""
    error = np.linalg.norm(chain.residual(joints, T, POSE)[0], axis=1).max()
    limits, steps = world.limits, np.diff(joints, axis=0)
    inside = (joints >= limits.lower).all() and (joints <= limits.upper).all()
    solved = error <= 1.001 * ACCURACY and inside and np.abs(steps).max() < 0.25
    calm = (np.abs(steps) * RATE <= limits.velocity).all()
    return error, solved, solved and calm and (np.abs(np.diff(steps, axis=0)) * RATE**2 <= limits.acceleration).all()


def main():
    options = arguments(
        __doc__,
        **{
            "--robot": {"choices": ROBOTS, "nargs": "*", "default": ROBOTS},
            "--paths": {"type": int, "default": 1000},
            "--peer-paths": {"type": int, "default": 100},
            "--reach": {"type": float, "default": 0.9, "help": "the share of each range that the true joints use"},
            "--speed": {"type": float, "default": 0.6, "help": "the share of each speed limit"},
        },
    )
    logging.disable(logging.WARNING)
    for name in options.robot:
        robot, settings = ROBOTS[name]
        world = Target(robot).world(Options(settings))
        chain, rows = Chain.of(world), {}
        peers = {"mink": with_mink} | ({"dm_control": with_dm_control, "ssik": with_ssik} if name == "iiwa14" else {})
        for seed in range(5 if options.quick else options.paths):
            t, true = smooth_joints(world.limits, np.random.default_rng([7, seed]), 700, options.reach, options.speed)
            T = chain.forward(true)
            ours, seconds = timed(pliant.solve_ik, waypoints(T, t), robot=robot, settings=settings)
            rows.setdefault("pliant", []).append((seconds, *judged(world, chain, T, ours.joints)))
            for peer, solve in peers.items() if seed < options.peer_paths else ():
                joints, seconds = timed(solve, world, T, true[0])
                rows.setdefault(peer, []).append((seconds, *judged(world, chain, T, joints)))
        for solver, results in rows.items():
            seconds, error, solved, in_time = np.array(results, float).T
            print(
                f"{name:13}{solver:11} median {1e3 * np.median(seconds):6.1f} ms, mean {1e3 * seconds.mean():6.1f} ms; "
                f"of {len(solved)}: solved {solved.sum():.0f}, in time {in_time.sum():.0f}, "
                f"to 1e-9 {(solved * (error <= 1e-9)).sum():.0f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
