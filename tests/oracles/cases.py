"""Random cases, most of which lie just inside or just outside one limit and well inside the others."""

import numpy as np

from . import arms, draws, motions
from .description import Case, Shape, pose_at
from .distances import Distances
from .draws import chance, pick, weighted
from .following import follow
from .mechanism import Mechanism
from .truth import FAR, MILLIMETRE, PERCENT, collision_margin, demands, pairs_to_check

AIMS = {
    "position": 10,
    "velocity": 10,
    "acceleration": 12,
    "torque": 22,
    "obstacle": 18,
    "floor": 4,
    "self": 8,
    "base": 1,  # the base is a little above what it stands on, or a little in it
    "crossing": 3,  # something thin stands in the way
    "clear": 7,  # far from every limit
    "chance": 5,  # collisions are left as they fall
}
ATTEMPTS = 8  # to place one shape, before the whole arm is drawn again


def generate(seed):
    """Return the case with this number."""
    rng = np.random.default_rng(seed)
    aim = weighted(rng, AIMS)
    margin = _margin(rng)
    # These are drawn once, so that the arms and motions that collide more often do not become rare.
    count = int(rng.integers(2, 8))
    file_format = pick(rng, ["urdf", "mjcf"])
    motion_kind = weighted(rng, motions.MOTIONS)
    mount = weighted(rng, arms.MOUNTS)
    if aim == "floor":
        mount = pick(rng, ["tilted", "hanging"])
    if aim == "base":
        mount = pick(rng, ["turned", "table"])

    while True:
        arm = arms.random_arm(rng, count, file_format)
        base, table = arms.random_mount(rng, mount)
        case = Case(seed, aim, arm, arms.random_tool(rng), base, motions.random_motion(rng, motion_kind, arm))
        case.table = table
        if chance(rng, 0.1):
            case.clearance = pick(rng, [0.002, 0.01, 0.02])
        following = follow(case.motion)
        if _furnish(rng, case, following.paths, margin * MILLIMETRE):
            break
    _set_limits(rng, case, demands(Mechanism(case), following), margin * PERCENT)
    return case


def _margin(rng):
    """Return a margin of 0.1 to 10 on either side. Few safe ones are below 1, where any verdict is right."""
    if chance(rng, 0.52):
        return -draws.log_uniform(rng, 0.1, 10)
    if chance(rng, 0.15):
        return draws.log_uniform(rng, 0.1, 1)
    return draws.log_uniform(rng, 1.05, 10)


def _furnish(rng, case, paths, gap):
    """Fill the cell, and leave this gap beyond the clearance if the aim is a collision. Return whether that worked."""
    if case.aim not in ("floor", "base") and chance(rng, 0.15):
        case.obstacles.append(Shape("plane", pose_at((0, 0, pick(rng, [0, -0.3, -1])))))
    if case.aim != "chance" and collision_margin(Mechanism(case), paths).least < FAR / 4:
        return False
    if case.aim == "self" and not any(_add_bracket(rng, case, paths, gap) for _ in range(ATTEMPTS)):
        return False
    if case.aim == "floor" and not _lower_to_floor(case, paths, gap):
        return False
    if case.aim == "base":
        case.base[2, 3] += gap
    for _ in range(rng.integers(0, 4)):
        _add_bystander(rng, case, paths)
    if case.aim == "crossing":
        position = _point_passed(rng, case, paths, len(case.arm.joints))
        case.obstacles.append(Shape("box", pose_at(position, draws.rotation(rng)), (0.05, 0.05, 0.001)))
    if case.aim == "obstacle":
        return any(_add_near_obstacle(rng, case, paths, gap) for _ in range(ATTEMPTS))
    return True


def _point_passed(rng, case, paths, link):
    """Return a point in the world that a shape of this rigid link passes through."""
    mechanism = Mechanism(case)
    part = pick(rng, [part for part in mechanism.parts if part.link == link])
    path = pick(rng, paths)
    q = path(rng.uniform(path.x[0], path.x[-1]))
    return (mechanism.joint_frame(link, q) @ part.pose)[:3, 3]


def _approaches(case, paths, shape):
    """Return how near other parts come to this shape, nearest first. It is the second part of each approach."""
    mechanism = Mechanism(case)
    pairs = []
    for first, second in pairs_to_check(mechanism):
        if second.shape is shape:
            pairs.append((first, second))
        elif first.shape is shape and second.role != "obstacle":
            pairs.append((second, first))
    return Distances(mechanism, pairs).along(paths, within=0)


def _add_obstacle(rng, case, paths):
    """Put a shape somewhere around the motion, in the cell or in the robot's file. Return the list that it ends."""
    shapes, file_format = case.obstacles, "mjcf"
    if chance(rng, 0.2):
        shapes, file_format = case.arm.obstacles, case.arm.format
    if file_format == "mjcf" and chance(rng, 0.15):
        shapes.append(draws.wall(rng, rng.uniform(2.5, 4)))
    else:
        count = len(case.arm.joints)
        point = _point_passed(rng, case, paths, pick(rng, [count, int(rng.integers(1, count + 1))]))
        shapes.append(draws.obstacle(rng, file_format, point + rng.uniform(0.15, 0.6) * draws.direction(rng)))
    return shapes


