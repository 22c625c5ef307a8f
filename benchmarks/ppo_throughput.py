"""Environment steps per second of PPO on `reach-point`, beside Stable-Baselines3 on the same batched MuJoCo task.

Both learners get the same environments, networks, rollout, minibatches and epochs, in one process, in turns; ours
also pays for its lessons. On an accelerator, where physics is MJX, there is no peer and 4096 environments run.
"""

import jax
import numpy as np

from benchmarks.harness import arguments, timed
from pliant.policies.ppo import learner as ppo
from pliant.policies.ppo.reach_course import ReachCourse
from pliant.policies.ppo.settings import ppo_defaults
from pliant.policies.ppo.training import Updater, sharded
from pliant.settings import parse_assignments
from pliant.toolkit.envs.gymnasium_face import GymVectorEnv
from pliant.toolkit.tasks.reaching.batch import ReachBatch
from pliant.toolkit.tasks.reaching.episodes import ReachEpisodes
from pliant.workflows.options import Options, Target
from tests.toolkit.tasks.reaching_arms import arm_for

TASK = "reach-point"


def seconds(function):
    return timed(lambda: jax.block_until_ready(function()))[1]


class Ours:
    def __init__(self, arm, settings):
        self.course, self.key = ReachCourse(ReachBatch(arm), settings, 0), jax.random.key(0)
        self.learner, self.state = self.course.start(self.key)
        self.update = Updater(self.course, settings)

    def train(self, updates):
        for _ in range(updates):
            self.key, key = jax.random.split(self.key)
            self.learner, self.state, _ = self.update(key, self.learner, self.state, 0.0)

    def split(self, repeats):
        """Seconds of one update, by part. The parts are compiled apart for this, and timed alone."""
        course, shared, split = self.course, jax.P(), jax.P(ppo.DEVICES)
        later = jax.P(None, ppo.DEVICES)
        gather = sharded(course.mesh, lambda *x: course.gather(*x)[1], (shared, shared, split, shared), later)
        infer = jax.jit(lambda learner, rows: jax.lax.map(lambda x: ppo.explore(self.key, learner, x), rows))
        rollout = gather(self.key, self.learner, self.state, course.solved.pool)
        parts = {
            "whole": lambda: self.train(1),
            "rollout": lambda: gather(self.key, self.learner, self.state, course.solved.pool),
            "inference": lambda: infer(self.learner, rollout.observation[:-1]),
        }
        took = {name: np.median([seconds(part) for _ in range(repeats)]) for name, part in parts.items()}
        servo, physics = course.task.servo, {}
        if hasattr(servo, "seconds"):
            before = servo.seconds
            self.train(repeats)
            physics = {"physics": (servo.seconds - before) / repeats}
        rest = took["rollout"] - took["inference"] - sum(physics.values())
        task = {"task" if physics else "physics and task": rest}
        return physics | task | {"inference": took["inference"], "update": took["whole"] - took["rollout"]}


class Peer:
    def __init__(self, arm, settings):
        import torch
        from stable_baselines3 import PPO
        from stable_baselines3.common.vec_env import VecEnv

        envs = GymVectorEnv(ReachEpisodes(arm, settings.environments, randomize=True))

        class Batched(VecEnv):
            """Stable-Baselines3 wants the reset within the last step, and the final observation in its info."""

            def reset(self):
                return envs.reset(seed=0)[0]

            def step_async(self, actions):
                self.actions = actions

            def step_wait(self):
                seen, reward, _, over, _ = envs.step(self.actions)
                infos = [{}] * self.num_envs
                if over.any():
                    infos = [{"terminal_observation": last, "TimeLimit.truncated": True} for last in seen]
                    seen = envs.reset()[0]
                return seen, reward, over, infos

            def get_attr(self, name, indices=None):
                return [getattr(envs, name)] * self.num_envs

            close = set_attr = env_method = env_is_wrapped = lambda *arguments: None

        self.steps = settings.environments * settings.horizon
        self.model = PPO(
            "MlpPolicy",
            Batched(envs.num_envs, envs.single_observation_space, envs.single_action_space),
            n_steps=settings.horizon,
            batch_size=self.steps // settings.minibatches,
            n_epochs=settings.epochs,
            policy_kwargs={"net_arch": list(settings.hidden), "activation_fn": torch.nn.ReLU},
            device="cpu",
        )

    def train(self, updates):
        self.model.learn(updates * self.steps, reset_num_timesteps=False)


def main():
    options = arguments(__doc__, **{"--set": {"action": "append", "default": [], "metavar": "KEY=VALUE"}})
    values, accelerated = parse_assignments(options.set), jax.default_backend() != "cpu"
    settings = ppo_defaults(TASK, accelerated).changed(values)
    arm = arm_for(TASK, Options(values), Target())
    ours, rounds = Ours(arm, settings), 1 if options.quick else 3
    learners = {"pliant": ours} | ({} if accelerated else {"Stable-Baselines3": Peer(arm, settings)})
    updates = max(1, arm.periods // settings.horizon)  # one episode, so that each turn holds one round of resets
    print(f"{jax.devices()[0].device_kind} x {jax.device_count()}: {settings}")
    for learner in learners.values():
        learner.train(2)
    took = [[seconds(lambda x=learner: x.train(updates)) for learner in learners.values()] for _ in range(rounds)]
    rates = updates * ours.course.steps / np.median(took, 0)
    for name, rate in zip(learners, rates, strict=True):
        print(f"{name}: {rate:,.0f} steps/s")
    print("Target: 1,000,000 steps/s on an H100" if accelerated else f"Ratio {rates[0] / rates[1]:.2f} (target 2.5)")
    parts = ours.split(2 * rounds + 1)
    for name, part in parts.items():
        print(f"  {name}: {1e6 * part / ours.course.steps:.1f} µs a step, {part / sum(parts.values()):.0%}")


if __name__ == "__main__":
    main()
