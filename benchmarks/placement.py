"""Base placement: B*'s 100 paths for the iiwa 7, if their file is given; and 700-pose paths beside a loop over ssik."""

import numpy as np
from ssik.prebuilt.kuka import iiwa14_ik

import pliant
from benchmarks.harness import arguments, timed
from pliant import poses
from pliant.toolkit.collision.model import CollisionModel
from pliant.toolkit.kinematics import Chain
from pliant.toolkit.trajectory import Trajectory
from pliant.transfer.checks.checker import check
from pliant.transfer.ik.arm import Arm
from pliant.transfer.ik.limit_usage import DEXTEROUS, CellUsage
from pliant.transfer.planning.path import ToolPath
from pliant.transfer.planning.placement import PlacementSearch
from pliant.transfer.planning.solution import Request
from pliant.workflows.options import Options, Target
from tests.inputs import smooth_joints, waypoints


def moved(T, rng):
    return poses.turn([0, 0, 1], rng.uniform(-np.pi, np.pi), [*rng.uniform(-2, 2, 2), 0]) @ T


def bstar(file, count):
    rows, rng, results = np.loadtxt(file, delimiter=",", skiprows=1), np.random.default_rng(1), []
    for number in np.unique(rows[:, 0])[:count]:
        path = rows[rows[:, 0] == number]
        given = waypoints(moved(poses.pose(path[:, 1:4], path[:, 4:]), rng))
        if not results:
            pliant.transfer(given, robot="iiwa7", tool="0,0,0.026")  # warm
        found, seconds = timed(pliant.transfer, given, robot="iiwa7", tool="0,0,0.026")
        results.append((seconds, found.ok and pliant.check(found.plan).ok, found.margin or 0))
    seconds, ok, margin = np.array(results).T
    print(
        f"B* paths: {ok.sum():.0f} of {len(ok)} placed and passing; median {np.median(seconds):.3f} s, "
        f"slowest {seconds.max():.3f} s; margin median {np.median(margin):.2f}, least {margin.min():.2f}"
    )


def ssik_loop(world, T, candidates):
    """Track the path from each base, starting on the most central solution. Returns (base, joints) of each track."""
    tracks = []
    for base in candidates:
        local = poses.inverse(base) @ T
        starts = iiwa14_ik.solve(local[0], allow_rescue=False)
        found = [min((start.q for start in starts), key=lambda q: np.abs(q / world.limits.upper).max(), default=None)]
        for target in local[1:] if starts else ():
            nearest = iiwa14_ik.solve(target, q_seed=found[-1], max_solutions=1, allow_rescue=False)
            if not nearest:
                break
            found.append(nearest[0].q)
        if len(found) == len(T):
            tracks.append((base, np.array(found)))
    return tracks


def margin_of(world, collision_model, t, base, joints):
    verdict = check(world.placed(base), Trajectory(t, joints), collision_model, excerpt=True)
    if any(violation.kind == "collision" for violation in verdict.violations):
        return -1
    return min(*map(verdict.worst_margin, ("position", "velocity", "torque")), verdict.singularity / DEXTEROUS)


def against_ssik(count):
    world, request = Target("iiwa14").world(Options({})), Request("base")
    chain, collision_model, rng, done = Chain.of(world), CollisionModel(world, 0.005), np.random.default_rng(20), []
    while len(done) < count:
        t, true = smooth_joints(world.limits, rng, 700, 0.7, 0.25)
        if not check(world, Trajectory(t, true), collision_model, excerpt=True).ok:
            continue
        T = moved(chain.forward(true), rng)
        path = ToolPath.through(waypoints(T, t), request.path)
        cell_usage = CellUsage(world, collision_model, Arm(chain, world.limits, path.fixed), path, "base")
        search = PlacementSearch(cell_usage, request.placement)
        _, searching = timed(next, search.curves())
        found, whole = timed(pliant.transfer, waypoints(T, t))
        candidates = search.space.poses(np.unique(np.concatenate(search.scored), axis=0))[0]
        tracks, looping = timed(ssik_loop, world, T, candidates)
        margins, judging = timed(
            lambda t=t, tracks=tracks: [margin_of(world, collision_model, t, *track) for track in tracks]
        )
        done.append((searching, whole, looping, found.margin or 0, max([0, *margins])))
        print(
            f"{len(candidates)} candidates: search {searching:.3f} s, whole transfer {whole:.3f} s, "
            f"margin {found.margin or 0:.2f}; ssik {looping:.2f} s ({looping / searching:.0f}x) "
            f"and {judging:.2f} s to judge, margin {max(margins, default=-1):.2f}",
            flush=True,
        )
    searching, whole, looping, ours, theirs = np.array(done).T
    print(
        f"In all: search {searching.mean():.3f} s, whole transfer {np.median(whole):.3f} s (median), ssik "
        f"{looping.mean():.2f} s ({looping.sum() / searching.sum():.1f}x); mean margin {ours.mean():.2f} against "
        f"{theirs.mean():.2f}; at least as good on {(ours >= theirs).sum()} of {count}, "
        f"at worst {min(ours - theirs):+.2f}"
    )


def main():
    options = arguments(__doc__, file={"nargs": "?", "help": "B*'s paths as CSV: path,x,y,z,qw,qx,qy,qz"})
    if options.file:
        bstar(options.file, 5 if options.quick else 100)
    against_ssik(1 if options.quick else 30)


if __name__ == "__main__":
    main()