def _add_bystander(rng, case, paths):
    shapes = _add_obstacle(rng, case, paths)
    if case.aim != "chance" and _approaches(case, paths, shapes[-1])[0].distance < case.clearance + FAR * MILLIMETRE:
        shapes.pop()


def _add_near_obstacle(rng, case, paths, gap):
    """Add an obstacle and slide it up to the moving shape that passes nearest. Return whether that worked."""
    shapes = _add_obstacle(rng, case, paths)
    nearest = _approaches(case, paths, shapes[-1])[0]
    if nearest.distance <= 0 or nearest.first.link == 0:
        shapes.pop()
        return False
    wanted = gap if nearest.first.role == "tip" else case.clearance + gap
    shapes[-1].pose[:3, 3] -= (nearest.distance - wanted) * nearest.direction
    return True


def _add_bracket(rng, case, paths, gap):
    """Add a shape to a link and slide it up to a later link or the tool. Return whether that worked."""
    count = len(case.arm.joints)
    carriers = [case.arm.links[0]] + [link for link in case.arm.links if link.joint and link.inertial]
    mechanism = Mechanism(case)
    link = pick(rng, carriers)
    number, link_pose = mechanism.frames[link.name]
    if number > count - 2:
        return False

    def frame(q):
        return mechanism.joint_frame(number, q) @ link_pose

    point = _point_passed(rng, case, paths, count) + rng.uniform(0.1, 0.3) * draws.direction(rng)
    pose = np.linalg.inv(frame(case.motion.q[0])) @ pose_at(point, draws.rotation(rng))
    shape = draws.solid(rng, pick(rng, [*draws.PRIMITIVES[case.arm.format], "mesh"]), pose, 0.02, 0.08)
    link.shapes.append(shape)
    nearest = _approaches(case, paths, shape)[0]
    if nearest.distance > 0:
        towards = frame(nearest.q)[:3, :3].T @ nearest.direction
        shape.pose[:3, 3] -= (nearest.distance - case.clearance - gap) * towards
        reached = collision_margin(Mechanism(case), paths).most * MILLIMETRE
        if abs(reached - gap) < MILLIMETRE / 20:
            return True
    link.shapes.pop()
    return False


def _lower_to_floor(case, paths, gap):
    """Lower the base until a moving shape comes near the floor. Return whether one does before the base itself."""
    mechanism = Mechanism(case)
    pairs = [pair for pair in pairs_to_check(mechanism) if pair[1].name == "floor"]
    nearest = Distances(mechanism, pairs).along(paths, within=0)[0]
    wanted = gap if nearest.first.role == "tip" else case.clearance + gap
    case.base[2, 3] -= nearest.distance - wanted
    return nearest.first.link > 0


def _set_limits(rng, case, needs, margin):
    """Set every limit well above the need, except the one aimed at, which leaves this share of itself as a margin."""
    limits = case.arm.limits
    count = len(limits.lower)
    room = 0.1 * (limits.upper - limits.lower)
    limits.lower = np.minimum(limits.lower, (needs.lowest - room).round(2))
    limits.upper = np.maximum(limits.upper, (needs.highest + room).round(2))
    limits.velocity = (needs.velocity * rng.uniform(1.15, 2, count) + 0.2).round(1)
    limits.acceleration = (needs.acceleration * rng.uniform(1.15, 2, count) + 1).round()
    limits.torque = (needs.torque.max(axis=0) * rng.uniform(1.15, 2, count) + 1).round()

    if case.aim == "position":
        _narrow_range(rng, limits, needs, margin)
    elif case.aim in ("velocity", "acceleration", "torque"):
        alternatives = np.atleast_2d(getattr(needs, case.aim))
        need = alternatives.max(axis=0) if margin > 0 else alternatives.min(axis=0)
        joint = pick(rng, np.flatnonzero(need >= need.max() / 100))
        if need[joint] > 0:  # an arm that stands still needs no limit
            getattr(limits, case.aim)[joint] = need[joint] / (1 - margin)


def _narrow_range(rng, limits, needs, margin):
    """Move one end of one range so that this share of half the range is left."""
    bounded = np.flatnonzero(np.isfinite(limits.lower))
    if len(bounded) == 0:
        return
    joint = pick(rng, bounded)
    if chance(rng, 0.5):
        limits.upper[joint] = limits.lower[joint] + (needs.highest[joint] - limits.lower[joint]) / (1 - margin / 2)
    else:
        limits.lower[joint] = limits.upper[joint] - (limits.upper[joint] - needs.lowest[joint]) / (1 - margin / 2)
