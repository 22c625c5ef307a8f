"""The MuJoCo model behind a plant: the world, with a weightless probe at the tool point to touch, latch and sense.

MuJoCo scales its contacts by mass, so a wall's stiffness would depend on the arm that presses it. At the smallest
impedance d that it allows, a contact is a plain spring and damper, f = -(solref · [r, r']) / ((1 - d) w), where w is a
constant of the two bodies. `compiled` divides that factor out, and so each surface has the N/m that its scene states.
"""

import mujoco
import numpy as np

from pliant.models import mjcf
from pliant.models.scene import LATCH, Scene
from pliant.models.world import TIP, World

PROBE = "probe"
"""The name of the probe's body, site and geom."""
_TIE = "latch"
"""The name of the equality that ties the probe to the scene's latch."""

_IMPEDANCE = 1e-4
"""The smallest that MuJoCo allows."""
_CONTACT_SOLIMP = (_IMPEDANCE, _IMPEDANCE, 1e-3, 0.5, 2)
"""The same impedance at every depth. The last three then have no effect."""
_SLIP, _IMPRATIO = 0.3, 1000.0
"""Friction rises at their product, in N·s/m, up to its cone. A small `_SLIP` keeps sliding from lifting the tool."""
_LEAST_SOLREF = 1e-9
"""In place of no damping: MuJoCo takes solref as a stiffness and a damping when they are negative."""
_TIE_SOLREF, _TIE_SOLIMP = (0.004, 1), (0.9999, 0.9999, 1e-3, 0.5, 2)
"""As rigid as a 2 ms step allows, so that what gives is the scene's own spring."""
_PROBE_RADIUS = 1e-7
"""Metres: a point, but a geom must have a size."""
_ARENA_BYTES = 1 << 20
"""Small, since a batch keeps one arena for each simulation."""
_SENSORS = (mujoco.mjtSensor.mjSENS_FRAMEPOS, mujoco.mjtSensor.mjSENS_FRAMELINVEL, mujoco.mjtSensor.mjSENS_FORCE)
"""On the probe, in the order in which the plant reads them."""


def instrumented(world: World, timestep: float) -> mujoco.MjSpec:
    """A spec of the placed world in which the probe, and nothing else of the arm, meets the scene."""
    spec = world.placed_spec()
    spec.memory = _ARENA_BYTES
    spec.option.timestep = timestep
    spec.option.impratio = _IMPRATIO
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.disableflags = int(mujoco.mjtDisableBit.mjDSBL_ISLAND) | int(mujoco.mjtDisableBit.mjDSBL_WARMSTART)
    _idealise_arm(spec, world)
    _add_probe(spec, world)
    for name in world.contacts:
        pair = spec.add_pair(name=name, geomname1=PROBE, geomname2=name, condim=min(spec.geom(name).condim, 3))
        pair.solimp = _CONTACT_SOLIMP
    if world.latched:
        tie = spec.add_equality(name=_TIE, type=mujoco.mjtEq.mjEQ_CONNECT, objtype=mujoco.mjtObj.mjOBJ_SITE)
        tie.name1, tie.name2 = PROBE, LATCH
        tie.solref, tie.solimp = _TIE_SOLREF, _TIE_SOLIMP
        tie.active = False
    return spec


def _idealise_arm(spec: mujoco.MjSpec, world: World) -> None:
    """Leave out what a controller would cancel exactly, and every collision outside the scene."""
    for joint in spec.joints[: world.size]:
        joint.damping[:] = 0
        joint.stiffness[:] = 0
        joint.frictionloss = 0
        joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE
    for body in spec.bodies:
        if not body.name.startswith("scene/"):
            body.gravcomp = 0
    for pair in spec.pairs:
        if not pair.geomname1.startswith("scene/"):
            spec.delete(pair)
    for geom in spec.geoms:
        if not geom.name.startswith("scene/"):
            geom.contype = geom.conaffinity = 0


def _add_probe(spec: mujoco.MjSpec, world: World) -> None:
    data = world.posed()
    tool = data.body("tool/body")
    probe = spec.body("tool/body").add_body(name=PROBE)
    probe.pos = tool.xmat.reshape(3, 3).T @ (data.site(TIP).xpos - tool.xpos)
    probe.add_site(name=PROBE)
    probe.add_geom(name=PROBE, size=[_PROBE_RADIUS, 0, 0], mass=0, contype=0, conaffinity=0)
    for kind in _SENSORS:
        spec.add_sensor(type=kind, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=PROBE)


def compiled(spec: mujoco.MjSpec) -> mujoco.MjModel:
    """The model, in which each contact has the N/m and N·s/m of its `contact/` numeric. It uses `spec` up."""
    spec.body("base").mocap = spec.body("task").mocap = False
    spec.compiler.fusestatic = True
    stated = {name: np.array(numeric.data) for name, numeric in Scene(spec).contacts.items()}
    model = mjcf.build(spec, "scene")
    for index in range(model.npair):
        pair = model.pair(index)
        if pair.name not in stated:
            continue
        stiffness = stated[pair.name][0]
        damping = stated[pair.name][1:].sum()  # 0 if the numeric gives none
        bodies = model.geom_bodyid[[pair.geom1[0], pair.geom2[0]]]
        scale = (1 - _IMPEDANCE) * model.body_invweight0[bodies, 0].sum()
        pair.solref = -scale * np.maximum([stiffness, damping], _LEAST_SOLREF)
        model.pair_friction[index, :2] = max(model.geom(pair.name).friction[0], mujoco.mjMINMU)
        model.pair_solreffriction[index] = [0, -scale * _SLIP]
    return model


def latches(model: mujoco.MjModel) -> list[int]:
    """The ids of the equalities that tie the probe to the scene: one, or none."""
    return [index for index in range(model.neq) if model.equality(index).name == _TIE]
