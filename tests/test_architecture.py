"""Which package may import which, that no files import each other in a circle, and that seams stay seams."""

import ast
import graphlib
import inspect
import pickle
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

import pliant

ROOT = Path(pliant.__file__).parent
MAY_IMPORT = {
    "models": set(),
    "toolkit": {"models"},
    "policies": {"models", "toolkit"},
    "transfer": {"models", "toolkit"},
    "report": set(),
    "workflows": {"models", "toolkit", "policies", "transfer", "report"},
    "cli": {"workflows"},
}


def module_name(file):
    parts = file.relative_to(ROOT.parent).with_suffix("").parts
    return ".".join(parts).removesuffix(".__init__")


TREES = {module_name(file): ast.parse(file.read_text("utf-8")) for file in ROOT.rglob("*.py")}


def imported_by(tree):
    """The package's modules that a file imports anywhere: at its top, in a function, or for type checkers."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "a relative import would escape these rules"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                names.add(submodule if submodule in TREES else node.module)
    return names & set(TREES)


IMPORTS = {name: imported_by(tree) for name, tree in TREES.items()}


def package_of(module):
    """Such as `toolkit`; or the empty string for a module at the top, which serves all."""
    second = [*module.split("."), ""][1]
    return second if second in MAY_IMPORT else ""


@pytest.mark.parametrize("package", ["", *MAY_IMPORT])
def test_imports_follow_the_layers(package):
    modules = [name for name in IMPORTS if package_of(name) == package and name not in ("pliant", "pliant.__main__")]
    assert len(modules) > 1
    allowed = MAY_IMPORT.get(package, set()) | {package, ""}
    assert [(name, used) for name in modules for used in IMPORTS[name] if package_of(used) not in allowed] == []


def test_no_files_import_each_other_in_a_circle():
    """The package's own `__init__` names every public function, and loads none of them until it is used."""
    graph = {name: used - {"pliant", name} for name, used in IMPORTS.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(TREES)


def test_only_the_drivers_know_a_make():
    drivers = "pliant.transfer.drivers."
    makes = tuple(f"{drivers}{folder.name}" for folder in (ROOT / "transfer/drivers").glob("[a-z]*") if folder.is_dir())
    outside = [name for name in IMPORTS if not name.startswith(drivers)]
    assert makes and [name for name in outside if any(used.startswith(makes) for used in IMPORTS[name])] == []


def test_only_the_tasks_know_which_task_is_which():
    particular = ("pliant.toolkit.tasks.contact.wall", "pliant.toolkit.tasks.contact.door")
    assert set(particular) <= set(TREES)
    outside = [name for name in IMPORTS if not name.startswith("pliant.toolkit.tasks")]
    assert [name for name in outside if IMPORTS[name] & set(particular)] == []


def test_no_two_public_classes_share_a_name():
    homes = defaultdict(list)
    for name, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
                homes[node.name].append(name)
    assert {name: modules for name, modules in homes.items() if len(modules) > 1} == {}


def test_tests_import_no_benchmark():
    sources = [file for file in Path(__file__).parent.rglob("*.py") if file != Path(__file__)]
    assert [file.name for file in sources if "from benchmarks" in file.read_text("utf-8")] == []


@pytest.mark.parametrize("first", ["import pliant.transfer.plan as plan", "from pliant import transfer"])
def test_transfer_is_a_function_and_a_package_whichever_comes_first(first):
    code = f"""
{first}
import pliant
import pliant.transfer.plan as plan
result = pliant.transfer(pliant.Waypoints([[0.5, 0, 0.3], [0.5, 0.1, 0.3]]), base="0,0,0")
assert isinstance(result.plan, plan.Plan)
assert all(callable(getattr(pliant, name)) for name in pliant.__all__)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_transfer_shows_its_parameters_and_can_be_sent_to_another_process():
    assert "slow_down" in inspect.signature(pliant.transfer).parameters
    assert "slow_down" in inspect.signature(pickle.loads(pickle.dumps(pliant.transfer))).parameters
