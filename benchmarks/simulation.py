"""Episodes a second of wall training, beside a plain Python loop over `mj_step` with the same controller."""

import mujoco
import numpy as np

import pliant
from benchmarks.harness import arguments, timed
from pliant.arrays import norm
from pliant.toolkit.control.admittance import advance
from pliant.toolkit.control.servo import Dynamics, computed_torque
from pliant.toolkit.kinematics import jacobian, least_norm
from pliant.toolkit.tasks.contact.simulation import Simulation
from pliant.workflows.training import untrained


def same_controller(model, start, task, policy, admittance, dt=0.002):
    """The forces of one episode, from pliant's own controller functions on one `MjData`."""
    data, site, M = mujoco.MjData(model), model.site("probe").id, np.zeros((2, 2))
    t = np.arange(round(task.duration / dt) + 1) * dt
    reference, axes, hinges = task.reference(t), np.array(task.axes), np.zeros(2, bool)
    speed, centre = np.gradient(reference, dt, axis=0), task.centre
    data.qpos, total, deflection, forces = start, np.zeros(1), np.zeros(2), []
    for tick in range(len(t) - 1):
        mujoco.mj_forward(model, data)
        position, force = data.site_xpos[site], axes @ data.site_xmat[site].reshape(3, 3) @ data.sensordata[6:]
        if tick % 20 == 0:
            state = task.sensed(axes @ (position - centre), axes @ data.sensordata[3:6], force)
            total += policy(np.append(state, 1) / task.state_scale)
            transition = admittance.transition(admittance.stiffness(total), dt)
        deflection = advance(transition, deflection, force)
        away, velocity = reference[tick] - deflection[:1] @ axes - position, speed[tick] - deflection[1:] @ axes
        J = jacobian(data.xaxis, data.xanchor, position, hinges)[:3]
        error = least_norm(J, away + 0.02 * velocity, 2e-5 + (5 * norm(away)) ** 2)
        mujoco.mj_fullM(model, data, M)
        arm = Dynamics(data.qpos, data.qvel, M, data.qfrc_bias - data.qfrc_constraint)
        data.qfrc_applied = computed_torque(arm, error, 0.0, (1e4, 200))
        mujoco.mj_step(model, data)
        forces.append(force[0])
    return np.array(forces)


def specialised(model, start, task, policy, admittance, dt=0.002):
    """The same, with the controller written out anew for this one arm and axis: the tightest plain loop."""
    data, site = mujoco.MjData(model), model.site("probe").id
    J, M = np.zeros((3, 2)), np.zeros((2, 2))
    t = np.arange(round(task.duration / dt) + 1) * dt
    reference = task.reference(t)
    speed, centre = np.gradient(reference, dt, axis=0), task.centre[0]
    data.qpos, total, e, rate, K, forces = start, np.zeros(1), 0.0, 0.0, 0.0, []
    for tick in range(len(t) - 1):
        mujoco.mj_forward(model, data)
        position, force = data.site_xpos[site], data.site_xmat[site][:3] @ data.sensordata[6:]
        if tick % 20 == 0:
            total += policy(np.array([position[0] - centre, data.sensordata[3], force - 50, 1]) / task.state_scale)
            K = admittance.stiffness(total)[0, 0]
        rate = (rate + dt * (force - K * e)) / (1 + dt * 100 + dt * dt * K)
        e += dt * rate
        mujoco.mj_jacSite(model, data, J, None, site)
        mujoco.mj_fullM(model, data, M)
        wanted = 1e4 * (reference[tick] - [e, 0, 0] - position) + 200 * (speed[tick] - [rate, 0, 0])
        acceleration = np.linalg.solve(J[::2], wanted[::2]) - 200 * data.qvel
        data.qfrc_applied = M @ acceleration + data.qfrc_bias - data.qfrc_constraint
        mujoco.mj_step(model, data)
        forces.append(force)
    return np.array(forces)


def episodes():
    """The force over one untrained episode from pliant, and the arguments of a plain loop that should repeat it."""
    setup, policy = untrained("wall", {})
    simulation = Simulation(setup.task, setup.rig(*setup.home())[0], 1, training=True)
    simulation.reset([setup.task])
    ours = simulation.run(policy.mean).episode(0)
    model = simulation.plant.batch.get_model(0)
    return ours.force[:-1, 0], (model, ours.joints[0], setup.task, policy.mean, simulation.rig.admittance)


def main():
    options = arguments(__doc__)
    ours, given = episodes()
    pliant.train("wall", episodes=64, progress=False)  # imports and compiles
    trained, seconds = timed(pliant.train, "wall", episodes=128 if options.quick else None, progress=False)
    rate = trained.run.summary["episodes"] / seconds
    print(f"training, updates and all: {rate:.0f} episodes/s")
    for loop in (same_controller, specialised):
        plain = 1 / np.median([timed(loop, *given)[1] for _ in range(3 if options.quick else 20)])
        apart = np.abs(ours - loop(*given)).max()
        print(f"plain loop, {loop.__name__}: {plain:.1f} episodes/s ({rate / plain:.1f}x); agrees within {apart:.3f} N")


if __name__ == "__main__":
    main()
