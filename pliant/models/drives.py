"""What a model's actuators, tendons and constraints mean for its arm.

pliant keeps none of these elements. What they state about a joint is written into that joint, and what cannot be
written there is refused or leaves a check unchecked.
"""

import mujoco
import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.models import limits, mjcf, remarks

_ON_A_JOINT = (mujoco.mjtTrn.mjTRN_JOINT, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
_PASSES_CONTROL_ON = (mujoco.mjtDyn.mjDYN_NONE, mujoco.mjtDyn.mjDYN_FILTER, mujoco.mjtDyn.mjDYN_FILTEREXACT)
"""With these dynamics, an actuator's activation stays within the range of its control."""
_UNDERSTOOD_GAINS = (mujoco.mjtGain.mjGAIN_FIXED, mujoco.mjtGain.mjGAIN_PID)
_UNDERSTOOD_BIASES = (mujoco.mjtBias.mjBIAS_NONE, mujoco.mjtBias.mjBIAS_AFFINE)
_UNLIMITED = np.array([-np.inf, np.inf])


def absorb_drives(spec: mujoco.MjSpec, model: mujoco.MjModel, arm: list[int]) -> None:
    """Change `spec`, of which `model` is compiled, for the joints `arm`."""
    moved_tendons = _tendons_moved_by(model, arm)
    for joint in arm:
        _absorb_actuators(spec, model, joint)
    _doubt_other_transmissions(spec, model, arm, moved_tendons)
    _doubt_tendons(spec, model, moved_tendons)
    _require_open_chain(spec, model, arm, moved_tendons)


def _absorb_actuators(spec: mujoco.MjSpec, model: mujoco.MjModel, joint: int) -> None:
    """Actuators on one joint add up their torques, their reflected inertias and their damping."""
    element = spec.joint(model.joint(joint).name)
    torque = 0.0
    for actuator in range(model.nactuator):
        if mujoco.mjtTrn(model.actuator_trntype[actuator]) not in _ON_A_JOINT:
            continue
        if model.actuator_trnid[actuator, 0] != joint:
            continue
        gear = model.actuator_gear[model.actuator_outadr[actuator], 0]
        element.armature += gear**2 * model.actuator_armature[actuator]
        element.damping += gear**2 * np.append(model.actuator_damping[actuator], model.actuator_dampingpoly[actuator])
        if gear == 0 or _is_disabled(model, actuator):
            continue
        if not _is_understood(model, actuator):
            reason = (
                f"The torque of the actuator on {element.name} depends on more than its control, as that of a "
                "<dcmotor>, <muscle>, <damper> or plugin does. Replace it by a <motor> with the torque that it can "
                "always give."
            )
            remarks.leave_unchecked(spec, "torque", reason)
        torque += abs(gear) * _force_limit(model, actuator)
        position, velocity = _setpoint_ranges(model, actuator)
        limits.narrow_range(element, *np.sort(position / gear))
        limits.narrow_rate(spec, element, "velocity", limits.either_way(velocity) / abs(gear))
    limits.narrow_torque(element, torque)


def _is_disabled(model: mujoco.MjModel, actuator: int) -> bool:
    group = model.actuator_group[actuator]
    return bool(0 <= group <= 30 and model.opt.disableactuator & (1 << group))


def _is_understood(model: mujoco.MjModel, actuator: int) -> bool:
    return (
        mujoco.mjtGain(model.actuator_gaintype[actuator]) in _UNDERSTOOD_GAINS
        and mujoco.mjtBias(model.actuator_biastype[actuator]) in _UNDERSTOOD_BIASES
        and model.actuator_plugin[actuator] < 0
    )


def _control_range(model: mujoco.MjModel, actuator: int, number: int = 0) -> Array:
    control = model.actuator_ctrladr[actuator] + number
    if number < model.actuator_ctrlnum[actuator] and model.actuator_ctrllimited[control]:
        return model.actuator_ctrlrange[control]
    return _UNLIMITED


def _activation_range(model: mujoco.MjModel, actuator: int) -> Array:
    """Of what the gain multiplies: the control itself, or the state that follows it."""
    bounds = _UNLIMITED
    if mujoco.mjtDyn(model.actuator_dyntype[actuator]) in _PASSES_CONTROL_ON:
        bounds = _control_range(model, actuator)
    if model.actuator_actlimited[actuator]:
        bounds = np.clip(bounds, *model.actuator_actrange[actuator])
    return bounds


def _force_limit(model: mujoco.MjModel, actuator: int) -> float:
    """What an actuator can give in both directions, before its gear."""
    force = np.inf
    if model.actuator_forcelimited[actuator]:
        force = limits.either_way(model.actuator_forcerange[actuator])
    is_motor = not model.actuator_biasprm[actuator].any() or (
        model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_NONE
    )
    gain = abs(model.actuator_gainprm[actuator, 0])
    if is_motor and gain and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED:
        force = min(force, gain * limits.either_way(_activation_range(model, actuator)))
    return max(force, 0.0)


def _setpoint_ranges(model: mujoco.MjModel, actuator: int) -> tuple[Array, Array]:
    """The positions and the velocities that a servo can be asked for, before its gear."""
    inputs = {
        mujoco.mj_actuatorInputName(model, actuator, number): _control_range(model, actuator, number)
        for number in range(model.actuator_ctrlnum[actuator])
    }
    position, velocity = inputs.get("pos", _UNLIMITED), inputs.get("vel", _UNLIMITED)
    if model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_PID:
        slew = model.actuator_dynprm[actuator, 1] or np.inf
        return position, np.clip(velocity, -slew, slew)

    # A <general> servo declares nothing: its force is gain x activation + offset - kp x position - kv x velocity.
    gain = model.actuator_gainprm[actuator, 0]
    offset, kp, kv = model.actuator_biasprm[actuator, :3] * [1, -1, -1]
    is_servo = model.actuator_biastype[actuator] == mujoco.mjtBias.mjBIAS_AFFINE
    if is_servo and gain and model.actuator_gaintype[actuator] == mujoco.mjtGain.mjGAIN_FIXED:
        balance = np.sort(gain * _activation_range(model, actuator) + offset)
        if kp > 0:
            position = balance / kp
        elif kv > 0:
            velocity = balance / kv
    return position, velocity


def _tendons_moved_by(model: mujoco.MjModel, arm: list[int]) -> list[int]:
    """The tendons whose length changes with the arm's joints."""
    data = mujoco.MjData(model)
    lengths = []
    for joints in np.random.default_rng(0).uniform(-1, 1, (4, len(arm))):
        data.qpos[model.jnt_qposadr[arm]] = joints
        mujoco.mj_kinematics(model, data)
        mujoco.mj_comPos(model, data)
        mujoco.mj_tendon(model, data)
        lengths.append(data.ten_length.copy())
    return np.flatnonzero(np.ptp(lengths, axis=0) > 1e-9).tolist()


def _doubt_other_transmissions(spec: mujoco.MjSpec, model: mujoco.MjModel, arm: list[int], tendons: list[int]) -> None:
    link = mjcf.link_numbers(model, arm)
    for actuator in range(model.nactuator):
        kind, target = mujoco.mjtTrn(model.actuator_trntype[actuator]), model.actuator_trnid[actuator, 0]
        by_tendon = kind == mujoco.mjtTrn.mjTRN_TENDON and target in tendons
        by_site = kind in (mujoco.mjtTrn.mjTRN_SITE, mujoco.mjtTrn.mjTRN_SLIDERCRANK)
        if by_tendon or (by_site and link[model.site_bodyid[target]] > 0):
            reason = (
                f"The actuator {model.actuator(actuator).name or actuator + 1} drives the arm through a tendon, a site "
                "or a crank, so what each joint can give depends on the others. Drive the joints themselves."
            )
            remarks.leave_unchecked(spec, "torque", reason)


def _doubt_tendons(spec: mujoco.MjSpec, model: mujoco.MjModel, tendons: list[int]) -> None:
    for tendon in tendons:
        name = model.tendon(tendon).name or tendon + 1
        if model.tendon_limited[tendon]:
            reason = (
                f"The tendon {name} has a range, which limits several joints together. Give the joints ranges that "
                "keep it within its own, and remove that."
            )
            remarks.leave_unchecked(spec, "position", reason)
        element = spec.tendons[tendon]
        if np.any(element.stiffness) or np.any(element.damping) or element.frictionloss or element.armature:
            reason = f"The tendon {name} pulls on the arm's joints. Put its spring, damping or inertia on the joints."
            remarks.leave_unchecked(spec, "torque", reason)


def _require_open_chain(spec: mujoco.MjSpec, model: mujoco.MjModel, arm: list[int], tendons: list[int]) -> None:
    """Refuse a constraint that takes freedom from the arm. A part that merely follows it leaves checks in doubt."""
    link = mjcf.link_numbers(model, arm)
    for equality in np.flatnonzero(model.eq_active0):
        kind = mujoco.mjtEq(model.eq_type[equality])
        first, second = model.eq_obj1id[equality], model.eq_obj2id[equality]
        if kind == mujoco.mjtEq.mjEQ_JOINT and first in arm:
            name = model.joint(first).name
            raise InputError(f"{name} is coupled to another joint. Name a flange (--site) before that joint.")
        if kind == mujoco.mjtEq.mjEQ_JOINT and second in arm:
            reason = (
                f"The joint {model.joint(first).name} follows the arm's {model.joint(second).name}, and pliant holds "
                "it still. Replace that part by a fixed one that encloses it wherever it goes."
            )
            remarks.leave_unchecked(spec, "collision", reason)
            remarks.leave_unchecked(spec, "torque", reason)

        closes_loop = kind == mujoco.mjtEq.mjEQ_TENDON and (first in tendons or second in tendons)
        if kind in (mujoco.mjtEq.mjEQ_CONNECT, mujoco.mjtEq.mjEQ_WELD):
            bodies = np.array([first, second])
            if model.eq_objtype[equality] == mujoco.mjtObj.mjOBJ_SITE:
                bodies = model.site_bodyid[bodies]
            is_handle = (model.body_mocapid[bodies] >= 0).any()  # by which a user drags the arm in a viewer
            closes_loop = link[bodies[0]] != link[bodies[1]] and not is_handle
        if closes_loop:
            raise InputError(
                f"The equality constraint {model.equality(equality).name or equality + 1} ties the arm to itself or "
                "to something else. pliant takes open serial chains: remove it, or name a flange (--site) before it."
            )
