"""Episodes a second of wall training, beside a plain Python loop over `mj_step` with the same controller."""

import mujoco
import numpy as np

import pliant
from benchmarks.harness import arguments, timed
from pliant.toolkit.simulation import Simulation
from pliant.workflows.training import untrained


def plain_episode(model, start, task, policy, admittance, dt=0.002):
    """The forces of one episode: policy, admittance and computed torque, written out for one arm."""
    data, site = mujoco.MjData(model), model.site("probe").id
    J, M = np.zeros((3, 2)), np.zeros((2, 2))
    t = np.arange(round(task.duration / dt) + 1) * dt
    reference = task.reference(t)
    speed, centre = np.gradient(reference, dt, axis=0), reference[:, 0].mean()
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


def both():
    """The force over one untrained episode, from pliant and from the plain loop; and that loop, to be timed."""
    setup, policy = untrained("wall", {})
    simulation = Simulation(setup.task, setup.rig(*setup.home())[0], 1, training=True)
    simulation.reset([setup.task])
    ours = simulation.run(policy.mean).episode(0)
    given = (simulation.plant.batch.get_model(0), ours.joints[0], setup.task, policy.mean, simulation.rig.admittance)
    return ours.force[:-1, 0], plain_episode(*given), lambda: plain_episode(*given)


def main():
    options = arguments(__doc__)
    ours, theirs, loop = both()
    plain = 1 / np.median([timed(loop)[1] for _ in range(3 if options.quick else 20)])
    pliant.train("wall", episodes=64, progress=False)  # imports and compiles
    trained, seconds = timed(pliant.train, "wall", episodes=128 if options.quick else None, progress=False)
    rate = trained.run.summary["episodes"] / seconds
    print(f"the two agree within {np.abs(ours - theirs).max():.3f} N")
    print(f"plain loop {plain:.1f} episodes/s; training, updates and all, {rate:.0f} episodes/s: {rate / plain:.1f}x")


if __name__ == "__main__":
    main()
