"""Reading, trimming and compiling MuJoCo specs, with errors that name the file."""

from pathlib import Path

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError

ASSETS = Path(__file__).parent / "assets"
LEAST_MASS = 1e-12
"""Kilograms. MuJoCo compiles no moving body with less."""
NO_MASS = 1e-9
"""Kilograms. A body with less has only the token mass that lets it compile."""


def is_text(source: str | Path) -> bool:
    """Whether `source` is MJCF itself, and not the name of a file."""
    return isinstance(source, str) and source.lstrip().startswith("<")


def read(source: str | Path, what: str) -> mujoco.MjSpec:
    """The spec in an MJCF file, or in MJCF text."""
    text = is_text(source)
    if not text and not Path(source).is_file():
        raise InputError(f"The {what} file {source} does not exist. Check the path.")
    try:
        return mujoco.MjSpec.from_string(source) if text else mujoco.MjSpec.from_file(str(Path(source).resolve()))
    except ValueError as error:
        raise InputError(f"MuJoCo cannot read the {what}{'' if text else f' in {source}'}: {error}") from None


def build(spec: mujoco.MjSpec, what: str) -> mujoco.MjModel:
    try:
        return spec.compile()
    except ValueError as error:
        raise InputError(f"MuJoCo cannot compile the {what}: {str(error).strip()}") from None


def strip(spec: mujoco.MjSpec, keep_joints: bool = False) -> None:
    """Leave shapes and masses: drop what drives or senses a model, and weld its joints.

    With `keep_joints`, its hinges and slides stay, with the constraints and the contact pairs between them.
    """
    for element in (*spec.keys, *spec.sensors, *spec.actuators, *spec.tuples):
        spec.delete(element)
    for equality in spec.equalities:
        if not keep_joints:
            spec.delete(equality)
        elif equality.type == mujoco.mjtEq.mjEQ_TENDON:  # its tendons go, and it must still show as a linkage
            equality.type, equality.objtype = mujoco.mjtEq.mjEQ_WELD, mujoco.mjtObj.mjOBJ_BODY
            equality.name1, equality.name2 = spec.bodies[-1].name, ""
    for tendon in spec.tendons:
        spec.delete(tendon)
    for pair in [] if keep_joints else spec.pairs:
        spec.delete(pair)
    for joint in spec.joints:
        if not (keep_joints and is_scalar(joint)):
            spec.delete(joint)
    for body in spec.bodies:
        body.mocap = False


def attach(spec: mujoco.MjSpec, part: mujoco.MjSpec, prefix: str, **where: mujoco.MjsFrame | mujoco.MjsSite) -> None:
    """Put `part` at a `frame` or a `site` of `spec`, whose own options hold: the part's would only draw a warning."""
    part.option, part.visual = spec.option, spec.visual
    spec.attach(part, prefix=prefix, **where)


def is_scalar(joint: mujoco.MjsJoint) -> bool:
    """Whether a joint of a spec is a hinge or a slide."""
    return joint.type in (mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE)


def bodies_to(model: mujoco.MjModel, body: int) -> list[int]:
    """The bodies on the way from the world, which is left out, to `body`, which is the last."""
    way = []
    while body:
        way.append(int(body))
        body = model.body_parentid[body]
    return way[::-1]


def link_numbers(model: mujoco.MjModel, arm: list[int]) -> Array:
    """(body,): how many of the joints `arm` move each body. A finger has the number of the link that carries it."""
    numbers = np.bincount(model.jnt_bodyid[arm], minlength=model.nbody)
    for body in range(1, model.nbody):  # a parent comes before its children
        numbers[body] += numbers[model.body_parentid[body]]
    return numbers


def name_all(spec: mujoco.MjSpec) -> None:
    """Name what has no name, so that it can be looked up and reported."""
    for mesh in spec.meshes:
        mesh.name = mesh.name or Path(mesh.file).stem  # as MuJoCo would
    for kind, elements in (("body", spec.bodies), ("joint", spec.joints), ("geom", spec.geoms)):
        taken = {element.name for element in elements}
        for number, element in enumerate(elements, 0 if kind == "body" else 1):
            if not element.name:
                name = f"{element.parent.name}.geom{number}" if kind == "geom" else f"{kind}{number}"
                while name in taken:
                    name += "_"
                element.name = name


def numeric(model: mujoco.MjModel, name: str) -> Array | None:
    """A `<custom>` numeric, or None."""
    index = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, name)
    return None if index < 0 else np.array(model.numeric(index).data)


def set_pose(element: mujoco.MjsBody | mujoco.MjsGeom | mujoco.MjsSite, T: Array) -> None:
    """Give a body, geom or site of a spec the pose T in its parent."""
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, T[:3, :3].ravel())
    element.pos, element.quat = T[:3, 3], quaternion
    element.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT


def set_pose_in_body(element: mujoco.MjsBody | mujoco.MjsSite, T: Array) -> None:
    """Give a body or a site the pose T in its parent body, whatever `<frame>` it was in and however it was posed."""
    element.set_frame(element.parent.add_frame())
    set_pose(element, T)
    if isinstance(element, mujoco.MjsSite):
        element.fromto = [np.nan, 0, 0, 0, 0, 0]
        element.type = mujoco.mjtGeom.mjGEOM_SPHERE


def set_inertial(body: mujoco.MjsBody, mass: float, centre: Array, quaternion: Array, moments: Array) -> None:
    """Give a body of a spec this mass, whatever its geoms weigh. `moments` are about the axes of `quaternion`."""
    body.mass, body.ipos, body.iquat, body.inertia = mass, centre, quaternion, moments
    body.explicitinertial = True
    body.fullinertia = [np.nan, 0, 0, 0, 0, 0]
    body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
