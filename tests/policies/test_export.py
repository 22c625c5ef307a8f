"""An exported policy, run where only NumPy can be imported, against pliant's own controller."""

import ast
import collections
import inspect
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pliant
from pliant.errors import InputError
from pliant.policies.enac import neuron
from pliant.policies.export import BASE_RUNTIME, module_text
from pliant.policies.policy import policy_of
from pliant.policies.ppo import network
from pliant.toolkit.tasks.reaching.arm import ReachingArm
from pliant.toolkit.tasks.reaching.controller import ReachingController
from pliant.toolkit.tasks.reaching.deployment import MODULES
from pliant.toolkit.tasks.reaching.settings import ReachSettings

STORED = Path(__file__).parents[1] / "data/format1"
NUMPY_ALONE = """
import importlib.util, sys
import numpy as np
sys.modules.update(dict.fromkeys(["pliant", "jax", "mujoco", "scipy", "safetensors", "msgspec"]))
spec = importlib.util.spec_from_file_location("policy", "policy.py")
module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
policy = module.load()
"""


def printed_by_export(run, script, folder):
    pliant.export(run, folder / "policy.py", format="numpy")
    command = [sys.executable, "-c", NUMPY_ALONE + script]
    return json.loads(subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout)


def test_the_runtimes_modules_import_only_each_other_and_define_no_name_twice():
    """`Chain.of` is the one exception: it reads a model, and an export never calls it."""
    defined, from_outside = collections.Counter(["load", "PERIOD", "KP", "KD", "GOAL", "JOINT_NAMES"]), set()
    for module in (*BASE_RUNTIME, neuron, network, *MODULES):
        for node in ast.parse(inspect.getsource(module)).body:
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                defined[node.name] += 1
            elif isinstance(node, ast.Assign | ast.AnnAssign):
                names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
                defined.update(name.id for name in names if isinstance(name.ctx, ast.Store))
            elif isinstance(node, ast.ImportFrom) and node.module.startswith("pliant"):
                from_outside |= {alias.asname or alias.name for alias in node.names} - set(defined)
    assert [name for name, count in defined.items() if count > 1] == []
    assert from_outside <= {"poses", "TIP", "World"}


def test_a_reaching_export_gives_the_targets_of_pliants_own_controller(tmp_path):
    run = pliant.Run.load(STORED / "reach")
    arm = ReachingArm(run.task, run.world, ReachSettings())
    q, goal = arm.world.home, arm.goal_at(arm.world.home[None] + 0.4)[0]
    script = f"""
q = np.array({q.tolist()})
policy.reset(q)
for _ in range(20):
    q = policy(q, 0 * q, {goal.tolist()})
print(q.tolist())
"""
    controller = ReachingController(arm.law, policy_of(run.algo, run.weights))
    controller.reset(q)
    for _ in range(20):
        q = controller(q, 0 * q, goal)
    assert printed_by_export(run, script, tmp_path) == q.tolist() and np.abs(q - arm.world.home).max() > 0.1


@pytest.mark.parametrize(("name", "call"), [("run", "policy.mean"), ("wall-ppo", "policy")])
def test_a_contact_export_gives_the_actions_of_its_run(tmp_path, name, call):
    run = pliant.Run.load(STORED / name)
    script = f"print({call}(np.linspace(-1, 1, len(module.STATE_SCALE))).tolist())"
    state = np.linspace(-1, 1, len(run.contact_task().state_scale))
    assert printed_by_export(run, script, tmp_path) == policy_of(run.algo, run.weights)(state).tolist()


def test_a_policy_that_its_file_could_not_rebuild_is_refused():
    stored = neuron.Neuron(**pliant.Run.load(STORED / "run").weights)
    for policy in (lambda state: state, stored):
        with pytest.raises(InputError, match="cannot be exported"):
            module_text(policy, BASE_RUNTIME, "", {})
