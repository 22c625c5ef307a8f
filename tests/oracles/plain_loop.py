"""One episode of the wall on the two-link arm, as a plain Python loop over `mj_step` on one `MjData`."""

import mujoco
import numpy as np

from pliant.arrays import norm
from pliant.policies.enac.algorithm import untrained_neuron
from pliant.toolkit.control.admittance import advance
from pliant.toolkit.control.servo import Dynamics, computed_torque
from pliant.toolkit.kinematics import jacobian, least_norm
from pliant.toolkit.tasks.contact.simulation import Simulation
from tests.rigs import configured, rigged

DT = 0.002
TICKS_PER_ACTION = 20
KP, KD = 1e4, 200
MASS, DAMPING = 1, 100


def same_controller(model, start, task, policy, admittance):
    """The forces of one episode, from pliant's own control laws but none of its loops."""
    data = mujoco.MjData(model)
    data.qpos = start
    site = model.site("probe").id
    t, reference, speed = _reference(task)
    axes, slides = np.array(task.axes), np.zeros(2, bool)
    M, action_sum, deflection = np.zeros((2, 2)), np.zeros(1), np.zeros(2)
    forces = []
    for tick in range(len(t) - 1):
        mujoco.mj_forward(model, data)
        position = data.site_xpos[site]
        force = axes @ data.site_xmat[site].reshape(3, 3) @ data.sensordata[6:]
        if tick % TICKS_PER_ACTION == 0:
            state = task.sensed(axes @ (position - task.centre), axes @ data.sensordata[3:6], force)
            action_sum += policy(np.append(state, 1) / task.state_scale)
            transition = admittance.transition(admittance.stiffness(action_sum), DT)
        deflection = advance(transition, deflection, force)
        away = reference[tick] - deflection[:1] @ axes - position
        velocity = speed[tick] - deflection[1:] @ axes
        J = jacobian(data.xaxis, data.xanchor, position, slides)[:3]
        error = least_norm(J, away + KD / KP * velocity, 2e-5 + (5 * norm(away)) ** 2)
        mujoco.mj_fullM(model, data, M)
        arm = Dynamics(data.qpos, data.qvel, M, data.qfrc_bias - data.qfrc_constraint)
        data.qfrc_applied = computed_torque(arm, error, 0.0, (KP, KD))
        mujoco.mj_step(model, data)
        forces.append(force[0])
    return np.array(forces)


def specialised(model, start, task, policy, admittance):
    """The same, with the control laws written out anew for this one arm and axis: the tightest plain loop."""
    data = mujoco.MjData(model)
    data.qpos = start
    site = model.site("probe").id
    t, reference, speed = _reference(task)
    centre = task.centre[0]
    J, M, action_sum = np.zeros((3, 2)), np.zeros((2, 2)), np.zeros(1)
    e = rate = 0.0
    forces = []
    for tick in range(len(t) - 1):
        mujoco.mj_forward(model, data)
        position = data.site_xpos[site]
        force = data.site_xmat[site][:3] @ data.sensordata[6:]
        if tick % TICKS_PER_ACTION == 0:
            action_sum += policy(np.array([position[0] - centre, data.sensordata[3], force - 50, 1]) / task.state_scale)
            K = admittance.stiffness(action_sum)[0, 0]
        rate = (MASS * rate + DT * (force - K * e)) / (MASS + DT * DAMPING + DT * DT * K)
        e += DT * rate
        mujoco.mj_jacSite(model, data, J, None, site)
        mujoco.mj_fullM(model, data, M)
        wanted = KP * (reference[tick] - [e, 0, 0] - position) + KD * (speed[tick] - [rate, 0, 0])
        acceleration = np.linalg.solve(J[::2], wanted[::2]) - KD * data.qvel
        data.qfrc_applied = M @ acceleration + data.qfrc_bias - data.qfrc_constraint
        mujoco.mj_step(model, data)
        forces.append(force)
    return np.array(forces)


def _reference(task):
    """Times, points and velocities."""
    t = np.arange(round(task.duration / DT) + 1) * DT
    points = task.reference(t)
    return t, points, np.gradient(points, DT, axis=0)


def pliants_episode():
    """The force over one untrained episode from pliant, and the arguments of a plain loop that should repeat it."""
    task, rig = rigged("wall")
    policy = untrained_neuron(configured("wall"))
    simulation = Simulation(task, rig, 1, training=True)
    simulation.reset([task])
    ours = simulation.run(policy.mean).episode(0)
    model = simulation.plant.batch.get_model(0)
    return ours.force[:-1, 0], (model, ours.joints[0], task, policy.mean, rig.admittance)
