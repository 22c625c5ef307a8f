"""What a model leaves in doubt, and what was assumed about it.

Remarks are `<text>` elements of the model itself, so they travel with it into every run and plan.
"""

from typing import Literal

import mujoco

Check = Literal["position", "velocity", "acceleration", "jerk", "torque", "collision"]
_DOUBT = "unchecked"
_ASSUMPTION = "assumed"


def leave_unchecked(spec: mujoco.MjSpec, check: Check, reason: str) -> None:
    """Record that `check` cannot be made in full. `reason` is a sentence or two with the cause and the remedy."""
    spec.add_text(name=f"{_DOUBT}/{check}/{len(spec.texts)}", data=reason)


def assume(spec: mujoco.MjSpec, assumption: str) -> None:
    """Record a sentence that every result should show, since it says how the model was understood."""
    spec.add_text(name=f"{_ASSUMPTION}/-/{len(spec.texts)}", data=assumption)


def unchecked(spec: mujoco.MjSpec) -> dict[str, list[str]]:
    """The reasons, by the check that they leave in doubt."""
    reasons: dict[str, list[str]] = {}
    for check, reason in _read(spec, _DOUBT):
        reasons.setdefault(check, []).append(reason)
    return reasons


def assumptions(spec: mujoco.MjSpec) -> list[str]:
    return [assumption for _, assumption in _read(spec, _ASSUMPTION)]


def listed(names: list[str], most: int = 6) -> str:
    """Names for a message, cut short if there are many."""
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:most])} and {len(names) - most} more"


def _read(spec: mujoco.MjSpec, kind: str) -> list[tuple[str, str]]:
    """Each distinct (check, sentence) of one kind. Attaching a model puts a prefix before its names."""
    found = []
    for text in spec.texts:
        words = text.name.split("/")
        if len(words) >= 3 and words[-3] == kind:
            found.append((words[-2], text.data))
    return list(dict.fromkeys(found))
