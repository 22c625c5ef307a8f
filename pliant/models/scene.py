"""A task's scene inside an assembled world: its elements by name, what the tool touches, and changes to it."""

from collections.abc import Callable

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from pliant import poses, storage
from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models import mjcf

LATCH = "scene/latch"
"""A site of this name is tied to the tool while the task lasts."""
_DESCRIBED_BY = {
    "bodies": ("pos", "quat", "mass"),
    "geoms": ("pos", "quat", "size", "friction"),
    "joints": ("pos", "axis", "range", "stiffness", "springref", "damping", "frictionloss"),
    "sites": ("pos",),
    "numerics": ("data",),
}
"""For each kind of element, the attributes that say where a scene is and how it pushes back."""
_DECIMALS = 7
"""To which those are rounded, since their last digits may differ from one computer to the next."""


class Scene:
    """The task's part of a spec, by the names in its own MJCF: `scene.geom("wall")`, `scene.joint("hinge")`."""

    def __init__(self, spec: mujoco.MjSpec) -> None:
        self._spec = spec

    def __getattr__(self, kind: str) -> Callable[[str], mujoco.MjsElement]:
        """The function that finds an element of this kind, for every kind that `MjSpec` can look up."""

        def find(name: str) -> mujoco.MjsElement:
            element = getattr(self._spec, kind)(f"scene/{name}")
            if element is None:
                raise InputError(f"The task's scene has no {kind} named {name!r}. Add it to the scene's MJCF.")
            return element

        return find

    @property
    def contacts(self) -> dict[str, mujoco.MjsNumeric]:
        """The `contact/GEOM` numerics of the scene and the cell, by the name of the geom that the tool may touch."""
        found = {}
        for numeric in self._spec.numerics:
            if "/contact/" not in numeric.name:
                continue
            geom = numeric.name.replace("/contact/", "/")
            if self._spec.geom(geom) is None:
                raise InputError(f"The numeric {numeric.name} names no geom. Correct the name after contact/.")
            if not (len(numeric.data) and 0 < numeric.data[0] < np.inf):
                raise InputError(f'The numeric {numeric.name} gives no stiffness. Write data="N/m N·s/m", above 0.')
            found[geom] = numeric
        return found

    @property
    def _springs(self) -> list[mujoco.MjsJoint]:
        """The slides between the latch and the ground."""
        latch = self._spec.site(LATCH)
        if latch is None:
            return []
        slides, body = [], latch.parent
        while body.name != "task":
            slides += [joint for joint in body.joints if joint.type == mujoco.mjtJoint.mjJNT_SLIDE]
            body = body.parent
        return slides

    def stiffest(self) -> float:
        """The stiffness in N/m of the stiffest thing that the tool meets, or 0 if it meets nothing."""
        surfaces = [numeric.data[0] for numeric in self.contacts.values()]
        springs = [joint.stiffness[0] for joint in self._springs]
        return float(max(surfaces + springs, default=0))

    def digest(self) -> str:
        """A hash of the places, sizes, springs and friction of everything in the spec."""
        numbers = []
        for kind, attributes in _DESCRIBED_BY.items():
            for element in getattr(self._spec, kind):
                numbers += [_rounded(getattr(element, attribute)) for attribute in attributes]
        return storage.sha256(repr(numbers).encode())

    def stiffen(self, factor: float) -> None:
        """Make everything that the tool meets so many times as stiff."""
        for numeric in self.contacts.values():
            stiffness, *damping = numeric.data
            numeric.data = [factor * stiffness, *damping]
        for joint in self._springs:
            joint.stiffness[0] *= factor

    def shift(self, offset: Array) -> None:
        """Move the scene by `offset` in the task frame. A latch stays where it was, and so grips another point."""
        task, latch = self._spec.body("task"), self._spec.site(LATCH)
        if latch is not None:
            model = mjcf.build(self._spec, "scene")
            data = mujoco.MjData(model)
            mujoco.mj_kinematics(model, data)
            R_world_task = data.body("task").xmat.reshape(3, 3)
            R_world_handle = data.body(latch.parent.name).xmat.reshape(3, 3)
            latch.pos -= R_world_task @ offset @ R_world_handle
        task.pos += poses.pose(quaternion=task.quat)[:3, :3] @ offset


def _rounded(values: ArrayLike) -> list[float]:
    """Without the zeros at the end, since versions of MuJoCo differ in how many coefficients a spring has."""
    rounded = np.ravel(values).round(_DECIMALS) + 0.0  # adding zero turns -0.0 into 0.0
    return np.trim_zeros(rounded, "b").tolist()
