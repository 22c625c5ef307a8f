"""Reading, trimming and compiling MuJoCo specs, with errors that name the file."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError

ASSETS = Path(__file__).parent / "assets"


def read(source: str | Path, what: str) -> mujoco.MjSpec:
    """The spec in an MJCF file, or in MJCF text."""
    text = isinstance(source, str) and source.lstrip().startswith("<")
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


def strip(spec: mujoco.MjSpec, keep_joints: Iterable[str] = ()) -> None:
    """Leave shapes and masses: drop what drives, senses or ties a model, and weld all joints but those named."""
    for kind in ("keys", "sensors", "actuators", "equalities", "tendons", "pairs"):
        for element in getattr(spec, kind):
            spec.delete(element)
    keep = set(keep_joints)
    for joint in spec.joints:
        if joint.name not in keep:
            spec.delete(joint)
    for body in spec.bodies:
        body.mocap = False


def name_all(spec: mujoco.MjSpec) -> None:
    """Name what has no name, so that it can be looked up and reported."""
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


def set_pose(element: Any, T: Array) -> None:
    """Give a body, site or frame of a spec the pose T in its parent."""
    quaternion = np.empty(4)
    mujoco.mju_mat2Quat(quaternion, T[:3, :3].ravel())
    element.pos, element.quat = T[:3, 3], quaternion
    element.alt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
